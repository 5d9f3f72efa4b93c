"""The window's questions and messages. None blocks: each calls back when it is answered."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QMessageBox,
    QWidget,
)

from covey.core import PROJECT_SUFFIX, VIDEO_SUFFIXES

OPENABLE = PROJECT_SUFFIX, *VIDEO_SUFFIXES, ".tif", ".tiff"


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
        patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in OPENABLE)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.setNameFilters([f"Videos and projects ({patterns})", "All files (*)"])
    dialog.accepted.connect(lambda: then([*map(Path, dialog.selectedFiles())]))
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
