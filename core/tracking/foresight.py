"""Starting on the next picture while this one is tracked."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")


class Foresight(Generic[T]):
    """Does the work that needs no tracks on another thread. It should mostly release the GIL."""

    def __init__(self) -> None:
        self._thread: ThreadPoolExecutor | None = None
        self._started: dict[int, Future[T]] = {}

    def start(self, frame: int, work: Callable[[np.ndarray], T], picture: np.ndarray) -> None:
        self._thread = self._thread or ThreadPoolExecutor(1, "covey-foresee")
        self._started[frame] = self._thread.submit(work, picture)

    def rest(self) -> None:
        """End the thread. What it had started is finished, and kept."""
        if self._thread:
            self._thread.shutdown()
        self._thread = None

    def result(self, frame: int, work: Callable[[np.ndarray], T], picture: np.ndarray) -> T:
        """Of what was started for this frame, or else of doing it now."""
        started = self._started.pop(frame, None)
        return started.result() if started else work(picture)
