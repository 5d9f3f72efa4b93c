"""Writing the tracker's results to the project, a few times a second."""

import time

import numpy as np

from covey.core.boxes import shared_area, suppress_overlaps
from covey.core.project import ROW, Project
from covey.core.project.clues import Clues, NearMiss
from covey.core.project.rows import END
from covey.core.settings import Settings
from covey.core.tracking.results import FrameResult

STORE_EVERY_S = 0.2
NEAR_MISS_EVERY_S, NEAR_MISS_MARGIN, MOST_NEAR_MISSES = 0.25, -0.5, 20
TAKEN_SHARE = 0.6  # of a candidate; with more of it in a tracked box, it is part of that animal


class Recorder:
    """Gathers frames into transactions, and notes the frame at which settings change."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._settings = next(reversed(project.settings_history().values()), None)
        self._next_frame = project.next_frame
        self._sample_from, self._sample_every = 0.0, NEAR_MISS_EVERY_S * project.footage.pace_fps
        self._begin()

    def _begin(self) -> None:
        self._rows, self._clues = [np.empty(0, ROW)], Clues()
        self._used: dict[int, Settings] = {}
        self._replacing_from = END
        self._begun_at = time.monotonic()

    def add(self, result: FrameResult, settings: Settings) -> None:
        if result.revised_from is not None:
            self._replacing_from = min(self._replacing_from, result.revised_from)
            self._rows = [rows[rows["frame"] < result.revised_from] for rows in self._rows]
        self._rows += [result.earlier_rows, result.rows]
        self._clues.extend(result.clues)
        if result.frame >= self._sample_from and len(result.candidates):
            self._clues.near_misses += _near_misses(result, settings)
            self._sample_from = result.frame + self._sample_every
        self._next_frame = result.frame + 1
        if settings != self._settings:
            self._used[result.frame] = self._settings = settings
        if time.monotonic() - self._begun_at > STORE_EVERY_S:
            self.store()

    def store(self, last_clues: Clues | None = None) -> None:
        self._clues.extend(last_clues or Clues())
        self._project.add_tracked(
            np.concatenate(self._rows, dtype=ROW),
            self._clues,
            self._next_frame,
            self._used,
            self._replacing_from,
        )
        self._begin()


def _near_misses(result: FrameResult, settings: Settings) -> list[NearMiss]:
    found = result.candidates.take(result.candidates.scores > settings.threshold + NEAR_MISS_MARGIN)
    taken = shared_area(found.boxes, result.rows["box"]).max(1, initial=0)
    found = found.take(taken < TAKEN_SHARE * found.boxes[:, 2:].prod(1))
    found = found.take(suppress_overlaps(found.boxes, found.scores, TAKEN_SHARE)[:MOST_NEAR_MISSES])
    table = np.column_stack([found.boxes, found.scores - settings.threshold])
    return [NearMiss(result.frame, *values) for values in table.tolist()]
