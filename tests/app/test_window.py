import csv
import threading

import numpy as np
import pastures
import pytest
from exactly import exact
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox

from covey.app.model.worker import State
from covey.core.formats.mot import read_mot
from covey.core.project import Origin, Project
from covey.core.settings import Settings
from covey.core.tracking.body_tracker import BodyTracker
from covey.core.video.writing import write_video

SHIFT, LEFT = Qt.KeyboardModifier.ShiftModifier, Qt.MouseButton.LeftButton


def test_open_draw_track_fix_export_and_reopen(user, video, drawn, scene, tmp_path):
    user.open(video)
    assert "Drag a box" in user.workspace.banner.text()
    user.draw(drawn[1])
    user.wait(lambda: len(user.session.detections) == scene.animals)
    user.click_button(user.window.commands.track)
    user.wait(lambda: user.session.state is State.IDLE)
    assert user.workspace.animals.animals.count() == scene.animals

    user.scrub_to(100)
    first, second = user.session.box_of(1), user.session.box_of(2)
    user.click(first)
    user.click(second, SHIFT)
    user.press("S")
    assert user.session.box_of(1) == second
    user.press("Ctrl+Z")
    assert user.session.box_of(1) == first
    user.press("Ctrl+Shift+Z")

    for format, name in (("mot", "tracks.txt"), ("csv", "tracks.csv")):
        user.export(format, tmp_path / name)
    exported = read_mot(tmp_path / "tracks.txt")
    np.testing.assert_allclose(exported["box"][100 * scene.animals], second, atol=0.01)
    table = list(csv.DictReader((tmp_path / "tracks.csv").read_text().splitlines()))
    assert len(table) == len(exported) == scene.animals * scene.frames

    user.window.close()
    user.launch()
    user.window.commands.recent.actions()[0].trigger()
    user.wait(lambda: user.workspace and user.session.frame == 100)
    assert user.session.box_of(1) == second
    user.press("Ctrl+Z")
    assert user.session.box_of(1) == first


def test_move_resize_add_delete_and_reassign(ready):
    user, session = ready, ready.session
    user.track_to_the_end()
    user.window.commands.neighbours.trigger()
    user.scrub_to(5)
    original = session.project.rows()
    x, y, w, h = box = session.box_of(3)
    user.click(box)
    user.drag((x + w / 2, y + h / 2), (x + w / 2 + 20, y + h / 2))
    assert session.box_of(3) == pytest.approx((x + 20, y, w, h), abs=1)
    x, y, w, h = session.box_of(3)
    user.drag((x + w, y + h), (x + w + 12, y + h + 9))
    assert session.box_of(3) == pytest.approx((x, y, w + 12, h + 9), abs=1.5)

    user.press("Del")
    assert session.box_of(3) is None
    for expected in (3, 6):  # the selected animal that lacks a box, and then a new one
        user.press("I")
        user.draw((30 * expected, 10, 25, 25))
        assert session.rows["origin"][session.rows["animal"] == expected] == Origin.DRAWN

    user.click(session.box_of(1))
    user.press("R")
    dialog = user.dialog(QInputDialog)
    dialog.setTextValue("A new animal")
    dialog.accept()
    user.activate()
    assert session.project.rows_at(119)["animal"].tolist() == [2, 3, 4, 5, 7]
    for _ in range(6):
        user.press("Ctrl+Z")
    assert exact(session.project.rows()) == exact(original)


def test_not_an_animal_and_a_blank_box(ready):
    session = ready.session
    ready.click(max(session.detections, key=lambda box: box.y))
    ready.press("X")
    ready.wait(lambda: len(session.detections) <= 4 and not session.awaits_preview)
    ready.press("Ctrl+Z")
    ready.wait(lambda: len(session.detections) == 5)
    ready.draw((20, 20, 30, 30))
    assert "blank background" in ready.workspace.banner.text()
    assert len(session.project.examples) == 1


def test_scrub_tune_pause_and_resume_in_mid_run(ready, gate):
    session, workspace = ready.session, ready.workspace
    ready.press("T")
    ready.wait(lambda: session.frame == 39 and "fps" in workspace.status.figures.text())
    assert len(session.rows) == 5
    ready.scrub_to(10)
    assert (len(session.rows), session.state) == (5, State.TRACKING)
    workspace.tabs.setCurrentWidget(workspace.parameters)
    ready.type_into(workspace.parameters.rows["rho2"].editor, "0.5")
    ready.press("T")
    gate.set()
    ready.wait(lambda: session.state is State.PAUSED)
    assert session.project.next_frame == 41
    ready.track_to_the_end()
    assert {f: s.rho2 for f, s in session.project.settings_history().items()} == {0: 0.1, 41: 0.5}


def test_a_change_while_paused_shows_at_once_and_retracking_applies_it(ready):
    session, panel = ready.session, ready.workspace.parameters
    ready.track_to_the_end()
    ready.scrub_to(60)
    ready.workspace.tabs.setCurrentWidget(panel)
    ready.click(session.box_of(1))
    ready.wait(lambda: not session.awaits_preview)
    for tick in panel.overlays.values():
        before = ready.workspace.view.grab().toImage()
        tick.click()
        ready.wait(lambda: session.insight and not session.awaits_preview)
        assert ready.workspace.view.grab().toImage() != before
    kept = session.insight.kept_features[0]
    ready.type_into(panel.rows["rho1"].editor, "0.02")
    ready.wait(lambda: session.insight.kept_features[0] < kept)
    assert f"keeps {session.insight.kept_features[0]} of" in panel.kept_features.text()

    ready.press("Ctrl+R")
    ready.wait(lambda: session.state is State.IDLE)
    assert {f: s.rho1 for f, s in session.project.settings_history().items()} == {
        0: 0.001,
        60: 0.02,
    }
    QTest.mouseClick(panel.rows["rho1"].reset, LEFT)
    assert session.project.settings == Settings()


def test_stop_ends_the_run_and_settles_what_there_is(ready, gate):
    ready.press("T")
    ready.wait(lambda: ready.session.frame == 39)
    ready.press("Shift+T")
    gate.set()
    ready.wait(lambda: ready.session.state is State.IDLE)
    assert (ready.session.project.next_frame, ready.session.project.census.animals) == (41, 5)


def test_closing_in_mid_run_keeps_what_was_tracked(ready, gate):
    ready.press("T")
    ready.wait(lambda: ready.session.frame == 39)
    path, worker = ready.session.project.path, ready.session.worker
    threading.Thread(target=lambda: worker._halt.wait() and gate.set()).start()
    ready.window.close()
    with Project.open(path) as project:
        assert (project.next_frame, len(project.rows())) == (41, 41 * 5)


def test_a_failure_in_the_worker_is_shown_and_loses_nothing(ready, monkeypatch):
    step = BodyTracker.step

    def failing(self, frame, *rest, **named):
        return step(self, frame, *rest, **named) if frame < 30 else 1 / 0

    with monkeypatch.context() as patched:
        patched.setattr(BodyTracker, "step", failing)
        ready.track_to_the_end()
        message = ready.dialog(QMessageBox)
    assert "division by zero" in message.text()
    assert len(ready.session.project.rows()) == 30 * 5
    message.accept()
    ready.activate()
    ready.track_to_the_end()
    assert len(ready.session.project.rows()) == 120 * 5


def test_drop_play_step_zoom_and_pan(user, video):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(video)])
    how = Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(99, 99), *how))
    QApplication.sendEvent(user.window, QDropEvent(QPointF(99, 99), *how))
    session, canvas = user.session, user.workspace.view.canvas
    for keys, frame in (("D", 1), ("Shift+Right", 26), ("Left", 25), ("End", 119), ("Home", 0)):
        user.press(keys)
        user.wait(lambda frame=frame: session.frame == frame)
    user.press("Space")
    user.wait(lambda: session.frame > 3)
    user.press("Space")
    assert not session.playhead.is_playing

    whole = canvas.viewRect()
    user.press("=")
    assert canvas.viewRect().width() == pytest.approx(whole.width() / 1.5)
    user.press("V")
    user.drag((200, 150), (150, 150))
    assert canvas.viewRect().center().x() == pytest.approx(250, abs=2)
    user.press("Ctrl+W")
    assert not video.with_suffix(".covey").exists()  # only looked at, so nothing is left behind


def test_a_bad_file_gets_a_message_and_leaves_the_open_project_alone(ready, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a film")
    ready.window.open(tmp_path / "broken.mp4")
    assert "broken.mp4 cannot be read" in ready.dialog(QMessageBox).text()
    assert len(ready.session.project.examples) == 1


@pytest.mark.parametrize(
    ("button", "method"), [("Download", "network proposes"), ("Do without", "scans the whole")]
)
def test_it_asks_before_downloading_the_network(
    user, no_network, monkeypatch, tmp_path, button, method
):
    downloads = []
    monkeypatch.setattr(
        "covey.core.network.weights.download", lambda report: downloads.append(report(5_000_000))
    )
    monkeypatch.setattr("covey.core.engine.probe.Detr", pastures.StandIn)
    write_video(tmp_path / "pan.mp4", map(pastures.picture, range(pastures.FRAMES)), pastures.FPS)
    user.open(tmp_path / "pan.mp4")
    user.draw(pastures.boxes_on(0)[0])
    question = user.dialog(QMessageBox)
    assert ("167 MB" in question.informativeText(), downloads) == (True, [])
    QTest.mouseClick(next(each for each in question.buttons() if each.text() == button), LEFT)
    user.wait(lambda: user.session.detections)
    assert (method in user.session.method_summary, len(downloads)) == (True, button == "Download")


def test_a_retrack_can_be_undone(ready):
    ready.track_to_the_end()
    before = exact(ready.session.project.rows())
    ready.scrub_to(100)
    ready.session.change_settings(Settings.from_preset("lu"))
    ready.press("Ctrl+R")
    ready.wait(lambda: ready.session.state is State.IDLE)
    assert exact(ready.session.project.rows()) != before
    ready.press("Ctrl+Z")
    assert exact(ready.session.project.rows()) == before


def test_a_click_on_an_animal_without_a_box_says_why(ready):
    session = ready.session
    box = max(session.detections, key=lambda box: box.y)
    session.change_settings(Settings(threshold=2))
    ready.wait(lambda: len(session.detections) == 1)
    ready.click(box)
    ready.wait(lambda: "Strictness asks for 2.00" in ready.workspace.banner.text())


def test_corrections_work_while_tracking_runs(ready, gate):
    session = ready.session
    ready.press("T")
    ready.wait(lambda: session.frame == 39)
    ready.scrub_to(5)
    ready.press("I")
    ready.draw((20, 20, 30, 30))
    ready.wait(lambda: not session.pursued)
    gate.set()
    ready.wait(lambda: session.state is State.IDLE)
    rows = session.project.rows_at(5)
    np.testing.assert_allclose(rows["box"][rows["verified"]], [(20, 20, 30, 30)], atol=1)
