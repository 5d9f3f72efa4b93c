"""A person's edits, laid over the tracker's output as it is read.

The tracker never writes here, so no run can overwrite a correction.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property

import numpy as np

from covey.core.project.cover import EVERYONE, Cover, keys_of, split_spans
from covey.core.project.edits import (
    Anchor,
    Edit,
    Erase,
    Example,
    Exchange,
    ForgetExample,
    Lay,
    Mark,
    Name,
    Naming,
    Retrack,
    State,
)
from covey.core.project.laid import Laid
from covey.core.project.renaming import Pin, Renaming
from covey.core.project.rows import END, ROW, Origin, unpack


class Sightings:
    """What anchors point at among the tracker's boxes, remembered until those change."""

    def __init__(self, tracked_at: Callable[[int], np.ndarray]) -> None:
        self._tracked_at = tracked_at
        self._found: dict[int, dict[Anchor, tuple[int, int] | None]] = {}
        self.empty_frames: set[int] = set()

    def find(self, anchor: Anchor) -> tuple[int, int] | None:
        """The fragment there, and the tracker's identity for it."""
        found = self._found.setdefault(anchor.frame, {})
        if anchor not in found:
            rows = self._tracked_at(anchor.frame)
            index = anchor.find(rows["box"])
            found[anchor] = None if index is None else rows[["fragment", "animal"]][index].item()
            (self.empty_frames.discard if len(rows) else self.empty_frames.add)(anchor.frame)
        return found[anchor]

    def forget(self, start: int, stop: int) -> bool:
        """Note that these frames have changed, and say if any anchor lies on them."""
        stale = [frame for frame in self._found if start <= frame < stop]
        for frame in stale:
            del self._found[frame]
        return bool(stale)


class Overlay:
    """The effect of a list of edits on one state of the tracker's output. Immutable."""

    def __init__(self, sightings: Sightings) -> None:
        self._sightings = sightings
        self._erased = Cover()  # by fragment
        self._touches_rows = False
        self.laid = Laid()
        self.marks = dict.fromkeys(State, Cover())
        self.pins: tuple[Pin, ...] = ()
        self.examples: list[Example] = []
        self.names: dict[int, Naming] = {}
        self.made_up_animals: frozenset[int] = frozenset()
        """The identities that a person brought into being."""

    def after(self, edits: Iterable[Edit]) -> "Overlay":
        changed = copy(self)
        vars(changed).pop("renaming", None)
        changed.marks = dict(self.marks)
        for edit in edits:
            changed._add(edit)
        return changed

    @cached_property
    def renaming(self) -> Renaming:
        return Renaming(self.pins, self.made_up_animals)

    @property
    def vouched(self) -> Cover:
        """Where a person has checked or made an animal's track, so that it is one animal."""
        return Cover.union(self.marks[State.LINKED], self.marks[State.VERIFIED], self.laid.cover)

    def apply(self, tracked: np.ndarray, start: int, stop: int) -> np.ndarray:
        """The corrected rows of these frames, sorted by frame and animal."""
        frames = tracked["frame"]
        if not self._touches_rows:  # as for every frame of a first run
            rows = tracked.take(np.argsort(keys_of(frames, tracked["animal"]), kind="stable"))
            rows["verified"] |= rows["origin"] == Origin.DRAWN.value
            return rows
        animals = self.renaming.shown_as(frames, tracked["animal"])
        shown = np.flatnonzero(self._shows(tracked["fragment"], animals, frames))
        rows = tracked.take(shown)
        rows["animal"] = animals[shown]
        if self.laid.by_animal:
            rows = np.concatenate([rows, *self.laid.rows(start, stop)], dtype=ROW)
        rows = rows.take(np.argsort(keys_of(rows["frame"], rows["animal"]), kind="stable"))
        where = rows["animal"], rows["frame"]
        rows["verified"] |= self.marks[State.VERIFIED].holds(*where)
        rows["verified"] |= rows["origin"] == Origin.DRAWN
        rows["hidden"] |= self.marks[State.HIDDEN].holds(*where)
        rows["hidden"] &= ~self.marks[State.IN_SIGHT].holds(*where)
        return rows

    def apply_to_spans(self, spans: np.ndarray) -> np.ndarray:
        """Correct rows of ``fragment, animal, start, stop``. The result is sorted by start."""
        spans = split_spans(self.renaming.of_spans(spans), 0, self._erased.edges)
        sealed = keys_of(np.unique(spans[:, 1:2])[:, None], self.marks[State.SEALED].edges)
        spans = split_spans(spans, 1, np.union1d(self.laid.cover.edges, sealed))
        spans = np.concatenate([spans[self._shows(*spans.T[:3])], self.laid.spans])
        return spans[np.argsort(spans[:, 2], kind="stable")]

    def _shows(self, fragments: np.ndarray, animals: np.ndarray, frames: np.ndarray) -> np.ndarray:
        gone = self._erased.holds(fragments, frames) | self.laid.cover.holds(animals, frames)
        return ~(gone | self.marks[State.SEALED].holds(EVERYONE, frames))

    def _add(self, edit: Edit) -> None:
        self._touches_rows |= not isinstance(edit, Example | ForgetExample)
        if made_up := getattr(edit, "new_animal", None):
            self.made_up_animals |= {made_up}
        match edit:
            case Example():
                self.examples = [*self.examples, edit]
            case ForgetExample():
                self.examples = [example for example in self.examples if example != edit.example]
            case Exchange():
                self._exchange(edit)
            case Lay():
                self._lay(edit)
            case Erase():
                self._erase(edit)
            case Mark():
                self._mark(edit.state, edit.animal, edit.start, edit.stop, edit.on)
                self._pin(edit.anchors, edit.animal)
            case Name():
                self.names = self.names | {edit.animal: edit.naming}
                self._pin(edit.anchors, edit.animal)
            case Retrack():  # new tracks raise doubts of their own
                self.marks[State.REVIEWED] = self.marks[State.REVIEWED].before(edit.frame)

    def _mark(self, state: State, animal: int, start: int, stop: int, on: bool) -> None:
        self.marks[state] = self.marks[state].painted(animal, start, stop, on)

    def _pin(self, anchors: tuple[Anchor, ...], animal: int) -> None:
        self.pins += tuple(
            Pin(anchor.frame, animal, found[1], seen_on=anchor.frame, is_break=False)
            for anchor in anchors
            if (found := self._sightings.find(anchor))
        )

    def _lay(self, edit: Lay) -> None:
        rows = unpack([edit.start], [edit.rows])
        rows["frame"] += np.arange(len(rows))
        extent = edit.animal, edit.start, edit.start + len(rows)
        self.laid = self.laid.replaced(*extent, rows)
        self._mark(State.OUT_OF_VIEW, *extent, on=False)
        self._pin(edit.anchors, edit.animal)

    def _erase(self, edit: Erase) -> None:
        """What lies at each anchor goes, as far as the next anchor on either side."""
        found = [self._sightings.find(anchor) for anchor in edit.anchors]
        # Frames that a run has yet to reach set no limit.
        reached = [a.frame for a in edit.anchors if a.frame not in self._sightings.empty_frames]
        limits = [edit.start, *reached, edit.stop]
        runs = [
            (
                sighting[0],
                limits[max(bisect_left(limits, anchor.frame) - 1, 0)],
                limits[bisect_right(limits, anchor.frame)],
            )
            for anchor, sighting in zip(edit.anchors, found, strict=True)
            if sighting
        ]
        if runs:
            self._erased = Cover.of(np.concatenate([self._erased.runs, runs]))
        if edit.animal:
            self.laid = self.laid.replaced(edit.animal, edit.start, edit.stop)
            for state in (State.VERIFIED, State.HIDDEN):
                self._mark(state, edit.animal, edit.start, edit.stop, on=False)

    def _exchange(self, edit: Exchange) -> None:
        # Earlier edits on later frames were made under the old names.
        frame, (first, second) = edit.frame, edit.animals
        self.pins = tuple(p.traded(first, second) if p.frame > frame else p for p in self.pins)
        self.laid = self.laid.traded(first, second, frame)
        for state, cover in self.marks.items():
            if len(cover.edges):
                self.marks[state] = cover.traded(first, second, frame)

        pins: dict[int, Pin] = {}
        for anchor, animal in edit.sightings:
            if animal not in pins and (found := self._sightings.find(anchor)):
                pins[animal] = Pin(frame, animal, found[1], seen_on=anchor.frame)
        self.pins += tuple(pins.values()) if edit.sightings else (Pin(frame, first, was=second),)
        if not edit.inferred:
            for animal in edit.animals:
                self._mark(State.LINKED, animal, max(frame - 1, 0), min(frame + 1, END), on=True)
