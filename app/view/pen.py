"""Drawing over the video at the screen's own scale."""

import math
from collections import deque
from itertools import product

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from covey.app.view import colours
from covey.core.boxes import Box, centres_xy, shared_area
from covey.core.project import Origin
from covey.core.tracking.results import TrackerView

MOST_SCORES_DRAWN = 1500
MOST_SCORES_WRITTEN = 60
TRAIL_STAGES, MOST_TRAIL_POINTS = 3, 24
LABELS_DODGED = 8
CORNER_PX, SHORTEST_WITH_HEADING_PX = 6, 24
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine


class Pen:
    """Draws in video coordinates with lines and letters of a fixed size."""

    def __init__(self, painter: QPainter) -> None:
        self._painter, self._to_screen = painter, painter.transform()
        self._chips: deque[QRectF] = deque(maxlen=LABELS_DODGED)
        painter.setTransform(QTransform())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setBold(True)
        font.setPixelSize(11)
        painter.setFont(font)

    def reaches(self, boxes: np.ndarray) -> np.ndarray:
        """Which of some boxes are on the screen."""
        shown = self._to_screen.inverted()[0].mapRect(QRectF(self._painter.viewport()))
        return shared_area((shown.x(), shown.y(), shown.width(), shown.height()), boxes)[0] > 0

    def _points(self, points_xy: np.ndarray) -> list[QPointF]:
        t = self._to_screen
        return [
            QPointF(x, y) for x, y in (points_xy * (t.m11(), t.m22()) + (t.dx(), t.dy())).tolist()
        ]

    def box(self, box: Box, colour: QColor, width: float, style: Qt.PenStyle = SOLID) -> QRectF:
        place = self._to_screen.mapRect(QRectF(*box)).adjusted(-1, -1, 1, 1)
        self._painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen in (QPen(colours.HALO, width + 1.5), QPen(colour, width, style)):
            self._painter.setPen(pen)
            self._painter.drawRect(place)
        return place

    def label(self, place: QRectF, text: str, colour: QColor, below: bool = False) -> None:
        if place.bottom() < 0:
            return
        chip = QRectF(0, 0, self._painter.fontMetrics().horizontalAdvance(text) + 6, 13)
        # In contact, where it matters most, boxes can coincide. A label never leaves its own box.
        tops = [place.bottom(), max(place.top() - chip.height(), 0)][:: 1 if below else -1]
        lefts = place.left() - 1, place.right() + 1 - chip.width(), place.right()
        chips = [chip.translated(left, top) for top in tops for left in lefts]
        chip = next((c for c in chips if not any(map(c.intersects, self._chips))), chips[0])
        self._chips.append(chip)
        self._painter.fillRect(chip, colour)
        self._painter.setPen(colours.ink_on(colour))
        self._painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, text)

    def animal(self, row: np.void, selected: bool, label: str) -> None:
        colour, origin = colours.animal_colour(int(row["animal"])), int(row["origin"])
        style = DOTTED if origin == Origin.INTERPOLATED else SOLID
        place = self.box(Box(*row["box"].tolist()), colour, 3 if selected else 1.5, style)
        angle, length = math.radians(row["heading"]), max(place.width(), place.height())
        if math.isfinite(angle) and length > SHORTEST_WITH_HEADING_PX:
            centre = self._to_screen.map(QPointF(*row["centroid"].tolist()))
            ahead = QPointF(math.cos(angle), math.sin(angle)) * (length / 3)
            self._painter.setPen(QPen(colour, 1.5))
            self._painter.drawLine(centre, centre + ahead)
        if origin == Origin.DRAWN:
            square = QRectF(0, 0, CORNER_PX, CORNER_PX)
            for x, y in product((place.left(), place.right()), (place.top(), place.bottom())):
                square.moveCenter(QPointF(x, y))
                self._painter.fillRect(square, colour)
        if label:
            self.label(place, label, colour)

    def trail(self, path_xy: np.ndarray, colour: QColor, width: float) -> None:
        """A path that fades with age."""
        points = self._points(path_xy[:: -(len(path_xy) // MOST_TRAIL_POINTS + 1)][::-1])
        faded, last = QColor(colour), len(points) - 1
        for stage in range(TRAIL_STAGES):
            faded.setAlphaF((stage + 1) / TRAIL_STAGES * 0.9)
            self._painter.setPen(QPen(faded, width))
            start, end = stage * last // TRAIL_STAGES, (stage + 1) * last // TRAIL_STAGES
            self._painter.drawPolyline(points[start : end + 1])

    def scores(self, boxes: np.ndarray, scores: np.ndarray) -> None:
        best = np.argsort(scores)[-MOST_SCORES_DRAWN:]
        few = len(best) <= MOST_SCORES_WRITTEN
        self._dots(centres_xy(boxes[best]), scores[best], 4 if few else 2.2)
        for box, score in zip(boxes, scores, strict=True) if few else ():
            colour = QColor(*colours.score_colours(np.array([score]))[0].tolist())
            self.label(
                self._to_screen.mapRect(QRectF(*box)),
                f"{score:+.2f}",
                colour.lighter(125),
                below=True,
            )

    def tracker(self, view: TrackerView, response: bool, graph: bool) -> None:
        if graph:
            points = self._points(view.points_xy)
            for first, second in np.argwhere(np.triu(view.adjacency) > 0.02).tolist():
                weight = float(view.adjacency[first, second])
                self._painter.setPen(QPen(QColor(0, 255, 200, int(30 + 170 * weight)), 0.8))
                self._painter.drawLine(QLineF(points[first], points[second]))
            self._dots(view.points_xy, view.labels, 2)
        if response:
            order = np.argsort(view.responses)
            shown = order[view.labels[order] <= 0]
            self._dots(
                view.points_xy[shown],
                view.responses[shown] / max(np.abs(view.responses).max(), 0.2),
                2.8,
            )

    def _dots(self, points_xy: np.ndarray, scores: np.ndarray, radius: float) -> None:
        self._painter.setPen(QPen(colours.HALO, 0.6))
        for point, rgb in zip(
            self._points(points_xy), colours.score_colours(scores).tolist(), strict=True
        ):
            self._painter.setBrush(QColor(*rgb))
            self._painter.drawEllipse(point, radius, radius)
