"""The layout of the open project, and what is being done to it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from covey.app.model.session import Session
from covey.core.errors import CoveyError
from covey.core.regions.layout import can_undo_layout, read_layout, undo_layout, write_layout
from covey.core.regions.shapes import Region, Role
from covey.core.regions.shaping import Draft

CHANGE = "Change the study"
STEMS = {"arena": "Arena", "ignore": "Ignored", "zone": "Zone"}


@dataclass(frozen=True)
class Pen:
    """What the next drag or clicks on the video make. With no role, it is the scale's line."""

    role: Role | None
    shape: str


SCALE_PEN = Pen(None, "line")


class StudyModel(QObject):
    """The panel and the layer on the video both observe this."""

    changed = Signal()
    added = Signal()
    _worked = Signal(object, object)

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self._project = session, session.project
        self.layout = read_layout(self._project)
        self.selected: int | None = None
        self.pen: Pen | None = None
        self.is_editing = False
        self.tracked_within = self.layout.fenced
        """The arenas when the tracks were made, as far as this session knows."""
        # For each change that Undo, and Redo, can reach: how many corrections came before it.
        self._done_after: list[int] = []
        self._undone_after: list[int] = []
        self._thread = ThreadPoolExecutor(1, "covey-study")
        self._worked.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def release(self) -> None:
        """Let the work in hand finish, as it may be a table that is being saved."""
        self._thread.shutdown()

    def in_background(
        self, work: Callable[[], Any], then: Callable[[Future[Any]], None]
    ) -> Future[Any]:
        job = self._thread.submit(work)
        job.add_done_callback(lambda done: self._worked.emit(done, then))
        return job

    def _deliver(self, done: Future[Any], then: Callable[[Future[Any]], None]) -> None:
        if not (self.session.is_closed or done.cancelled()):
            then(done)

    @property
    def region(self) -> Region | None:
        return None if self.selected is None else self.layout.regions[self.selected]

    def is_next(self, redo: bool = False) -> bool:
        """Whether the window's Undo, or Redo, should take a change here before any correction."""
        after = self._undone_after if redo else self._done_after
        return after[-1:] == [self._corrections] and self.can_undo(redo)

    @property
    def _corrections(self) -> int:
        return len(self._project.history.done)

    def can_undo(self, redo: bool = False) -> bool:
        return can_undo_layout(self._project, redo)

    def edit(self, is_editing: bool) -> None:
        self.is_editing, self.pen = is_editing, None
        self.changed.emit()

    def take_pen(self, pen: Pen | None) -> None:
        self.session.playhead.play(False)
        self.pen = pen
        self.changed.emit()

    def select(self, index: int | None) -> None:
        self.selected = index
        self.changed.emit()

    def add(self, role: Role, draft: Draft) -> None:
        is_plate = role == "arena" and "grid" in draft
        name = self.layout.unused_name("Plate" if is_plate else STEMS[role])
        draft = draft | {"name": name, "role": role, "animals": 1 if is_plate else None}
        self.pen = None
        if self.change(regions=(*self.layout.regions, draft)):
            self.select(len(self.layout.regions) - 1)
            self.added.emit()

    def replace(self, draft: Draft) -> None:
        regions = self.layout.regions
        self.change(regions=[draft if n == self.selected else old for n, old in enumerate(regions)])

    def delete(self) -> None:
        if region := self.region:
            self.selected = None
            if self.change(regions=[other for other in self.layout.regions if other is not region]):
                self.session.reported.emit(f"Deleted {region.name}. Undo brings it back.")

    def change(self, **changes: Any) -> bool:
        try:
            write_layout(self._project, layout := self.layout.changed(**changes))
        except CoveyError as error:
            self.session.noticed.emit(str(error))
            self.changed.emit()
            return False
        if layout != self.layout:
            self._done_after.append(self._corrections)
            self._undone_after.clear()
        self._read()
        return True

    def undo(self, redo: bool = False) -> None:
        try:
            undo_layout(self._project, redo)
        except CoveyError as error:
            self.session.noticed.emit(str(error))
            return
        del (self._undone_after if redo else self._done_after)[-1:]
        (self._done_after if redo else self._undone_after).append(self._corrections)
        self._read()
        self.session.reported.emit(f"{'Redone' if redo else 'Undone'}: {CHANGE}")

    def _read(self) -> None:
        before, self.layout = self.layout, read_layout(self._project)
        if len(before.regions) != len(self.layout.regions):
            self.selected = None
        self.changed.emit()
        if before.fenced != self.layout.fenced and not self.session.frame_is_tracked:
            self.session.try_out()
