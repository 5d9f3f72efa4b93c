"""The fields of the selected region, and the question of how long the scale's line is."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from covey.app.study.layer import UNIT_SIGNS
from covey.app.study.model import StudyModel
from covey.core.regions import shaping
from covey.core.regions.layout import Unit
from covey.core.regions.shapes import MOST_COLUMNS, MOST_ROWS, Grid


def row(*widgets: QWidget, stretch: bool = False) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget)
    if stretch:
        layout.addStretch()
    return layout


def _spin(name: str, least: int, most: int, suffix: str = "") -> QSpinBox:
    spin = QSpinBox(minimum=least, maximum=most, suffix=suffix)
    spin.setKeyboardTracking(False)
    spin.setAccessibleName(name)
    return spin


class RegionForm(QWidget):
    """Shows only the fields that the selected region has."""

    def __init__(self, model: StudyModel) -> None:
        super().__init__()
        self._model = model
        self.name = QLineEdit(maxLength=60)
        self.animals = _spin("Animals", 0, 5000)
        self.animals.setSpecialValueText("unknown")
        self.animals.setToolTip("The most that it holds. An empty arena gets no track.")
        self.rows = _spin("Rows", 1, MOST_ROWS, " rows")
        self.columns = _spin("Columns", 1, MOST_COLUMNS, " columns")
        self.fill = _spin("Size of a well", 5, 100, "% wide")
        self.fill.setToolTip("A well's width, as a share of the distance to the next")
        self.shape = QComboBox()
        self.shape.setAccessibleName("Shape of a well")
        self.shape.addItem("Round", "ellipse")
        self.shape.addItem("Square", "rectangle")
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Name", self.name)
        form.addRow("Animals in each", self.animals)
        form.addRow("Grid", row(self.rows, self.columns))
        form.addRow("Wells", row(self.shape, self.fill))
        self.name.editingFinished.connect(self._apply)
        self.shape.activated.connect(self._apply)
        for spin in (self.animals, self.rows, self.columns, self.fill):
            spin.valueChanged.connect(self._apply)
        self._is_filling = False
        model.changed.connect(self._fill)
        self._fill()

    def start_typing(self) -> None:
        """A new grid needs its size, and a new zone its name."""
        region = self._model.region
        if region and (region.grid or region.role == "zone"):
            field = self.rows if region.grid else self.name
            field.setFocus()
            field.selectAll()

    def _fill(self) -> None:
        self._is_filling, region = True, self._model.region
        self.setVisible(region is not None)
        if region:
            self.name.setText(region.name)
            self.animals.setValue(region.animals or 0)
            for index, shown in enumerate([region.role == "arena", region.grid, region.grid], 1):
                self._form.setRowVisible(index, bool(shown))
            label = self._form.labelForField(self.animals)
            label.setProperty("text", "Animals per well" if region.grid else "Animals")
        if region and region.grid:
            self.rows.setValue(region.grid.rows)
            self.columns.setValue(region.grid.columns)
            self.fill.setValue(round(100 * region.grid.fill))
            self.shape.setCurrentIndex(self.shape.findData(region.shape))
        self._is_filling = False

    def _apply(self) -> None:
        region = self._model.region
        if self._is_filling or region is None:
            return
        draft = dict(region)
        if region.grid:
            fill = self.fill.value() / 100
            grid = Grid(rows=self.rows.value(), columns=self.columns.value(), fill=fill)
            draft = shaping.with_grid(region, grid) if grid != region.grid else draft
            draft["shape"] = self.shape.currentData()
        draft |= {"name": self.name.text(), "animals": self.animals.value() or None}
        if draft != dict(region):
            self._model.replace(draft)


def ask_where_to_save(
    parent: QWidget, title: str, suggested: Path, then: Callable[[Path], None]
) -> None:
    dialog = QFileDialog(parent, title, str(suggested.parent), f"*{suggested.suffix}")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def ask_length(parent: QWidget, unit: str, then: Callable[[float, str], object]) -> QDialog:
    """No length is suggested, so that a scale is never assumed."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Scale")
    length, units = QDoubleSpinBox(maximum=1e6, decimals=3), QComboBox()
    length.setAccessibleName("Length")
    units.setAccessibleName("Unit")
    for name in get_args(Unit):
        units.addItem(UNIT_SIGNS.get(name, name), name)
    units.setCurrentIndex(units.findData(unit))
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
    buttons.button(kinds.Ok).setEnabled(False)
    length.valueChanged.connect(lambda value: buttons.button(kinds.Ok).setEnabled(value > 0))
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.accepted.connect(lambda: then(length.value(), units.currentData()))
    form = QFormLayout(dialog)
    form.addRow("The line is really", row(length, units))
    form.addRow(buttons)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
    length.setFocus()
    length.selectAll()
    return dialog
