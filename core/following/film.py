"""Shrunk pictures, which can be gone through in either direction."""

from collections import OrderedDict

import numpy as np

from covey.core.foreground.shrinking import shrunk
from covey.core.video import Video

CACHE_BYTES = 300_000_000
MOST_READ_BACK = 60


class Film:
    """Remembers recent pictures, since corrections tend to cluster on the same frames."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._cache: OrderedDict[tuple[int, int], np.ndarray] = OrderedDict()
        self._cached_bytes = 0

    def picture(self, frame: int, factor: int, direction: int) -> np.ndarray:
        """Going backwards decodes from a keyframe, so it keeps the frames passed on the way."""
        if (frame, factor) not in self._cache:
            room = CACHE_BYTES * factor**2 // (6 * int(np.prod(self._video.size_wh)))
            first = max(frame - min(room, MOST_READ_BACK), 0) if direction < 0 else frame
            for number in range(first, frame + 1):
                if (number, factor) not in self._cache:
                    self._keep(number, factor)
        self._cache.move_to_end((frame, factor))
        return self._cache[frame, factor]

    def _keep(self, frame: int, factor: int) -> None:
        while self._cached_bytes > CACHE_BYTES:
            self._cached_bytes -= self._cache.popitem(last=False)[1].nbytes
        picture = self._video.read(frame)
        for _ in range(factor.bit_length() - 1):  # halving has a fast path
            picture = shrunk(picture, 2)
        self._cache[frame, factor] = picture
        self._cached_bytes += picture.nbytes
