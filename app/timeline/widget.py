"""What the mouse does on the timeline."""

from html import escape

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from covey.app.model.session import Session
from covey.app.timeline.drawing import LEGEND, draw_lanes, draw_ruler
from covey.app.timeline.layout import RULER_PX, Axis, Lanes
from covey.core.project.cover import Cover

LEAST_HEIGHT_PX, USUAL_HEIGHT_PX = 70, 140
FEWEST_FRAMES = 20
WHEEL_ZOOM = 1.3
SMALLEST_DRAG_PX = 4


class Timeline(QWidget):
    """Dragging on the ruler scrubs, and along a lane chooses frames."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._count = session, session.project.frame_count
        self._start, self._stop = 0.0, float(self._count)
        self._picture: QPixmap | None = None
        self._drawn_for: list[int] = []
        self._presence = Cover.of(session.spans[:, 1:])
        self._pressed, self._last_x, self._frame = QPointF(), 0.0, session.frame
        self._pressed_animal: int | None = None
        self.setMinimumHeight(LEAST_HEIGHT_PX)
        self.setAccessibleName("Timeline")
        session.view_changed.connect(self._keep_playhead_in_view)
        session.tracks_changed.connect(self._read_tracks)
        session.marks_changed.connect(self._redraw)
        session.moment_changed.connect(self.update)

    @property
    def axis(self) -> Axis:
        return Axis(self._start, self._stop, self.width())

    @property
    def lanes(self) -> Lanes:
        """Those of the animals that have boxes on the frames in view."""
        runs, selected = self._presence.runs, self._session.selected_animals
        shown = (runs[:, 1] < self._stop) & (runs[:, 2] > self._start)
        animals = np.unique(runs[shown | np.isin(runs[:, 0], selected), 0])
        return Lanes.fitted(animals, selected, self.height())

    def zoom(self, factor: float, frame: float | None = None) -> None:
        """Keep a frame, by default the one on show, where it is."""
        frame = self._session.frame + 0.5 if frame is None else frame
        length = self._stop - self._start
        wanted = min(max(length / factor, FEWEST_FRAMES), self._count)
        self._show(frame - (frame - self._start) * wanted / length, wanted)

    def sizeHint(self) -> QSize:
        return QSize(0, USUAL_HEIGHT_PX)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            animal = self.lanes.animal_at(event.y())
            title = f"<b>{escape(self._session.title_of(animal))}</b>" if animal else ""
            QToolTip.showText(event.globalPos(), title + LEGEND, self)
            return True
        if event.type() == QEvent.Type.PaletteChange:
            self._redraw()
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()):
            self._pan(turn.x())
        else:
            self.zoom(WHEEL_ZOOM ** (turn.y() / 120), self.axis.frame_at(event.position().x()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._last_x = event.position(), event.position().x()
        self._pressed_animal = self.lanes.animal_at(self._pressed.y())
        if event.button() == Qt.MouseButton.LeftButton:
            self._session.playhead.play(False)
            self._session.playhead.seek(self._frame_at(self._last_x))
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        session, x = self._session, event.position().x()
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._pan(x - self._last_x)
        else:
            session.playhead.seek(self._frame_at(x))
            chooses = self._pressed.y() > RULER_PX or _is_shifted(event)
            if chooses and abs(x - self._pressed.x()) >= SMALLEST_DRAG_PX:
                first, last = sorted(map(self._frame_at, (self._pressed.x(), x)))
                session.choose_frames(range(first, last + 1))
        self._last_x = x
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        session, animal = self._session, self._pressed_animal
        is_left = event.button() == Qt.MouseButton.LeftButton
        if is_left and animal and animal not in session.selection:
            session.select([*session.selected_animals * _is_shifted(event), animal])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def paintEvent(self, event: QPaintEvent) -> None:
        session, palette = self._session, self.palette()
        if self._picture is None or self._drawn_for != session.selected_animals:
            self._drawn_for, self._picture = session.selected_animals, self._drawn()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if frames := session.chosen_frames or session.playhead.loop:
                left, right = self.axis.x_at(frames.start), self.axis.x_at(frames.stop)
                tint = QColor(
                    (palette.highlight() if session.chosen_frames else palette.text()).color()
                )
                painter.setPen(tint if session.chosen_frames else Qt.PenStyle.NoPen)
                tint.setAlpha(70 if session.chosen_frames else 35)
                painter.setBrush(tint)
                painter.drawRect(QRectF(left, 0, right - left, self.height() - 1))
            x = self.axis.x_at(session.playhead.frame + 0.5)
            painter.setPen(QPen(palette.text().color(), 2))
            painter.drawLine(QLineF(x, 0, x, self.height()))

    def _drawn(self) -> QPixmap:
        picture, palette = QPixmap(self.size() * self.devicePixelRatioF()), self.palette()
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(palette.base().color())
        with QPainter(picture) as painter:
            font = self.font()
            font.setPixelSize(10)
            painter.setFont(font)
            draw_ruler(painter, self._session, self.axis, palette)
            draw_lanes(
                painter,
                self._session,
                self._presence,
                self.axis,
                self.lanes,
                palette.text().color(),
            )
        return picture

    def _frame_at(self, x: float) -> int:
        return int(np.clip(self.axis.frame_at(x), 0, self._count - 1))

    def _pan(self, pixels: float) -> None:
        self._show(self._start - pixels / self.axis.frame_px, self._stop - self._start)

    def _show(self, start: float, length: float) -> None:
        self._start = min(max(start, 0), self._count - length)
        self._stop = self._start + length
        self._redraw()

    def _keep_playhead_in_view(self) -> None:
        frame, length = self._session.frame, self._stop - self._start
        if frame != self._frame and not self._start - 1 < frame < self._stop:
            self._show(frame - length / 2, length)
        self._frame = frame
        self.update()

    def _read_tracks(self) -> None:
        self._presence = Cover.of(self._session.spans[:, 1:])
        self._redraw()

    def _redraw(self) -> None:
        self._picture = None
        self.update()


def _is_shifted(event: QMouseEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
