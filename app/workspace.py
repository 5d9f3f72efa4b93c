"""The widgets and models of one open project."""

from typing import cast

from PySide6.QtCore import QByteArray, QPoint, QSettings, Qt
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget, QVBoxLayout, QWidget

from covey.app.commands import PANELS, Commands, fill
from covey.app.focus import FocusKeeper
from covey.app.model.checker import Checker
from covey.app.model.corrector import Corrector
from covey.app.model.editor import Editor
from covey.app.model.pursuer import Pursuer
from covey.app.model.reviewer import Reviewer
from covey.app.model.session import Session
from covey.app.panels.animals import AnimalsPanel
from covey.app.panels.display import DisplayDialog
from covey.app.panels.fault_note import FaultNote
from covey.app.panels.parameters import ParametersPanel
from covey.app.panels.review import ReviewPanel
from covey.app.panels.spot_check import SpotCheckPanel
from covey.app.panels.status import Banner, StatusLine
from covey.app.panels.transport import Transport
from covey.app.study.panel import StudyPanel
from covey.app.timeline import Timeline
from covey.app.view.video_view import VideoView

PANEL_WIDTH_PX = 360


class Workspace(QWidget):
    """The video in the middle, the timeline below, and the panels on the right."""

    def __init__(self, session: Session, commands: Commands, preferences: QSettings) -> None:
        super().__init__()
        self.session, self._commands, self._preferences = session, commands, preferences
        self.editor = Editor(session)
        self.pursuer = Pursuer(session, self.editor)
        self.corrector = Corrector(session, self.editor, self.pursuer)
        self.reviewer, self.checker = Reviewer(session, self.editor, self.pursuer), Checker(session)

        self.view, self.timeline = VideoView(session, self.corrector), Timeline(session)
        self.banner, self.status = Banner(session), StatusLine(session)
        self.transport, self.faults = Transport(session, commands), FaultNote(session)
        self.display = DisplayDialog(session, self)
        self.animals = AnimalsPanel(session, commands.commonest)
        self.review = ReviewPanel(session, self.reviewer, commands)
        self.spot_check = SpotCheckPanel(session, self.checker, commands)
        self.study = StudyPanel(session, self.view.canvas)
        self.parameters = ParametersPanel(session)
        self._lay_out()

        self.study.batch_requested.connect(commands.batch.trigger)
        self.view.addActions([commands.next_animal, commands.aim])
        self.view.menu_requested.connect(self._show_corrections)
        self.view.box_added.connect(commands.select.trigger)
        for controls in (self.tabs, self.transport, self.faults):
            FocusKeeper(controls, self.view)
        session.moment_changed.connect(self._show_question)

    def release(self) -> None:
        """Stop the project's threads and close it."""
        for name, splitter in self._splitters.items():
            self._preferences.setValue(name, splitter.saveState())
        self._preferences.setValue("panel", self.tabs.currentIndex())
        self.hide()
        self.display.close()
        for panel in (self.study, self.review.portraits, self.spot_check.portraits):
            panel.release()
        for model in (self.reviewer, self.pursuer, self.session):
            model.close()

    def show_panel(self, index: int) -> None:
        self.view.setFocus()  # or Qt would put it in the new panel's first field
        self.tabs.setCurrentIndex(index)

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        panels = self.animals, self.review, self.spot_check, self.study, self.parameters
        for title, panel in zip(PANELS, panels, strict=True):
            self.tabs.addTab(panel, title)
        self.tabs.setMinimumWidth(max(self.tabs.tabBar().sizeHint().width(), PANEL_WIDTH_PX))
        if len(self.session.spans):  # a new video begins at the beginning
            self.tabs.setCurrentIndex(cast(int, self._preferences.value("panel", 0, int)))
        video = QWidget()
        _stack(video, self.banner, self.view, self.faults, self.transport, stretched=self.view)
        middle = _split(Qt.Orientation.Vertical, video, self.timeline)
        whole = _split(Qt.Orientation.Horizontal, middle, self.tabs)
        whole.setSizes([10 * PANEL_WIDTH_PX, PANEL_WIDTH_PX])
        self._splitters = {"timeline_split": middle, "panel_split": whole}
        for name, splitter in self._splitters.items():
            splitter.restoreState(cast(QByteArray, self._preferences.value(name, QByteArray())))
        _stack(self, whole, self.status, stretched=whole)

    def _show_question(self) -> None:
        if self.session.moment:
            self._commands.select.trigger()
            panel = self.spot_check if self.checker.current else self.review
            if panel is not self.tabs.currentWidget():
                self.show_panel(self.tabs.indexOf(panel))

    def _show_corrections(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fill(menu, [[a for a in group if a.isEnabled()] for group in self._commands.corrections])
        menu.popup(place)


def _split(way: Qt.Orientation, stretched: QWidget, other: QWidget) -> QSplitter:
    splitter = QSplitter(way, childrenCollapsible=False)
    splitter.addWidget(stretched)
    splitter.addWidget(other)
    splitter.setStretchFactor(0, 1)
    return splitter


def _stack(holder: QWidget, *widgets: QWidget, stretched: QWidget) -> None:
    layout = QVBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
