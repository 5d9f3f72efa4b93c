import time

import pytest
from cameras import FRAMES, encode, number_on, numbered
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QListWidget, QMessageBox, QProgressDialog, QPushButton

from covey.app.video_dialogs import CaptureRateDialog


def test_several_files_are_joined_once_the_order_is_confirmed(user, tmp_path):
    encode(tmp_path / "part2.mp4")
    encode(tmp_path / "part10.mp4", draw=lambda number: numbered(FRAMES + number))
    user.press("Ctrl+O")
    user.choose_file(f'"{tmp_path}/part10.mp4" "{tmp_path}/part2.mp4"', then_activate=False)
    user.dialog(QListWidget).parent().accept()
    user.wait(lambda: user.workspace)
    user.session.playhead.seek(47)
    user.wait(lambda: number_on(user.session.picture) == 47)


def test_a_time_lapse_is_given_by_its_interval_and_kept(user, tmp_path):
    user.open(encode(tmp_path / "a.mp4"))
    user.window.commands.capture_rate.trigger()
    dialog = user.dialog(CaptureRateDialog)
    dialog.unit.setCurrentText("minutes between frames")
    user.type_into(dialog.number, "2")
    user.window.close_project()
    user.activate()
    user.open(tmp_path / "a.mp4")
    assert user.session.project.times_s[3] == pytest.approx(360)


def test_a_moved_video_is_asked_for(ready, video, tmp_path):
    project = ready.session.project.path
    ready.window.close_project()
    (tmp_path / "away").mkdir()
    moved = video.rename(tmp_path / "away" / "other name.mp4")
    ready.window.open(project)
    box = ready.dialog(QMessageBox)
    assert "is missing" in box.text()
    next(button for button in box.buttons() if "the video" in button.text()).click()
    ready.choose_file(moved)
    ready.wait(lambda: ready.workspace)
    assert (ready.session.project.video_path, ready.session.has_example) == (moved, True)
    assert not any(dialog.isVisible() for dialog in ready.window.findChildren(QDialog))


def test_a_damaged_frame_is_told_and_can_be_gone_to(user, tmp_path):
    (folder := tmp_path / "a").mkdir()
    for number in range(12):
        Image.fromarray(numbered(number)).save(folder / f"{number}.png")
    (folder / "9.png").write_bytes(b"")
    user.window.open(folder)
    note = user.workspace.faults
    assert not note.isVisible()
    user.session.playhead.play(True)
    user.wait(lambda: user.session.frame == 11)
    assert note.isVisible() and "1 damaged frame (9)" in note.label.text()
    note.button.click()
    user.wait(lambda: user.session.frame == 9)
    assert note.label.text().startswith("This frame is damaged.")


def test_a_slow_first_reading_shows_progress_and_can_be_cancelled(user, tmp_path, monkeypatch):
    def endless(path, progress):
        while True:
            progress(0.5)
            time.sleep(0.01)

    def cancel_at_half():
        for dialog in user.window.findChildren(QProgressDialog):
            if dialog.value() == dialog.maximum() / 2 > 0:
                dialog.findChild(QPushButton).click()

    monkeypatch.setattr("covey.core.video.container.index_file", endless)
    timer = QTimer(user.window, interval=20, timeout=cancel_at_half)
    timer.start()
    user.window.open(encode(tmp_path / "a.mkv"))
    assert (user.workspace, list(tmp_path.glob("*.covey"))) == (None, [])


def test_a_video_opens_while_its_namesake_is_open(ready, video):
    ready.window.open(other := encode(video.with_suffix(".avi")))
    assert ready.window.project.video_path == other
