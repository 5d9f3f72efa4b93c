"""Starting Qt or, where the computer lacks what it needs, saying what to install."""

import ctypes
import os
import re
import sys
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from covey.core.errors import CoveyError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

WITHOUT_WINDOW = "Commands such as 'covey track' work without the window."


def start_qt() -> "QApplication":
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise CoveyError(_lacking(error)) from None
    complaints: list[str] = []

    def listen(kind: QtMsgType, _: object, message: str) -> None:
        complaints.append(message)
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts on return, so no exception can be raised
            print(f"covey: {_why_no_window(complaints)}", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(listen)
    try:
        return QApplication(["covey"])
    finally:
        qInstallMessageHandler(None)


def _why_no_window(complaints: list[str]) -> str:
    """Qt blames libxcb-cursor whatever is wrong."""
    from PySide6.QtCore import QLibraryInfo

    if sys.platform != "linux" or os.environ.get("QT_QPA_PLATFORM", "xcb") != "xcb":
        return f"The window cannot start. {' '.join(complaints[-1:]).strip()}"
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return (
            "There is no display for the window. Start Covey from a desktop, or connect with "
            f"'ssh -X'. {WITHOUT_WINDOW}"
        )
    plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    try:
        ctypes.CDLL(str(plugins / "platforms/libqxcb.so"))
    except OSError as error:
        return _lacking(error)
    display = os.environ.get("DISPLAY") or os.environ["WAYLAND_DISPLAY"]
    return f"The display {display} does not answer, or refuses this user. {WITHOUT_WINDOW}"


def _lacking(error: Exception) -> str:
    library = re.match(r"(lib[\w.+-]+): cannot open", str(error))
    if not library:
        return f"The window's toolkit, Qt, cannot be loaded ({error}). {WITHOUT_WINDOW}"
    packages = (files("covey.resources") / "debian-packages.txt").read_text("utf-8").split()
    return (
        f"The window needs the system library {library[1]}. On Debian or Ubuntu, run:\n\n"
        f"    sudo apt install {' '.join(packages)}\n\n"
        f"Elsewhere, install the package that provides it. {WITHOUT_WINDOW}"
    )
