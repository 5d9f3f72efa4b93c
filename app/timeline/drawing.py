"""Painting the timeline's ruler and lanes."""

from collections import defaultdict
from itertools import islice

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPalette, QPolygonF

from covey.app.model.session import Session
from covey.app.timeline.layout import GUTTER_PX, RULER_PX, Axis, Lanes
from covey.app.view import colours
from covey.core.project.cover import EVERYONE, Cover
from covey.core.project.edits import State
from covey.core.review import Doubt

TICK_SPACING_PX = 80
TRIANGLE, DIAMOND = [(-4, -13), (4, -13), (0, -5)], [(-4, -9), (0, -13), (4, -9), (0, -5)]
LABEL_PX, THINNEST_BAR_PX = 9, 2
MOST_DOUBTS_DRAWN = 150  # the weightiest in view
LEGEND = (
    "<p style='white-space: pre'>Click to go to a frame, and drag along a lane to choose frames.\n"
    "The wheel zooms, and a right drag pans.\n"
    "Red: a doubt.  Green line: verified.  Dark line: made by you.\n"
    "Hatched: hidden or out of view.\n"
    "▼ an example   ◆ settings changed here</p>"
)


def draw_ruler(painter: QPainter, session: Session, axis: Axis, palette: QPalette) -> None:
    project = session.project
    done = QColor(palette.highlight().color())
    done.setAlpha(70)
    tracked = Cover().painted(EVERYONE, project.frames.start, project.next_frame)
    for cover, top, height, colour in (
        (tracked, 0, RULER_PX - 5, done),
        (project.overlay.marks[State.VERIFIED], RULER_PX - 5, 4, colours.VERIFIED),
    ):
        for left, width in _bars(cover.runs, axis).get(EVERYONE, ()):
            painter.fillRect(left, top, width, height, colour)
    for doubt in _doubts_in_view(session, axis):
        painter.fillRect(round(axis.x_at(doubt.frame + 0.5)) - 1, RULER_PX - 7, 3, 6, colours.DOUBT)

    painter.setPen(palette.text().color())
    least = TICK_SPACING_PX / axis.frame_px
    step = next(n * 10**power for power in range(10) for n in (1, 2, 5) if n * 10**power >= least)
    for frame in range(int(np.ceil(axis.start / step)) * step, int(axis.stop), step):
        x = axis.x_at(frame)
        painter.drawLine(QLineF(x, 0, x, 5))
        if x + TICK_SPACING_PX / 2 < axis.width_px:
            painter.drawText(QPointF(x + 3, 11), str(frame))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    marks = [(example.frame, colours.EXAMPLE, TRIANGLE) for example in project.examples]
    marks += [(frame, QColor("white"), DIAMOND) for frame in list(project.settings_history())[1:]]
    for frame, colour, shape in marks:
        if axis.start <= frame < axis.stop:
            x = axis.x_at(frame + 0.5)
            painter.setBrush(colour)
            painter.drawPolygon(QPolygonF([QPointF(x + dx, RULER_PX + dy) for dx, dy in shape]))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)


def draw_lanes(
    painter: QPainter, session: Session, presence: Cover, axis: Axis, lanes: Lanes, text: QColor
) -> None:
    overlay, selected = session.project.overlay, session.selected_animals
    unseen = Cover.union(overlay.marks[State.HIDDEN], overlay.marks[State.OUT_OF_VIEW])
    hatching = QBrush(text, Qt.BrushStyle.BDiagPattern)
    present, covered, handmade, verified = (
        _bars(cover.runs, axis)
        for cover in (presence, unseen, overlay.laid.cover, overlay.marks[State.VERIFIED])
    )
    doubted, marks = defaultdict(list), []
    for doubt in _doubts_in_view(session, axis):
        for animal in doubt.animals:
            doubted[animal].append(round(axis.x_at(doubt.frame + 0.5)))
    for animal, top, bottom in zip(
        lanes.animals.tolist(), lanes.edges.tolist(), lanes.edges[1:].tolist(), strict=False
    ):
        height = max(0.8 * (bottom - top), 1)
        colour = colours.animal_colour(animal).darker(112)
        colour.setAlpha(255 if animal in selected else 90 if selected else 190)
        line = max(height / 3.5, 1)
        for runs, offset, thickness, paint in (
            (present, 0, height, colour),
            (covered, 0, height, hatching),
            (handmade, 0, line, colours.HANDMADE),
            (verified, height - line, line, colours.VERIFIED),
        ):
            for left, width in runs.get(animal, ()):
                painter.fillRect(QRectF(left, top + offset, width, thickness), paint)
        marks += [QRectF(x - 2, top - 0.5, 4, max(height, 5)) for x in doubted.get(animal, ())]
    painter.setPen(text)
    for animal, y in lanes.labelled(selected, LABEL_PX).items():
        place = QRectF(0, y - LABEL_PX, GUTTER_PX - 4, 2 * LABEL_PX)
        painter.drawText(
            place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(animal)
        )
    painter.setPen(Qt.GlobalColor.white)
    painter.setBrush(colours.DOUBT)
    painter.drawRects(marks)


def _doubts_in_view(session: Session, axis: Axis) -> list[Doubt]:
    shown = (doubt for doubt in session.doubts if axis.start <= doubt.frame < axis.stop)
    return list(islice(shown, MOST_DOUBTS_DRAWN))


def _bars(runs: np.ndarray, axis: Axis) -> dict[int, list[tuple[int, int]]]:
    """By owner, the left and width of rows of ``owner, start, stop``; once for the same pixels."""
    runs = runs[(runs[:, 2] > axis.start) & (runs[:, 1] < axis.stop)]
    left, right = axis.x_at(runs[:, 1:].clip(axis.start, axis.stop)).round().astype(int).T
    table = np.column_stack([runs[:, 0], left, np.maximum(right - left, THINNEST_BAR_PX)])
    bars = defaultdict(list)
    for owner, *bar in table[np.diff(table, axis=0, prepend=-1).any(1)].tolist():
        bars[owner].append(tuple(bar))
    return bars
