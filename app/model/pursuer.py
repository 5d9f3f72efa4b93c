"""Following single animals from their boxes, while the user carries on."""

from contextlib import suppress
from functools import cached_property, partial

from PySide6.QtCore import QObject, Signal

from covey.app.model.background import Background
from covey.app.model.editor import Editor
from covey.app.model.session import Session
from covey.core.boxes import Box
from covey.core.errors import CoveyError
from covey.core.following import Follower, Pursuit


class Pursuer(QObject):
    """Each pursuit becomes one step of undo. One that is stopped keeps what it had."""

    _reached = Signal(int)

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__()
        self._session, self._editor = session, editor
        self._jobs = Background("following")
        self._jobs.failed.connect(self._fail)
        self._reached.connect(self._report)
        self._waiting: list[Pursuit] = []
        self._stopped: list[Pursuit] = []

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting)

    def follow(self, frame: int, animal: int | None, box: Box | None, frames: range | None) -> None:
        try:
            pursuit = Pursuit(self._session.project, frame, animal, box, frames)
        except CoveyError as error:
            self._session.noticed.emit(str(error))
            return
        self._waiting.append(pursuit)
        self._session.select([pursuit.animal])
        self._show_waiting()
        self._jobs.run(partial(self._run, pursuit), lambda _: self._finish())

    def stop(self) -> None:
        self._stopped = list(self._waiting)

    def close(self) -> None:
        self.stop()
        self._jobs.close()
        for pursuit in self._waiting:
            with suppress(CoveyError):
                self._session.project.do(pursuit.action())
        if "_follower" in vars(self):
            self._follower.close()

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._session.project)

    def _run(self, pursuit: Pursuit) -> None:
        def go_on(frame: int) -> bool:
            if frame % 10 == 0:
                self._reached.emit(frame)
            return pursuit not in self._stopped

        self._follower.run(pursuit, go_on)

    def _report(self, frame: int) -> None:
        if self._waiting:
            self._session.reported.emit(f"Following {self._waiting[0].animal}: frame {frame}")

    def _finish(self) -> None:
        pursuit = self._waiting.pop(0)
        was_selected = self._session.selection == [pursuit.animal]
        self._show_waiting()
        if self._editor.do(pursuit.action) and was_selected:
            self._session.select([pursuit.animal])  # it may have taken the number of a track it met

    def _fail(self, message: str) -> None:
        self._finish()  # the drawn box is kept
        self._session.noticed.emit(message)

    def _show_waiting(self) -> None:
        self._session.show_pursued([(each.frame, each.box) for each in self._waiting])
