"""The sheet that lists every key."""

from html import escape

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QVBoxLayout, QWidget

from covey.app.commands import Commands, words_of
from covey.app.dialogs import present

MOUSE = {
    "Wheel": "Zoom the video or the timeline",
    "Right drag": "Pan",
    "Shift-click": "Select a second animal",
    "Right-click": "Corrections for a box",
    "Click with no box": "See why it has none",
    "Drag along a lane": "Choose frames",
}
NUDGES = {"Ctrl+arrows": "Move the box", "Ctrl+Shift+arrows": "Resize the box"}
COLUMNS = (("File", "Edit", "Mouse"), ("Correct", "Review", "Panels"), ("Tracking", "View"))


def show_keys(parent: QWidget, commands: Commands) -> None:
    groups = {
        title.replace("&", ""): {
            _keys(a): words_of(a).split(":")[0].lstrip("12345 ")
            for group in menu
            for a in group
            if _keys(a)
        }
        for title, menu in commands.menus.items()
    }
    groups["Mouse"] = MOUSE
    groups["Edit"] |= NUDGES
    cells = ("".join(_rows(title, groups[title]) for title in column) for column in COLUMNS)
    sheet = QTextBrowser()
    sheet.setHtml(
        "<table width=100%><tr>{}</tr></table>".format(
            "".join(f"<td><table cellspacing=2>{rows}</table></td>" for rows in cells)
        )
    )
    dialog, buttons = QDialog(parent), QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    dialog.setWindowTitle("Keys")
    dialog.resize(parent.screen().availableSize().boundedTo(QSize(1280, 660)))
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    layout.addWidget(sheet)
    layout.addWidget(buttons)
    present(dialog)


def _keys(action: QAction) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(key.toString(native) for key in action.shortcuts())


def _rows(title: str, keys: dict[str, str]) -> str:
    rows = (
        f"<tr><td><b>{escape(key)}</b>&nbsp;</td><td>{escape(what)}</td></tr>"
        for key, what in keys.items()
    )
    return f"<tr><td colspan=2><h3>{title}</h3></td></tr>{''.join(rows)}"
