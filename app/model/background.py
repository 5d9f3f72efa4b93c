"""Work that is too slow for the main thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from covey.app.errors import explain

T = TypeVar("T")


class Background(QObject):
    """Runs jobs in turn on a thread, and hands each result to the main thread."""

    failed = Signal(str)
    _finished = Signal(object, object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1, f"covey-{name}")
        self._latest: object = None
        self._is_closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        self._thread.submit(self._work, job, then)

    def replace(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        """As `run`, but it is dropped if another is asked for in this way before it is done."""
        ticket = self._latest = object()

        def work_if_wanted() -> None:
            if ticket is self._latest:
                self._work(job, lambda result: ticket is self._latest and then(result))

        self._thread.submit(work_if_wanted)

    def drop(self) -> None:
        """Do without the result of the last `replace`."""
        self._latest = None

    def close(self) -> None:
        """Wait for the job in hand, and deliver nothing more."""
        self._is_closed = True
        self._thread.shutdown(cancel_futures=True)

    def _work(self, job: Callable[[], T], then: Callable[[T], object]) -> None:
        try:
            self._finished.emit(then, job())
        except Exception as error:
            self._finished.emit(self.failed.emit, explain(error))

    def _deliver(self, then: Callable[[Any], object], result: object) -> None:
        if not self._is_closed:
            then(result)
