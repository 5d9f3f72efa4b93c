import shutil
import threading

import pytest
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QLineEdit

from covey.app.main_window import MainWindow
from covey.app.model.worker import State
from covey.app.transfer.export_dialog import ExportDialog
from covey.core.tracking.body_tracker import BodyTracker

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE_MS = 120_000  # the first run compiles kernels


class User:
    """Works the real window with mouse and keys."""

    def __init__(self, qtbot, preferences):
        self.qtbot, self.preferences = qtbot, preferences
        self.launch()

    def launch(self):
        self.window = MainWindow(self.preferences)
        self.window.resize(1366, 740)
        self.window.show()
        self.activate()

    def activate(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    @property
    def workspace(self):
        return self.window.workspace

    @property
    def session(self):
        return self.workspace.session

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, keys)

    def click_button(self, action):
        QTest.mouseClick(self.window.commands.toolbar.widgetForAction(action), LEFT)

    def type_into(self, editor, text):
        editor.activateWindow()
        editor.setFocus()
        self.wait(editor.isActiveWindow)
        editor.selectAll()
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key.Key_Return)

    def dialog(self, kind):
        self.wait(lambda: any(dialog.isVisible() for dialog in self.window.findChildren(kind)))
        return next(dialog for dialog in self.window.findChildren(kind) if dialog.isVisible())

    def choose_file(self, path, then_activate=True):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        buttons = dialog.findChild(QDialogButtonBox).buttons()
        QTest.mouseClick(next(button for button in buttons if "Cancel" not in button.text()), LEFT)
        if then_activate:
            self.activate()

    def open(self, path):
        self.press("Ctrl+O")
        self.choose_file(path)
        self.wait(lambda: self.session.picture.any())

    def export(self, format, path):
        self.press("Ctrl+E")
        dialog = self.dialog(ExportDialog)
        dialog.choose(format)
        with self.qtbot.waitSignal(dialog.exported, timeout=PATIENCE_MS):
            self.type_into(dialog.place.editor, str(path))
        self.activate()

    def click(self, box, modifier=PLAIN):
        x, y, w, h = box
        view = self.workspace.view
        QTest.mouseClick(view.viewport(), LEFT, modifier, view.to_widget(x + w / 2, y + h / 2))

    def drag(self, start, end):
        view = self.workspace.view
        first, last = view.to_widget(*start), view.to_widget(*end)
        QTest.mouseMove(view.viewport(), first)
        QTest.mousePress(view.viewport(), LEFT, PLAIN, first)
        for share in (0.3, 0.6, 1):
            QTest.qWait(20)  # pyqtgraph drops moves that come faster
            QTest.mouseMove(view.viewport(), first + (last - first) * share)
        QTest.mouseRelease(view.viewport(), LEFT, PLAIN, last)

    def draw(self, box):
        x, y, w, h = box
        self.drag((x, y), (x + w, y + h))

    def scrub_to(self, frame):
        timeline = self.workspace.timeline
        place = QPoint(0, 8)
        place.setX(round(timeline.axis.x_at(frame + 0.5)))
        QTest.mouseClick(timeline, LEFT, PLAIN, place)
        self.wait(lambda: self.session.frame == frame)

    def track_to_the_end(self):
        self.press("T")
        self.wait(lambda: self.session.state is State.IDLE)


@pytest.fixture
def video(film, tmp_path):
    return shutil.copy(film, tmp_path / film.name)


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    person = User(qtbot, QSettings(str(tmp_path / "preferences.ini"), QSettings.Format.IniFormat))
    yield person
    person.window.close()
    person.window.deleteLater()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("covey")]


@pytest.fixture
def ready(user, video, drawn):
    """The user has opened the video and drawn one box."""
    user.open(video)
    user.draw(drawn[1])
    user.wait(lambda: user.session.detections)
    return user


@pytest.fixture
def gate(monkeypatch, user):
    """Holds the tracker before frame 40, so that a test can act in mid-run."""
    opened, step = threading.Event(), BodyTracker.step

    def held(self, frame, *rest, **named):
        if frame == 40:
            opened.wait()
        return step(self, frame, *rest, **named)

    monkeypatch.setattr(BodyTracker, "step", held)
    yield opened
    opened.set()
