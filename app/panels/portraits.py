"""Pictures of each animal before and after the moment in question."""

from functools import cached_property, partial
from itertools import chain

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from covey.app.model.background import Background
from covey.app.model.session import Moment, Session
from covey.app.view import colours
from covey.app.view.thumbnails import cut_out, framed
from covey.core.review.doubt import MOST_ANIMALS
from covey.core.review.sightings import before_and_after
from covey.core.video import Video

ROW_PX, LARGEST_PX = 270, 84
Patches = dict[tuple[int, int], tuple[np.ndarray, bool]]
"""By row and column, each with whether the animal has a box there."""


class Portraits(QWidget):
    """A column for each animal. It reads the video by itself, and only while it is on show."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._jobs = session, Background("portraits")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        self.cells = [[QLabel() for _ in range(MOST_ANIMALS)] for _ in range(3)]
        for row, title in enumerate(("", "Before", "After")):
            grid.addWidget(QLabel(title), row, 0)
            grid.setRowMinimumHeight(row, LARGEST_PX * bool(row))
            for column, cell in enumerate(self.cells[row], 1):
                cell.setAlignment(Qt.AlignmentFlag.AlignCenter)
                grid.addWidget(cell, row, column)
        grid.setColumnStretch(MOST_ANIMALS + 1, 1)

    def present(self, moment: Moment | None) -> None:
        for cell in chain(*self.cells):
            cell.clear()
        animals = moment.animals if moment else ()
        self.setVisible(bool(animals))
        if moment and animals:
            side_px = min(ROW_PX // len(animals), LARGEST_PX)
            for cell, animal in zip(self.cells[0], animals, strict=False):
                cell.setNum(animal)
            self._jobs.replace(
                partial(self._cut, moment, side_px), partial(self._show, animals, side_px)
            )

    def release(self) -> None:
        self._jobs.close()
        if "_video" in vars(self):
            self._video.close()

    @cached_property
    def _video(self) -> Video:
        return self._session.project.open_video()

    def _cut(self, moment: Moment, side_px: int) -> Patches:
        pairs = before_and_after(self._session.project, moment.animals, moment.start, moment.stop)
        ends = moment.start, moment.stop - 1
        wanted = {}
        for column, pair in enumerate(pairs):
            for side, (own, other) in enumerate((pair, pair[::-1])):
                # Where it has no box, the same place shows whether it was there all the same.
                if sighting := own or (other and (ends[side], other[1])):
                    wanted[side + 1, column] = *sighting, own is not None
        frames = sorted({frame for frame, *_ in wanted.values()})
        pictures = {frame: self._video.read(frame) for frame in frames}
        return {
            cell: (cut_out(pictures[frame], box, side_px), is_boxed)
            for cell, (frame, box, is_boxed) in wanted.items()
        }

    def _show(self, animals: tuple[int, ...], side_px: int, patches: Patches) -> None:
        for (row, column), (patch, is_boxed) in patches.items():
            colour = colours.animal_colour(animals[column]) if is_boxed else colours.UNBOXED
            self.cells[row][column].setPixmap(framed(patch, colour, side_px))
            self.cells[row][column].setToolTip("" if is_boxed else "The same place, with no box")
