"""Choosing what to export, and where."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QFileDialog,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from covey.app.transfer.job_dialog import JobDialog, PathField
from covey.core.formats.exporting import BIN, FORMATS, IMAGES, VERIFIED, export, omissions
from covey.core.project import Project
from covey.core.regions.layout import read_layout


class ExportDialog(JobDialog):
    """The formats in plain words, the options of the chosen one, and a name to save under."""

    exported = Signal(str)
    """What was done, in a sentence."""

    def __init__(self, parent: QWidget, project: Project) -> None:
        super().__init__(parent, "Export tracks", "Export")
        self._project = project
        self.formats = QTreeWidget(columnCount=2)
        self.formats.setHeaderHidden(True)
        self.formats.setRootIsDecorated(False)
        self.formats.addTopLevelItems(
            [QTreeWidgetItem([kind.title, kind.purpose]) for kind in FORMATS.values()]
        )
        self.formats.setColumnWidth(0, self.formats.sizeHintForColumn(0) + 24)
        self.formats.setMinimumHeight(self.formats.sizeHintForRow(0) * len(FORMATS) + 8)
        self._verified_count = count = int(project.verified_frames().sum())
        self.only_verified = QCheckBox(f"Only the &verified frames ({count or 'none yet'})")
        self.images = QCheckBox("Add the frames as &images, in a folder")
        self.bin_s = QDoubleSpinBox(maximum=1e6, decimals=1)
        self.bin_s.setSuffix(" s" if project.has_clock else " frames")
        self.bin_s.setValue(read_layout(project).bin_s or 0)
        self.bin_s.setSpecialValueText("The whole video")
        self.place = PathField(self._prepare_browsing)
        self.form.addRow(self.formats)
        self.form.addRow(self.only_verified)
        self.form.addRow(self.images)
        self.form.addRow("Time &bin", self.bin_s)
        self.form.addRow("&Save as", self.place)

        self._ending = ""
        self.formats.currentItemChanged.connect(self._follow_format)
        self.images.toggled.connect(self._follow_format)
        self.place.editor.setText(str(project.path.resolve().with_suffix("")))
        self.choose("csv")
        self.formats.setFocus()

    @property
    def format(self) -> str:
        return list(FORMATS)[self.formats.currentIndex().row()]

    def choose(self, format: str) -> None:
        self.formats.setCurrentIndex(self.formats.model().index(list(FORMATS).index(format), 0))

    def begin(self) -> None:
        project, format, out = self._project, self.format, self._path()
        if out is None:
            self.say("Give the export a name.")
            return
        if self._suffix() and out.suffix.lower() != self._suffix():
            out = out.parent / (out.name + self._suffix())
        given = {
            VERIFIED: self.only_verified.isChecked(),
            IMAGES: self.images.isChecked(),
            BIN: self.bin_s.value() or None,
        }
        options = {option: given.get(option) for option in FORMATS[format].options}
        done = f"Exported to {out}. {omissions(project)}".strip()
        self.run(
            lambda progress: export(project, format, out, progress=progress, **options),
            lambda _: self.exported.emit(done),
        )

    def _path(self) -> Path | None:
        return self.place.path(self._project.path.resolve().parent)

    def _suffix(self) -> str:
        return FORMATS[self.format].suffix_with(self.images.isChecked())

    def _follow_format(self) -> None:
        """Formats that share a suffix get names of their own, so that none replaces another."""
        name, options = self.format, FORMATS[self.format].options
        self.only_verified.setEnabled(VERIFIED in options and self._verified_count > 0)
        self.form.setRowVisible(self.images, IMAGES in options)
        self.form.setRowVisible(self.bin_s, BIN in options)
        text = self.place.editor.text()
        ending = ("" if name == "csv" else f"-{name}") + self._suffix()
        for old in (self._ending, Path(self._ending).suffix or self._ending):
            if text.lower().endswith(old):
                text = text[: len(text) - len(old)]
                break
        self.place.editor.setText(text + ending)
        self._ending = ending
        self.say("")

    def _prepare_browsing(self, dialog: QFileDialog) -> None:
        suffix = self._suffix()
        dialog.setWindowTitle("Save the export as" if suffix else "Name the folder to create")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        if suffix:
            dialog.setNameFilter(f"{FORMATS[self.format].title} (*{suffix})")
            dialog.setDefaultSuffix(suffix)
        dialog.selectFile(str(self._path() or ""))
