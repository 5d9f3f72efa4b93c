"""The timeline: a ruler to scrub on, and a lane for each animal."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QPolygonF,
    QResizeEvent,
)
from PySide6.QtWidgets import QWidget

from covey.app.model.session import Session
from covey.app.view import colours

GUTTER_PX, RULER_PX, HEIGHT_PX = 30, 20, 130
TALLEST_LANE_PX = 14
TICK_SPACING_PX = 80
TRIANGLE, DIAMOND = [(-4, -8), (4, -8), (0, 0)], [(-4, -4), (0, -8), (4, -4), (0, 0)]


class Timeline(QWidget):
    """Click or drag to seek. Marks above the lanes show examples and changes of settings."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._lanes: QPixmap | None = None
        self._drawn_for: list[int] = []
        self.setFixedHeight(HEIGHT_PX)
        self.setAccessibleName("Timeline")
        self.setToolTip("Click or drag to go to a frame.\n▼ an example   ◆ settings changed here")
        session.view_changed.connect(self.update)
        session.tracks_changed.connect(self._redraw)

    def x_of(self, frame: float) -> float:
        return (
            GUTTER_PX + frame * (self.width() - GUTTER_PX - 8) / self._session.project.frame_count
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._session.play(False)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._session.seek(int((event.position().x() - GUTTER_PX) / (self.x_of(1) - GUTTER_PX)))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def _redraw(self) -> None:
        self._lanes = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._lanes is None or self._drawn_for != self._session.selected_animals:
            self._drawn_for = self._session.selected_animals
            self._lanes = QPixmap(self.size() * self.devicePixelRatioF())
            self._lanes.setDevicePixelRatio(self.devicePixelRatioF())
            self._lanes.fill(self.palette().base().color())
            with QPainter(self._lanes) as painter:
                font = self.font()
                font.setPixelSize(10)
                painter.setFont(font)
                self._draw_ruler(painter)
                self._draw_lanes(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes)
            x = self.x_of(self._session.wanted_frame + 0.5)
            painter.setPen(QPen(self.palette().text().color(), 2))
            painter.drawLine(QLineF(x, 0, x, self.height()))

    def _draw_ruler(self, painter: QPainter) -> None:
        project = self._session.project
        done = QColor(self.palette().highlight().color())
        done.setAlpha(70)
        corners = (
            QPointF(self.x_of(project.frames.start), 0),
            QPointF(self.x_of(project.next_frame), RULER_PX - 2),
        )
        painter.fillRect(QRectF(*corners), done)
        painter.setPen(self.palette().text().color())
        least = TICK_SPACING_PX / (self.x_of(1) - GUTTER_PX)
        step = next(
            n * 10**power for power in range(10) for n in (1, 2, 5) if n * 10**power >= least
        )
        for frame in range(0, project.frame_count, step):
            painter.drawLine(QLineF(self.x_of(frame), 0, self.x_of(frame), 5))
            if self.x_of(frame) + TICK_SPACING_PX / 2 < self.width():
                painter.drawText(QPointF(self.x_of(frame) + 3, 11), str(frame))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marks = [(example.frame, colours.EXAMPLE, TRIANGLE) for example in project.examples]
        marks += [
            (frame, QColor("white"), DIAMOND) for frame in list(project.settings_history())[1:]
        ]
        for frame, colour, shape in marks:
            painter.setBrush(colour)
            painter.drawPolygon(
                QPolygonF([QPointF(self.x_of(frame + 0.5) + x, RULER_PX + y) for x, y in shape])
            )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)

    def _draw_lanes(self, painter: QPainter) -> None:
        spans = self._session.spans
        animals = np.unique(spans[:, 1]).tolist()
        height = min((self.height() - RULER_PX - 2) / max(len(animals), 1), TALLEST_LANE_PX)
        for lane, animal in enumerate(animals):
            top, selected = RULER_PX + 1 + lane * height, animal in self._drawn_for
            colour = colours.animal_colour(animal).darker(112)
            colour.setAlpha(255 if selected or not self._drawn_for else 80)
            starts, stops = spans[spans[:, 1] == animal, 2:].T
            joined = np.flatnonzero(starts[1:] == stops[:-1])
            for start, stop in zip(
                np.delete(starts, joined + 1), np.delete(stops, joined), strict=True
            ):
                width = max(self.x_of(stop) - self.x_of(start), 1)
                painter.fillRect(QRectF(self.x_of(start), top, width, max(0.8 * height, 1)), colour)
            if height >= 8 or selected:
                place = QRectF(0, top + 0.4 * height - 8, GUTTER_PX - 4, 16)
                painter.drawText(
                    place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(animal)
                )
