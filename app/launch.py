"""Starting the window."""

import signal
import sys
import threading
from importlib.resources import files
from pathlib import Path

from covey.app.qt_start import start_qt

FIRST_PAINT_MS = 100
THREAD_TURN_S = 0.001  # Python's usual 5 ms makes the window lag behind a busy tracker


def run_window(file: Path | None = None, demo: bool = False) -> int:
    """Show the window until it is closed, and give the exit status."""
    application = start_qt()
    from PySide6.QtCore import QSettings, QTimer
    from PySide6.QtGui import QIcon

    from covey.app.garbage import GarbageCollector
    from covey.app.main_window import MainWindow
    from covey.app.mishaps import Mishaps

    sys.setswitchinterval(THREAD_TURN_S)
    application.setApplicationName("Covey")
    application.setOrganizationName("Covey")
    application.setDesktopFileName("covey")
    application.setWindowIcon(QIcon(str(files("covey.resources") / "icon.svg")))
    window = MainWindow(QSettings())
    GarbageCollector(window)
    mishaps = Mishaps(window)
    sys.excepthook = lambda _, error, __: mishaps.report(error)
    threading.excepthook = lambda failure: mishaps.report(failure.exc_value)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    QTimer.singleShot(FIRST_PAINT_MS, window.waiter.rehearse)
    if demo:
        QTimer.singleShot(FIRST_PAINT_MS, window.open_demo)
    elif file:
        QTimer.singleShot(FIRST_PAINT_MS, lambda: window.open(file))
    return application.exec()
