"""Questions about the video: its rate, its order and its place. None blocks."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QMessageBox,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from covey.app.dialogs import present
from covey.core.project.footage import Footage
from covey.core.video.chapters import in_recording_order
from covey.core.video.timing import retimed, usual_step_s

Button = QDialogButtonBox.StandardButton
SECONDS_PER_UNIT = {"frames a second": 0, "seconds between frames": 1, "minutes between frames": 60}
SHORTEST_TYPED, LONGEST_TYPED = 0.0001, 16_000


def _text(words: str) -> QLabel:
    return QLabel(words, textFormat=Qt.TextFormat.PlainText, wordWrap=True)


def _buttons(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


class _Number(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        point = self.locale().decimalPoint()
        return super().textFromValue(value).rstrip("0").removesuffix(point)


class CaptureRateDialog(QDialog):
    """The rate at which frames were really taken."""

    def __init__(self, parent: QWidget, footage: Footage) -> None:
        super().__init__(parent)
        self.setWindowTitle("Capture rate")
        self._footage = footage
        own_fps = 1 / usual_step_s(footage.own_times_s)
        self.own = QRadioButton(
            f"As the video says: {own_fps:.5g} frames a second"
            if footage.has_own_clock
            else "Unknown: leave times blank"
        )
        self.given = QRadioButton("Really taken at")
        self.number = _Number(decimals=4, minimum=SHORTEST_TYPED, maximum=LONGEST_TYPED)
        self.number.setAccessibleName("Rate or interval")
        self.unit = QComboBox()
        self.unit.addItems(list(SECONDS_PER_UNIT))
        fps = footage.capture_fps or own_fps
        self.unit.setCurrentIndex(0 if fps >= 1 else 1 if fps > 1 / 300 else 2)
        unit_s = SECONDS_PER_UNIT[self.unit.currentText()]
        self.number.setValue(1 / (fps * unit_s) if unit_s else fps)
        is_own = footage.capture_fps is None and footage.has_own_clock
        (self.own if is_own else self.given).setChecked(True)
        self._outcome = _text("")

        row = QHBoxLayout()
        for widget in (self.given, self.number, self.unit):
            row.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.addWidget(
            _text(
                "Set this for a time-lapse, slow motion or an image folder. Times and speeds "
                "follow it at once; tracks that are already made stay as they are."
            )
        )
        layout.addWidget(self.own)
        layout.addLayout(row)
        layout.addWidget(self._outcome)
        layout.addWidget(_buttons(self))
        self.own.toggled.connect(self._show_outcome)
        self.number.valueChanged.connect(self._choose_given)
        self.unit.currentIndexChanged.connect(self._choose_given)
        self._show_outcome()
        self.number.setFocus()
        self.number.selectAll()

    @property
    def fps(self) -> float | None:
        if self.own.isChecked():
            return None
        unit_s = SECONDS_PER_UNIT[self.unit.currentText()]
        return 1 / (self.number.value() * unit_s) if unit_s else self.number.value()

    def _choose_given(self) -> None:
        self.given.setChecked(True)
        self._show_outcome()

    def _show_outcome(self) -> None:
        times_s = self._footage.own_times_s
        span_s = (retimed(times_s, self.fps) if self.fps else times_s)[-1]
        minutes, seconds = divmod(round(span_s, 1), 60)
        hours, minutes = divmod(int(minutes), 60)
        parts = {"h": hours, "min": minutes, "s": round(seconds, 1)}
        span = " ".join(f"{count:g} {unit}" for unit, count in parts.items() if count) or "0 s"
        known = self.fps or self._footage.has_own_clock
        self._outcome.setText(f"The {len(times_s):,} frames then span {span}." if known else "")


def ask_capture_rate(
    parent: QWidget, footage: Footage, then: Callable[[float | None], None]
) -> None:
    dialog = CaptureRateDialog(parent, footage)
    dialog.accepted.connect(lambda: then(dialog.fps))
    present(dialog)


def ask_order(parent: QWidget, paths: list[Path], then: Callable[[list[Path]], None]) -> None:
    """Several files may as well be several trials, so joining them is never silent."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Join files")
    files = QListWidget()
    files.setDragDropMode(QListWidget.DragDropMode.InternalMove)
    for path in in_recording_order(paths):
        QListWidgetItem(path.name, files).setData(Qt.ItemDataRole.UserRole, str(path))
    buttons = _buttons(dialog)
    buttons.button(Button.Ok).setText("Join")
    layout = QVBoxLayout(dialog)
    question = (
        f"Are these {len(paths)} files one unbroken recording? They will be tracked as one "
        "video, in this order; drag to change it. Open separate trials one at a time."
    )
    for widget in (_text(question), files, buttons):
        layout.addWidget(widget)
    dialog.resize(440, 280)

    def join() -> None:
        rows = range(files.count())
        then([Path(files.item(row).data(Qt.ItemDataRole.UserRole)) for row in rows])

    dialog.accepted.connect(join)
    present(dialog)


def ask_where_video_is(
    parent: QWidget, message: str, project: Path, then: Callable[[list[Path]], None]
) -> None:
    """Offer to look for a video, or for the folder of images, that a project cannot find."""
    box = QMessageBox(QMessageBox.Icon.Warning, "Covey", message, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setInformativeText("Or show Covey where the original is now. Your work is safe.")

    def browse(mode: QFileDialog.FileMode) -> None:
        dialog = QFileDialog(parent, f"Find the video of {project.name}", str(project.parent))
        dialog.setFileMode(mode)
        dialog.accepted.connect(lambda: then(in_recording_order(map(Path, dialog.selectedFiles()))))
        present(dialog)

    modes = {
        "Find the video…": QFileDialog.FileMode.ExistingFiles,
        "Find the image folder…": QFileDialog.FileMode.Directory,
    }
    for words, mode in modes.items():
        button = box.addButton(words, QMessageBox.ButtonRole.AcceptRole)
        button.clicked.connect(lambda _=False, mode=mode: browse(mode))
    box.addButton(QMessageBox.StandardButton.Cancel)
    present(box)
