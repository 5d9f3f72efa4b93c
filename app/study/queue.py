"""The queue of videos. It belongs to the window, and so runs on while projects come and go."""

import html
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFileDialog,
    QFormLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from covey.app.study.forms import row
from covey.app.study.runner import REVIEW, BatchRunner, Line
from covey.core import PROJECT_SUFFIX
from covey.core.batch import ledger
from covey.core.batch.gathering import videos_among
from covey.core.project import Project

Mode = QFileDialog.FileMode
ADD = "Add the videos to track, or drop them here."


class BatchWindow(QDialog):
    """Videos that need most review rise to the top, and a click opens one."""

    project_chosen = Signal(Path)

    def __init__(self, parent: QWidget, open_project: Callable[[], Project | None]) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Batch")
        self.setAcceptDrops(True)
        self._open_project = open_project
        self._videos: list[Path] = []
        self._lines: list[Line] = []
        self.runner = BatchRunner(self)
        self.runner.advanced.connect(self._show_progress)
        self.runner.ended.connect(self._show_end)

        self.setup, self.out = QLineEdit(readOnly=True), QLineEdit(readOnly=True)
        self.setup.setPlaceholderText("The project whose examples, regions and scale to use")
        self.out.setPlaceholderText("A folder for the projects and summary.csv")
        self.add = self._chooser("Add videos…", Mode.ExistingFiles, self.add_videos)
        self.add_folder = self._chooser("Add a folder…", Mode.Directory, self.add_videos)
        self.choose_setup = self._chooser("Choose…", Mode.ExistingFile, lambda p: self.use(p[0]))
        self.choose_out = self._chooser("Choose…", Mode.Directory, lambda p: self.write_to(p[0]))
        self.remove = QPushButton("Remove those not begun", autoDefault=False)
        self.remove.clicked.connect(self._clear)
        self.again = QCheckBox("Redo uncorrected videos if the set-up has changed")
        self.start = QPushButton("Start", autoDefault=False)
        self.start.clicked.connect(self._start_or_stop)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setAccessibleName("Videos")
        self.table.setHeaderLabels(["Video", "Tracks", "Review need", "State"])
        self.table.headerItem().setToolTip(2, "0 is nothing amiss; each plain fault adds about 1")
        self.table.setColumnWidth(0, 220)
        self.table.setColumnWidth(1, 60)
        self.table.itemClicked.connect(self._open)
        self.table.itemActivated.connect(self._open)
        self.bar = QProgressBar(maximum=1000)
        self.status = QLabel(ADD, textFormat=Qt.TextFormat.PlainText, wordWrap=True)

        form = QFormLayout()
        form.addRow("Set-up", row(self.setup, self.choose_setup))
        form.addRow("Results in", row(self.out, self.choose_out))
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addLayout(row(self.add, self.add_folder, self.remove, stretch=True))
        layout.addWidget(self.table, 1)
        layout.addWidget(self.again)
        layout.addWidget(self.bar)
        layout.addLayout(bottom := row(self.status, self.start))
        bottom.setStretch(0, 1)
        self.resize(820, 500)
        self._list([])

    def present(self) -> None:
        """Show it. The open project is the set-up, unless it is one of a batch's results."""
        project = self._open_project()
        if project and project.examples and not self.runner.is_running:
            path = project.path.resolve()
            if path in {entry.project for entry in ledger.entries_in(path.parent)}:
                self.write_to(path.parent)
            elif str(path) != self.setup.text():
                self.out.clear()
                self.use(path)
        self.show()
        self.raise_()
        self.activateWindow()
        (self.table if self._lines else self.add).setFocus()

    def use(self, setup: Path) -> None:
        if not self.out.text():
            self.write_to(setup.resolve().with_name(f"{setup.stem} results"))
        self.setup.setText(str(setup.resolve()))
        self._enable()

    def write_to(self, out: Path) -> None:
        """Choose the folder, and take up what an earlier batch left there."""
        self.out.setText(str(out))
        if setup := ledger.setup_of(out):
            self.setup.setText(str(setup))
        self._list(Line.all_in(out.resolve()))
        self.status.setText(REVIEW if any(line.tracks for line in self._lines) else ADD)

    def add_videos(self, paths: list[Path]) -> None:
        self._videos = list(dict.fromkeys([*self._videos, *videos_among(paths)]))
        self._list([line for line in self._lines if line.project])
        self.status.setText("Start tracks them like the set-up, with no new boxes.")

    def release(self) -> None:
        self.close()
        self.runner.stop(wait=True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() and not self.runner.is_running:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        urls = event.mimeData().urls()
        self.add_videos([Path(url.toLocalFile()) for url in urls if url.isLocalFile()])

    def _chooser(self, text: str, mode: Mode, then: Callable[[list[Path]], None]) -> QPushButton:
        def ask() -> None:
            dialog = QFileDialog(self, text.rstrip("…"), str(Path(self.setup.text()).parent))
            dialog.setFileMode(mode)
            if mode == Mode.ExistingFile:
                dialog.setNameFilter(f"Covey projects (*{PROJECT_SUFFIX})")
            dialog.filesSelected.connect(lambda names: then([Path(name) for name in names]))
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.open()

        button = QPushButton(text, autoDefault=False)
        button.clicked.connect(ask)
        return button

    def _clear(self) -> None:
        self._videos = []
        self._list([line for line in self._lines if line.project and line.project.exists()])

    def _start_or_stop(self) -> None:
        if self.runner.is_running:
            self.runner.stop()
            self.status.setText("Stopping…")
            return
        videos = [line.video for line in self._lines]
        setup, out = Path(self.setup.text()), Path(self.out.text())
        self.runner.start(videos, setup, out, self.again.isChecked(), self._open_project())
        self.bar.setValue(0)
        self.status.setText("Reading the set-up…")
        self._enable()

    def _show_progress(self, lines: list[Line], share: float, words: str) -> None:
        self._list(lines)
        self.bar.setValue(round(share * self.bar.maximum()))
        self.status.setText(words)

    def _show_end(self, words: str) -> None:
        self._enable()
        self.status.setText(words)

    def _list(self, lines: list[Line]) -> None:
        known = {line.video for line in lines}
        self._lines = lines + [
            Line(video, f"{video.parent.name}/{video.name}")
            for video in self._videos
            if video not in known
        ]
        while self.table.topLevelItemCount() > len(self._lines):
            self.table.takeTopLevelItem(0)
        for index, line in enumerate(self._lines):
            item = self.table.topLevelItem(index) or QTreeWidgetItem(self.table)
            for column, text in enumerate([line.name, line.tracks, line.need, line.state]):
                item.setText(column, text)
            item.setToolTip(3, f"<p>{html.escape(line.state)}</p>")
        self._enable()

    def _enable(self) -> None:
        running = self.runner.is_running
        choosers = self.add, self.add_folder, self.choose_setup, self.choose_out
        for widget in (*choosers, self.remove, self.again):
            widget.setEnabled(not running)
        self.bar.setVisible(running)
        self.start.setText("Stop" if running else "Start")
        self.start.setEnabled(
            running or bool(self._lines and self.setup.text() and self.out.text())
        )

    def _open(self, item: QTreeWidgetItem) -> None:
        line = self._lines[self.table.indexOfTopLevelItem(item)]
        if line.project and line.project.exists() and (line.tracks or not self.runner.is_running):
            self.hide()  # it would cover the video; the queue runs on
            self.project_chosen.emit(line.project)
