"""Pointing, clicking and drawing on the video without a mouse."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent

from covey.app.model.session import Session
from covey.app.view import colours

Key, Held = Qt.Key, Qt.KeyboardModifier
ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}
CLICKS = Key.Key_Space, Key.Key_Return, Key.Key_Enter
STRIDE = 10
STEP_PX, SIZE_PX = 2, 28  # on the screen, so zooming in makes steps finer
PROMPT = "Aim with the arrows, faster with Shift. Enter {}. Esc ends."


class Crosshair(QObject):
    """While it is on show, it gets the arrows before the window's shortcuts do."""

    clicked = Signal(QPointF, bool)
    """The place, and whether Shift was held."""
    dragged = Signal(QPointF, QPointF, bool)
    """Two corners, and whether the second is final."""
    ended = Signal()

    def __init__(self, session: Session, view: pg.GraphicsView, canvas: pg.ViewBox) -> None:
        super().__init__(view)
        self._session, self._view, self._canvas = session, view, canvas
        self.place: QPointF | None = None
        self._corner: QPointF | None = None
        self._draws = False
        self._mark = pg.ScatterPlotItem(
            symbol="crosshair", size=SIZE_PX, pen=pg.mkPen(colours.DENIED, width=2), brush=None
        )
        self._mark.setZValue(30)
        canvas.addItem(self._mark, ignoreBounds=True)
        view.installEventFilter(self)

    def begin(self, draws: bool) -> None:
        self._session.hold_still()
        self._view.setFocus()
        self._draws, self._corner = draws, None
        self._move_to(self._canvas.viewRect().center())
        self._ask("sets one corner of the box" if draws else "clicks")

    def end(self) -> None:
        if self.place is not None:
            self.place = self._corner = None
            self._mark.clear()
            self._session.ask("")
            self.ended.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            self.end()
        if self.place is None or not isinstance(event, QKeyEvent):
            return False
        if event.key() not in (*ARROWS, *CLICKS, Key.Key_Escape):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self._press(event, self.place)
        return True

    def _press(self, event: QKeyEvent, place: QPointF) -> None:
        corner = self._corner
        if event.key() in ARROWS:
            step = step_of(event) * STEP_PX * self._canvas.viewPixelSize()[0]
            self._move_to(place + QPointF(*step.tolist()))
        elif event.key() == Key.Key_Escape:
            self.end()
        elif not self._draws:
            self.end()
            self.clicked.emit(place, bool(event.modifiers() & Held.ShiftModifier))
        elif corner is None:
            self._corner = place
            self._ask("sets the opposite corner")
        else:
            self.end()
            self.dragged.emit(corner, place, True)

    def _move_to(self, point: QPointF) -> None:
        x, y = np.clip((point.x(), point.y()), 0, self._session.project.size_wh).tolist()
        self.place, shown = QPointF(x, y), self._canvas.viewRect()
        self._mark.setData([x], [y])
        if not shown.contains(self.place):
            self._canvas.translateBy(self.place - shown.center())
        if self._corner is not None:
            self.dragged.emit(self._corner, self.place, False)

    def _ask(self, what_enter_does: str) -> None:
        self._session.ask(PROMPT.format(what_enter_does))


def step_of(arrow: QKeyEvent) -> np.ndarray:
    is_long = arrow.modifiers() & Held.ShiftModifier
    return np.array(ARROWS[arrow.key()]) * (STRIDE if is_long else 1)
