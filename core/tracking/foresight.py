"""Starting on the next pictures while this one is tracked."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

T = TypeVar("T")


class Foresight(Generic[T]):
    """Offers work that needs no tracks to another thread. It should mostly release the GIL."""

    def __init__(self) -> None:
        self._offered: dict[int, tuple[Callable[[], T], Future[T]]] = {}

    def offer(self, frame: int, work: Callable[[], T], helper: Executor) -> None:
        if frame not in self._offered:  # else it was, before a pause
            self._offered[frame] = work, helper.submit(work)

    def result(self, frame: int, otherwise: Callable[[], T]) -> T:
        """Of the work offered for a frame. If the helper has not got to it, it is done here."""
        if frame not in self._offered:
            return otherwise()
        work, future = self._offered.pop(frame)
        return work() if future.cancel() else future.result()
