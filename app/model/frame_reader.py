"""Reading the frames to show, apart from both the window and the tracker."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from covey.app.errors import explain
from covey.core.errors import CoveyError
from covey.core.video import Video

CACHE_BYTES = 250_000_000
MOST_CACHED = 90
NEAR_FRAMES = 2  # a step, not a jump; so many are kept ready on either side
PAINTING_S = 0.02  # a step to a ready frame has the cores to itself for so long
RESTING_S = 0.25  # after a jump; any sooner, reading round about would hold up scrubbing


class FrameReader(QObject):
    """Delivers the frame last asked for. Requests that a newer one has replaced are dropped.

    A step back means decoding from a keyframe, so idle time goes on the frames behind.
    """

    delivered = Signal(int, object)
    failed = Signal(str)
    _found = Signal(int, int, object)

    def __init__(self, video: Video) -> None:
        super().__init__()
        video.favour_seeking()
        self._video = video
        self._thread = ThreadPoolExecutor(1, "covey-frames")
        self._cache: dict[int, np.ndarray] = {}  # only the reading thread changes it
        fitting = CACHE_BYTES // (3 * np.prod(video.size_wh))
        self._capacity = int(np.clip(fitting, 2 * NEAR_FRAMES + 1, MOST_CACHED))
        self._wanted = self._asked = self._answered = 0
        self._replaced = threading.Event()
        self._is_closed = False
        self._found.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def request(self, frame: int, is_playing: bool = False) -> None:
        move, self._wanted = frame - self._wanted, frame
        self._asked += 1
        self._replaced.set()
        self._replaced = threading.Event()
        picture = self._cache.get(frame)
        if picture is not None:
            self._found.emit(self._asked, frame, picture)
        ticket = self._asked if picture is None else None
        if picture is not None and not is_playing:
            self._thread.submit(self._replaced.wait, PAINTING_S)
        self._thread.submit(self._serve, frame, move, ticket, self._replaced)

    def close(self) -> None:
        self._is_closed = True
        self._replaced.set()
        self._thread.shutdown(cancel_futures=True)
        self._video.close()

    def _deliver(self, ticket: int, frame: int, picture: np.ndarray) -> None:
        if ticket > self._answered:
            self._answered = ticket
            self.delivered.emit(frame, picture)

    def _serve(self, frame: int, move: int, ticket: int | None, replaced: threading.Event) -> None:
        if replaced.is_set():
            return
        if ticket is not None:
            try:
                if frame not in self._cache and not 0 <= move <= NEAR_FRAMES:
                    self._read_ahead(range(frame - NEAR_FRAMES, frame))
                self._found.emit(ticket, frame, self._read(frame))
            except Exception as error:
                self.failed.emit(explain(error))
                return
        if not -NEAR_FRAMES <= move < 0:
            self._read_ahead(range(frame + 1, frame + 1 + NEAR_FRAMES))
            if 0 < move <= NEAR_FRAMES or replaced.wait(RESTING_S):
                return
        self._read_behind(frame)

    def _read_behind(self, frame: int) -> None:
        """Top up the frames behind once a third of them are used."""
        room = self._capacity - 1 - NEAR_FRAMES
        behind = range(max(frame - room, 0), frame)
        if any(number not in self._cache for number in behind[len(behind) // 3 :]):
            self._read_ahead(behind)

    def _read_ahead(self, frames: range) -> None:
        """Stops once the frame that is wanted lies elsewhere. Errors wait until they matter."""
        near = range(frames.start, frames.stop + 1)
        with suppress(CoveyError):
            for frame in range(max(frames.start, 0), min(frames.stop, len(self._video))):
                if self._is_closed or not (self._wanted in near or self._wanted in self._cache):
                    return
                self._read(frame)

    def _read(self, frame: int) -> np.ndarray:
        picture = self._cache.get(frame)
        if picture is None:
            picture = self._cache[frame] = self._video.read(frame)
        if len(self._cache) > self._capacity:
            del self._cache[max(self._cache, key=self._uselessness)]
        return picture

    def _uselessness(self, frame: int) -> int:
        """Frames ahead are cheap to read again."""
        ahead = frame - self._wanted
        return ahead * self._capacity if ahead > NEAR_FRAMES else abs(ahead)
