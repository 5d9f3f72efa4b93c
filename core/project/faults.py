"""What is wrong with a project's video, as far as it has been read."""

from bisect import bisect_right
from contextlib import suppress
from functools import cached_property

import numpy as np

from covey.core.errors import CoveyError
from covey.core.project.database import Database
from covey.core.video.timing import frames_after_skips

MOST_LISTED = 5


class Faults:
    """Damaged frames, skips in time, and files that are cut off. Threads may share it."""

    def __init__(self, database: Database, times_s: np.ndarray) -> None:
        self._database, self._times_s = database, times_s
        self.damaged: list[list[int]] = database.fact("damaged_frames") or []
        """Rising pairs of ``start, stop``. The list is replaced, never changed."""

    @cached_property
    def after_skips(self) -> list[int]:
        """The frames before which the camera or the file lost some."""
        return frames_after_skips(self._times_s).tolist()

    def is_damaged(self, frame: int) -> bool:
        spans = self.damaged
        later = bisect_right(spans, frame, key=lambda span: span[0])
        return later > 0 and frame < spans[later - 1][1]

    def add_damaged(self, frame: int) -> None:
        with self._database.lock:
            if self.is_damaged(frame):
                return
            start = next((start for start, stop in self.damaged if stop == frame), frame)
            stop = next((stop for start, stop in self.damaged if start == frame + 1), frame + 1)
            apart = [span for span in self.damaged if not start <= span[0] < stop]
            self.damaged = sorted([*apart, [start, stop]])
            with suppress(CoveyError):  # a read-only project can still be viewed
                self._database.set_fact("damaged_frames", self.damaged)

    def set_cut_off(self, names: list[str]) -> None:
        self._database.set_fact("cut_off_files", names)

    def describe(self) -> str:
        """In plain sentences, or "" if nothing is known to be wrong."""
        sentences, spans = [], self.damaged
        if count := sum(stop - start for start, stop in spans):
            listed = _listed([f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in spans])
            sentences.append(
                f"The video has {count} damaged frame{'s' * (count != 1)} ({listed}); "
                "check the tracks there."
            )
        if self.after_skips:
            frames = f"frame{'s' * (len(self.after_skips) != 1)} {_listed(self.after_skips)}"
            sentences.append(f"Frames were lost just before {frames}; later times allow for that.")
        if names := self._database.fact("cut_off_files"):
            sentences.append(f"The end of {_listed(names)} is missing or unreadable.")
        return " ".join(sentences)


def _listed(items: list[str] | list[int]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(map(str, items[:MOST_LISTED])) + f" and {more} more" * (more > 0)
