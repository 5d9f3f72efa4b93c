"""Drawing and reshaping regions with the mouse or the keys."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import ValidationError
from PySide6.QtCore import QPointF, Qt, Signal

from covey.app.study.layer import RegionLayer, shapes_of
from covey.app.study.model import Pen, StudyModel
from covey.core.regions import shaping
from covey.core.regions.shapes import Region
from covey.core.regions.shaping import Draft

REACH_PX = 9
LEFT = Qt.MouseButton.LeftButton
ABOVE_BOXES = 20


class Sketcher(RegionLayer):
    """It takes the left button only for a pen or the selected region; the rest is the video's."""

    line_drawn = Signal(object)

    def __init__(self, model: StudyModel) -> None:
        super().__init__(model)
        self._pen: Pen | None = None
        self._reshape: Callable[[np.ndarray], Draft] | None = None
        self._corners: list[np.ndarray] = []
        self._mouse_xy: list[float] = []
        model.changed.connect(self._follow_model)

    def finish_polygon(self) -> None:
        if (pen := self.model.pen) and pen.role and len(self._corners) > 2:
            points = np.array(self._corners).tolist()
            self.model.add(pen.role, {"shape": "polygon", "points": points})

    def aim(self, step_xy: np.ndarray) -> None:
        """Move the crosshair, which stands in for the mouse."""
        size = np.array(self.model.session.project.size_wh, float)
        last = size / 2 if self.crosshair is None else self.crosshair
        self.crosshair = (last + step_xy).clip(0, size)
        self._point_at(self.crosshair)

    def place_point(self) -> None:
        self.aim(np.zeros(2))
        if self.crosshair is not None:
            self._click(self.crosshair)

    def hoverEvent(self, event: Any) -> None:
        if event.isExit() or not self.model.is_editing:
            return
        if self.model.pen:
            event.acceptDrags(LEFT)  # or a selected box's handles would take them
            event.acceptClicks(LEFT)
            if (point := _xy(event.pos())).tolist() != self._mouse_xy:  # a repaint hovers too
                self._mouse_xy = point.tolist()
                self._point_at(point)
        elif self._grip(_xy(event.pos())):
            self.setCursor(Qt.CursorShape.SizeAllCursor)
        else:
            self.unsetCursor()

    def mouseClickEvent(self, event: Any) -> None:
        model, point = self.model, _xy(event.pos())
        if not model.is_editing or event.button() != LEFT:
            return
        if model.pen:
            event.accept()
            self._click(point)
            return
        # The click also goes on to the video, where it may select an animal.
        under = [n for n, region in enumerate(model.layout.regions) if _holds(region, point)]
        areas = [shapes_of(model.layout.regions[n])[1][0][1].size() for n in under]
        model.select(under[np.argmin([a.width() * a.height() for a in areas])] if under else None)

    def mouseDragEvent(self, event: Any) -> None:
        model, start, now = self.model, _xy(event.buttonDownPos()), _xy(event.pos())
        if not model.is_editing or event.button() != LEFT:
            return
        if model.pen:
            event.accept()
            if model.pen.shape != "polygon":
                self._corners = []
            self._draw(model.pen, start, now, event.isFinish())
            return
        if event.isStart():
            self._reshape = self._grip(start)
        if self._reshape:
            event.accept()
            self._try(self._reshape(now))
            if event.isFinish():
                trial, self.trial, self._reshape = self.trial, None, None
                if trial:
                    model.replace(dict(trial))

    def _follow_model(self) -> None:
        self.setZValue(ABOVE_BOXES * bool(self.model.pen))
        if self._pen != self.model.pen:
            self._pen, self._corners, self.line, self.trial = self.model.pen, [], [], None
            self.crosshair = None
            self.setCursor(Qt.CursorShape.CrossCursor) if self._pen else self.unsetCursor()

    def _is_near(self, first: np.ndarray, second: np.ndarray) -> bool:
        return bool(np.linalg.norm(first - second) < REACH_PX * self.pixelWidth())

    def _point_at(self, point: np.ndarray) -> None:
        if (pen := self.model.pen) and self._corners:
            if pen.shape == "polygon":
                self.line = [*self._corners, point]
            else:
                self._draw(pen, self._corners[0], point, finished=False)
        self.update()

    def _click(self, point: np.ndarray) -> None:
        """Two clicks do what one drag does."""
        pen = self.model.pen
        if pen and pen.shape != "polygon" and self._corners:
            self._draw(pen, self._corners.pop(), point, finished=True)
        else:
            self._add_corner(point)

    def _add_corner(self, point: np.ndarray) -> None:
        if any(self._is_near(point, end) for end in self._corners[:1] + self._corners[-1:]):
            self.finish_polygon()
        else:
            self._corners.append(point)
            self.line = list(self._corners)
        self.update()

    def _draw(self, pen: Pen, start: np.ndarray, now: np.ndarray, finished: bool) -> None:
        if pen.shape == "polygon":
            if finished:  # a click that slipped
                self._add_corner(now)
        elif pen.role is None:
            self.line = [start, now]
            self.update()
            if finished and not self._is_near(start, now):
                self.line_drawn.emit((start.tolist(), now.tolist()))
        else:
            draft = {"shape": pen.shape, "points": [start.tolist(), now.tolist()]}
            draft = shaping.grid_between(start, now) if pen.shape == "grid" else draft
            self.line = []
            self._try(draft | {"name": "new", "role": pen.role})
            if finished:
                self.trial = None
                if not self._is_near(start, now):
                    self.model.add(pen.role, draft)

    def _grip(self, start: np.ndarray) -> Callable[[np.ndarray], Draft] | None:
        """What dragging from here does: move a handle, or the whole region by its middle."""
        region = self.model.region
        if region is None:
            return None
        handles = shaping.handles(region)
        index = int(np.linalg.norm(handles - start, axis=1).argmin())
        if self._is_near(handles[index], start):
            return lambda now: shaping.with_handle(region, index, handles[index] + now - start)
        if self._is_near(shaping.middle(region), start):
            return lambda now: shaping.moved(region, now - start)
        return None

    def _try(self, draft: Draft) -> None:
        with suppress(ValidationError):  # in mid-drag a shape may be flat or crossed
            self.trial = Region(**draft)
        self.update()


def _xy(point: QPointF) -> np.ndarray:
    return np.array([point.x(), point.y()])


def _holds(region: Region, point: np.ndarray) -> bool:
    return shapes_of(region)[0].contains(QPointF(*point.tolist()))
