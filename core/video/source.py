"""What every source of frames offers."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from covey.core.errors import CoveyError
from covey.core.video.timing import mean_fps, pace_fps

if TYPE_CHECKING:
    from covey.core.video.index import FrameIndex

READ_AHEAD_FRAMES = 6


def check_frame(frame: int, frame_count: int) -> None:
    if not 0 <= frame < frame_count:
        raise CoveyError(f"There is no frame {frame}: the video has frames 0 to {frame_count - 1}.")


class Video(ABC):
    """Numbered, upright RGB pictures with square pixels. Frame N is the same however reached."""

    path: Path
    """The file or folder; the first, if there are several."""
    size_wh: tuple[int, int]
    times_s: np.ndarray
    has_clock: bool = True
    """False where `times_s` only assumes a rate."""
    on_damage: Callable[[int], None] | None = None
    """Is told each frame that `read` finds damaged, on the thread that reads."""

    @abstractmethod
    def read(self, frame: int) -> np.ndarray:
        """The picture, ``(height, width, 3)`` uint8. Reading forwards is fastest."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the files. A later `read` opens them again."""

    @abstractmethod
    def fingerprint(self) -> str:
        """A quick digest of some of the content, which renaming or copying leaves alone."""

    @property
    def paths(self) -> list[Path]:
        """What `open_video` needs to open it again."""
        return [self.path]

    @property
    def parts(self) -> list["Video"]:
        """The files that it joins, each as a video; or itself."""
        return [self]

    @property
    def indexes(self) -> list["FrameIndex | None"]:
        """One for each of `paths`, to make opening it again quick."""
        return [None]

    @property
    def stored_size_wh(self) -> tuple[int, int]:
        """The upright size before pixels are made square, which is what most other tools use."""
        return self.size_wh

    def favour_seeking(self) -> None:  # noqa: B027
        """Spend every core on reaching a frame soon, as suits a person who is waiting."""

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def fps(self) -> float:
        return mean_fps(self.times_s)

    @property
    def pace_fps(self) -> float:
        return pace_fps(self.times_s)

    def spread(self, count: int, frames: range) -> list[int]:
        """About `count` frames spread over a range, preferring those that are cheap to reach."""
        evenly = np.linspace(frames.start, frames.stop - 1, count).round().astype(int)
        return np.unique(evenly).tolist()

    def read_all(
        self, frames: list[int], prepare: Callable[[np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        """Frames in rising order, each prepared as it is read."""
        return [prepare(self.read(frame)) for frame in frames]

    def stream(
        self, frames: range, helper: Executor | None = None
    ) -> Generator[tuple[int, np.ndarray], None, None]:
        """Frames in order, decoded ahead on a thread of its own, or on a `helper` that has one.

        Do not `read` until this is closed and the helper is idle.
        """
        waiting = iter(frames)
        with nullcontext(helper) if helper else ThreadPoolExecutor(1, "covey-decode") as decoder:
            ahead = deque(decoder.submit(self.read, n) for n in islice(waiting, READ_AHEAD_FRAMES))
            for frame in frames:
                picture = ahead.popleft().result()
                ahead.extend(decoder.submit(self.read, n) for n in islice(waiting, 1))
                yield frame, picture

    def _report_damage(self, frame: int) -> None:
        if self.on_damage:
            self.on_damage(frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
