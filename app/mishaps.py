"""Telling the user of an error that nothing else caught."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from covey.app import dialogs
from covey.app.errors import explain
from covey.core.errors import CoveyError


class Mishaps(QObject):
    """Any thread may `report`. One dialog shows at a time, as a fault in painting repeats."""

    _reported = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._is_telling = window, False
        self._reported.connect(self._tell, Qt.ConnectionType.QueuedConnection)

    def report(self, error: BaseException | None) -> None:
        if error:
            self._reported.emit(error)

    def _tell(self, error: BaseException) -> None:
        if not self._is_telling:
            self._is_telling = True
            advice = "" if isinstance(error, CoveyError) else " If it recurs, restart Covey."
            box = dialogs.tell(
                self._window, explain(error), f"Your work up to this point is saved.{advice}"
            )
            box.finished.connect(self._told)

    def _told(self) -> None:
        self._is_telling = False
