"""Doubts about what is there: false tracks, missed animals, and a wrong count."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from covey.core.boxes import Box, centres_xy, iou, shared_area
from covey.core.project.cover import EVERYONE
from covey.core.project.edits import State
from covey.core.review.doubt import MOST_ANIMALS, MOST_FRAMES, Doubt, Kind
from covey.core.review.situation import Situation

GLIMPSE_S = 2.0
# A track is doubted by how far its confidence lies under the others', and by how brief it is.
FALSE_ODDS, PER_CONFIDENCE, PER_BREVITY, BRIEF_S = -3.0, 12.0, 1.5, 3.0
FAINTEST_FALSE, FAINTEST_MISSED = 0.3, 0.3
CHAIN_IOU, CHAIN_GAP_S, FEWEST_SIGHTINGS, MOST_MISSED = 0.3, 1.2, 4, 50
MISSED_ODDS, PER_MARGIN, STILL_ODDS, STILL_BODIES = -0.7, 2.0, -1.5, 0.1
BOXED_SHARE = 0.5
BRIEFEST_MISCOUNT_S, MISCOUNT_CHANCE = 0.5, 0.8


def false_track_doubts(now: Situation) -> Iterator[Doubt]:
    fragments, animals, starts, stops = now.spans[now.spans[:, 0] < len(now.scan.box_counts)].T
    names, index = np.unique(animals, return_inverse=True)
    means = now.scan.confidence_sums / np.maximum(now.scan.box_counts, 1)
    lengths = np.bincount(index, stops - starts)
    confidence = np.bincount(index, (stops - starts) * means[fragments.clip(0)]) / lengths
    usual = np.median(confidence) if len(names) else 1
    brevity = np.log(min(BRIEF_S * now.fps, len(now.stage.frames) / 2) / lengths).clip(0)
    chances = expit(FALSE_ODDS + PER_CONFIDENCE * (usual - confidence) + PER_BREVITY * brevity)
    for n in np.flatnonzero((chances > FAINTEST_FALSE) & ~np.isin(names, now.settled.runs[:, 0])):
        runs = now.presence.runs_of(names[n])
        start, stop = runs[np.diff(runs).argmax()].tolist()
        yield Doubt(
            Kind.FALSE_TRACK,
            *_glimpse(now, start, stop),
            (start + stop) // 2,
            (int(names[n]),),
            float(chances[n]),
            int(lengths[n]),
        )


def lingering_near_misses(near_misses: np.ndarray, fps: float) -> list[Doubt]:
    """What the detector almost took for an animal, time after time in one place."""
    open_chains: list[list[np.ndarray]] = []
    chains = []
    for sightings in np.split(near_misses, np.flatnonzero(np.diff(near_misses[:, 0])) + 1):
        frame = sightings[:1, 0].sum()
        open_chains = [c for c in open_chains if frame - c[-1][0] <= max(CHAIN_GAP_S * fps, 2)]
        overlaps = iou(sightings[:, 1:5], [chain[-1][1:5] for chain in open_chains])
        for sighting, overlap in zip(sightings, overlaps, strict=True):
            if overlap.max(initial=0) > CHAIN_IOU:
                open_chains[overlap.argmax()].append(sighting)
            else:
                open_chains.append([sighting])
                chains.append(open_chains[-1])
    doubts = [_missed(np.array(chain), fps) for chain in chains if len(chain) >= FEWEST_SIGHTINGS]
    doubts = [doubt for doubt in doubts if doubt.chance > FAINTEST_MISSED]
    return sorted(doubts, key=lambda doubt: -doubt.weight)[:MOST_MISSED]


def still_missed(now: Situation, doubts: list[Doubt]) -> Iterator[Doubt]:
    full = now.project.settings.animals or np.inf
    denied = [example for example in now.overlay.examples if not example.is_animal]
    for doubt in doubts:
        assert doubt.box
        taken = [*now.project.rows_at(doubt.frame)["box"]]
        taken += [example.box for example in denied if example.frame == doubt.frame]
        boxed = (
            shared_area(doubt.box, taken).max(initial=0) > BOXED_SHARE * doubt.box.w * doubt.box.h
        )
        passed = now.overlay.marks[State.VERIFIED].holds(EVERYONE, doubt.frame)
        if not (boxed or passed or now.counts[doubt.frame] >= full):
            yield doubt


def count_doubts(now: Situation, explained: set[int]) -> Iterator[Doubt]:
    """Stretches with too many or too few boxes, but for those that begin or end on `explained`."""
    if not now.stage.closed:
        return
    frames = now.stage.frames
    counts = now.counts[frames.start : frames.stop]
    excess = counts - (now.project.settings.animals or np.bincount(counts).argmax())
    animal, begins, ends = now.runs.T
    explained = explained | {
        *begins[now.answered.holds(animal, begins)].tolist(),
        *ends[now.answered.holds(animal, ends - 1)].tolist(),
    } - {frames.start, frames.stop}
    edges = np.flatnonzero(np.diff(excess, prepend=0, append=0)) + frames.start
    for start, stop in zip(edges.tolist(), edges[1:].tolist(), strict=False):
        off, frame = int(excess[start - frames.start]), (start + stop) // 2
        if not off or stop - start < BRIEFEST_MISCOUNT_S * now.fps or {start, stop} & explained:
            continue
        away = now.overlay.marks[State.OUT_OF_VIEW].runs
        excused = np.sum((away[:, 1] <= frame) & (frame < away[:, 2])) >= -off > 0
        if not (excused or now.answered.holds(EVERYONE, frame)):
            at_ends = now.runs[(now.runs[:, 1] == start) | (now.runs[:, 2] == stop), 0]
            animals = tuple(at_ends.tolist()) if off > 0 and len(at_ends) <= MOST_ANIMALS else ()
            stake = abs(off) * (stop - start)
            yield Doubt(
                Kind.COUNT, *_glimpse(now, start, stop), frame, animals, MISCOUNT_CHANCE, stake
            )


def _missed(chain: np.ndarray, fps: float) -> Doubt:
    best, boxes = chain[chain[:, 5].argmax()], chain[:, 1:5]
    is_still = np.ptp(centres_xy(boxes), axis=0).max() < STILL_BODIES * best[3:5].max()
    odds = MISSED_ODDS + PER_MARGIN * min(chain[:, 5].mean(), 0.2) + STILL_ODDS * is_still
    first, last, frame = int(chain[0, 0]), int(chain[-1, 0]), int(best[0])
    reach = min(round(GLIMPSE_S * fps), MOST_FRAMES - 1) // 2
    start, stop = max(frame - reach, first), min(frame + reach, last) + 1
    box = Box(*best[1:5].tolist())
    return Doubt(Kind.MISSED, start, stop, frame, (), float(expit(odds)), last - first, box=box)


def _glimpse(now: Situation, start: int, stop: int) -> tuple[int, int]:
    """The middle few seconds of a range."""
    reach, middle = min(round(GLIMPSE_S * now.fps), MOST_FRAMES - 1) // 2, (start + stop) // 2
    return max(middle - reach, start), min(middle + reach + 1, stop)
