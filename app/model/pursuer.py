"""Following single animals from their boxes, while the user carries on."""

from contextlib import suppress
from functools import cached_property, partial

from PySide6.QtCore import QObject, Signal

from covey.app.model.background import Background
from covey.app.model.editor import Editor
from covey.app.model.session import Session
from covey.core.errors import CoveyError
from covey.core.following import Follower, Pursuit
from covey.core.review.doubt import Outset


class Pursuer(QObject):
    """Each pursuit becomes one step of undo. One that is stopped keeps what it had."""

    _reached = Signal(int)

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._jobs = Background("following")
        self._jobs.failed.connect(self._fail)
        self._reached.connect(self._report)
        self._running: Pursuit | None = None
        self._waiting: list[Outset] = []  # each sets out once the one before it has landed
        self._stops = False

    @property
    def is_busy(self) -> bool:
        return self._running is not None

    def follow(self, outset: Outset) -> None:
        self._waiting.append(outset)
        self._session.choose_frames(None)
        self._begin_next()

    def stop(self) -> None:
        self._stops = True

    def cancel_last(self) -> None:
        if self._waiting:
            self._waiting.pop()
        else:
            self._running, self._stops = None, False
        self._show_waiting()

    def close(self) -> None:
        self.stop()
        self._jobs.close()
        project = self._session.project
        with suppress(CoveyError):
            if self._running:
                project.do(self._running.action())
            for outset in self._waiting:
                project.do(Pursuit(project, *outset).action())
        if "_follower" in vars(self):
            self._follower.close()

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._session.project)

    def _begin_next(self) -> None:
        while self._waiting and not self._running:
            try:
                self._running = pursuit = Pursuit(self._session.project, *self._waiting.pop(0))
            except CoveyError as error:
                self._session.noticed.emit(str(error))
            else:
                self._session.select([pursuit.animal])
                self._jobs.run(partial(self._run, pursuit), self._land)
        self._stops &= self.is_busy
        self._show_waiting()

    def _run(self, pursuit: Pursuit) -> Pursuit:
        def go_on(frame: int) -> bool:
            if frame % 10 == 0:
                self._reached.emit(frame)
            return pursuit is self._running and not self._stops

        self._follower.run(pursuit, go_on)
        return pursuit

    def _report(self, frame: int) -> None:
        if self._running:
            self._session.reported.emit(f"Following {self._running.animal}: frame {frame}")

    def _land(self, pursuit: Pursuit | None) -> None:
        if pursuit and pursuit is self._running:
            self._running, was_selected = None, self._session.selection == [pursuit.animal]
            if self._editor.do(pursuit.action) and was_selected:
                self._session.select([pursuit.animal])  # it may have joined a track that it met
            self._begin_next()

    def _fail(self, message: str) -> None:
        self._land(self._running)  # the drawn box is kept
        self._session.noticed.emit(message)

    def _show_waiting(self) -> None:
        boxes = [(each.frame, each.box) for each in self._waiting if each.box]
        if self._running:
            boxes.append((self._running.frame, self._running.box))
        self._session.show_pursued(boxes)
