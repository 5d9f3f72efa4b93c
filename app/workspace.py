"""The widgets of one open project, and the commands wired to them."""

from collections.abc import Callable
from functools import partial

import qtawesome as qta
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSplitter, QTabWidget, QVBoxLayout, QWidget

from covey.app import dialogs
from covey.app.commands import Commands
from covey.app.model.editor import Editor
from covey.app.model.session import Session
from covey.app.model.worker import State
from covey.app.panels.animals import AnimalsPanel
from covey.app.panels.fault_note import FaultNote
from covey.app.panels.parameters import ParametersPanel
from covey.app.panels.status import Banner, StatusLine
from covey.app.panels.transport import Transport
from covey.app.study.panel import StudyPanel
from covey.app.view.timeline import Timeline
from covey.app.view.video_view import Tool, VideoView

PANEL_WIDTH_PX = 350
ZOOM_STEP = 1.5


class Workspace(QWidget):
    """The video in the middle, the timeline below, and the panels on the right."""

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self.session, self._commands = session, commands
        self._editor = Editor(session)
        self.view, self.timeline = VideoView(session, self._editor), Timeline(session)
        self.banner, self.status = Banner(session), StatusLine(session)
        self.transport, self.parameters = Transport(session, commands), ParametersPanel(session)
        self.animals = AnimalsPanel(session, commands.corrections[:4])
        self.tabs = QTabWidget()
        self.tabs.addTab(self.animals, "Animals")
        self.study = StudyPanel(session, self.view.canvas)
        self.study.batch_requested.connect(commands.batch.trigger)
        self.tabs.addTab(self.study, "Study")
        self.tabs.addTab(self.parameters, "Parameters")
        self.tabs.setMinimumWidth(PANEL_WIDTH_PX)

        self.faults = FaultNote(session)
        middle = _column(
            self.banner, self.view, self.faults, self.transport, self.timeline, stretched=self.view
        )
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        splitter.addWidget(middle)
        splitter.addWidget(self.tabs)
        splitter.setStretchFactor(0, 1)
        splitter.setSizes([10 * PANEL_WIDTH_PX, PANEL_WIDTH_PX])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(splitter, 1)
        layout.addWidget(self.status)

        self._slots = {action: partial(_call, f) for action, f in self._handlers().items()}
        for action, slot in self._slots.items():
            action.triggered.connect(slot)
        self.view.addAction(commands.next_animal)
        self.view.menu_requested.connect(self._show_corrections)
        self.view.box_added.connect(commands.select.trigger)
        for source in (self.transport, self.parameters, self.animals.count):
            source.entered.connect(self.view.setFocus)
        session.view_changed.connect(self._enable_commands)
        session.state_changed.connect(self._enable_commands)
        self._shown_state: tuple[object, ...] = ()
        for action in commands.all:
            action.setEnabled(True)
        commands.trails.setChecked(True)
        (commands.select if len(session.spans) else commands.draw).trigger()

    def release(self) -> None:
        """Stop the project's threads, close it, and let go of the commands."""
        for action, slot in self._slots.items():
            action.triggered.disconnect(slot)
        self.hide()
        self.study.release()
        self.session.close()

    def _handlers(self) -> dict[QAction, Callable[[], object]]:
        c, session, editor, view = self._commands, self.session, self._editor, self.view
        second = max(round(session.fps), 1)
        return {
            c.undo: editor.undo,
            c.redo: editor.redo,
            c.select: partial(view.set_tool, Tool.SELECT),
            c.draw: partial(view.set_tool, Tool.EXAMPLE),
            c.add_box: partial(view.set_tool, Tool.ADD_BOX),
            c.swap: editor.swap,
            c.reassign: self._reassign,
            c.deny: editor.deny,
            c.delete_box: editor.delete_box,
            c.delete_rest: editor.delete_from_here,
            c.delete_track: editor.delete_track,
            c.next_animal: self._select_next_animal,
            c.deselect: partial(session.select, []),
            c.track: lambda: session.pause() if session.state is State.TRACKING else self._track(),
            c.stop: session.stop,
            c.retrack: lambda: self._track(again_from=session.frame),
            c.follow: lambda: session.follow(not session.follows),
            c.play: lambda: session.play(not session.is_playing),
            c.back: partial(session.step, -1),
            c.forward: partial(session.step, 1),
            c.leap_back: partial(session.step, -second),
            c.leap_forward: partial(session.step, second),
            c.first: partial(session.step, -session.project.frame_count),
            c.last: partial(session.step, session.project.frame_count),
            c.zoom_in: partial(view.zoom, ZOOM_STEP),
            c.zoom_out: partial(view.zoom, 1 / ZOOM_STEP),
            c.fit: view.fit,
            c.trails: lambda: session.show_overlay("trails", c.trails.isChecked()),
        }

    def _track(self, again_from: int | None = None) -> None:
        self._commands.select.trigger()
        self.session.track(again_from)

    def _reassign(self) -> None:
        self.session.play(False)
        self.session.follow(False)
        animal = self.session.selected_animals[-1]
        known = sorted(set(self.session.spans[:, 1].tolist()) - {animal})
        dialogs.ask_identity(self, animal, known, partial(self._editor.reassign, animal))

    def _select_next_animal(self) -> None:
        animals = sorted(self.session.rows["animal"].tolist())
        later = [a for a in animals if a > max(self.session.selected_animals, default=0)]
        self.session.select((later or animals)[:1])

    def _show_corrections(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([action for action in self._commands.corrections if action.isEnabled()])
        menu.popup(place)

    def _enable_commands(self) -> None:
        c, session, project = self._commands, self.session, self.session.project
        tracking, ready = (
            session.state is State.TRACKING,
            session.has_example and not session.is_busy,
        )
        unfinished = project.next_frame < project.frames.stop or (
            project.settings.resolve and not project.census
        )
        enabled = {
            (c.undo,): project.history.to_undo,
            (c.redo,): project.history.to_redo,
            (c.swap, c.reassign, c.delete_rest, c.delete_track): session.selected_animals,
            (c.deny, c.delete_box, c.deselect): session.selection,
            (c.track,): tracking or (ready and unfinished),
            (c.stop,): tracking or session.state is State.PAUSED,
            (c.retrack,): ready and session.frame_is_tracked,
            (c.follow,): tracking,
            (c.export,): len(session.spans) and not session.is_busy,
        }
        for actions, allowed in enabled.items():
            for action in actions:
                action.setEnabled(bool(allowed))
        c.follow.setChecked(session.follows)
        for action, verb, step in (
            (c.undo, "&Undo", project.history.to_undo),
            (c.redo, "&Redo", project.history.to_redo),
        ):
            action.setText(f"{verb}: {step.label}" if step else verb)
        if self._shown_state != (session.state, session.is_playing):
            self._shown_state = session.state, session.is_playing
            word = "Pause" if tracking else "Resume" if session.state is State.PAUSED else "Track"
            c.track.setText(word)
            c.track.setIconText(word)
            c.track.setToolTip(f"{word} (T)")
            c.track.setIcon(qta.icon(f"mdi6.{'pause' if tracking else 'play'}-circle-outline"))
            c.play.setIcon(qta.icon("mdi6.pause" if session.is_playing else "mdi6.play"))


def _call(handler: Callable[[], object], _checked: bool = False) -> None:
    handler()


def _column(*widgets: QWidget, stretched: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return column
