"""Regions and the scale's line, painted over the video."""

from functools import lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPolygonF

from covey.app.study.model import StudyModel
from covey.app.view.colours import HALO
from covey.core.regions import shaping
from covey.core.regions.shapes import Region

# Each role has its own dashes too, so that colour is not all that tells them apart.
STYLES = {
    "arena": (QColor("#3ddc84"), Qt.PenStyle.SolidLine),
    "ignore": (QColor("#ff7a7a"), Qt.PenStyle.DotLine),
    "zone": (QColor("#c9a7ff"), Qt.PenStyle.DashLine),
}
WHITE = QColor("white")
HANDLE_PX = 4
LEAST_NAMED_WELL_PX = 40
UNIT_SIGNS = {"um": "µm"}


@lru_cache(maxsize=64)
def shapes_of(region: Region) -> tuple[QPainterPath, list[tuple[str, QRectF]]]:
    """A region's outline, and the name and bounds of each of its parts."""
    path, parts = QPainterPath(), []
    for patch in region.patches():
        polygon = QPolygonF([QPointF(x, y) for x, y in patch.outline().tolist()])
        path.addPolygon(polygon)
        path.closeSubpath()
        parts.append((patch.name, polygon.boundingRect()))
    return path, parts


class RegionLayer(pg.GraphicsObject):
    """Faint outlines at all times, and names and handles while the Study panel is open."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self.model = model
        self.trial: Region | None = None
        """What a drag would make of a new or the selected region."""
        self.line: list[np.ndarray] = []
        """The corners of a polygon so far, or the scale's line."""
        self.crosshair: np.ndarray | None = None
        model.changed.connect(self.update)

    def boundingRect(self) -> QRectF:
        width, height = self.model.session.project.size_wh
        return QRectF(-width, -height, 3 * width, 3 * height)

    def paint(self, painter: QPainter, *_: object) -> None:
        model = self.model
        regions = list(model.layout.regions)
        chosen = self.trial or (model.region if model.pen is None else None)
        if self.trial and model.pen is None and model.selected is not None:
            del regions[model.selected]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, model.is_editing)
        painter.setOpacity(1 if model.is_editing else 0.55)
        for region in regions + [self.trial] * bool(self.trial):
            assert region
            self._paint_region(painter, region, model.is_editing and region is chosen)
        if not model.is_editing:
            return
        if chosen:
            self._paint_points(painter, list(shaping.handles(chosen)), joined=False)
            self._paint_cross(painter, shaping.middle(chosen), 2 * HANDLE_PX)
        if self.crosshair is not None:
            self._paint_cross(painter, self.crosshair, 4 * HANDLE_PX)
        if self.line:
            self._paint_points(painter, self.line, joined=True)
        elif scale := model.layout.scale:
            self._paint_points(painter, list(np.array(scale.line)), joined=True)
            words = f"{scale.length:g} {UNIT_SIGNS.get(scale.unit, scale.unit)}"
            _write(painter, QPointF(*np.mean(scale.line, axis=0)), words, WHITE)

    def _paint_region(self, painter: QPainter, region: Region, is_chosen: bool) -> None:
        (path, parts), (colour, dashes) = shapes_of(region), STYLES[region.role]
        if region.role == "ignore":
            painter.fillPath(path, QColor(0, 0, 0, 110))
        if self.model.is_editing:
            painter.strokePath(path, pg.mkPen(HALO, width=3 + is_chosen))
        painter.strokePath(path, pg.mkPen(colour, width=1 + is_chosen, style=dashes))
        if self.model.is_editing and region is not self.trial:
            roomy = parts[0][1].width() * painter.transform().m11() > LEAST_NAMED_WELL_PX
            if region.grid and region.role != "arena":
                parts = [(region.name, path.boundingRect())]
            for name, bounds in parts if roomy else (parts[0], parts[-1]):
                _write(painter, QPointF(bounds.center().x(), bounds.top()), name, colour)

    def _paint_cross(self, painter: QPainter, point: np.ndarray, reach_px: float) -> None:
        place, reach = QPointF(*point.tolist()), reach_px / painter.transform().m11()
        across, down = QPointF(reach, 0), QPointF(0, reach)
        _stroke(painter, [place - across, place + across, place, place - down, place + down])

    def _paint_points(self, painter: QPainter, points: list[np.ndarray], joined: bool) -> None:
        places = [QPointF(*point.tolist()) for point in points]
        if joined:
            _stroke(painter, places)
        reach = HANDLE_PX / painter.transform().m11()
        painter.setPen(pg.mkPen("k"))
        painter.setBrush(WHITE)
        for place in places:
            painter.drawRect(QRectF(place.x() - reach, place.y() - reach, 2 * reach, 2 * reach))


def _stroke(painter: QPainter, places: list[QPointF]) -> None:
    for pen in (pg.mkPen(HALO, width=4), pg.mkPen(WHITE, width=1.5)):
        painter.setPen(pen)
        painter.drawPolyline(places)


def _write(painter: QPainter, above: QPointF, text: str, colour: QColor) -> None:
    """At one size whatever the zoom."""
    place = painter.transform().map(above)
    painter.save()
    painter.resetTransform()
    bounds = QRectF(painter.fontMetrics().boundingRect(text)).adjusted(-3, 0, 3, 0)
    bounds.moveCenter(QPointF(place.x(), max(place.y() - bounds.height() / 2, bounds.height() / 2)))
    painter.fillRect(bounds, HALO)
    painter.setPen(colour)
    painter.drawText(bounds, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()
