"""Turning the tracker's identities into a person's.

On every frame the one is a permutation of the other, so no identity can appear twice.
"""

from typing import NamedTuple

import numpy as np

from covey.core.project.cover import keys_of, split_spans


class Pin(NamedTuple):
    """From `frame` on, what the tracker calls `tracked_as` is `animal`.

    Where the tracker has no box to point at, `was` names the identity to trade with.
    """

    frame: int
    animal: int
    tracked_as: int = 0
    was: int = 0
    seen_on: int = 0
    """The frame of the tracker's box that was pointed at."""
    is_break: bool = True
    """False if the person only named the animal here, and said nothing of a change."""

    def traded(self, first: int, second: int) -> "Pin":
        if not {first, second} & {self.animal, self.was}:
            return self
        other = {first: second, second: first}
        return self._replace(
            animal=other.get(self.animal, self.animal), was=other.get(self.was, self.was)
        )


class Renaming:
    """The permutation in force on each frame."""

    def __init__(self, pins: tuple[Pin, ...], made_up: frozenset[int]) -> None:
        self.trades = _trades(pins, made_up)
        """Rows of ``frame, animal, other``, in time order."""
        self._names = np.union1d([0], self.trades[:, 1:])
        tables = [self._names]
        for _, first, second in self.trades.tolist():
            before, after = tables[-1], tables[-1].copy()
            after[before == first], after[before == second] = second, first
            tables.append(after)
        self._shown = np.array(tables)
        self._tracked = self._names[np.argsort(self._shown)]

    def shown_as(self, frames: np.ndarray, tracked_as: np.ndarray) -> np.ndarray:
        return self._through(self._shown, frames, tracked_as)

    def tracked_as(self, frames: np.ndarray | int, animals: np.ndarray) -> np.ndarray:
        """The inverse of `shown_as`."""
        return self._through(self._tracked, frames, animals)

    def of_spans(self, spans: np.ndarray, inverse: bool = False) -> np.ndarray:
        """Rename rows of ``fragment, animal, start, stop``, cutting them where a name changes."""
        frames, both = self.trades[:, :1], self.trades[:, 1:]
        owners = both if inverse else self.tracked_as(frames, both)
        parts = split_spans(spans, 1, np.unique(keys_of(owners, frames))).copy()
        parts[:, 1] = (self.tracked_as if inverse else self.shown_as)(parts[:, 2], parts[:, 1])
        return parts

    def _through(
        self, tables: np.ndarray, frames: np.ndarray | int, names: np.ndarray
    ) -> np.ndarray:
        if not len(self.trades):
            return names
        period = np.searchsorted(self.trades[:, 0], frames, "right")
        column = np.searchsorted(self._names, names, "right") - 1
        return np.where(self._names[column] == names, tables[period, column], names)


def _trades(pins: tuple[Pin, ...], made_up: frozenset[int]) -> np.ndarray:
    shown: dict[int, int] = {}
    tracked: dict[int, int] = {}
    pinned: set[int] = set()
    trades = []
    for pin in sorted(pins, key=lambda pin: pin.frame):
        was = pin.was or shown.get(pin.tracked_as, pin.tracked_as)
        if was != pin.animal:
            one, two = tracked.get(was, was), tracked.get(pin.animal, pin.animal)
            shown[one], shown[two], tracked[pin.animal], tracked[was] = pin.animal, was, one, two
            # When a later run finds an animal that a person added, all of its track is that one.
            found = not pin.is_break and pin.animal in made_up and not {was, pin.animal} & pinned
            trades.append((0 if found else pin.frame, was, pin.animal))
        pinned.update((was, pin.animal))
    return np.array(sorted(trades, key=lambda trade: trade[0]), np.int64).reshape(-1, 3)
