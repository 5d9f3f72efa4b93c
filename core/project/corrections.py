"""Keeping the overlay in step with the history and the tracker, without replaying all of it."""

from collections import deque

import numpy as np

from covey.core.project.edits import Action
from covey.core.project.history import History
from covey.core.project.overlay import Overlay, Sightings
from covey.core.project.rows import END
from covey.core.project.tracked import TrackedBoxes

REMEMBERED_STEPS = 30


class Corrections:
    """Remembers the overlay after each of the last few actions. Hold the database's lock."""

    def __init__(self, history: History, tracked: TrackedBoxes) -> None:
        self._history, self._tracked = history, tracked
        self._sightings = Sightings(lambda frame: tracked.rows(frame, frame + 1))
        self._steps: deque[tuple[int, Action, Overlay]] = deque(maxlen=REMEMBERED_STEPS)
        self._blank = Overlay(self._sightings)
        self._spans: tuple[Overlay, np.ndarray, np.ndarray] | None = None

    def overlay(self) -> Overlay:
        steps = self._steps
        if steps and steps[-1][1] is self._history.to_undo:
            return steps[-1][2]
        done = self._history.done
        while steps and not (steps[-1][0] < len(done) and done[steps[-1][0]] is steps[-1][1]):
            steps.pop()
        last, _, overlay = steps[-1] if steps else (-1, None, self._blank)
        for index, action in enumerate(done[last + 1 :], last + 1):
            overlay = overlay.after(action.edits)
            steps.append((index, action, overlay))
        return overlay

    def spans(self) -> np.ndarray:
        overlay, tracked = self.overlay(), self._tracked.spans()
        if not (self._spans and self._spans[0] is overlay and self._spans[1] is tracked):
            self._spans = overlay, tracked, overlay.apply_to_spans(tracked)
        return self._spans[2]

    def tracks_changed(self, start: int = 0, stop: int = END) -> None:
        if self._sightings.forget(start, stop):
            self._steps.clear()
