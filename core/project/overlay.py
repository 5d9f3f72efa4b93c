"""A person's edits, laid over the tracker's output as it is read.

The tracker never writes here, so no run can overwrite a correction.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from covey.core.project.edits import Anchor, Draw, Edit, Erase, Exchange
from covey.core.project.rows import END, ROW, Origin, make_rows


@dataclass
class _Pin:
    """From `frame` on, what the tracker calls `tracked_as` is `animal`.

    Where a person's own box leaves nothing to point at, `was` names the identity to trade with.
    """

    frame: int
    animal: int
    tracked_as: int | None = None
    was: int = 0


class Overlay:
    """The effect of a list of edits on one state of the tracker's output."""

    def __init__(self, edits: list[Edit], tracked_at: Callable[[int], np.ndarray]) -> None:
        self._tracked_at = tracked_at
        self._looked_at: dict[int, np.ndarray] = {}
        self._erased: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self._drawn = np.empty(0, ROW)
        self._pins: list[_Pin] = []
        for index, edit in enumerate(edits):
            match edit:
                case Exchange():
                    self._exchange(edit)
                case Draw():
                    self._draw(edit, fragment=-1 - index)
                case Erase():
                    self._erase_along(edit)
        self._starts, self._renamings = self._rename_in_time_order()

    def depends_on(self, start: int, stop: int) -> bool:
        """Whether new tracked boxes on these frames could change what the edits point at."""
        return any(start <= frame < stop for frame in self._looked_at)

    def apply(self, tracked: np.ndarray, start: int, stop: int) -> np.ndarray:
        """The corrected rows of these frames, sorted by frame and animal."""
        rows = self._unerased(tracked)
        rows["animal"] = self.shown_as(rows["frame"], rows["animal"])
        drawn = self._drawn[(self._drawn["frame"] >= start) & (self._drawn["frame"] < stop)]
        rows = np.concatenate([drawn[::-1], rows])
        # Of two rows for one animal and frame this keeps the first, which is the person's.
        _, order = np.unique(rows["frame"] << 32 | rows["animal"], return_index=True)
        return rows[order]

    def shown_as(self, frames: np.ndarray, tracked_as: np.ndarray) -> np.ndarray:
        """Turn the tracker's identities into the corrected ones."""
        width = self._renamings.shape[1]
        period = np.searchsorted(self._starts, frames, "right")
        renamed = self._renamings[period, np.minimum(tracked_as, width - 1)]
        return np.where(tracked_as < width, renamed, tracked_as)

    def tracked_as(self, frame: int, animals: np.ndarray) -> np.ndarray:
        """The inverse of `shown_as`."""
        inverse = np.argsort(self._renamings[np.searchsorted(self._starts, frame, "right")])
        known = np.minimum(animals, len(inverse) - 1)
        return np.where(animals < len(inverse), inverse[known], animals)

    def apply_to_spans(self, spans: np.ndarray) -> np.ndarray:
        """Correct rows of ``fragment, animal, start, stop``. The result is sorted by start."""
        erased = [end for ranges in self._erased.values() for ends in ranges for end in ends]
        drawn = self._drawn["frame"]
        cuts = np.unique(np.concatenate([self._starts, erased, drawn, drawn + 1, [END]])).astype(
            int
        )
        # Between cuts the edits treat all of a span's boxes alike, so one row stands for each.
        first_cut = np.searchsorted(cuts, spans[:, 2], "right")
        counts = np.searchsorted(cuts, spans[:, 3]) - first_cut + 1
        fragment, animal, start, stop = np.repeat(spans, counts, axis=0).T
        nth = np.arange(len(start)) - np.repeat(counts.cumsum() - counts, counts)
        next_cut = np.repeat(first_cut, counts) + nth
        heads = np.zeros(len(start), ROW)
        heads["fragment"], heads["animal"] = fragment, animal
        heads["frame"] = np.where(nth, cuts[next_cut - 1], start)
        # A drawn row's confidence is 1, as is its length, so that column carries the lengths.
        heads["confidence"] = np.minimum(cuts[next_cut], stop) - heads["frame"]
        heads = self.apply(heads, 0, END)
        stops = heads["frame"] + heads["confidence"].astype(int)
        return np.column_stack([heads["fragment"], heads["animal"], heads["frame"], stops])

    def _unerased(self, rows: np.ndarray) -> np.ndarray:
        keep = np.ones(len(rows), bool)
        for fragment in self._erased.keys() & set(rows["fragment"].tolist()):
            inside = np.flatnonzero(rows["fragment"] == fragment)
            frames = rows["frame"][inside]
            for start, stop in self._erased[fragment]:
                keep[inside[(frames >= start) & (frames < stop)]] = False
        return rows[keep]

    def _find(self, anchor: Anchor) -> np.void | None:
        if anchor.frame not in self._looked_at:
            self._looked_at[anchor.frame] = self._tracked_at(anchor.frame)
        drawn = self._drawn[self._drawn["frame"] == anchor.frame]
        rows = np.concatenate([drawn, self._unerased(self._looked_at[anchor.frame])])
        index = anchor.find(rows["box"])
        return None if index is None else rows[index]

    def _erase_along(self, edit: Erase) -> None:
        """What lies at each anchor goes, as far as the next anchor on either side."""
        found = [self._find(anchor) for anchor in edit.anchors]
        # Frames that a run has yet to reach set no limit.
        reached = [a.frame for a in edit.anchors if len(self._looked_at[a.frame])]
        limits = [edit.start, *reached, edit.stop]
        for anchor, row in zip(edit.anchors, found, strict=True):
            start = limits[max(bisect_left(limits, anchor.frame) - 1, 0)]
            self._erase(row, start, limits[bisect_right(limits, anchor.frame)])

    def _erase(self, row: np.void | None, start: int, stop: int) -> None:
        if row is not None and row["fragment"] < 0:
            self._drawn = self._drawn[self._drawn["fragment"] != row["fragment"]]
        elif row is not None:
            ranges = self._erased[int(row["fragment"])]
            if ranges and ranges[-1][0] <= start <= ranges[-1][1]:
                start, stop = ranges[-1][0], max(ranges.pop()[1], stop)
            ranges.append((start, stop))

    def _draw(self, edit: Draw, fragment: int) -> None:
        frame = edit.anchor.frame
        replaced = self._find(edit.anchor)
        self._erase(replaced, frame, frame + 1)
        row = make_rows(frame, edit.animal, edit.box, Origin.DRAWN)
        row["fragment"], row["verified"] = fragment, True
        if replaced is not None and replaced["fragment"] > 0:
            self._pins.append(_Pin(frame, edit.animal, int(replaced["animal"])))
        self._drawn = np.concatenate([self._drawn, row])

    def _exchange(self, edit: Exchange) -> None:
        first, second = edit.animals
        traded = {first: second, second: first}
        # Earlier edits on later frames were made under the old names.
        for pin in self._pins:
            if pin.frame > edit.frame:
                pin.animal, pin.was = (traded.get(name, name) for name in (pin.animal, pin.was))
        later = self._drawn["frame"] >= edit.frame
        self._drawn["animal"][later] = [traded.get(a, a) for a in self._drawn["animal"][later]]

        seen = [(self._find(anchor), animal) for anchor, animal in edit.sightings]
        found = [(row, animal) for row, animal in seen if row is not None]
        tracked = {animal: int(row["animal"]) for row, animal in found[::-1] if row["fragment"] > 0}
        self._pins += [_Pin(edit.frame, animal, name) for animal, name in tracked.items()]
        if found and not tracked:
            self._pins.append(_Pin(edit.frame, first, was=second))

    def _rename_in_time_order(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pin's frame, and the renaming in force before the first and after each."""
        pins = sorted(self._pins, key=lambda pin: pin.frame)
        highest = max((max(p.animal, p.was, p.tracked_as or 0) for p in pins), default=0)
        renamings = [np.arange(highest + 1)]
        for pin in pins:
            before, after = renamings[-1], renamings[-1].copy()
            was = pin.was if pin.tracked_as is None else before[pin.tracked_as]
            after[before == was], after[before == pin.animal] = pin.animal, was
            renamings.append(after)
        return np.array([pin.frame for pin in pins], int), np.array(renamings)
