"""Trajectories, an occupancy map and speed over time, linked to the playhead."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QDockWidget,
    QLabel,
    QMainWindow,
    QMenu,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from covey.app import dialogs
from covey.app.errors import explain
from covey.app.study.figures import MapFigure, SpeedFigure
from covey.app.study.forms import ask_where_to_save, row
from covey.app.study.model import StudyModel
from covey.core.errors import CoveyError
from covey.core.formats.destination import staged
from covey.core.study.charts import Charts, chart
from covey.core.study.summary import Summary

SETTLE_MS = 300


class PlotsDock(QDockWidget):
    """Shows the selected animal, or all, beside the video. Another thread does the sums."""

    def __init__(self, model: StudyModel, window: QMainWindow) -> None:
        super().__init__("Plots", window)
        self._session = session = model.session
        self._summary: Summary | None = None
        self._job: Future[tuple[Summary, Charts]] | None = None
        self._is_stale = True
        self.charts: Charts | None = None
        self.animal = QComboBox()
        self.animal.setAccessibleName("Animal")
        self.animal.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.note = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.trails, self.occupancy = MapFigure("Trajectories"), MapFigure("Occupancy")
        self.speed = SpeedFigure()
        self.save = QPushButton("Save picture")
        self.save.setMenu(menu := QMenu(self))
        for figure in (self.trails, self.occupancy, self.speed):
            menu.addAction(f"{figure.name}…").triggered.connect(partial(self._ask_where, figure))

        self.maps = QTabWidget()
        for figure in (self.trails, self.occupancy):
            self.maps.addTab(figure, figure.name)
        self.setWidget(body := QWidget())
        layout = QVBoxLayout(body)
        layout.addLayout(top := row(self.animal, self.save))
        top.setStretch(0, 1)
        layout.addWidget(self.maps, 2)
        layout.addWidget(self.speed, 1)
        layout.addWidget(self.note)
        self.setAllowedAreas(Qt.DockWidgetArea.RightDockWidgetArea)
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self)
        window.resizeDocks([self], [window.width() // 3], Qt.Orientation.Horizontal)

        self._timer = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._timer.timeout.connect(self._compute)
        self._layout, self._model = model.layout, model
        self._selection: list[int] = []
        model.changed.connect(self._follow_layout)
        session.tracks_changed.connect(self._outdate)
        session.view_changed.connect(self._follow_playhead)
        self.animal.activated.connect(self._compute)
        self.speed.time_picked.connect(self._seek_time)
        for figure in (self.trails, self.occupancy):
            figure.place_picked.connect(self._seek_place)

    def release(self) -> None:
        self.close()
        self.deleteLater()
        self._timer.stop()
        if self._job:
            self._job.cancel()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self._compute()

    def _follow_layout(self) -> None:
        if self._layout != self._model.layout:
            self._layout = self._model.layout
            self._outdate()

    def _outdate(self) -> None:
        self._is_stale = True
        if not self._session.is_busy:  # reading every track twice a second would slow tracking
            self._timer.start()

    def _compute(self) -> None:
        if not self.isVisible():
            return
        project, wanted = self._session.project, self.animal.currentData()
        known = None if self._is_stale else self._summary
        self._is_stale, self._summary = False, known

        def work() -> tuple[Summary, Charts]:
            summary = known or Summary(project)
            _ = summary.note, summary.paths.arenas  # slow the first time
            everyone = list(summary.paths.places)
            return summary, chart(
                summary, [wanted] if wanted in everyone else everyone, project.size_wh
            )

        self.note.setText("Measuring…")
        if self._job:
            self._job.cancel()
        self._job = self._model.in_background(work, self._show)

    def _show(self, job: Future[tuple[Summary, Charts]]) -> None:
        if job is not self._job:
            return
        if error := job.exception():
            self.note.setText(explain(error))
            return
        self._summary, self.charts = summary, charts = job.result()
        wanted, names = self.animal.currentData(), self._session.project.names
        self.animal.clear()
        self.animal.addItem("All animals", None)
        for animal in summary.paths.places:
            name = names[animal].name if animal in names else ""
            words = filter(None, [f"Animal {animal}", name, summary.paths.arenas[animal]])
            self.animal.addItem(", ".join(words), animal)
        self.animal.setCurrentIndex(max(self.animal.findData(wanted), 0))
        self.note.setText(summary.note or "Click a plot to go to that moment.")
        self.trails.show_trails(summary, charts, self._session.picture)
        self.occupancy.show_occupancy(summary, charts)
        self.speed.show_speeds(summary, charts)
        self._follow_playhead()

    def _follow_playhead(self) -> None:
        session = self._session
        if not (self.isVisible() and self._summary and self.charts):
            return
        if self._selection != session.selected_animals:
            self._selection = session.selected_animals
            index = self.animal.findData(self._selection[-1]) if self._selection else 0
            self.animal.setCurrentIndex(max(index, 0))
            self._timer.start()
        rows = session.rows[np.isin(session.rows["animal"], list(self.charts.trails))]
        self.trails.mark(rows["animal"].tolist(), rows["centroid"])
        self.speed.mark(self._summary.paths.times_s[session.frame] * self._summary.units.per_s)

    def _seek_time(self, time: float) -> None:
        if summary := self._summary:
            self._session.playhead.play(False)
            self._session.playhead.seek(
                np.abs(summary.paths.times_s * summary.units.per_s - time).argmin()
            )

    def _seek_place(self, x: float, y: float) -> None:
        if self.charts and (trails := list(self.charts.trails.values())):
            apart = np.concatenate([np.linalg.norm(t.xy - (x, y), axis=1) for t in trails])
            self._session.playhead.play(False)
            self._session.playhead.seek(np.concatenate([t.frames for t in trails])[apart.argmin()])

    def _ask_where(self, figure: pg.PlotWidget, _checked: bool = False) -> None:
        if figure is not self.speed:
            self.maps.setCurrentWidget(figure)  # a hidden plot has no size to be drawn at
        project, animal = self._session.project.path, self.animal.currentData()
        whose = f"-animal-{animal}" if animal else ""
        suggested = project.with_name(f"{project.stem}{whose}-{figure.name.lower()}.png")
        ask_where_to_save(self, "Save the picture", suggested, partial(self._save, figure))

    def _save(self, figure: pg.PlotWidget, path: Path) -> None:
        project = self._session.project
        try:
            with staged(path, ".png", project.video_path, project.path) as partial_path:
                if not figure.picture().save(str(partial_path)):
                    raise CoveyError(f"{path} cannot be written.")
            self.note.setText(f"Saved {path}")
        except CoveyError as error:
            dialogs.tell(self, str(error))
