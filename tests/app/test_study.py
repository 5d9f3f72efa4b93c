import csv
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDoubleSpinBox

from covey.app.model.worker import State
from covey.app.study.queue import BatchWindow
from covey.core.batch.pools import LocalPool
from covey.core.regions.fence import NOWHERE, fence_of
from covey.core.regions.layout import read_layout
from covey.core.regions.shaping import handles, middle

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def study_tab(user):
    user.workspace.tabs.setCurrentWidget(user.workspace.study)
    return user.workspace.study


def take_pen(user, role, shape):
    actions = study_tab(user).pens[role].menu().actions()
    next(action for action in actions if action.text() == shape).trigger()


def click_at(user, x, y):
    QTest.qWait(20)
    user.click((x, y, 0, 0))


def regions(user):
    return read_layout(user.session.project).regions


def read(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def near(points):
    return pytest.approx(np.array(points), abs=1.5)


def test_regions_are_drawn_reshaped_deleted_and_brought_back(user, video):
    user.open(video)
    take_pen(user, "arena", "Ellipse")
    assert "Esc cancels" in user.workspace.banner.text()
    user.drag((40, 30), (300, 250))
    assert "Esc cancels" not in user.workspace.banner.text()
    assert (regions(user)[0].shape, user.session.project.examples) == ("ellipse", [])
    user.drag((300, 250), (340, 270))
    user.drag(middle(regions(user)[0]), middle(regions(user)[0]) + np.array([20, 0]))
    assert np.sort(regions(user)[0].points, axis=0) == near([(60, 30), (360, 270)])

    take_pen(user, "zone", "Polygon")
    corners = [(100, 100), (200, 100), (150, 200)]
    for corner in [*corners, corners[0]]:
        click_at(user, *corner)
    QTest.keyClicks(QApplication.focusWidget(), "Nest\r")
    assert (regions(user)[1].name, np.array(regions(user)[1].points)) == ("Nest", near(corners))
    user.type_into(user.workspace.study.form.name, "arena 1")
    assert "cannot both be called" in user.workspace.banner.text()

    user.workspace.view.setFocus()
    user.press("Del")
    assert [region.name for region in regions(user)] == ["Arena 1"]
    user.press("Ctrl+Z")
    assert [region.name for region in regions(user)] == ["Arena 1", "Nest"]


def test_a_box_drawn_by_an_arenas_wall_does_not_move_the_arena(user, video):
    user.open(video)
    take_pen(user, "arena", "Rectangle")
    user.drag((40, 30), (300, 250))
    before = regions(user)
    user.draw((40, 100, 30, 30))
    assert (regions(user), len(user.session.project.examples)) == (before, 1)


def test_a_plate_is_laid_out_by_keyboard(user, video):
    user.open(video)
    take_pen(user, "arena", "Grid of wells")
    for keys in [*["Shift+Left"] * 9, *["Shift+Up"] * 5, "Space"]:
        user.press(keys)
    for keys in [*["Shift+Right"] * 18, *["Shift+Down"] * 10, "Space"]:
        user.press(keys)
    for keys in ("2", "Tab", "3", "Return"):
        user.press(keys)
    user.workspace.study.regions.setFocus()
    user.press("Alt+Right")
    (plate,) = regions(user)
    assert (plate.grid.rows, plate.grid.columns, plate.animals) == (2, 3, 1)
    assert handles(plate)[[0, 2]] == pytest.approx(np.array([(111, 100), (291, 200)]), abs=0.01)
    assert (user.session.frame, user.session.playhead.is_playing) == (0, False)
    take_pen(user, "ignore", "Rectangle")
    user.press("Space")
    user.press("Esc")
    user.press("Right")
    user.wait(lambda: user.session.frame == 1)
    assert regions(user) == (plate,)


def test_from_a_scale_to_plots_and_a_table_and_a_late_arena(ready, video, scene):
    user, study = ready, study_tab(ready)
    QTest.mouseClick(study.set_scale, LEFT)
    user.drag((100, 20), (300, 20))
    user.type_into(user.dialog(QDialog).findChild(QDoubleSpinBox), "100")
    user.activate()
    user.workspace.view.setFocus()
    user.track_to_the_end()

    QTest.mouseClick(study.table, LEFT)
    user.choose_file(table := video.with_name("table.csv"))
    user.wait(table.exists)
    ratios = [float(row["distance_mm"]) / float(row["distance_px"]) for row in read(table)]
    assert ratios == pytest.approx([0.5] * scene.animals, rel=0.02)

    QTest.mouseClick(study.show_plots, LEFT)
    plots = study.plots
    user.wait(lambda: plots.charts)
    assert len(plots.charts.trails) == scene.animals
    QTest.qWait(50)
    place = plots.speed.getViewBox().mapViewToScene(QPointF(60 / scene.fps, 1))
    QTest.mouseClick(plots.speed.viewport(), LEFT, PLAIN, plots.speed.mapFromScene(place))
    user.wait(lambda: abs(user.session.frame - 60) <= 1)
    assert plots.speed.marker.value() == pytest.approx(user.session.frame / scene.fps)
    user.session.select([2])
    user.wait(lambda: list(plots.charts.trails) == [2])
    for action in plots.save.menu().actions():
        action.trigger()
        user.choose_file(picture := video.with_name(f"{action.text()[:-1]}.png"))
        assert QImage(str(picture)).width() > 600
        assert not QImage(str(picture)).allGray() or "Speed" in picture.name

    x, _, w, _ = user.session.project.examples[0].box
    take_pen(user, "ignore", "Rectangle")
    user.drag((250, 0) if x + w < 250 else (0, 0), (399, 299) if x + w < 250 else (150, 299))
    user.wait(lambda: "re-track" in plots.note.text())
    QTest.mouseClick(study.retrack, LEFT)
    user.wait(lambda: user.session.state is State.IDLE and "Click" in plots.note.text())
    project = user.session.project
    assert NOWHERE not in fence_of(project).arena_at(project.rows_at(60)["centroid"])
    user.press("Ctrl+W")
    assert user.workspace is None


def test_the_queue_ranks_opens_and_takes_corrections_in(ready, video, tmp_path, monkeypatch):
    monkeypatch.setattr(LocalPool, "_run", lambda pool, job: job.run(pool._template))
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    user, trials = ready, tmp_path / "trials"
    trials.mkdir()
    shutil.copy(video, trials / "a.mp4")
    (trials / "broken.mp4").write_text("no video")

    def run():
        QTest.mouseClick(queue.start, LEFT)
        user.wait(lambda: not queue.runner.is_running)
        return len(read(tmp_path / f"{video.stem} results" / "summary.csv"))

    QTest.mouseClick(study_tab(user).batch, LEFT)
    queue = user.dialog(BatchWindow)
    QTest.mouseClick(queue.add_folder, LEFT)
    user.choose_file(trials, then_activate=False)
    assert run() == 5
    failed, done = map(queue.table.topLevelItem, range(2))
    assert (failed.text(0), failed.text(3)[:6], done.text(1)) == ("broken.mp4", "Failed", "5")
    QTest.mouseClick(queue.table.viewport(), LEFT, PLAIN, queue.table.visualItemRect(done).center())
    assert (user.session.project.video_path.name, queue.isVisible()) == ("a.mp4", False)

    result = user.session.project.path
    user.window.close()
    user.launch()
    user.open(result)
    user.session.select([2])
    user.window.commands.delete_track.trigger()
    user.window.commands.batch.trigger()
    queue = user.dialog(BatchWindow)
    assert queue.setup.text() == str(video.with_suffix(".covey"))
    assert run() == 4
