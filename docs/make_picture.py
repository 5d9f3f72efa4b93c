"""Remakes `demo.jpg`: the real window, on the tracked demo."""

import os
import tempfile
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from covey.app.main_window import MainWindow
from covey.core import api
from covey.core.demo import DemoScene, write_demo

FRAME = 235


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    with tempfile.TemporaryDirectory() as scratch:
        video = write_demo(Path(scratch))
        with api.set_up(video, [(0, DemoScene().truth()["box"][0])]) as project:
            api.track(project)
        window = MainWindow(QSettings(f"{scratch}/preferences.ini", QSettings.Format.IniFormat))
        window.resize(1280, 800)
        window.show()
        window.open(video)
        assert window.workspace
        for frame in (0, FRAME):
            window.workspace.session.seek(frame)
            QTimer.singleShot(1500, application.exit)
            application.exec()
        window.workspace.session.reported.emit("")
        window.grab().save(str(Path(__file__).with_name("demo.jpg")), quality=88)
        window.close()
    application.shutdown()


if __name__ == "__main__":
    main()
