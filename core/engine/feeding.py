"""Getting pictures ready for a tracker, on the cores that it leaves free."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from covey.core.cores import thread_count
from covey.core.errors import CoveyError
from covey.core.tracking.tracker import Foreseeing, Tracker
from covey.core.video import Video

FORESEEN_FRAMES = 3


def foreseen(
    video: Video, frames: range, tracker: Tracker
) -> Generator[tuple[int, np.ndarray], None, None]:
    """Numbered pictures, each shown a few frames early to a tracker that can start on it."""
    if not isinstance(tracker, Foreseeing):
        yield from video.stream(frames)
        return
    waiting: deque[tuple[int, np.ndarray]] = deque()
    with ThreadPoolExecutor(1, "covey-foresee") as helper:
        # With more threads than cores, the one that holds the GIL is often left waiting for a core.
        stream = video.stream(frames, helper if thread_count() <= 2 else None)
        try:
            with closing(stream):
                for frame, picture in stream:
                    tracker.foresee(frame, picture, helper)
                    waiting.append((frame, picture))
                    if len(waiting) > FORESEEN_FRAMES:
                        yield waiting.popleft()
        except CoveyError:  # the frames before an unreadable one are still good
            yield from waiting
            raise
        yield from waiting
