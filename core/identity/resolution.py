"""The pass over the whole video that settles identities after the live one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from covey.core.boxes import centres_xy
from covey.core.identity.appearance import learn_appearance
from covey.core.identity.census import Census, in_view, take_census
from covey.core.identity.pieces import Links, Pieces, Stage
from covey.core.identity.search import IdentitySearch
from covey.core.project import ROW, Origin, Project
from covey.core.project.tracked import TrackedBoxes

BRIEFEST_ANIMAL_S = 0.4
SURPLUS_SHARE = 0.05  # in a full arena, an extra identity this brief is a false alarm
STILL_BODIES, TOSSED_BODIES = 0.4, 5.0
# Seen from the side, an animal's look changes with its pose and its ground for long spells.
DRIFT_IN_ARENAS, DRIFT_OUTDOORS = 1.0, 8.0
SURE_CONFIDENCE = 0.8
LONGEST_BRIDGED_GAP_S = 1.0
LONGEST_BRIDGED_GAP_BODIES = 3.0


def resolve_identities(project: Project, fps: float) -> Iterator[float]:
    """Rename the tracker's pieces, drop false alarms and bridge short gaps.

    Yields the share done. Nothing is written until the end, so it can be abandoned. A person's
    corrections lie over the result as they did before.
    """
    tracked = project.tracked
    spans = tracked.spans(as_tracked=True)
    if not len(spans):
        return
    first_rows, last_rows = tracked.fragment_ends()
    centres = np.stack([centres_xy(rows["box"]) for rows in (first_rows, last_rows)], axis=1)
    frames = np.column_stack([first_rows["frame"], last_rows["frame"]])
    centres = np.concatenate(
        [centres, project.camera.as_seen_on(frames.min(), frames, centres)], axis=1
    )
    ends = dict(zip(first_rows["fragment"].tolist(), centres, strict=True))
    body_px = float(
        np.median(
            [max(e.box[2:]) for e in project.examples if e.is_animal] or first_rows["box"][:, 2]
        )
    )
    stage = Stage(
        range(spans[:, 2].min(), project.next_frame),
        fps,
        project.size_wh,
        body_px,
        cuts=tuple(project.camera.cuts()),
        fixed_until=project.fixed_until,
        outdoors=project.camera.is_recorded,
    )
    given = project.settings.animals
    census = Census(given, closed=True) if given else take_census(spans, ends, stage)
    if stage.outdoors:
        census = replace(census, closed=bool(given) and not stage.cuts)
    stage = replace(stage, closed=census.closed)

    encounters = project.clues.encounters()
    pieces = Pieces.cut(spans, encounters)
    fragments, starts, stops, vectors = project.clues.looks()
    owners = pieces.holding(fragments, starts)
    kept = owners >= 0
    appearance = learn_appearance(
        vectors[kept],
        starts[kept],
        (stops - starts)[kept],
        owners[kept],
        pieces.animal,
        fps,
        DRIFT_OUTDOORS if stage.outdoors else DRIFT_IN_ARENAS,
    )
    search = IdentitySearch(pieces, encounters, Links(pieces, encounters, ends, stage), appearance)
    yield from search.run()

    animals = _without_false_alarms(np.array(search.animals), pieces, census, stage)
    if not given:
        debris = np.isin(animals, _debris(animals, pieces, ends, stage, tracked))
        if (
            stage.outdoors
        ):  # where animals do stand still and pass out of sight, it must also be doubtful
            sure = last_rows["fragment"][last_rows["confidence"] > SURE_CONFIDENCE]
            debris &= ~np.isin(animals, animals[np.isin(pieces.fragment, sure)])
        animals[debris] = 0
    fixed = pieces.start < stage.fixed_until
    animals = np.where(
        np.isin(search.animals, np.array(search.animals)[fixed]), search.animals, animals
    )
    animals = _renumbered(animals, pieces, project.history.made_up_animals)
    bridges = _bridges(pieces, animals, first_rows, last_rows, stage)
    decisions = np.column_stack([pieces.fragment, pieces.start, animals, search.margins])
    project.settle(decisions, bridges, census)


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


def _renumbered(animals: np.ndarray, pieces: Pieces, reserved: set[int]) -> np.ndarray:
    """Each identity keeps the number that it first had while tracking, unless that is taken."""
    numbers, taken = {0: 0}, set(reserved)
    _, firsts = np.unique(animals, return_index=True)
    waiting = []
    for piece in sorted(firsts[animals[firsts] > 0]):
        number = int(pieces.animal[piece])
        if number in numbers.values():
            waiting.append(animals[piece])
        else:
            numbers[animals[piece]] = number
    taken |= set(pieces.animal.tolist())
    numbers |= {animal: max(taken) + n for n, animal in enumerate(waiting, 1)}
    return np.array([numbers[animal] for animal in animals])


def _bridges(
    pieces: Pieces, animals: np.ndarray, first_rows: np.ndarray, last_rows: np.ndarray, stage: Stage
) -> list[np.ndarray]:
    """Interpolated rows for each short gap in an identity."""
    order = np.argsort(animals, kind="stable")
    before, after = order[:-1], order[1:]
    gaps = pieces.start[after] - pieces.stop[before]
    short = (gaps > 0) & (gaps <= LONGEST_BRIDGED_GAP_S * stage.fps)
    short &= (animals[before] == animals[after]) & (animals[after] > 0)
    short &= pieces.stop[before] >= stage.fixed_until
    bridges = []
    for leaving, coming, gap in zip(before[short], after[short], gaps[short], strict=True):
        left = last_rows[np.searchsorted(last_rows["fragment"], pieces.fragment[leaving])]
        came = first_rows[np.searchsorted(first_rows["fragment"], pieces.fragment[coming])]
        ends = np.array([left["centroid"], came["centroid"]])
        too_far = np.linalg.norm(ends[1] - ends[0]) > LONGEST_BRIDGED_GAP_BODIES * stage.body_px
        if too_far or (gap > 3 and stage.at_edge(ends).all()):  # it was out of the picture
            continue
        rows, share = np.zeros(gap, ROW), np.arange(1, gap + 1)[:, None] / (gap + 1)
        rows["frame"], rows["animal"] = pieces.stop[leaving] + np.arange(gap), animals[coming]
        for name in ("box", "centroid"):
            rows[name] = left[name] + share * (came[name] - left[name])
        rows["heading"], rows["origin"] = np.nan, Origin.INTERPOLATED
        rows["confidence"] = min(left["confidence"], came["confidence"]) / 2
        bridges.append(rows)
    return bridges
