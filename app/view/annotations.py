"""What is painted over the video: boxes, trails and the engine's evidence."""

from itertools import pairwise

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from covey.app.model.overlays import Labels
from covey.app.model.session import Session
from covey.app.view import colours
from covey.app.view.pen import DASHED, Pen
from covey.core.boxes import Box
from covey.core.project import Origin

FAINT = 0.4
MOST_BOLD_TRAILS = 20  # lines one pixel wide are far quicker to paint
LONGEST_LABEL = 24


class Annotations(pg.GraphicsObject):
    """Everything that the session says about the frame on show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.rubber_band: Box | None = None

    def boundingRect(self) -> QRectF:
        width, height = self._session.project.size_wh
        return QRectF(-width, -height, 3 * width, 3 * height)

    def paint(self, painter: QPainter, *_: object) -> None:
        session, pen = self._session, Pen(painter)
        if session.overlays.scores and session.insight:
            pen.scores(session.insight.candidates.boxes, session.insight.candidates.scores)
        # While a question is asked, the animals that it is not about stand back.
        moment = session.moment
        asked = moment and (moment.animals or moment.box)
        foremost = {*moment.animals, *session.selected_animals} if moment and asked else None
        if session.overlays.trails:
            self._paint_trails(pen, foremost)
        outlined = [box for frame, box in session.pursued if frame == session.frame]
        for box in filter(None, (*outlined, moment.box if moment else None)):
            pen.box(box, colours.EXAMPLE, 2.5, DASHED)
        for box in session.detections:
            colour, width = (
                (colours.PICKED, 3) if box in session.selection else (colours.DETECTION, 1.5)
            )
            pen.box(box, colour, width, DASHED)
        for example in session.project.examples:
            if example.frame == session.frame:
                colour = colours.EXAMPLE if example.is_animal else colours.DENIED
                place = pen.box(example.box, colour, 3.5 if example in session.selection else 2)
                pen.label(
                    place, "example" if example.is_animal else "not an animal", colour, below=True
                )
        selected = session.selected_animals
        rows = session.rows[pen.reaches(session.rows["box"])]
        for row in rows[np.argsort(rows["box"][:, 0])]:  # so that labels dodge their neighbours
            animal = int(row["animal"])
            painter.setOpacity(1 if foremost is None or animal in foremost else FAINT)
            pen.animal(row, animal in selected, self._label(row))
        painter.setOpacity(1)
        trackers = session.insight.trackers if session.insight else {}
        for animal in session.selected_animals:
            if animal in trackers:
                pen.tracker(trackers[animal], session.overlays.response, session.overlays.graph)
        if self.rubber_band:
            pen.box(self.rubber_band, colours.EXAMPLE, 2)

    def _paint_trails(self, pen: Pen, foremost: set[int] | None) -> None:
        session = self._session
        order = np.argsort(session.trails["animal"], kind="stable")
        animals, frames, path = (session.trails[n][order] for n in ("animal", "frame", "centroid"))
        breaks = np.flatnonzero((np.diff(animals) != 0) | (np.diff(frames) != 1)) + 1
        width = 1.6 if len(session.rows) <= MOST_BOLD_TRAILS else 1
        for start, stop in pairwise([0, *breaks.tolist(), len(order)]):
            if stop - start > 1 and frames[stop - 1] == session.frame:
                animal = int(animals[start])
                if foremost is None or animal in foremost:
                    pen.trail(path[start:stop], colours.animal_colour(animal), width)

    def _label(self, row: np.void) -> str:
        labels, naming = self._session.overlays.labels, self._session.names.get(int(row["animal"]))
        if labels is not Labels.NAMES:
            return str(row["animal"]) * (labels is Labels.NUMBERS)
        is_drawn = int(row["origin"]) == Origin.DRAWN
        state = "hidden" if row["hidden"] else "drawn" if is_drawn else "✓" * bool(row["verified"])
        name = naming.name[:LONGEST_LABEL] if naming else ""
        return " ".join(filter(None, (str(row["animal"]), name, state)))
