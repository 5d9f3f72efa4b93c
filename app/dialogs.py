"""The window's questions and messages. None blocks: each calls back when it is answered."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QInputDialog,
    QMessageBox,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

OPENABLE = "covey mp4 m4v mov avi mkv wmv mts m2ts mpg mpeg webm h264 hevc mjpeg ts tif tiff"
NEW_ANIMAL = "A new animal"
MOUSE = {
    "Wheel": "Zoom",
    "Right or middle drag": "Pan",
    "Shift-click": "Select a second animal",
    "Right-click": "Corrections for a box",
}


def present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def tell(parent: QWidget, message: str, detail: str = "", is_fault: bool = True) -> QMessageBox:
    icon = QMessageBox.Icon.Warning if is_fault else QMessageBox.Icon.Information
    box = QMessageBox(icon, "Covey", message, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText(detail)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    present(box)
    return box


def ask_what_to_open(
    parent: QWidget, start: Path, folder: bool, then: Callable[[list[Path]], None]
) -> None:
    dialog = QFileDialog(
        parent, "Open an image folder" if folder else "Open a video or a project", str(start)
    )
    dialog.setFileMode(
        QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFiles
    )
    if not folder:
        patterns = " ".join(f"*.{suffix} *.{suffix.upper()}" for suffix in OPENABLE.split())
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.setNameFilters([f"Videos and projects ({patterns})", "All files (*)"])
    dialog.accepted.connect(lambda: then([*map(Path, dialog.selectedFiles())]))
    present(dialog)


def ask_identity(
    parent: QWidget, animal: int, known: list[int], then: Callable[[int | None], None]
) -> None:
    choices: dict[str, int | None] = {f"Animal {other}": other for other in known} | {
        NEW_ANIMAL: None
    }
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Reassign")
    dialog.setLabelText(
        f"From this frame on, animal {animal} is really this one.\nIf both are in view, they swap."
    )
    dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
    dialog.setComboBoxItems(list(choices))
    dialog.textValueSelected.connect(lambda text: then(choices[text]))
    present(dialog)


def show_keys(parent: QWidget, actions: list[QAction]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    keys = {
        " or ".join(key.toString(native) for key in action.shortcuts()): action.text()
        .replace("&", "")
        .rstrip("…")
        for action in actions
        if action.shortcuts()
    }
    rows = "".join(
        f"<tr><td><b>{key}</b></td><td>{what}</td></tr>" for key, what in (MOUSE | keys).items()
    )
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys")
    dialog.resize(480, 600)
    sheet = QTextBrowser()
    sheet.setHtml(f"<table cellpadding=3>{rows}</table>")
    QVBoxLayout(dialog).addWidget(sheet)
    present(dialog)


def show_about(parent: QWidget) -> None:
    text = (
        f"<h3>Covey {version('covey')}</h3>"
        "<p>Tracks every animal in a video from one drawn box.</p>"
        "<p>It builds on Luo and Kim, <i>Generic Object Crowd Tracking by Multi-Task Learning</i>, "
        "and on Lu, Bai, Kpalma and Ronsin, <i>Multi-Object Tracking Using Sparse "
        "Representation</i>.</p>"
    )
    present(QMessageBox(QMessageBox.Icon.NoIcon, "About Covey", text, parent=parent))
