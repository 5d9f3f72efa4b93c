"""Painting the timeline's ruler and lanes."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPalette, QPolygonF

from covey.app.model.session import Session
from covey.app.timeline.layout import GUTTER_PX, RULER_PX, Axis, Lanes
from covey.app.view import colours
from covey.core.project.cover import EVERYONE, Cover
from covey.core.project.edits import State

TICK_SPACING_PX = 80
TRIANGLE, DIAMOND = [(-4, -13), (4, -13), (0, -5)], [(-4, -9), (0, -13), (4, -9), (0, -5)]
LABELLED_LANE_PX = 9
MOST_DOUBTS_DRAWN = 400
LEGEND = (
    "Click to go to a frame, and drag along a lane to choose frames.\n"
    "The wheel zooms, and a right drag pans.\n"
    "Red: a doubt.  Green line: verified.  Dark line: made by you.\n"
    "Hatched: hidden or out of view.\n"
    "▼ an example   ◆ settings changed here"
)


def draw_ruler(painter: QPainter, session: Session, axis: Axis, palette: QPalette) -> None:
    project = session.project
    done = QColor(palette.highlight().color())
    done.setAlpha(70)
    tracked = np.array([[project.frames.start, project.next_frame]])
    _fill(painter, axis, tracked, 0, RULER_PX - 5, done)
    verified = project.overlay.marks[State.VERIFIED].runs_of(EVERYONE)
    _fill(painter, axis, verified, RULER_PX - 5, 4, colours.VERIFIED)
    doubted = np.array([(d.frame, d.frame + 1) for d in session.doubts]).reshape(-1, 2)
    _fill(painter, axis, doubted, RULER_PX - 7, 6, colours.DOUBT, least_px=2)

    painter.setPen(palette.text().color())
    least = TICK_SPACING_PX / axis.frame_px
    step = next(n * 10**power for power in range(10) for n in (1, 2, 5) if n * 10**power >= least)
    for frame in range(int(np.ceil(axis.start / step)) * step, int(axis.stop), step):
        x = float(axis.x_of(frame))
        painter.drawLine(QLineF(x, 0, x, 5))
        if x + TICK_SPACING_PX / 2 < axis.width_px:
            painter.drawText(QPointF(x + 3, 11), str(frame))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    marks = [(example.frame, colours.EXAMPLE, TRIANGLE) for example in project.examples]
    marks += [(frame, QColor("white"), DIAMOND) for frame in list(project.settings_history())[1:]]
    for frame, colour, shape in marks:
        if axis.start <= frame < axis.stop:
            x = float(axis.x_of(frame + 0.5))
            painter.setBrush(colour)
            painter.drawPolygon(QPolygonF([QPointF(x + dx, RULER_PX + dy) for dx, dy in shape]))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def draw_lanes(
    painter: QPainter, session: Session, presence: Cover, axis: Axis, lanes: Lanes, text: QColor
) -> None:
    overlay, selected = session.project.overlay, session.selected_animals
    unseen = Cover.union(overlay.marks[State.HIDDEN], overlay.marks[State.OUT_OF_VIEW])
    shown = [d for d in session.doubts if d.start < axis.stop and d.stop > axis.start]
    doubts = [(a, d.frame, d.frame + 1) for d in shown[:MOST_DOUBTS_DRAWN] for a in d.animals]
    doubted = Cover.of(np.array(doubts, int).reshape(-1, 3))
    hatching = QBrush(text, Qt.BrushStyle.BDiagPattern)
    for animal, top, bottom in zip(
        lanes.animals.tolist(), lanes.edges.tolist(), lanes.edges[1:].tolist(), strict=False
    ):
        height = max(0.8 * (bottom - top), 1)
        colour = colours.animal_colour(animal).darker(112)
        colour.setAlpha(255 if animal in selected else 90 if selected else 190)
        line = max(height / 3.5, 1)
        for cover, offset, thickness, paint, least_px in (
            (presence, 0, height, colour, 1),
            (unseen, 0, height, hatching, 1),
            (overlay.laid.cover, 0, line, colours.HANDMADE, 2),
            (overlay.marks[State.VERIFIED], height - line, line, colours.VERIFIED, 2),
            (doubted, 0, height, QColor("white"), 6),
            (doubted, 0, height, colours.DOUBT, 3),
        ):
            if len(cover.edges):
                _fill(
                    painter, axis, cover.runs_of(animal), top + offset, thickness, paint, least_px
                )
        if bottom - top >= LABELLED_LANE_PX:
            place = QRectF(0, top + height / 2 - 8, GUTTER_PX - 4, 16)
            painter.setPen(text)
            painter.drawText(
                place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(animal)
            )


def _fill(
    painter: QPainter,
    axis: Axis,
    runs: np.ndarray,
    top: float,
    height: float,
    paint: QColor | QBrush,
    least_px: float = 1,
) -> None:
    """Rows of ``start, stop``. Those that fall on the same pixels are painted once."""
    runs = runs[(runs[:, 1] > axis.start) & (runs[:, 0] < axis.stop)]
    if len(runs):
        edges = axis.x_of(runs.clip(axis.start, axis.stop)).round().astype(int)
        _, firsts = np.unique(edges[:, 0] << 16 | edges[:, 1], return_index=True)
        for left, right in edges[firsts].tolist():
            extra = max(least_px - (right - left), 0)
            painter.fillRect(QRectF(left - extra / 2, top, right - left + extra, height), paint)
