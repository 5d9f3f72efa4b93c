"""Every command of the window, with its words, icon and keys, and the menus that hold them."""

import qtawesome as qta
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

Key = QKeySequence.StandardKey


class Commands:
    """Made once per window. The workspace connects and enables those that need a project."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self.all: list[QAction] = []
        make = self._make
        self.open = make("&Open video or project…", "Open", "folder-open-outline", Key.Open)
        self.open_folder = make("Open image &folder…", "", "folder-multiple-image", "Ctrl+Shift+O")
        self.demo = make("Open the &demo", "", "bug-outline")
        self.batch = make("&Batch of videos…", "", "playlist-play")
        self.quit = make("&Quit", "", "", "Ctrl+Q")
        self.keys = make("&Keys", "", "keyboard-outline", "F1")
        self.about = make("&About Covey")
        self.always = list(self.all)

        self.export = make("&Export…", "Export", "export-variant", "Ctrl+E")
        self.import_tracks = make("&Import tracks…", "", "import", "Ctrl+I")
        self.capture_rate = make("Set the capture ra&te…", "", "timer-outline")
        self.afresh = make("Start this video &afresh")
        self.close = make("&Close", "", "", "Ctrl+W")
        self.undo = make("&Undo", "Undo", "undo", Key.Undo)
        self.redo = make("&Redo", "Redo", "redo", "Ctrl+Shift+Z", "Ctrl+Y")
        self.select = make("Se&lect and move boxes", "Select", "cursor-default-outline", "V")
        self.draw = make("Draw an &example", "Draw example", "selection-drag", "B")
        self.add_box = make("&Add a box on this frame", "Add box", "shape-rectangle-plus", "I")
        self.swap = make("&Swap from this frame on", "Swap", "swap-horizontal", "S")
        self.reassign = make("Re&assign from this frame on…", "Reassign", "tag-outline", "R")
        self.deny = make("&Not an animal", "Not an animal", "cancel", "X")
        self.delete_box = make("&Delete this box", "Delete", "delete-outline", "Del", "Backspace")
        self.delete_rest = make("Delete from this frame &on", "", "", "Shift+Del")
        self.delete_track = make("Delete the whole &track", "", "", "Ctrl+Shift+Del")
        self.next_animal = make("Select the ne&xt animal", "", "", "Tab")
        self.deselect = make("Select nothin&g", "", "", "Esc")

        self.track = make("&Track", "Track", "play-circle-outline", "T")
        self.stop = make("&Stop", "Stop", "stop-circle-outline", "Shift+T")
        self.retrack = make("&Re-track from here", "Re-track from here", "restart", "Ctrl+R")
        self.follow = make("Watch &live", "Live", "access-point", "L")

        self.play = make("&Play or pause the video", "", "play", "Space")
        self.back = make("Step &back", "", "chevron-left", "Left", "A")
        self.forward = make("Step &forward", "", "chevron-right", "Right", "D")
        self.leap_back = make("Back a second", "", "", "Shift+Left", "Shift+A")
        self.leap_forward = make("Forward a second", "", "", "Shift+Right", "Shift+D")
        self.first = make("First frame", "", "page-first", "Home")
        self.last = make("Last frame", "", "page-last", "End")
        self.zoom_in = make("Zoom &in", "", "magnify-plus-outline", "+", "=")
        self.zoom_out = make("Zoom &out", "", "magnify-minus-outline", "-")
        self.fit = make("Fit the &whole picture", "", "fit-to-screen-outline", "F")
        self.trails = make("Show &trails")

        self._tools = QActionGroup(window)
        for tool in (self.select, self.draw, self.add_box):
            self._tools.addAction(tool)
        for toggle in (*self._tools.actions(), self.trails, self.follow):
            toggle.setCheckable(True)
        # Tab keeps its usual job in the panels.
        self.next_animal.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.recent = QMenu("Open &recent", window)
        self.corrections = [
            self.swap,
            self.reassign,
            self.deny,
            self.delete_box,
            self.delete_rest,
            self.delete_track,
        ]
        self._fill_menus()
        self._fill_toolbar()

    def _make(self, text: str, short: str = "", icon: str = "", *keys: str | Key) -> QAction:
        action = QAction(text, self._window)
        action.setShortcuts([QKeySequence(key) for key in keys])
        if icon:
            action.setIcon(qta.icon(f"mdi6.{icon}"))
        if short:
            action.setIconText(short)
        if keys:
            key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(f"{text.replace('&', '').rstrip('…')} ({key})")
        self.all.append(action)
        return action

    def _fill_menus(self) -> None:
        menus = {
            "&File": [
                [self.open, self.open_folder, self.recent.menuAction(), self.demo, self.batch],
                [self.capture_rate, self.import_tracks, self.export],
                [self.afresh, self.close, self.quit],
            ],
            "&Edit": [
                [self.undo, self.redo],
                self._tools.actions(),
                [self.next_animal, self.deselect],
                self.corrections,
            ],
            "&Tracking": [[self.track, self.stop, self.retrack], [self.follow]],
            "&View": [
                [self.play, self.back, self.forward, self.leap_back, self.leap_forward],
                [self.first, self.last],
                [self.zoom_in, self.zoom_out, self.fit, self.trails],
            ],
            "&Help": [[self.keys, self.about]],
        }
        for title, groups in menus.items():
            _fill(self._window.menuBar().addMenu(title), groups)

    def _fill_toolbar(self) -> None:
        self.toolbar = self._window.addToolBar("Steps")
        self.toolbar.setMovable(False)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        steps = [
            [self.open],
            [self.draw],
            [self.track, self.stop, self.retrack],
            [self.select, self.add_box, self.undo, self.redo],
            [self.export],
        ]
        _fill(self.toolbar, steps)


def _fill(holder: QMenu | QToolBar, groups: list[list[QAction]]) -> None:
    for index, group in enumerate(groups):
        if index:
            holder.addSeparator()
        holder.addActions(group)
