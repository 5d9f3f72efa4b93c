"""The Study panel: regions, scale, and the ways to measures and batches."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, cast

import pyqtgraph as pg
import qtawesome as qta
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QMainWindow,
    QMenu,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from covey.app import dialogs
from covey.app.errors import explain
from covey.app.focus import FocusKeeper
from covey.app.model.session import Session
from covey.app.study.forms import RegionForm, ask_length, ask_where_to_save, row
from covey.app.study.keys import RegionKeys
from covey.app.study.layer import STYLES, UNIT_SIGNS
from covey.app.study.model import SCALE_PEN, Pen, StudyModel
from covey.app.study.plots import PlotsDock
from covey.app.study.sketching import Sketcher
from covey.core.formats.exporting import export
from covey.core.regions.shapes import Region, Role

ROLES: dict[Role, tuple[str, str]] = {
    "arena": ("Arena", "Track only inside arenas. An animal never leaves its own."),
    "ignore": ("Ignore", "Track nothing here, as over a timer or a reflection."),
    "zone": ("Zone", "Measure time, entries and latency here."),
}
SHAPES = {
    "rectangle": ("Rectangle", "rectangle-outline", "Drag from corner to corner."),
    "ellipse": ("Ellipse", "ellipse-outline", "Drag from corner to corner of a box round it."),
    "polygon": ("Polygon", "vector-polygon", "Click each corner, then the first again."),
    "grid": ("Grid of wells", "dots-grid", "Drag from the middle of well A1 to that of the last."),
}
MOVING = "The cross, or Alt and an arrow, moves it."


class StudyPanel(QWidget):
    """While it is on show, regions can be drawn and reshaped on the canvas."""

    batch_requested = Signal()

    def __init__(self, session: Session, canvas: pg.ViewBox) -> None:
        super().__init__()
        self.model = model = StudyModel(session, self)
        self._session, self._view = session, canvas.getViewWidget()
        self.sketcher = Sketcher(model)
        self.sketcher.line_drawn.connect(self._ask_length)
        canvas.addItem(self.sketcher, ignoreBounds=True)
        self.plots: PlotsDock | None = None

        self.pens = {role: self._pen_button(role) for role in ROLES}
        self.hint = QLabel(wordWrap=True, alignment=Qt.AlignmentFlag.AlignTop)
        self.hint.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.regions = QListWidget()
        self.regions.setAccessibleName("Regions")
        self.regions.currentRowChanged.connect(lambda n: model.select(n if n >= 0 else None))
        self.form = RegionForm(model)
        self.delete = _tool("delete-outline", "Delete this region", model.delete)
        self.undo = _tool("undo", "Undo the last change here", model.undo)
        self.redo = _tool("redo", "Redo it", partial(model.undo, redo=True))
        self.retrack = _button("Re-track all within these regions", self._retrack)
        self.scale = QLabel()
        self.set_scale = _button("Set by a line", partial(model.take_pen, SCALE_PEN))
        self.no_scale = _tool("close", "Go back to pixels", lambda: model.change(scale=None))
        self.moving = QDoubleSpinBox(minimum=0.01, maximum=100, singleStep=0.05)
        self.bins = QDoubleSpinBox(maximum=1e6, decimals=1, singleStep=10)
        self.bins.setSpecialValueText("none")
        self.moving.valueChanged.connect(lambda speed: model.change(moving_bodies_per_s=speed))
        self.bins.valueChanged.connect(lambda length: model.change(bin_s=length or None))
        for spin in (self.moving, self.bins):
            spin.setKeyboardTracking(False)
        self.show_plots = _button("Plots", self._toggle_plots)
        self.table = _button("Save table…", self._ask_for_table)
        self.batch = _button("Batch…", self.batch_requested.emit)
        self.batch.setToolTip("Track other videos with this one's examples, regions and scale")
        self._arrange()

        model.changed.connect(self._refresh)
        model.added.connect(self.form.start_typing)
        session.state_changed.connect(self._enable)
        session.tracks_changed.connect(self._enable)
        keys = RegionKeys(model, self.sketcher, self.regions)
        for widget in (self, self.regions, self._view):
            widget.installEventFilter(keys)
        self._refresh()

    def release(self) -> None:
        """Call this before the session closes."""
        if self.plots:
            self.plots.release()
        self.model.release()

    def showEvent(self, event: Any) -> None:
        self.model.edit(True)

    def hideEvent(self, event: Any) -> None:
        if not self._session.is_closed:
            self.model.edit(False)

    def _arrange(self) -> None:
        scale = row(self.scale, self.set_scale, self.no_scale)
        scale.setStretch(0, 1)
        measures = QFormLayout()
        measures.addRow("Scale", scale)
        measures.addRow("Moving above", self.moving)
        measures.addRow("Time bins", self.bins)
        self.moving.setToolTip("An animal counts as moving above this speed, in body lengths")
        self.bins.setToolTip("Give the table a row for each animal and stretch of this length")
        tools = row(*self.pens.values(), stretch=True)
        tools.addLayout(row(self.delete, self.undo, self.redo))
        layout = QVBoxLayout(self)
        layout.addLayout(tools)
        layout.addWidget(self.hint)
        layout.addWidget(self.regions, 1)
        layout.addWidget(self.form)
        layout.addWidget(self.retrack)
        layout.addWidget(QFrame(frameShape=QFrame.Shape.HLine, frameShadow=QFrame.Shadow.Sunken))
        layout.addLayout(measures)
        layout.addLayout(row(self.show_plots, self.table, self.batch))

    def _pen_button(self, role: Role) -> QToolButton:
        button = QToolButton()
        button.setText(f"{ROLES[role][0]} ")  # clear of the menu's arrow
        button.setToolTip(ROLES[role][1])
        menu = QMenu(button)
        for shape, (text, icon, _) in SHAPES.items():
            action = menu.addAction(qta.icon(f"mdi6.{icon}"), text)
            action.setData(Pen(role, shape))
        menu.triggered.connect(lambda action: self.model.take_pen(action.data()))
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _refresh(self) -> None:
        model, layout = self.model, self.model.layout
        for widget in (self.regions, self.moving, self.bins):
            widget.blockSignals(True)
        if [_described(region) for region in layout.regions] != [
            self.regions.item(n).text() for n in range(self.regions.count())
        ]:
            self.regions.clear()
            for region in layout.regions:
                icon = SHAPES["grid" if region.grid else region.shape][1]
                tinted = qta.icon(f"mdi6.{icon}", color=STYLES[region.role][0].darker(130))
                self.regions.addItem(QListWidgetItem(tinted, _described(region)))
        self.regions.setCurrentRow(-1 if model.selected is None else model.selected)
        self.moving.setValue(layout.moving_bodies_per_s)
        self.bins.setValue(layout.bin_s or 0)
        for widget in (self.regions, self.moving, self.bins):
            widget.blockSignals(False)
        scale = layout.scale
        unit = scale and UNIT_SIGNS.get(scale.unit, scale.unit)
        self.scale.setText(f"{scale.per_px:.4g} {unit}/px" if scale else "none (pixels)")
        self.no_scale.setVisible(scale is not None)
        self.hint.setText(self._hint())
        self._session.ask(_prompt(model.pen))
        self.delete.setEnabled(model.region is not None)
        self.undo.setEnabled(model.can_undo())
        self.redo.setEnabled(model.can_undo(redo=True))
        if model.pen:
            self._view.setFocus()
        self._enable()

    def _enable(self) -> None:
        session, model, project = self._session, self.model, self._session.project
        if project.next_frame == project.frames.start:
            model.tracked_within = model.layout.fenced
        stale = model.tracked_within != model.layout.fenced
        self.retrack.setVisible(stale and session.has_example and not session.is_busy)
        self.moving.setSuffix(
            " bodies/s" if project.has_clock else f" bodies/{session.fps:.0f} frames"
        )
        self.bins.setSuffix(" s" if project.has_clock else " frames")
        self.show_plots.setEnabled(bool(len(session.spans)))
        self.table.setEnabled(bool(len(session.spans)) and not session.is_busy)
        self.batch.setEnabled(session.has_example)

    def _hint(self) -> str:
        region = self.model.region
        if self.model.pen:
            return "Draw on the video. Or aim with the arrow keys, and click with Space."
        if region and region.grid:
            return f"Set the rows and columns, then drag the squares to fit. {MOVING}"
        if region:
            return f"Drag a white square to reshape it. {MOVING}"
        return "Draw arenas to track in, places to ignore, or zones to measure. All are optional."

    def _ask_length(self, line: object) -> None:
        model = self.model
        unit = model.layout.scale.unit if model.layout.scale else "mm"

        def set_scale(length: float, unit: str) -> None:
            model.change(scale={"line": line, "length": length, "unit": unit})

        ask_length(self, unit, set_scale).finished.connect(lambda: model.take_pen(None))

    def _retrack(self) -> None:
        self.model.tracked_within = self.model.layout.fenced
        self._session.track(again_from=self._session.project.frames.start)

    def _ask_for_table(self) -> None:
        project = self._session.project.path
        suggested = project.with_name(f"{project.stem}-summary.csv")
        ask_where_to_save(self, "Save the table of measures", suggested, self._save_table)

    def _save_table(self, path: Path) -> None:
        session, bin_s = self._session, self.model.layout.bin_s

        def tell(done: Future[None]) -> None:
            error = done.exception()
            session.reported.emit("" if error else f"Saved {path}")
            if error:
                dialogs.tell(self, explain(error))

        session.reported.emit("Measuring…")
        self.model.in_background(
            partial(export, session.project, "summary", path, bin_s=bin_s), tell
        )

    def _toggle_plots(self) -> None:
        was_shown = self.plots and self.plots.isVisible()
        if self.plots is None:
            self.plots = PlotsDock(self.model, cast(QMainWindow, self.window()))
            FocusKeeper(self.plots, self._view)
        self.plots.setVisible(not was_shown)
        if self.show_plots.hasFocus() and not was_shown:
            self.plots.animal.setFocus()


def _prompt(pen: Pen | None) -> str:
    if pen is None:
        return ""
    line = "Drag along something whose length you know."
    return f"{SHAPES[pen.shape][2] if pen.role else line} Esc cancels."


def _described(region: Region) -> str:
    words = [{"ignore": "ignored"}.get(region.role, region.role)]
    if region.grid:
        words.append(f"{region.grid.rows} × {region.grid.columns} wells")
    if region.animals and not region.grid:
        words.append(f"{region.animals} animal{'s' * (region.animals > 1)}")
    return f"{region.name}  ({', '.join(words)})"


def _button(text: str, act: Callable[[], object]) -> QPushButton:
    button = QPushButton(text)
    button.clicked.connect(lambda: act())
    return button


def _tool(icon: str, tip: str, act: Callable[[], object]) -> QToolButton:
    button = QToolButton(autoRaise=True)
    button.setIcon(qta.icon(f"mdi6.{icon}"))
    button.setToolTip(tip)
    button.setAccessibleName(tip)
    button.clicked.connect(lambda: act())
    return button
