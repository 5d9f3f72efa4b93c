"""The engine, on a thread of its own."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from enum import Enum, auto

import numpy as np
from PySide6.QtCore import QObject, Signal

from covey.app.errors import explain
from covey.core.detection.candidates import Candidates
from covey.core.engine.engine import Engine
from covey.core.project import Project
from covey.core.tracking.results import FrameResult

RECENT_FRAMES = 200  # more than the project can be behind, and enough to measure speed


class State(Enum):
    """What the engine is doing."""

    IDLE = auto()
    TRACKING = auto()
    PAUSED = auto()
    SETTLING = auto()


class Worker(QObject):
    """Call its methods from the main thread. While it tracks, poll `latest`."""

    state_changed = Signal(State)
    previewed = Signal(object, str)
    preview_failed = Signal(str)
    examined = Signal(str)
    failed = Signal(str)

    def __init__(self, project: Project, get_network: Callable[[], None]) -> None:
        super().__init__()
        self._project, self._get_network = project, get_network
        self._thread = ThreadPoolExecutor(1, "covey-engine")
        self._engine: Engine | None = None
        self._halt = threading.Event()
        self._halt_as = State.PAUSED
        self._closing = False
        self._previews_asked = 0
        self._recent: deque[tuple[float, int, np.ndarray]] = deque(maxlen=RECENT_FRAMES)
        self.latest: FrameResult | None = None
        self.explains = False

    def preview(self, frame: int) -> None:
        self._previews_asked += 1
        self._thread.submit(self._preview, frame, self._previews_asked)

    def examine(self, frame: int, picture: np.ndarray, say: Callable[[Candidates], str]) -> None:
        """Put all that the detector scores on a frame into words."""
        self._thread.submit(self._examine, frame, picture, say)

    def track(self, again_from: int | None = None) -> None:
        self._previews_asked += 1
        self._halt.clear()
        self._recent.clear()
        self.latest = None
        self._thread.submit(self._guarded, lambda: self._run(again_from))

    def halt(self, then: State) -> None:
        """End a run after the present frame: `PAUSED` leaves it so, `IDLE` settles identities."""
        self._halt_as = then
        self._halt.set()

    def settle(self) -> None:
        self._thread.submit(self._guarded, self._settle)

    def close(self) -> None:
        """Wait for the present frame to be stored."""
        self._closing = True
        self.halt(State.PAUSED)
        self._thread.shutdown(cancel_futures=True)
        if self._engine:
            self._engine.close()

    def recent_rows(self, frames: range) -> list[np.ndarray]:
        """Those of the last frames tracked, which the project may not have yet."""
        return [rows for _, frame, rows in self._recent.copy() if frame in frames]

    def frames_per_second(self) -> float | None:
        recent = self._recent.copy()
        if len(recent) < 5:
            return None
        return (len(recent) - 1) / max(recent[-1][0] - recent[0][0], 1e-6)

    def _opened(self) -> Engine:
        self._engine = self._engine or Engine(self._project, self._get_network)
        return self._engine

    def _preview(self, frame: int, ticket: int) -> None:
        try:
            if ticket == self._previews_asked:
                result = self._opened().preview(frame)
                if ticket == self._previews_asked:
                    self.previewed.emit(result, self._opened().method().summary)
        except Exception as error:
            if ticket == self._previews_asked:
                self.preview_failed.emit(explain(error))

    def _examine(self, frame: int, picture: np.ndarray, say: Callable[[Candidates], str]) -> None:
        try:
            found = self._opened().method().detect(frame, picture, self._project.settings)
            self.examined.emit(say(found.candidates))
        except Exception as error:
            self.examined.emit(explain(error))

    def _guarded(self, job: Callable[[], State]) -> None:
        try:
            self.state_changed.emit(job())
        except Exception as error:
            self.state_changed.emit(State.IDLE)
            self.failed.emit(explain(error))

    def _run(self, again_from: int | None) -> State:
        engine = self._opened()
        engine.method()  # if the examples cannot be learnt from, the old tracks stay
        if self._halt.is_set():
            return self._halt_as
        if again_from is not None:
            self._project.retrack_from(again_from)
        with closing(engine.run()) as results:
            for result in results:
                self.latest, engine.explains = result, self.explains
                self._recent.append((time.monotonic(), result.frame, result.rows))
                if self._halt.is_set():
                    break
        unfinished = self._project.next_frame < self._project.frames.stop
        return State.PAUSED if unfinished and self._halt_as is State.PAUSED else self._settle()

    def _settle(self) -> State:
        self.state_changed.emit(State.SETTLING)
        for _ in self._opened().settle():
            if self._closing:
                break
        return State.IDLE
