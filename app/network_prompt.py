"""Asking before the pretrained network is downloaded, and showing how the download goes."""

import threading
from concurrent.futures import Future
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QProgressDialog, QWidget

from covey.core.errors import CoveyError
from covey.core.network import weights

Answer = Path | bool
"""A folder that holds the weights, or whether to download them."""


class NetworkPrompt(QObject):
    """`obtain` runs on the engine's thread, and waits there for the user's answer."""

    _wanted = Signal(object)
    _progressed = Signal(int)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._abandoned = threading.Event()
        self._answer: Future[Answer] = Future()
        self._declined = False
        self._progress: QProgressDialog | None = None
        self._wanted.connect(self._ask)
        self._progressed.connect(self._show_progress)

    def obtain(self, insists: bool) -> None:
        """Install the network or raise. After a no, ask again only if the user `insists` on it."""
        answer: Answer = False
        if insists or not self._declined:
            self._abandoned.clear()
            self._answer = Future()
            self._wanted.emit(self._answer)
            answer = self._answer.result()
        self._declined = True  # until it has worked
        if isinstance(answer, Path):
            weights.install_from(answer)
        elif answer:
            try:
                weights.download(self._report)
            finally:
                self._progressed.emit(-1)
        else:
            raise CoveyError("To get it, set 'Look for animals in' to network.")

    def abandon(self) -> None:
        """Release the engine's thread, because its project is closing."""
        self._abandoned.set()
        self._reply(False)

    def _reply(self, answer: Answer) -> None:
        if not self._answer.done():
            self._answer.set_result(answer)

    def _report(self, done_bytes: int) -> None:
        if self._abandoned.is_set():
            raise CoveyError("Its download was cancelled.")
        self._progressed.emit(done_bytes // 1_000_000)

    def _ask(self, answer: Future[Answer]) -> None:
        if answer.done():
            return
        box = QMessageBox(
            QMessageBox.Icon.Question,
            "Covey",
            "Download a network for this footage?",
            parent=self._window,
        )
        box.setInformativeText(
            "Herds, clutter and moving cameras are tracked far better with a pretrained network. "
            f"Covey fetches {weights.DESCRIPTION}, once. Your video never leaves this computer."
        )
        download = box.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
        folder = box.addButton("I have it in a folder…", QMessageBox.ButtonRole.ActionRole)
        box.addButton("Do without", QMessageBox.ButtonRole.RejectRole)
        box.finished.connect(
            lambda: (
                self._ask_for_folder()
                if box.clickedButton() is folder
                else self._reply(box.clickedButton() is download)
            )
        )
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def _ask_for_folder(self) -> None:
        dialog = QFileDialog(self._window, f"The folder with {weights.FILE_NAME}")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.finished.connect(
            lambda chosen: self._reply(bool(chosen) and Path(dialog.selectedFiles()[0]))
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _show_progress(self, done_mb: int) -> None:
        total_mb = round(weights.FILE_BYTES / 1e6)
        if done_mb < 0:
            if self._progress:
                self._progress.deleteLater()
            self._progress = None
            return
        if self._progress is None:
            self._progress = QProgressDialog("", "Cancel", 0, total_mb + 1, self._window)
            self._progress.canceled.connect(self._abandoned.set)
            self._progress.show()
        self._progress.setLabelText(f"Downloading the network: {done_mb} of {total_mb} MB")
        self._progress.setValue(done_mb)
