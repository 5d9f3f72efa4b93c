"""Reading the frames to show, apart from both the window and the tracker."""

from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PySide6.QtCore import QObject, Signal

from covey.app.errors import explain
from covey.core.video import Video

CACHE_BYTES = 250_000_000
MOST_CACHED = 60


class FrameReader(QObject):
    """Delivers the frame last asked for. Requests that a newer one has replaced are dropped."""

    delivered = Signal(int, object)
    failed = Signal(str)

    def __init__(self, video: Video) -> None:
        super().__init__()
        self._video = video
        self._thread = ThreadPoolExecutor(1, "covey-frames")
        self._cache: OrderedDict[int, np.ndarray] = OrderedDict()
        self._capacity = int(np.clip(CACHE_BYTES // (3 * np.prod(video.size_wh)), 2, MOST_CACHED))
        self._wanted = self._last = 0

    def request(self, frame: int) -> None:
        self._wanted = frame
        self._thread.submit(self._serve, frame)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._video.close()

    def _serve(self, frame: int) -> None:
        if frame != self._wanted:
            return
        try:
            if frame not in self._cache:
                # A step back decodes from a keyframe, so keep the frames passed on the way.
                stepping_back = 0 < self._last - frame <= 2
                for number in range(
                    max(frame - stepping_back * (self._capacity // 2), 0), frame + 1
                ):
                    self._cache[number] = self._video.read(number)
            self._cache.move_to_end(frame)
            while len(self._cache) > self._capacity:
                self._cache.popitem(last=False)
            self._last = frame
            self.delivered.emit(frame, self._cache[frame])
        except Exception as error:
            self.failed.emit(explain(error))
