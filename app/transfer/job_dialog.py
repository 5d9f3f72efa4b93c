"""A form that runs one job in the background, shows its progress and can cancel it."""

import os
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from covey.app.errors import explain
from covey.core import Progress

POLL_MS, PROGRESS_STEPS, WIDTH_PX = 50, 1000, 620


class PathField(QWidget):
    """A path to type, or to choose with a button."""

    def __init__(self, prepare: Callable[[QFileDialog], None]) -> None:
        super().__init__()
        self.editor, self._row = QLineEdit(), QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.addWidget(self.editor)
        self.button = self.add_button("Choose…", prepare)
        self.setFocusProxy(self.editor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def add_button(self, text: str, prepare: Callable[[QFileDialog], None]) -> QPushButton:
        button = QPushButton(text, autoDefault=False)
        button.clicked.connect(lambda: self._browse(prepare))
        self._row.addWidget(button)
        return button

    def path(self, folder: Path) -> Path | None:
        """A bare name is taken to lie in `folder`. Windows copies paths with quotation marks."""
        text = self.editor.text().strip().strip('"')
        return folder / os.path.expanduser(text) if text else None  # noqa: PTH111 (it can raise)

    def _browse(self, prepare: Callable[[QFileDialog], None]) -> None:
        dialog = QFileDialog(self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        prepare(dialog)
        dialog.fileSelected.connect(lambda name: self.editor.setText(str(Path(name))))
        dialog.open()


class JobDialog(QDialog):
    """It stays open after a failure or a cancelled job, so that the user can try again."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(WIDTH_PX)
        self.resize(WIDTH_PX, 0)
        self._fields = QWidget()
        self.form = QFormLayout(self._fields)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.message = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.message.setStyleSheet("padding: 6px; color: black; background: #ffe2b8")
        self.bar = QProgressBar(maximum=PROGRESS_STEPS)
        buttons = QDialogButtonBox()
        self.go = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.cancel = buttons.addButton(QDialogButtonBox.StandardButton.Cancel)
        self.cancel.setAutoDefault(False)  # or it takes over Enter while a job runs
        buttons.accepted.connect(self.begin)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for part in (self._fields, self.message, self.bar, buttons):
            layout.addWidget(part)
        self.go.setDefault(True)
        self.message.hide()
        self.bar.hide()

        self._job: Future[Any] | None = None
        self._then: Callable[[Any], None] = lambda _: None
        self._cancelled, self._share = Event(), 0.0
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def begin(self) -> None:
        """Called by the main button."""
        raise NotImplementedError

    def run(self, job: Callable[[Progress], Any], then: Callable[[Any], None]) -> None:
        """`then` is given the job's result on the main thread, once the dialog has closed."""
        self._cancelled.clear()
        self._share, self._then = 0.0, then
        self._worker = ThreadPoolExecutor(1, "covey-transfer")
        self._job = self._worker.submit(job, self._report)
        self.say("")
        self._show_busy(True)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self.message.setVisible(bool(message))
        self._make_room()

    def reject(self) -> None:
        if self._job:
            self._cancelled.set()
            self.bar.setFormat("Cancelling…")
        else:
            super().reject()

    def abandon(self) -> None:
        """Cancel any job and wait for it, for what it reads is about to be closed."""
        if self._job:
            self._cancelled.set()
            self._worker.shutdown()
            self._timer.stop()
            self._job = None
        self.reject()

    def _report(self, share: float) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        self._share = share

    def _show_busy(self, busy: bool) -> None:
        self._fields.setEnabled(not busy)
        self.go.setEnabled(not busy)
        self.bar.setVisible(busy)
        self.bar.setValue(0)
        self.bar.resetFormat()
        self._make_room()
        if busy:
            self._timer.start()
        else:
            self._timer.stop()
            self.go.setFocus()

    def _make_room(self) -> None:
        """Qt does not grow a window for wrapped text."""
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def _poll(self) -> None:
        self.bar.setMaximum(PROGRESS_STEPS if self._share else 0)  # with 0, it shows only life
        self.bar.setValue(round(self._share * PROGRESS_STEPS))
        if not (self._job and self._job.done()):
            return
        job, self._job = self._job, None
        self._worker.shutdown()
        self._show_busy(False)
        if error := job.exception():
            cancelled = isinstance(error, CancelledError)
            self.say("Cancelled. Nothing was written." if cancelled else explain(error))
        else:
            self.accept()
            self._then(job.result())
