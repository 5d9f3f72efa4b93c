"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from covey.core.errors import CoveyError

ASSUMED_FPS = 25.0  # for sources that carry no times
READ_AHEAD_FRAMES = 6


def check_frame(frame: int, frame_count: int) -> None:
    if not 0 <= frame < frame_count:
        raise CoveyError(f"There is no frame {frame}: the video has frames 0 to {frame_count - 1}.")


class Video(ABC):
    """Numbered, upright RGB pictures. Frame N is the same however it is reached."""

    path: Path
    size_wh: tuple[int, int]
    times_s: np.ndarray
    has_clock: bool = True
    """False where `times_s` only assumes a rate."""

    @abstractmethod
    def read(self, frame: int) -> np.ndarray:
        """The picture, ``(height, width, 3)`` uint8. Reading forwards is fastest."""

    @abstractmethod
    def close(self) -> None: ...

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def fps(self) -> float:
        span_s = self.times_s[-1] - self.times_s[0]
        return float((len(self) - 1) / span_s) if span_s > 0 else ASSUMED_FPS

    def spread(self, count: int, frames: range) -> list[int]:
        """About `count` frames spread over a range, preferring those that are cheap to reach."""
        evenly = np.linspace(frames.start, frames.stop - 1, count).round().astype(int)
        return np.unique(evenly).tolist()

    def stream(self, frames: range) -> Generator[tuple[int, np.ndarray], None, None]:
        """Frames in order, decoded ahead on another thread. Do not `read` until it is closed."""
        waiting = iter(frames)
        with ThreadPoolExecutor(1, "covey-decode") as decoder:
            ahead = deque(decoder.submit(self.read, n) for n in islice(waiting, READ_AHEAD_FRAMES))
            for frame in frames:
                picture = ahead.popleft().result()
                ahead.extend(decoder.submit(self.read, n) for n in islice(waiting, 1))
                yield frame, picture

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
