"""What the finders of doubts all look at."""

import numpy as np
from numpy.typing import ArrayLike

from covey.core.identity.evidence import Evidence
from covey.core.project import Project
from covey.core.project.cover import Cover, depth, keys_of
from covey.core.project.edits import State
from covey.core.project.rows import END
from covey.core.review.calls import Calls
from covey.core.review.doubt import MOST_FRAMES
from covey.core.review.scan import Scan

LEAD_S = 0.3  # a doubt's moment reaches this far to each side of its cause


def lead_frames(fps: float) -> int:
    return int(np.clip(round(LEAD_S * fps), 1, MOST_FRAMES // 6))


class Situation:
    """The corrected tracks at one instant, beside what is known of the tracker's."""

    def __init__(self, project: Project, evidence: Evidence, scan: Scan, calls: Calls) -> None:
        self.project, self.evidence, self.scan = project, evidence, scan
        with project.database.lock:
            self.overlay, self.spans = project.overlay, project.spans()
        self.stage, self.fps = evidence.stage, evidence.stage.fps
        self.lead_frames = lead_frames(self.fps)
        self.calls, self.margins = calls.margins(self.overlay)
        self.presence = Cover.of(self.spans[:, 1:])
        self.runs = self.presence.runs
        self.counts = depth(self.runs, project.frame_count)
        marks = self.overlay.marks
        self.answered = Cover.union(marks[State.REVIEWED], marks[State.VERIFIED])
        self.settled = Cover.union(self.answered, self.overlay.laid.cover)
        """Where a person has answered for an animal, or made its boxes."""
        self._boxes_before = np.append(0, np.cumsum(self.runs[:, 2] - self.runs[:, 1]))
        self._run_keys = keys_of(self.runs[:, 0], self.runs[:, 1])

    def around(self, start: int, stop: int) -> tuple[int, int]:
        """A range with a little before and after it. Of a long one, its end."""
        stop = min(stop + self.lead_frames, self.project.frame_count)
        return max(start - self.lead_frames, stop - MOST_FRAMES, 0), stop

    def shorter_side(self, animals: ArrayLike, frames: ArrayLike) -> np.ndarray:
        """What a switch costs: the fewer of an animal's boxes before a frame and from it on."""
        first, middle, last = (
            self._run_keys.searchsorted(keys_of(animals, frame)) for frame in (0, frames, END)
        )
        overhang = (self.runs[middle - 1, 2] - frames).clip(0) * (middle > first)
        sums = self._boxes_before
        before, after = sums[middle] - sums[first] - overhang, sums[last] - sums[middle] + overhang
        return np.minimum(before, after).clip(1)

    def row(self, animal: int, frame: int) -> np.void | None:
        rows = self.project.rows_at(frame)
        return next(iter(rows[rows["animal"] == animal]), None)
