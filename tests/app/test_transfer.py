import shutil
import threading
from dataclasses import replace

import herd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from covey.app.transfer.export_dialog import ExportDialog
from covey.app.transfer.import_dialog import ImportDialog
from covey.core.formats.exporting import BIN, FORMATS, Format
from covey.core.formats.mot import read_mot
from covey.core.project import Project, actions
from covey.core.video import open_video


def click(button):
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


@pytest.fixture
def sheep(video, tmp_path):
    with open_video(video) as source, Project.create(tmp_path / "day.1.covey", source) as project:
        project.add_imported(herd.rows(), herd.NAMES)
        yield project


@pytest.fixture
def show(user, sheep):
    def dialog():
        made = ExportDialog(user.window, sheep)
        made.open()
        return made

    return dialog


@pytest.fixture
def endless(monkeypatch):
    """Makes the table's export run until it is cancelled. Gives an event for its start."""
    started = threading.Event()

    def write(chosen, path):
        path.write_text("half")
        while True:
            started.set()
            chosen.report(0.5)

    monkeypatch.setitem(FORMATS, "csv", replace(FORMATS["csv"], write=write))
    return started


def test_the_name_and_the_options_follow_the_format(show, tmp_path):
    dialog, names = show(), []
    assert (dialog.only_verified.isEnabled(), dialog.images.isVisible()) == (False, False)
    for format in ("csv", "dlc", "yolo", "coco"):
        dialog.choose(format)
        names.append(dialog.place.editor.text())
    dialog.images.click()
    names.append(dialog.place.editor.text())
    endings = ".csv", "-dlc.csv", "-yolo", "-coco.json", "-coco"
    assert names == [str(tmp_path / f"day.1{ending}") for ending in endings]


def test_exporting_verified_frames_to_a_chosen_file(show, user, sheep, tmp_path, qtbot):
    sheep.do(actions.verify(sheep, [], 3, 5))
    dialog = show()
    dialog.choose("mot")
    dialog.only_verified.click()
    click(dialog.place.button)
    chooser = user.dialog(QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "checked"))
    chooser.accept()
    with qtbot.waitSignal(dialog.exported, timeout=20_000) as said:
        click(dialog.go)
    assert said.args == [f"Exported to {tmp_path / 'checked.txt'}."]
    assert read_mot(tmp_path / "checked.txt")["frame"].tolist() == [3, 4, 4]


def test_a_time_bin_is_offered_to_the_formats_that_take_one(show, tmp_path, monkeypatch, qtbot):
    kind = Format.text("Bins", "", ".txt", lambda _, file, bin_s: file.write(str(bin_s)), BIN)
    monkeypatch.setitem(FORMATS, "bins", kind)
    dialog = show()
    assert not dialog.bin_s.isVisible()
    dialog.choose("bins")
    dialog.bin_s.setValue(60)
    with qtbot.waitSignal(dialog.exported, timeout=20_000):
        click(dialog.go)
    assert (tmp_path / "day.1-bins.txt").read_text() == "60.0"


def test_a_refusal_is_shown_as_plain_text_and_can_be_mended(show, user, tmp_path):
    (tmp_path / "&lt.csv").write_text("mine")
    dialog = show()
    user.type_into(dialog.place.editor, "&lt.csv")
    user.wait(lambda: "&lt.csv exists" in dialog.message.text())
    assert dialog.message.textFormat() == Qt.TextFormat.PlainText
    user.type_into(dialog.place.editor, "other")
    user.wait((tmp_path / "other.csv").exists)
    dialog.abandon()
    assert (tmp_path / "&lt.csv").read_text() == "mine"


@pytest.mark.parametrize("how", ["cancel", "abandon"])
def test_cancelling_leaves_nothing(endless, show, user, tmp_path, how):
    dialog, before = show(), set(tmp_path.iterdir())
    click(dialog.go)
    user.wait(lambda: endless.is_set() and dialog.bar.text() == "50%")
    assert not dialog.go.isEnabled()
    if how == "cancel":
        click(dialog.cancel)
        user.wait(lambda: "Cancelled" in dialog.message.text())
    else:
        dialog.abandon()
    assert (set(tmp_path.iterdir()), dialog.isVisible()) == (before, how == "cancel")


def test_importing_asks_what_is_unclear_and_makes_a_new_project(user, video, tmp_path, qtbot):
    shutil.copy(video, taken := video.with_suffix(".covey"))
    (tmp_path / "theirs.csv").write_text("frame,id,x,y,w,h\n5,0,1,2,30,40\n")
    dialog = ImportDialog(user.window, tmp_path, [video])
    dialog.open()
    click(dialog.go)
    assert "Choose the file" in dialog.message.text()
    user.type_into(dialog.tracks.editor, "theirs.csv")
    user.wait(lambda: "from 0 or from 1" in dialog.message.text())
    dialog.first_frame.setCurrentText("Numbered 1")
    with qtbot.waitSignal(dialog.imported, timeout=20_000) as done:
        click(dialog.go)
    path, notes = done.args
    assert (taken.read_bytes(), "0 is now 1" in notes) == (video.read_bytes(), True)
    with Project.open(path) as project:
        assert project.rows()["frame"].tolist() == [4]


def test_an_import_takes_the_place_of_a_project_that_was_only_looked_at(user, video, tmp_path):
    (tmp_path / "theirs.txt").write_text("1,0,11,21,30,40\n2,0,12,21,30,40\n")
    user.open(video)
    user.press("Ctrl+I")
    user.type_into(user.dialog(ImportDialog).tracks.editor, "theirs.txt")
    assert "0 is now 1" in user.dialog(QMessageBox).informativeText()
    assert (user.window.project.path, len(user.session.spans)) == (video.with_suffix(".covey"), 1)


def test_closing_the_window_cancels_an_export(endless, show, user, tmp_path):
    dialog, before = show(), set(tmp_path.glob(".*"))
    click(dialog.go)
    user.wait(endless.is_set)
    user.window.close()
    assert set(tmp_path.glob(".*")) == before
