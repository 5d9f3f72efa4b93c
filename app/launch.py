"""Starting the window."""

import signal
import sys
from importlib.resources import files
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from covey.app import dialogs
from covey.app.errors import explain
from covey.app.main_window import MainWindow

FIRST_PAINT_MS = 100
THREAD_TURN_S = 0.001  # Python's usual 5 ms makes the window lag behind a busy tracker


def run_window(file: Path | None = None, demo: bool = False) -> int:
    """Show the window until it is closed, and give the exit status."""
    sys.setswitchinterval(THREAD_TURN_S)
    application = QApplication(["covey"])
    application.setApplicationName("Covey")
    application.setOrganizationName("Covey")
    application.setWindowIcon(QIcon(str(files("covey.resources") / "icon.svg")))
    window = MainWindow(QSettings())

    def report(kind: type[BaseException], error: BaseException, _: TracebackType | None) -> None:
        dialogs.tell(window, explain(error), "Your work up to this point is saved.")

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: window.close())
    window.show()
    if demo:
        QTimer.singleShot(0, window.open_demo)
    elif file:
        QTimer.singleShot(0, lambda: window.open(file))
    else:
        QTimer.singleShot(FIRST_PAINT_MS, window.waiter.load_engine)
    return application.exec()
