"""The lists of animals and of examples."""

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import (
    QLabel,
    QListWidget,
    QListWidgetItem,
    QVBoxLayout,
    QWidget,
)

from covey.app.model.session import Session
from covey.app.panels.buttons import button_grid
from covey.app.panels.parameter_row import ParameterRow
from covey.app.view import colours
from covey.app.view.thumbnails import cut_out, framed
from covey.core.project import Example

THUMBNAIL_PX = 36
BEFORE_TRACKING = "Animals appear here once tracked. For dishes or wells, draw arenas in Study."
ANIMAL = Qt.ItemDataRole.UserRole


class AnimalsPanel(QWidget):
    """Selecting here selects on the video. A double click or Enter goes to a track's start."""

    def __init__(self, session: Session, corrections: list[QAction]) -> None:
        super().__init__()
        self._session = session
        self._items: dict[int, QListWidgetItem] = {}
        self._pictured: set[int] = set()
        self._examples: list[Example] = []
        self.count = ParameterRow(session, "animals")
        self.count.symbol.hide()
        self._summary = QLabel(wordWrap=True)
        self.animals = QListWidget()
        self.animals.setIconSize(QSize(THUMBNAIL_PX, THUMBNAIL_PX))
        self.animals.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.animals.itemSelectionChanged.connect(self._select_animals)
        self.animals.itemActivated.connect(self._go_to_start)
        self.examples = QListWidget()
        self.examples.setMaximumHeight(84)
        self.examples.itemClicked.connect(self._go_to_example)
        self.examples.itemActivated.connect(self._go_to_example)
        self.animals.setAccessibleName("Animals")
        self.examples.setAccessibleName("Your examples")

        layout = QVBoxLayout(self)
        for widget in (self.count, self._summary, self.animals):
            layout.addWidget(widget)
        layout.addWidget(button_grid(corrections, columns=4, flat=True))
        layout.addWidget(QLabel("Your examples"))
        layout.addWidget(self.examples)
        session.tracks_changed.connect(self._list)
        session.view_changed.connect(self._follow_view)
        self._list()

    def _list(self) -> None:
        spans, project = self._session.spans, self._session.project
        animals, index = np.unique(spans[:, 1], return_inverse=True)
        frames = np.bincount(index, spans[:, 3] - spans[:, 2]).astype(int)
        with QSignalBlocker(self.animals):
            for gone in self._items.keys() - set(animals.tolist()):
                self.animals.takeItem(self.animals.row(self._items.pop(gone)))
                self._pictured.discard(gone)
            for row, (animal, count) in enumerate(
                zip(animals.tolist(), frames.tolist(), strict=True)
            ):
                if animal not in self._items:
                    self._items[animal] = QListWidgetItem(
                        QIcon(framed(None, colours.animal_colour(animal), THUMBNAIL_PX)), ""
                    )
                    self._items[animal].setData(ANIMAL, animal)
                    self.animals.insertItem(row, self._items[animal])
                self._items[animal].setText(
                    f"{self._session.title_of(animal)}  ·  {count:,} frame{'s' * (count > 1)}"
                )
        self._summary.setText(project.summary(spans) if len(spans) else BEFORE_TRACKING)
        if project.examples != self._examples:
            self._examples = project.examples
            self.examples.clear()
            for example in self._examples:
                self.examples.addItem(
                    f"{'Animal' if example.is_animal else 'Not an animal'}, frame {example.frame}"
                )
        self._follow_view()

    def _follow_view(self) -> None:
        session = self._session
        for animal in set(session.rows["animal"].tolist()) & self._items.keys() - self._pictured:
            if session.has_picture and (box := session.box_of(animal)):
                patch = cut_out(session.picture, box, THUMBNAIL_PX)
                icon = QIcon(framed(patch, colours.animal_colour(animal), THUMBNAIL_PX))
                self._items[animal].setIcon(icon)
                self._pictured.add(animal)
        if {item.data(ANIMAL) for item in self.animals.selectedItems()} != set(
            session.selected_animals
        ):
            with QSignalBlocker(self.animals):
                self.animals.clearSelection()
                for animal in self._items.keys() & session.selected_animals:
                    self._items[animal].setSelected(True)
                    self.animals.scrollToItem(self._items[animal])
        chosen = [row for row, example in enumerate(self._examples) if example in session.selection]
        self.examples.setCurrentRow(chosen[0] if chosen else -1)

    def _select_animals(self) -> None:
        self._session.select([item.data(ANIMAL) for item in self.animals.selectedItems()])

    def _go_to_start(self, item: QListWidgetItem) -> None:
        spans = self._session.spans
        self._session.playhead.seek(spans[spans[:, 1] == item.data(ANIMAL), 2].min())

    def _go_to_example(self, item: QListWidgetItem) -> None:
        example = self._examples[self.examples.row(item)]
        self._session.select([example])
        self._session.playhead.seek(example.frame)
