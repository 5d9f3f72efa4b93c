"""The video, and what the mouse does on it."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter

from covey.app.model.corrector import Corrector
from covey.app.model.session import Pick, Session
from covey.app.view import colours
from covey.app.view.annotations import Annotations
from covey.app.view.crosshair import Crosshair
from covey.core.boxes import Box
from covey.core.review.sightings import scene_of

CLICK_REACH_PX = 6
SMALLEST_DRAG_PX = 4
CLOSEST_ZOOM_PX = 24
CLOSE_BODIES = 6
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class Tool(Enum):
    """What dragging with the left button does."""

    SELECT = auto()
    EXAMPLE = auto()
    ADD_BOX = auto()


class VideoView(pg.GraphicsView):
    """The wheel zooms. Dragging pans, unless a drawing tool is on and the button is the left."""

    menu_requested = Signal(QPoint)
    box_added = Signal()

    def __init__(self, session: Session, corrector: Corrector) -> None:
        super().__init__(background=colours.BACKDROP)
        self._session, self._corrector = session, corrector
        self.tool = Tool.SELECT
        self.canvas = _Canvas(self)
        self.setCentralItem(self.canvas)
        self._image, self._annotations = _Picture(axisOrder="row-major"), Annotations(session)
        self._handles = _Handles()
        self._handles.sigRegionChangeStarted.connect(session.hold_still)
        self._handles.sigRegionChangeFinished.connect(self._box_dragged)
        for item in (self._image, self._annotations, self._handles):
            self.canvas.addItem(item, ignoreBounds=True)
        self.crosshair = Crosshair(session, self, self.canvas)
        self.crosshair.clicked.connect(self.click)
        self.crosshair.dragged.connect(self.drag_box)
        self.crosshair.ended.connect(lambda: self._show_rubber_band(None))
        self._shown: np.ndarray | None = None
        self._tones, self._fitted = (0.0, 0.0), True
        self._annotations.setZValue(5)  # above the regions' outlines
        self.canvas.sigRangeChangedManually.connect(self._leave_fit)
        self.setAcceptDrops(False)  # so that dropped files reach the window
        self.setAccessibleName("Video")
        session.view_changed.connect(self._refresh)
        session.moment_changed.connect(self._zoom_to_moment)

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.crosshair.end()
        self.setCursor(
            Qt.CursorShape.ArrowCursor if tool is Tool.SELECT else Qt.CursorShape.CrossCursor
        )
        self._refresh()

    def fit(self) -> None:
        self._fitted = True
        self.canvas.setRange(QRectF(0, 0, *self._session.project.size_wh), padding=0.01)

    def zoom(self, factor: float) -> None:
        """Zoom, and centre on the crosshair or the selection if there is one."""
        boxes = [box for pick in self._session.selection if (box := self._session.box_of(pick))]
        self._fitted = False
        shown = self.canvas.viewRect()
        wanted = QRectF(QPointF(), shown.size() / factor)
        centre = QRectF(*boxes[0]).center() if boxes else shown.center()
        wanted.moveCenter(self.crosshair.place or centre)
        self.canvas.setRange(wanted, padding=0)

    def keep_centred(self, centred: bool) -> None:
        """Move with the selected animal, from close by."""
        session = self._session
        session.show_overlay("centred", centred)
        box = session.box_of(session.selection[0]) if session.selection else None
        if centred and box:
            shown = self.canvas.viewRect()
            self.zoom(max(min(shown.width(), shown.height()) / (CLOSE_BODIES * max(box[2:])), 1))

    @property
    def centre_xy(self) -> tuple[float, float]:
        centre = self.canvas.viewRect().center()
        return centre.x(), centre.y()

    def to_widget(self, x: float, y: float) -> QPoint:
        """Where a point of the video is in the viewport."""
        return self.mapFromScene(self.canvas.mapViewToScene(QPointF(x, y)))

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if vars(self).get("_fitted"):  # pyqtgraph resizes from its own constructor
            self.fit()

    def _leave_fit(self) -> None:
        self._fitted = False

    def _refresh(self) -> None:
        session = self._session
        moved_on = session.picture is not self._shown
        self._show_picture()
        alone = len(session.selection) == 1 and session.selected_animals
        box = session.box_of(session.selection[0]) if alone else None
        if box and moved_on and session.overlays.centred and not self._fitted:
            self._centre_on(box)
        editable = self.tool is Tool.SELECT and not (session.follows or session.playhead.is_playing)
        if not self._handles.isMoving:
            self._handles.show_on(box if editable else None)
        self._annotations.update()

    def _show_picture(self) -> None:
        session = self._session
        tones = session.overlays.brightness, session.overlays.contrast
        if session.picture is not self._shown or tones != self._tones:
            self._shown, self._tones = session.picture, tones
            picture = (
                cv2.LUT(self._shown, colours.tone_curve(*tones)) if any(tones) else self._shown
            )
            self._image.setImage(picture, autoLevels=False, levels=None)

    def _centre_on(self, box: Box) -> None:
        shown = self.canvas.viewRect()
        shown.moveCenter(QRectF(*box).center())
        self.canvas.setRange(shown, padding=0)

    def _zoom_to_moment(self) -> None:
        if moment := self._session.moment:
            project = self._session.project
            scene = scene_of(project, moment.animals, moment.start, moment.stop, moment.box)
            self._fitted = False
            self.canvas.setRange(QRectF(*scene), padding=0)
        else:
            self.fit()

    def _box_dragged(self) -> None:
        box = Box(*self._handles.pos(), *self._handles.size())
        for animal in self._session.selected_animals:
            if not np.allclose(box, self._session.box_of(animal) or box):
                self._corrector.move_box(animal, box)

    def _show_rubber_band(self, box: Box | None) -> None:
        self._annotations.rubber_band = box
        self._annotations.update()

    def drag_box(self, corner: QPointF, other: QPointF, finished: bool) -> None:
        self._session.hold_still()
        drawn = QRectF(corner, other).normalized()
        box = Box(drawn.x(), drawn.y(), drawn.width(), drawn.height())
        self._show_rubber_band(None if finished else box)
        if finished and max(box[2:]) > SMALLEST_DRAG_PX * self.canvas.viewPixelSize()[0]:
            if self.tool is Tool.EXAMPLE:
                self._corrector.add_example(box)
            else:
                self._corrector.add_box(box)
                self.box_added.emit()

    def click(self, point: QPointF, adding: bool) -> None:
        session, pick = self._session, self._pick_at(point)
        if pick is None and not session.selection:
            if QRectF(0, 0, *session.project.size_wh).contains(point):
                session.hold_still()
                session.ask_why_passed_over((point.x(), point.y()))
        elif pick is None:
            session.select(session.selection if adding else [])
        else:
            others = [p for p in session.selection if p != pick] if adding else []
            session.select([*others, pick])

    def context_click(self, point: QPointF, on_screen: QPoint) -> None:
        self._session.hold_still()
        pick = self._pick_at(point)
        if pick is not None:
            if pick not in self._session.selection:
                self._session.select([pick])
            self.menu_requested.emit(on_screen)

    def _pick_at(self, point: QPointF) -> Pick | None:
        """Of the boxes under a point, the one centred nearest; a track before an outline."""
        session, reach = self._session, CLICK_REACH_PX * self.canvas.viewPixelSize()[0]
        examples = [e for e in session.project.examples if e.frame == session.frame]
        groups: list[Sequence[Pick]] = [
            session.rows["animal"].tolist(),
            examples,
            session.detections,
        ]
        for picks in groups:
            places = [(QRectF(*box), pick) for pick in picks if (box := session.box_of(pick))]
            hits = [
                hit
                for hit in places
                if hit[0].adjusted(-reach, -reach, reach, reach).contains(point)
            ]
            if hits:
                return min(hits, key=lambda hit: (hit[0].center() - point).manhattanLength())[1]
        return None


class _Canvas(pg.ViewBox):
    def __init__(self, view: VideoView) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False)
        self._view = view
        self.setLimits(minXRange=CLOSEST_ZOOM_PX, minYRange=CLOSEST_ZOOM_PX)

    def mouseClickEvent(self, event: Any) -> None:
        point = self.mapSceneToView(event.scenePos())
        event.accept()
        self._view.crosshair.end()
        if event.button() == LEFT:
            adding = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
            self._view.click(point, bool(event.modifiers() & adding))
        elif event.button() == RIGHT:
            self._view.context_click(point, event.screenPos().toQPoint())

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self._view.crosshair.end()
        start, last, now = (
            self.mapSceneToView(p)
            for p in (event.buttonDownScenePos(), event.lastScenePos(), event.scenePos())
        )
        if event.button() == LEFT and self._view.tool is not Tool.SELECT:
            self._view.drag_box(start, now, event.isFinish())
        else:
            self.translateBy(last - now)
            self.sigRangeChangedManually.emit([True, True])

    def keyPressEvent(self, event: Any) -> None:
        event.ignore()  # pyqtgraph's own zoom history has no use here


class _Picture(pg.ImageItem):
    def paint(self, painter: QPainter, *args: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *args)


class _Handles(pg.ROI):
    """Moves and resizes the selected box."""

    def __init__(self) -> None:
        white = pg.mkPen("w", width=1.5)
        super().__init__(
            (0, 0), pen=pg.mkPen("w", style=Qt.PenStyle.DotLine), handlePen=white, rotatable=False
        )
        for x, y in ((0, 0), (1, 0), (0, 1), (1, 1)):
            self.addScaleHandle((x, y), (1 - x, 1 - y))
        self.setZValue(10)
        self.hide()

    def show_on(self, box: Box | None) -> None:
        self.setVisible(box is not None)
        if box:
            self.setPos(box[:2], update=False)
            self.setSize(box[2:], finish=False)
