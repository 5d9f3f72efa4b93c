"""Grouping contacts that are close in time and share animals, so that one look settles them."""

from dataclasses import dataclass

import numpy as np

from covey.core.review.doubt import MOST_ANIMALS, MOST_FRAMES

LONGEST_KNOT_S, SLACK_S = 6.0, 0.5


@dataclass
class _Knot:
    number: int
    animals: set[int]
    start: int
    stop: int


def tie_knots(contacts: np.ndarray, order: np.ndarray, fps: float, lead_frames: int) -> np.ndarray:
    """For each contact, a row of ``knot, start, stop``, where a long one is cut down to its peak.

    Those in `order` are tied in turn, and every other is a knot by itself.
    """
    longest = max(min(round(LONGEST_KNOT_S * fps), MOST_FRAMES - 2 * lead_frames), 1)
    starts = np.minimum(contacts["frame"] - longest // 2, contacts["stop"] - longest)
    starts = np.maximum(contacts["start"], starts)
    stops = np.minimum(contacts["stop"], starts + longest)
    knots = np.arange(len(contacts))
    table = np.column_stack(
        [knots, starts, stops, contacts["frame"] // longest, contacts["animals"]]
    )
    by_place: dict[tuple[int, int], list[_Knot]] = {}  # by animal and stretch of time
    for index, start, stop, stretch, *pair in table[order].tolist():
        fitting = [
            knot
            for animal in pair
            for near in (stretch - 1, stretch, stretch + 1)
            for knot in by_place.get((animal, near), ())
            if max(knot.start, start) - min(knot.stop, stop) <= SLACK_S * fps
            and max(knot.stop, stop) - min(knot.start, start) <= longest
            and len(knot.animals.union(pair)) <= MOST_ANIMALS
        ]
        alone = _Knot(index, set(), start, stop)
        knot = max(fitting, key=lambda knot: len(knot.animals.intersection(pair)), default=alone)
        for animal in set(pair) - knot.animals:
            by_place.setdefault((animal, stretch), []).append(knot)
        knot.animals.update(pair)
        knot.start, knot.stop = min(knot.start, start), max(knot.stop, stop)
        knots[index] = knot.number
    return np.column_stack([knots, starts, stops])
