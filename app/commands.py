"""Every command of the window, with its words, icon and keys, and the menus that hold them."""

import qtawesome as qta
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QToolBar

from covey.app.icons import IconInk

PANELS = "Animals", "Review", "Spot check", "Study", "Parameters"
Key = QKeySequence.StandardKey
ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}


class Commands:
    """Made once per window. The workspace connects and enables those that need a project."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        IconInk(window)
        self.all: list[QAction] = []
        make = self._make
        self.open = make("&Open video or project…", "Open", "folder-open-outline", Key.Open)
        self.open_folder = make("Open image &folder…", "", "folder-multiple-image", "Ctrl+Shift+O")
        self.demo = make("Open the &demo", "", "bug-outline")
        self.batch = make("&Batch of videos…", "", "playlist-play")
        self.import_tracks = make("&Import tracks…", "", "import", "Ctrl+I")
        self.quit = make("&Quit", "", "", "Ctrl+Q")
        self.keys = make("&Keys", "", "keyboard-outline", "F1")
        self.about = make("&About Covey")
        self.always = list(self.all)

        self.save = make("&Save", "", "", Key.Save)
        self.export = make("&Export…", "Export", "export-variant", "Ctrl+E")
        self.capture_rate = make("Set the capture ra&te…", "", "timer-outline")
        self.afresh = make("Start this video &afresh")
        self.close = make("&Close", "", "", "Ctrl+W")
        self.undo = make("&Undo", "Undo", "undo", Key.Undo)
        self.redo = make("&Redo", "Redo", "redo", "Ctrl+Shift+Z", "Ctrl+Y")
        self.select = make("Se&lect and move boxes", "Select", "cursor-default-outline", "V")
        self.draw = make("Draw an &example", "Draw example", "selection-drag", "B")
        self.add_box = make("Box a &missed animal", "Add box", "shape-rectangle-plus", "I")
        self.add_usual_box = make("Add a box at the &centre", "", "", "Shift+I")
        self.aim = make("Aim and draw with the &keys", "", "", "Return", "Enter")
        self.neighbours = make("Neighbouring &frames follow a box")
        self.next_animal = make("Select the ne&xt animal", "", "", "Tab")
        self.second_animal = make("Select a second a&nimal", "", "", "E")
        self.choose_from = make("Choose frames from &here", "", "", "[", ",")
        self.choose_until = make("Choose frames up &to here", "", "", "]", ".")
        self.choose_all = make("Choose &all frames", "", "", Key.SelectAll)
        self.deselect = make("Deselect, or sto&p", "", "", "Esc")
        self.nudges = {
            make("", "", "", f"{held}+{arrow}"): (*step, 0, 0) if held == "Ctrl" else (0, 0, *step)
            for held in ("Ctrl", "Ctrl+Shift")
            for arrow, step in ARROWS.items()
        }
        """Each with what it adds to ``x, y, w, h``."""
        window.addActions(list(self.nudges))
        self._make_corrections()
        self._make_review()

        self.track = make("&Track", "Track", "play-circle-outline", "T")
        self.stop = make("&Stop", "Stop", "stop-circle-outline", "Shift+T")
        self.retrack = make("&Re-track from here", "Re-track from here", "restart", "Ctrl+R")
        self.follow = make("Watch &live", "Live", "access-point", "L")

        self.play = make("&Play or pause the video", "", "play", "Space")
        self.back = make("Step &back", "", "chevron-left", "Left", "A")
        self.forward = make("Step &forward", "", "chevron-right", "Right", "D")
        self.leap_back = make("Back a &second", "", "", "Shift+Left", "Shift+A")
        self.leap_forward = make("Forward a secon&d", "", "", "Shift+Right", "Shift+D")
        self.first = make("Fi&rst frame", "", "page-first", "Home")
        self.last = make("&Last frame", "", "page-last", "End")
        self.go_to = make("&Go to a frame…", "", "", "Ctrl+G")
        self.zoom_in = make("Zoom &in", "", "magnify-plus-outline", "+", "=")
        self.zoom_out = make("Zoom &out", "", "magnify-minus-outline", "-")
        self.fit = make("Fit the &whole picture", "", "fit-to-screen-outline", "F")
        self.trails = make("Show &trails")

        self.centred = make("Move with the selected &animal", "", "crosshairs-gps", "Z")
        self.display = make("Brightness, &contrast and labels…", "", "tune-variant", "Ctrl+D")
        self.timeline_in = make("Zoom the timeline i&n", "", "", "Ctrl++", "Ctrl+=")
        self.timeline_out = make("Zoom the timeline o&ut", "", "", "Ctrl+-")
        self.next_panel = make("Go between &video and panel", "", "", "F6")
        self.panels = [
            make(f"&{number} {title}", "", "", f"Ctrl+{number}")
            for number, title in enumerate(PANELS, 1)
        ]

        self._tools = QActionGroup(window)
        for tool in (self.select, self.draw, self.add_box):
            self._tools.addAction(tool)
        toggles = self.trails, self.follow, self.centred, self.neighbours
        for toggle in (*self._tools.actions(), *toggles):
            toggle.setCheckable(True)
        for action in (self.next_animal, self.aim):  # their keys keep their jobs in the panels
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.recent = QMenu("Open &recent", window)
        self.menus = self._menus()
        for title, groups in self.menus.items():
            fill(window.menuBar().addMenu(title), groups)
        self._fill_toolbar()

    def _make_corrections(self) -> None:
        make = self._make
        self.swap = make("&Swap two animals", "Swap", "swap-horizontal", "S")
        self.swap_briefly = make("S&wap up to their next contact", "", "", "Shift+S")
        self.reassign = make("Re&assign…", "Reassign", "tag-outline", "R")
        self.reassign_briefly = make("Reassign up to the next &contact…", "", "", "Shift+R")
        self.merge = make("&Merge two tracks", "Merge", "call-merge", "M")
        self.split = make("Sp&lit the track here", "Split", "call-split", "C")
        self.name = make("Nam&e…", "Name", "rename-box-outline", "F2")
        self.follow_again = make("Track this animal a&gain", "Track on", "vector-polyline", "G")
        self.keyframe = make("Make this box a &keyframe", "", "", "K")
        self.interpolate = make("&Interpolate", "", "", "Shift+K")
        self.hide = make("Mark as &hidden, or not", "", "", "H")
        self.out_of_view = make("Mark as out of &view", "", "", "O")
        self.verify = make("Mark as veri&fied", "Verify", "check-decagram-outline", "P")
        self.unverify = make("Mark as &unverified", "", "", "Shift+P")
        self.deny = make("&Not an animal", "Not an animal", "cancel", "X")
        self.delete_box = make("&Delete", "Delete", "delete-outline", "Del", "Backspace")
        self.delete_rest = make("Delete from this frame &on", "", "", "Shift+Del")
        self.delete_track = make("Delete the whole &track", "", "", "Ctrl+Shift+Del")
        self.corrections = [
            [self.swap, self.swap_briefly, self.reassign, self.reassign_briefly],
            [self.merge, self.split, self.name],
            [self.follow_again, self.keyframe, self.interpolate],
            [self.hide, self.out_of_view, self.verify, self.unverify],
            [self.deny, self.delete_box, self.delete_rest, self.delete_track],
        ]
        self.commonest = [self.swap, self.reassign, self.merge, self.split]
        self.commonest += [self.name, self.verify, self.deny, self.delete_box]

    def _make_review(self) -> None:
        make = self._make
        self.next_doubt = make("&Next doubt", "Review", "comment-question-outline", "N")
        self.previous_doubt = make("&Previous doubt", "", "", "Shift+N")
        self.yes = make("&Yes", "Yes (Y)", "check", "Y")
        self.spot_check = make("&Spot check", "Ask me", "dice-multiple-outline", "Ctrl+K")
        self.take_back = make("Take &back the last check", "Take back", "undo")
        self.check_again = make("Start the spot check &again…", "Start again", "restart")
        self.report = make("Save the &report…", "Save report…", "file-document-outline")
        self.answers = [
            self.yes,
            self._alias(self.swap, "Swapped"),
            self._alias(self.follow_again, "Track it on"),
            self._alias(self.deny, "Not an animal"),
            self._alias(self.previous_doubt, "Back", "chevron-left"),
            self._alias(self.next_doubt, "Skip", "chevron-right"),
        ]
        self.checks = [self.yes, self._alias(self.deny, "No"), self.spot_check, self.take_back]
        self.checks += [self.check_again, self.report]

    def _alias(self, action: QAction, words: str, icon: str = "") -> QAction:
        """A command under the words that suit it as an answer, with its key."""
        text = f"{words} ({_key_of(action)})"
        alias = QAction(qta.icon(f"mdi6.{icon}") if icon else action.icon(), text, self._window)
        alias.triggered.connect(action.trigger)
        action.enabledChanged.connect(alias.setEnabled)
        return alias

    def _make(self, text: str, short: str = "", icon: str = "", *keys: str | Key) -> QAction:
        action = QAction(text, self._window)
        action.setShortcuts([QKeySequence(key) for key in keys])
        if icon:
            action.setIcon(qta.icon(f"mdi6.{icon}"))
        if short:
            action.setIconText(short)
        if keys:
            action.setToolTip(f"{words_of(action)} ({_key_of(action)})")
        self.all.append(action)
        return action

    def _menus(self) -> dict[str, list[list[QAction]]]:
        return {
            "&File": [
                [self.open, self.open_folder, self.recent.menuAction(), self.demo, self.batch],
                [self.capture_rate],
                [self.save, self.import_tracks, self.export],
                [self.afresh, self.close, self.quit],
            ],
            "&Edit": [
                [self.undo, self.redo],
                [*self._tools.actions(), self.aim, self.add_usual_box, self.neighbours],
                [self.next_animal, self.second_animal],
                [self.choose_from, self.choose_until, self.choose_all, self.deselect],
            ],
            "&Correct": self.corrections,
            "&Review": [
                [self.next_doubt, self.previous_doubt, self.yes],
                [self.spot_check, self.take_back, self.check_again],
                [self.report],
            ],
            "&Tracking": [[self.track, self.stop, self.retrack], [self.follow]],
            "&View": [
                [self.play, self.back, self.forward, self.leap_back, self.leap_forward],
                [self.first, self.last, self.go_to],
                [self.zoom_in, self.zoom_out, self.fit, self.centred],
                [self.timeline_in, self.timeline_out],
                [self.trails, self.display],
            ],
            "&Panels": [self.panels, [self.next_panel]],
            "&Help": [[self.keys, self.about]],
        }

    def _fill_toolbar(self) -> None:
        self.toolbar = self._window.addToolBar("Steps")
        self.toolbar.setMovable(False)
        self.toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toolbar.toggleViewAction().setVisible(False)
        steps = [
            [self.open],
            [self.draw],
            [self.track, self.stop, self.retrack],
            [self.next_doubt, self.select, self.add_box, self.undo, self.redo],
            [self.export],
        ]
        fill(self.toolbar, steps)


def words_of(action: QAction) -> str:
    return action.text().replace("&", "").rstrip("…")


def _key_of(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)


def fill(holder: QMenu | QToolBar, groups: list[list[QAction]]) -> None:
    for index, group in enumerate(groups):
        if index:
            holder.addSeparator()
        holder.addActions(group)
