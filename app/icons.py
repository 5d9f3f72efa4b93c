"""Icons that stay legible when the desktop turns from light to dark."""

import qtawesome as qta
from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QWidget

# Every icon holds these same two objects, and reads them each time that it is painted.
_INKS = {QPalette.ColorGroup.Active: QColor(), QPalette.ColorGroup.Disabled: QColor()}


class IconInk(QObject):
    """Keeps icons in the colour of a window's text. Make it before any icon."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        ink, faint = _INKS.values()
        qta.set_defaults(color=ink, color_disabled=faint)
        _mix(window.palette())
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.PaletteChange and isinstance(watched, QWidget):
            _mix(watched.palette())
        return False


def _mix(palette: QPalette) -> None:
    for group, ink in _INKS.items():
        ink.setRgba(palette.color(group, QPalette.ColorRole.Text).rgba())
