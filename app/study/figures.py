"""The three plots, black on white as for print."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from covey.app.study.layer import STYLES, UNIT_SIGNS, shapes_of
from covey.app.view.colours import animal_colour
from covey.core.study.charts import Charts
from covey.core.study.summary import MOVING_CAMERA, Summary

PICTURE_ZOOM = 3
INK = "#202020"
HOTTEST_QUANTILE = 0.995  # or one resting place would leave the rest of the map dark


class Figure(pg.PlotWidget):
    """A plot with a marker for the playhead, which saved pictures leave out."""

    def __init__(self, name: str, marker: pg.GraphicsObject) -> None:
        super().__init__(background="w", enableMenu=False)
        self.name, self.marker = name, marker
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plotItem.layout.setContentsMargins(4, 4, 12, 4)
        marker.setZValue(10)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setTextPen(INK)
            axis.enableAutoSIPrefix(False)
        self.scene().sigMouseClicked.connect(self._clicked)

    def picture(self) -> QImage:
        from pyqtgraph.exporters import ImageExporter

        self.marker.hide()
        exporter = ImageExporter(self.plotItem)
        exporter.parameters()["width"] = round(PICTURE_ZOOM * self.plotItem.width())
        image: QImage = exporter.export(toBytes=True)
        self.marker.show()
        return image

    def _begin(self, summary: Summary, across: str, down: str) -> None:
        self.plotItem.clear()
        self.addItem(self.marker, ignoreBounds=True)
        warning = " (in the picture: the camera moves)" * (MOVING_CAMERA in summary.note)
        self.setTitle(self.name + warning, color=INK)
        self.setLabel("bottom", across, color=INK)
        self.setLabel("left", down, color=INK)

    def _clicked(self, event: Any) -> None:
        box = self.getViewBox()
        inside = box.sceneBoundingRect().contains(event.scenePos())
        if inside and event.button() == Qt.MouseButton.LeftButton and not event.isAccepted():
            point = box.mapSceneToView(event.scenePos())
            self._pick(point.x(), point.y())

    def _pick(self, x: float, y: float) -> None:
        raise NotImplementedError


class MapFigure(Figure):
    """Drawn in pixels, with the axes marked in the scale's unit."""

    place_picked = Signal(float, float)

    def __init__(self, name: str) -> None:
        super().__init__(name, pg.ScatterPlotItem(size=9, pen=pg.mkPen(INK)))
        self.setAspectLocked()
        self.invertY()
        self._bar: pg.ColorBarItem | None = None
        self._framed: list[int] | None = None

    def mark(self, animals: list[int], points_xy: np.ndarray) -> None:
        brushes = [pg.mkBrush(animal_colour(animal)) for animal in animals]
        self.marker.setData(pos=points_xy, brush=brushes or None)

    def show_trails(self, summary: Summary, charts: Charts, picture: np.ndarray) -> None:
        self._begin_map(summary, charts)
        backdrop = pg.ImageItem(
            picture, axisOrder="row-major", autoDownsample=True, levels=(0, 255)
        )
        backdrop.setOpacity(0.25)
        self.addItem(backdrop)
        self.addItem(_Trails(charts))
        self._outline(summary, QColor(INK))

    def show_occupancy(self, summary: Summary, charts: Charts) -> None:
        self._begin_map(summary, charts)
        image = pg.ImageItem(charts.occupancy, axisOrder="row-major")
        image.setRect(QRectF(*charts.map_box))
        self.addItem(image)
        visited = charts.occupancy[charts.occupancy > 0]
        hottest = float(np.quantile(visited, HOTTEST_QUANTILE)) if len(visited) else 1
        if self._bar is None:
            self._bar = pg.ColorBarItem(colorMap="viridis", interactive=False, width=12)
            self._bar.axis.setTextPen(INK)
            self._bar.getAxis("left").enableAutoSIPrefix(False)
            self._bar.setImageItem(image, insert_in=self.plotItem)
        self._bar.setImageItem(image)
        self._bar.setLevels((0, hottest))
        side = f"{charts.cell_px * summary.units.per_px:.2g} {_length(summary)}"
        self._bar.setLabel("left", f"Time in a {side} square ({summary.units.time})", color=INK)
        self._outline(summary, QColor("white"))

    def _begin_map(self, summary: Summary, charts: Charts) -> None:
        self._begin(summary, f"x ({_length(summary)})", f"y ({_length(summary)})")
        for side in ("left", "bottom"):
            self.getAxis(side).setScale(summary.units.per_px)
        if self._framed != list(charts.trails):  # a correction leaves the zoom as it is
            self._framed = list(charts.trails)
            self.setRange(QRectF(*charts.map_box), padding=0)

    def _outline(self, summary: Summary, colour: QColor) -> None:
        for region in summary.layout.regions:
            outline = QGraphicsPathItem(shapes_of(region)[0])
            outline.setPen(pg.mkPen(colour, style=STYLES[region.role][1]))
            self.addItem(outline, ignoreBounds=True)

    def _pick(self, x: float, y: float) -> None:
        self.place_picked.emit(x, y)


class _Trails(pg.GraphicsObject):
    """One item, so that its cached picture serves while only the playhead moves."""

    def __init__(self, charts: Charts) -> None:
        super().__init__()
        self._bounds, self._trails = QRectF(*charts.map_box), charts.trails
        self.setExportMode(False)

    def setExportMode(self, export: bool, options: Any = None) -> None:
        self._is_exporting, modes = export, QGraphicsItem.CacheMode
        self.setCacheMode(modes.NoCache if export else modes.DeviceCoordinateCache)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        width = 2 if self._is_exporting else 1
        for animal, trail in self._trails.items():
            colour = animal_colour(animal).darker(135)
            painter.setPen(pg.mkPen(colour, width=width))
            if self._is_exporting:  # Qt takes many seconds over a wide path that crosses itself
                steps = np.hstack([trail.xy[:-1], trail.xy[1:]])[trail.joined[:-1]]
                painter.drawLines([QLineF(*step) for step in steps.tolist()])
            else:
                painter.drawPath(pg.arrayToQPath(*trail.xy.T, connect=trail.joined))
            painter.setPen(pg.mkPen(colour, width=3 * width))
            painter.drawPoint(QPointF(*trail.xy[-1].tolist()))  # or a still one would not show


class SpeedFigure(Figure):
    """The line is the playhead, and can be dragged."""

    time_picked = Signal(float)

    def __init__(self) -> None:
        super().__init__("Speed", pg.InfiniteLine(movable=True, pen=pg.mkPen("#d62728", width=2)))
        self.marker.sigDragged.connect(lambda line: self.time_picked.emit(line.value()))
        self.setMouseEnabled(y=False)
        self.setMinimumHeight(170)

    def mark(self, time: float) -> None:
        if not self.marker.moving:
            self.marker.setValue(time)

    def show_speeds(self, summary: Summary, charts: Charts) -> None:
        kind = "Speed" if len(charts.trails) == 1 else "Mean speed"
        unit = f"{_length(summary)}/{summary.units.speed.rpartition('_')[2]}"
        self._begin(summary, f"Time ({summary.units.time})", f"{kind} ({unit})")
        self.addItem(pg.PlotCurveItem(charts.times, charts.speeds, connect="finite", pen=INK))
        self.setYRange(0, np.nanmax(np.append(charts.speeds, 0)) or 1)

    def _pick(self, x: float, y: float) -> None:
        self.time_picked.emit(x)


def _length(summary: Summary) -> str:
    return UNIT_SIGNS.get(summary.units.length, summary.units.length)
