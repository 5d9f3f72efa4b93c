"""Waiting for slow work without freezing the window."""

from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from importlib import import_module
from threading import Event
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLabel, QProgressDialog, QWidget

from covey.app.errors import explain
from covey.core import Progress

UNNOTICED_S = 0.3
POLL_MS, PROGRESS_STEPS = 30, 1000

Result = TypeVar("Result")


class Waiter:
    """Runs jobs on a thread, one at a time. The first loads the engine, which is slow to import."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._thread = ThreadPoolExecutor(1, "covey-files")
        self._backstage = ThreadPoolExecutor(1, "covey-rehearsal")
        self._cancelled = Event()
        self._share: float | None = None
        self._engine: Future[Any] | None = None
        self.is_closed = False

    def load_engine(self) -> None:
        if not (self._engine or self.is_closed):
            self._engine = self._thread.submit(import_module, "covey.core.api")

    def rehearse(self) -> None:
        """Get the tracker ready while the person chooses a video and draws a box."""
        self.load_engine()
        if self._engine and not self.is_closed:
            self._backstage.submit(self._rehearse, self._engine).add_done_callback(_log_failure)

    def _rehearse(self, engine: Future[Any]) -> None:
        engine.result()
        from threadpoolctl import threadpool_limits

        from covey.core.demo.rehearsal import rehearsal

        # For good: the rehearsal would otherwise lift a real run's limit as it ended its own.
        threadpool_limits(1, "blas")
        with closing(rehearsal()) as steps:
            for _ in steps:
                if self.is_closed:
                    return

    def await_engine(self) -> None:
        """Call this before importing from the engine, so that two threads never do so at once."""
        self.load_engine()
        if self._engine:
            self._wait("Starting…", self._engine)

    def run(self, words: str, job: Callable[[Progress], Result]) -> Result:
        """The job's result. A long one gets a progress bar, and may raise `CancelledError`."""
        if self.is_closed:
            raise CancelledError
        self._cancelled.clear()
        self._share = None
        return self._wait(words, self._thread.submit(job, self._report))

    def close(self) -> None:
        self.is_closed = True
        self._cancelled.set()
        self._thread.shutdown()
        self._backstage.shutdown(wait=False)

    def _report(self, share: float) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self._share = share

    def _wait(self, words: str, job: Future[Result]) -> Result:
        if not wait([job], UNNOTICED_S).done:
            dialog = QProgressDialog(self._window, maximum=0, autoReset=False)
            dialog.setMinimumWidth(360)
            dialog.setWindowTitle("Covey")
            dialog.setLabel(QLabel(words, textFormat=Qt.TextFormat.PlainText))
            dialog.canceled.connect(self._cancelled.set)
            timer = QTimer(dialog, interval=POLL_MS)
            timer.timeout.connect(lambda: self._poll(dialog, job))
            timer.start()
            while not (job.done() or self.is_closed):  # a cancelled job takes a moment to stop
                dialog.exec()
            timer.stop()
            dialog.deleteLater()
        return job.result()

    def _poll(self, dialog: QProgressDialog, job: Future[Any]) -> None:
        if job.done():
            dialog.accept()
        elif self._share is not None:
            dialog.setMaximum(PROGRESS_STEPS)
            dialog.setValue(round(self._share * PROGRESS_STEPS))


def _log_failure(job: Future[None]) -> None:
    if error := job.exception():
        explain(error)
