"""Deciding whether a key is for the video or for a control in the panels."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QSlider,
    QTabBar,
    QWidget,
)

Key, Event = Qt.Key, QEvent.Type
FIELDS, CONTROLS = (QAbstractSpinBox, QLineEdit), (QAbstractButton, QComboBox, QSlider, QTabBar)
ENTER = Key.Key_Return, Key.Key_Enter
WORKING_KEYS = Key.Key_Space, Key.Key_Left, Key.Key_Right, Key.Key_Home, Key.Key_End


class FocusKeeper(QObject):
    """A control that was reached with Tab gets Space and the arrows, which else play and step.

    A click on a control, Enter in a field, and Esc in either give the keys back to the video.
    That also completes what was being typed.
    """

    def __init__(self, panels: QWidget, video: QWidget) -> None:
        super().__init__(panels)
        self._video = video
        for widget in panels.findChildren(QWidget):
            if isinstance(widget, CONTROLS) and widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
                widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            if isinstance(widget, FIELDS + CONTROLS):
                widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_field = isinstance(watched, FIELDS)
        if event.type() == Event.MouseButtonPress and not is_field:
            self._video.setFocus()
        if not isinstance(event, QKeyEvent):
            return False
        leaves = event.key() == Key.Key_Escape or (is_field and event.key() in ENTER)
        if event.type() == Event.KeyPress and leaves:
            self._video.setFocus()
            return True
        is_plain = not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        works = is_plain and not is_field and event.key() in WORKING_KEYS
        if event.type() == Event.ShortcutOverride and (leaves or works):
            event.accept()
            return True
        return False
