"""Choosing another tool's tracks, and the video that they are for."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFileDialog, QLabel, QWidget

from covey.app.transfer.job_dialog import JobDialog, PathField
from covey.core import Progress
from covey.core.formats.importing import import_tracks

FIRST_FRAMES = {"As the format says": None, "Numbered 0": 0, "Numbered 1": 1}


class ImportDialog(JobDialog):
    """Makes a new project beside the video, and leaves it closed for the window to open."""

    starting = Signal()
    imported = Signal(Path, str)
    """The project, and anything that the user should know of how the file was read."""

    def __init__(self, parent: QWidget, folder: Path, recording: Sequence[Path] = ()) -> None:
        super().__init__(parent, "Import tracks", "Import")
        self._folder, self._recording = folder, recording
        self.tracks, self.video = PathField(self._ask_for_tracks), PathField(self._ask_for_video)
        self.video.add_button("Image folder…", self._ask_for_folder)
        self.video.editor.setText(str(recording[0]) if recording else "")
        self.first_frame = QComboBox()
        self.first_frame.addItems(list(FIRST_FRAMES))
        about = (
            "Correct another tracker's output, from a MOTChallenge, CVAT, COCO or CSV file. "
            "It becomes a new project beside the video; your other projects stay as they are."
        )
        self.form.addRow(QLabel(about, wordWrap=True))
        self.form.addRow("&Tracks", self.tracks)
        self.form.addRow("&Video", self.video)
        self.form.addRow("&First frame", self.first_frame)
        self.tracks.setFocus()
        self.say("")

    def begin(self) -> None:
        tracks, video = self.tracks.path(self._folder), self.video.path(self._folder)
        first_frame = FIRST_FRAMES[self.first_frame.currentText()]
        if tracks is None or video is None:
            self.say("Choose the file of tracks, and the video that it is for.")
            return

        recording = self._recording if video in self._recording[:1] else video

        def job(progress: Progress) -> tuple[Path, str]:
            project, notes = import_tracks(
                tracks, recording, first_frame=first_frame, progress=progress
            )
            with project:
                return project.path, " ".join(notes)

        self.starting.emit()
        self.run(job, lambda result: self.imported.emit(*result))

    def _ask_for_tracks(self, dialog: QFileDialog) -> None:
        self._ask(dialog, "The tracks to import")
        dialog.setNameFilters(["Tracks (*.txt *.csv *.tsv *.xml *.json)", "All files (*)"])

    def _ask_for_video(self, dialog: QFileDialog) -> None:
        self._ask(dialog, "The video that they are for")

    def _ask_for_folder(self, dialog: QFileDialog) -> None:
        self._ask(dialog, "The image folder that they are for")
        dialog.setFileMode(QFileDialog.FileMode.Directory)

    def _ask(self, dialog: QFileDialog, title: str) -> None:
        known = self.tracks.path(self._folder) or self.video.path(self._folder)
        dialog.setWindowTitle(title)
        dialog.setDirectory(str(known.parent if known else self._folder))
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
