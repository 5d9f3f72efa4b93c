"""The pass over the whole video that settles identities after the live one."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from covey.core.identity.census import in_view
from covey.core.identity.evidence import Evidence
from covey.core.identity.pieces import Pieces, Stage
from covey.core.project import Project
from covey.core.project.clues import Census
from covey.core.project.cover import Cover
from covey.core.project.overlay import Overlay
from covey.core.project.rows import NO_ROWS, interpolated
from covey.core.project.tracked import TrackedBoxes

BRIEFEST_ANIMAL_S = 0.4
SURPLUS_SHARE = 0.05  # in a full arena, an extra identity this brief is a false alarm
STILL_BODIES, TOSSED_BODIES = 0.4, 5.0
SURE_CONFIDENCE = 0.8
LONGEST_BRIDGED_GAP_S = 1.0
FLICKER_FRAMES = 3  # a gap this short at the edge is no exit
LONGEST_BRIDGED_GAP_BODIES = 3.0


def resolve_identities(project: Project, fps: float) -> Iterator[float]:
    """Rename the tracker's pieces, drop false alarms and bridge short gaps.

    Yields the share done. Nothing is written until the end, so it can be abandoned. It starts from
    the corrected identities, and changes none that a person has pointed at.
    """
    if not len(project.tracked.spans()):
        return
    evidence, fixed_until = Evidence(project, fps), project.fixed_until
    overlay, stage = evidence.overlay, evidence.stage
    search = evidence.search(evidence.spans, overlay, _pointed_at(overlay), fixed_until)
    yield from search.run()

    pieces, found = search.pieces, np.array(search.animals)
    animals = _without_false_alarms(found, pieces, evidence.census, stage)
    if not project.settings.animals:
        debris = np.isin(animals, _debris(animals, pieces, evidence.ends, stage, project.tracked))
        if stage.outdoors:  # where animals do stand still and pass out of sight
            last_rows = evidence.last_rows
            sure = last_rows["fragment"][last_rows["confidence"] > SURE_CONFIDENCE]
            debris &= ~np.isin(animals, animals[np.isin(pieces.fragment, sure)])
        animals[debris] = 0
    kept = np.isin(found, found[search.locked | (pieces.start < fixed_until)])
    animals = np.where(kept, found, animals)
    animals = _renumbered(animals, pieces, set(found[kept].tolist()), overlay.made_up_animals)

    bridges = _bridges(pieces, animals, evidence, fixed_until)
    spans = np.column_stack([pieces.fragment, animals, pieces.start, pieces.stop]).tolist()
    for fragment, rows in enumerate(bridges, project.tracked.last_fragment() + 1):
        rows["fragment"] = fragment
        spans.append([fragment, rows["animal"][0], rows["frame"][0], rows["frame"][-1] + 1])
    # Under the tracker's own names, so that undoing a correction still takes it back.
    as_tracked = overlay.renaming.of_spans(np.array(spans), inverse=True)
    project.settle(as_tracked, np.concatenate([NO_ROWS, *bridges]), evidence.census)


def _pointed_at(overlay: Overlay) -> Cover:
    """The tracker's boxes that a person's edits hang on, under their corrected names."""
    seen = [(pin.tracked_as, pin.seen_on) for pin in overlay.pins if pin.tracked_as]
    names, frames = np.array(seen, np.int64).reshape(-1, 2).T
    return Cover.of(np.column_stack([overlay.renaming.shown_as(frames, names), frames, frames + 1]))


def _without_false_alarms(
    animals: np.ndarray, pieces: Pieces, census: Census, stage: Stage
) -> np.ndarray:
    lengths = np.bincount(animals, pieces.stop - pieces.start)
    briefest = min(BRIEFEST_ANIMAL_S * stage.fps, len(stage.frames) / 4)
    false = lengths < briefest
    if census.closed:
        spans = np.column_stack([pieces.fragment, animals, pieces.start, pieces.stop])
        crowded = np.append(0, np.cumsum(in_view(spans, stage.frames) > census.animals))
        first = stage.frames.start
        surplus = np.bincount(animals, crowded[pieces.stop - first] - crowded[pieces.start - first])
        false |= (lengths < SURPLUS_SHARE * len(stage.frames)) & (surplus > lengths / 2)
    return np.where(false[animals], 0, animals)


def _debris(
    animals: np.ndarray,
    pieces: Pieces,
    ends: dict[int, np.ndarray],
    stage: Stage,
    tracked: TrackedBoxes,
) -> list[int]:
    """Identities that never move and yet appear or vanish, like shifted bedding."""
    found, still_px = [], STILL_BODIES * stage.body_px
    for animal in np.unique(animals[animals > 0]).tolist():
        own = np.flatnonzero(animals == animal)
        places = np.concatenate(
            [ends[key][:2] for key in dict.fromkeys(pieces.fragment[own].tolist())]
        )
        late = pieces.start[own[0]] > stage.frames.start + stage.fps
        early = pieces.stop[own[-1]] < stage.frames.stop - stage.fps
        steps = np.linalg.norm(np.diff(places, axis=0), axis=1)
        tossed = steps > TOSSED_BODIES * stage.body_px
        tossed[::2] = False  # those steps are within a fragment
        if (late or early or tossed.any()) and (steps[~tossed] < still_px).all():
            spans = np.column_stack([pieces.fragment, pieces.start, pieces.stop])[own].tolist()
            if all(tracked.reach_px(*span) < still_px for span in spans):
                found.append(animal)
    return found


def _renumbered(
    animals: np.ndarray, pieces: Pieces, kept: set[int], reserved: frozenset[int]
) -> np.ndarray:
    """Each identity keeps the number that it first had while tracking, unless that is taken."""
    numbers = {animal: animal for animal in (0, *kept)}
    _, firsts = np.unique(animals, return_index=True)
    waiting = []
    for piece in sorted(first for first in firsts if animals[first] not in numbers):
        number = int(pieces.animal[piece])
        if number in numbers.values():
            waiting.append(animals[piece])
        else:
            numbers[animals[piece]] = number
    highest = max(*reserved, *kept, pieces.animal.max(), 0)
    numbers |= {animal: highest + n for n, animal in enumerate(waiting, 1)}
    return np.array([numbers[animal] for animal in animals])


def _bridges(
    pieces: Pieces, animals: np.ndarray, evidence: Evidence, fixed_until: int
) -> list[np.ndarray]:
    """Interpolated rows for each short gap in an identity."""
    stage, fragments, bridges = evidence.stage, evidence.first_rows["fragment"], []
    for leaving, coming in pairwise(np.argsort(animals, kind="stable").tolist()):
        stop, start = pieces.stop[leaving], pieces.start[coming]
        short = 0 < start - stop <= LONGEST_BRIDGED_GAP_S * stage.fps and stop >= fixed_until
        if not (short and animals[leaving] == animals[coming] > 0):
            continue
        left = evidence.last_rows[np.searchsorted(fragments, pieces.fragment[leaving])]
        came = evidence.first_rows[np.searchsorted(fragments, pieces.fragment[coming])]
        ends = np.array([left["centroid"], came["centroid"]])
        too_far = np.linalg.norm(ends[1] - ends[0]) > LONGEST_BRIDGED_GAP_BODIES * stage.body_px
        was_out = start - stop > FLICKER_FRAMES and stage.at_edge(ends).all()
        if (left["frame"] + 1, came["frame"]) == (stop, start) and not (too_far or was_out):
            bridges.append(interpolated(left, came))
            bridges[-1]["animal"] = animals[coming]
    return bridges
