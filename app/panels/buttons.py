"""Buttons for commands, and the questions that they answer."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QToolButton, QWidget


def button_grid(actions: Sequence[QAction], columns: int, flat: bool = False) -> QWidget:
    """Flat ones have the words under the icon."""
    holder, style = QWidget(), Qt.ToolButtonStyle
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(0 if flat else 4)
    for index, action in enumerate(actions):
        button = QToolButton(autoRaise=flat)
        button.setToolButtonStyle(
            style.ToolButtonTextUnderIcon if flat else style.ToolButtonTextBesideIcon
        )
        button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        button.setDefaultAction(action)
        grid.addWidget(button, *divmod(index, columns))
    return holder


def embolden(label: QWidget, bold: bool = True) -> None:
    """A style sheet would do too, but would keep the text black when the desktop turns dark."""
    font = label.font()
    font.setBold(bold)
    label.setFont(font)
