"""Remakes the docs' pictures of the window, by working the real one on the demo."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from covey.app.main_window import MainWindow
from covey.app.model.worker import State
from covey.core.demo import DemoScene, write_demo

PICTURES = Path(__file__).with_name("pictures")
SIZE_WH, FILM_WH = (1200, 720), (900, 540)
SHOT_MS, HELD_MS = 120, 1400
PLAYED_FRAMES = range(0, 120, 5)
LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Camera:
    """Takes stills, and the shots of the animation."""

    def __init__(self, window: MainWindow) -> None:
        self._window = window
        self._shots: list[Image.Image] = []
        self._durations_ms: list[int] = []

    def still(self, name: str) -> None:
        self._window.grab().save(str(PICTURES / name), quality=85)

    def shoot(self, duration_ms: int = SHOT_MS) -> None:
        picture = ImageQt.fromqpixmap(self._window.grab()).convert("RGB")
        self._shots.append(picture.resize(FILM_WH, Image.Resampling.LANCZOS))
        self._durations_ms.append(duration_ms)

    def save_animation(self, name: str) -> None:
        first, *rest = self._shots
        timing = {"duration": self._durations_ms, "loop": 0}
        first.save(PICTURES / name, save_all=True, append_images=rest, quality=70, **timing)


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait(condition: Callable[[], object]) -> None:
    while not condition():
        pause(20)
    pause(60)


def tour(window: MainWindow, camera: Camera) -> None:
    assert window.workspace
    workspace, session, commands = window.workspace, window.workspace.session, window.commands
    wait(lambda: session.has_picture)
    session.reported.emit("")  # the project's path is a temporary one
    camera.shoot(HELD_MS)

    x, y, w, h = DemoScene().truth()["box"][0]
    view = workspace.view
    first, last = view.to_widget(x - 2, y - 2), view.to_widget(x + w + 2, y + h + 2)
    QTest.mousePress(view.viewport(), LEFT, PLAIN, first)
    for share in (0.4, 0.7, 1):
        pause(30)
        QTest.mouseMove(view.viewport(), first + (last - first) * share)
        camera.shoot(2 * SHOT_MS)
    QTest.mouseRelease(view.viewport(), LEFT, PLAIN, last)
    wait(lambda: session.detections)
    camera.shoot(HELD_MS)
    camera.still("example.jpg")

    commands.track.trigger()
    wait(lambda: session.state is State.IDLE and not workspace.reviewer.is_stale)
    for frame in PLAYED_FRAMES:
        session.playhead.seek(frame)
        wait(lambda: session.frame == session.playhead.frame)
        camera.shoot()
    camera.still("tracked.jpg")

    commands.next_doubt.trigger()
    doubt = workspace.reviewer.current
    assert doubt and session.playhead.loop
    session.playhead.play(False)
    pause(1000)
    for frame in sorted({*session.playhead.loop[::6], doubt.frame}):
        session.playhead.seek(frame)
        wait(lambda: session.frame == session.playhead.frame)
        camera.shoot(2 * SHOT_MS)
        if frame == doubt.frame:
            camera.still("review.jpg")
    camera.save_animation("demo.webp")


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        window = MainWindow(QSettings(f"{scratch}/preferences.ini", QSettings.Format.IniFormat))
        window.resize(*SIZE_WH)
        window.show()
        window.open(write_demo(Path(scratch)))
        tour(window, Camera(window))
        window.close()
    application.shutdown()


if __name__ == "__main__":
    main()
