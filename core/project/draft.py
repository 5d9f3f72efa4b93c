"""Building an action out of edits, each of which sees the effect of those before it."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from covey.core.boxes import Box
from covey.core.project.cover import EVERYONE, Cover
from covey.core.project.edits import (
    Action,
    Anchor,
    Edit,
    Erase,
    Exchange,
    Lay,
    Mark,
    State,
)
from covey.core.project.overlay import Overlay
from covey.core.project.rows import END, NO_ROWS, pack
from covey.core.project.tracked import CHUNK_FRAMES, TrackedBoxes

ANCHOR_SPACING_FRAMES, MOST_ANCHORS = 8, 50
# If a later run has no box on the very frame of an exchange, one of these serves instead.
SIGHTING_DELAYS_FRAMES = (0, 2, 10, 30)


class Draft:
    """The project as it would be after some edits. Nothing is stored until its `action` is done."""

    def __init__(
        self,
        tracked: TrackedBoxes,
        overlay: Overlay,
        lock: AbstractContextManager[object],
        new_animal: Callable[[], int],
    ) -> None:
        self._tracked, self._lock = tracked, lock
        self.overlay, self.new_animal = overlay, new_animal
        self.edits: list[Edit] = []

    def add(self, *edits: Edit) -> None:
        with self._lock:
            self.overlay = self.overlay.after(edits)
        self.edits += edits

    def action(self, label: str, frame: int) -> Action:
        return Action(label=label, frame=frame, edits=tuple(self.edits))

    def rows(self, start: int, stop: int) -> np.ndarray:
        return self.overlay.apply(self._tracked.rows(start, stop), start, stop)

    def track(self, animal: int, start: int, stop: int) -> np.ndarray:
        """One animal's rows."""
        chunks = (
            self.rows(n, min(n + CHUNK_FRAMES, stop)) for n in range(start, stop, CHUNK_FRAMES)
        )
        return np.concatenate([NO_ROWS, *(rows[rows["animal"] == animal] for rows in chunks)])

    def presence(self, animal: int | None = None) -> Cover:
        """The frames on which each animal has a box. It is quicker to ask of one."""
        spans = self._tracked.spans() if animal is None else self._spans_ever_named(animal)
        spans = self.overlay.apply_to_spans(spans)
        return Cover.of(spans[:, 1:] if animal is None else spans[spans[:, 1] == animal, 1:])

    def exchange(self, frame: int, animal: int, other: int, inferred: bool = False) -> None:
        """The two trade places from a frame on."""
        spans, sightings = self._tracked.spans(), []
        names = self.overlay.renaming.tracked_as(frame, np.array([animal, other])).tolist()
        for name, becomes in zip(names, (other, animal), strict=True):
            later = spans[(spans[:, 1] == name) & (spans[:, 3] > frame)]
            if len(later):
                start, stop = later[later[:, 2].argmin(), 2:].tolist()
                frames = [max(start, frame) + delay for delay in SIGHTING_DELAYS_FRAMES]
                anchors = [self._anchor(n, name) for n in frames if n < stop]
                sightings += [(anchor, becomes) for anchor in anchors if anchor]
        self.add(
            Exchange(
                frame=frame,
                animals=(animal, other),
                sightings=tuple(sightings),
                inferred=inferred,
                new_animal=self._if_new(other),
            )
        )

    def lay(self, rows: np.ndarray) -> None:
        """Make some rows of one animal, in time order, the person's own."""
        for run in np.split(rows, np.flatnonzero(np.diff(rows["frame"]) > 1) + 1):
            if len(run):
                animal, start = int(run["animal"][0]), int(run["frame"][0])
                some = run[_spread(0, len(run), len(run))]
                anchors = [self.anchor(int(r["frame"]), animal, Box(*r["box"])) for r in some]
                self.add(
                    Lay(
                        animal=animal,
                        start=start,
                        rows=pack(run),
                        anchors=tuple(filter(None, anchors)),
                        new_animal=self._if_new(animal),
                    )
                )

    def erase(self, animal: int, start: int, stop: int, growing_at: int = END) -> None:
        """Remove an animal's boxes. A track that ends at `growing_at` is erased as it grows."""
        spans = self.overlay.renaming.of_spans(self._spans_ever_named(animal))
        spans = spans[(spans[:, 1] == animal) & (spans[:, 2] < stop) & (spans[:, 3] > start)]
        spans = spans[np.argsort(spans[:, 2])]
        # One fragment's spans that follow each other need no anchors between them.
        runs = Cover.of(np.column_stack([spans[:, 0], spans[:, 2:].clip(start, stop)])).runs
        total = int(np.sum(runs[:, 2] - runs[:, 1]))
        edits = [Erase(animal=animal, anchors=(), start=start, stop=stop)]
        for _, first, last in runs.tolist():
            anchors = filter(None, (self.anchor(n, animal) for n in _spread(first, last, total)))
            until = stop if last == growing_at else last
            edits.append(Erase(animal=0, anchors=tuple(anchors), start=first, stop=until))
        self.add(*edits)

    def mark(self, state: State, animal: int, start: int, stop: int, on: bool = True) -> None:
        """Set or clear a state. Setting it also holds the animal's identity at both ends."""
        ends = sorted({start, stop - 1}) if on and animal != EVERYONE else []
        anchors = tuple(filter(None, (self.anchor(frame, animal) for frame in ends)))
        self.add(Mark(state=state, animal=animal, start=start, stop=stop, on=on, anchors=anchors))

    def keep_verified(self, start: int, stop: int) -> None:
        """Copy the verified boxes on these frames, because the tracker's may change."""
        verified, laid = self.overlay.marks[State.VERIFIED], self.overlay.laid.cover
        for animal, first, last in verified.runs.clip(
            [0, start, start], [END, stop, stop]
        ).tolist():
            if animal != EVERYONE:
                rows = self.track(animal, first, last)
                rows["verified"] = rows["hidden"] = False  # the marks go on saying so
                self.lay(rows[~laid.holds(animal, rows["frame"])])
        for first, last in verified.runs_of(EVERYONE, start, stop).tolist():
            unverified = (rows := self.rows(first, last))[~rows["verified"]]
            for animal in np.unique(unverified["animal"]):
                self.lay(unverified[unverified["animal"] == animal])
            self.mark(State.SEALED, EVERYONE, first, last)

    def anchor(self, frame: int, animal: int, box: Box | None = None) -> Anchor | None:
        """What points at an animal among the tracker's boxes: by default, at its own."""
        name = self.overlay.renaming.tracked_as(frame, np.array(animal))
        return self._anchor(frame, int(name), box)

    def _anchor(self, frame: int, tracked_as: int, box: Box | None = None) -> Anchor | None:
        rows = self._tracked.rows(frame, frame + 1)
        own, boxes = rows["animal"] == tracked_as, rows["box"]
        if box is None:
            if not own.any():
                return None
            index = int(own.argmax())
            twin = int((boxes[:index] == boxes[index]).all(1).sum())
            return Anchor.among(frame, Box(*boxes[index].tolist()), boxes[~own], twin)
        anchor = Anchor.among(frame, box, boxes[~own])
        found = anchor.find(boxes) if anchor.neighbours else None
        return anchor if found is None or own[found] else None  # never at a neighbour

    def _spans_ever_named(self, animal: int) -> np.ndarray:
        renaming, spans = self.overlay.renaming, self._tracked.spans()
        frames = np.append(0, renaming.trades[:, 0])
        return spans[
            np.isin(spans[:, 1], renaming.tracked_as(frames, np.full(len(frames), animal)))
        ]

    def _if_new(self, animal: int) -> int | None:
        known = animal in self.overlay.made_up_animals or animal in self._tracked.animals()
        return None if known else animal


def _spread(start: int, stop: int, total: int) -> list[int]:
    """Where to anchor a run that is part of `total` frames."""
    spacing = max(ANCHOR_SPACING_FRAMES, total // MOST_ANCHORS)
    return sorted({*range(start, stop, spacing), stop - 1})
