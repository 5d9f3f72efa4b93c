import flaws
import numpy as np
import pytest
from exactly import exact
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QLineEdit, QTextBrowser

from covey.core.boxes import Box
from covey.core.evaluation import evaluate
from covey.core.project import Origin, Project
from covey.core.project.edits import Naming
from covey.core.review import Kind
from covey.core.review.spot_check import Rate

SHIFT, LEFT = Qt.KeyboardModifier.ShiftModifier, Qt.MouseButton.LeftButton
PLAIN = Qt.KeyboardModifier.NoModifier


@pytest.fixture
def user(user, flawed):
    flawed.close()
    user.open(flawed.path)
    user.wait(lambda: user.session.doubts)
    return user


def track(user, animal):
    rows = user.session.project.rows()
    return rows[rows["animal"] == animal]


def drag_along_lane(user, animal, first, last):
    timeline = user.workspace.timeline
    y = int(timeline.lanes.edges[timeline.lanes.animals.tolist().index(animal)]) + 3
    start, end = (QPoint(round(timeline.axis.x_at(n + 0.5)), y) for n in (first, last))
    QTest.mousePress(timeline, LEFT, PLAIN, start)
    QTest.mouseMove(timeline, end)
    QTest.mouseRelease(timeline, LEFT, PLAIN, end)
    user.wait(lambda: user.session.frame == last)


def test_the_review_mends_every_fault_by_keys_alone(user, scene):
    reviewer, view = user.workspace.reviewer, user.workspace.view
    assert "4 moments may be wrong" in user.workspace.banner.text()
    whole = view.canvas.viewRect().width()
    user.press("N")
    assert user.session.playhead.is_playing
    user.wait(lambda: not user.workspace.review.portraits.cells[2][1].pixmap().isNull())
    keys = {Kind.JUMP: "S", Kind.FALSE_TRACK: "X", Kind.GAP: "G", Kind.DEATH: "G"}
    widths = []
    while reviewer.doubts:
        doubt, left = reviewer.current, len(reviewer.doubts)
        assert user.workspace.banner.text() == doubt.question
        widths.append(view.canvas.viewRect().width())
        user.press(keys[doubt.kind])
        user.wait(lambda left=left: len(reviewer.doubts) < left)
        if keys[doubt.kind] == "G":  # it stays, to show what was followed
            assert "settled" in user.workspace.banner.text()
            user.press("N")
    assert min(widths) < whole / 2
    assert evaluate(user.session.project.rows(), scene.truth(), scene.body_px).idf1 == 100
    assert user.session.moment is None


def test_a_moment_loops_and_skipping_goes_round_the_list(user):
    reviewer, session, shown = user.workspace.reviewer, user.session, []
    session.view_changed.connect(lambda: shown.append(session.frame))
    user.press("N")
    user.wait(lambda: (np.diff(shown[3:]) < 0).any())
    assert set(shown[3:]) <= set(session.playhead.loop)
    asked = [reviewer.current]
    for _ in range(4):
        user.press("N")
        asked.append(reviewer.current)
    assert asked == [*reviewer.doubts, reviewer.doubts[0]]
    user.press("N")
    user.press("Shift+N")
    assert reviewer.current == asked[0]
    user.press("Y")
    user.wait(lambda: len(reviewer.doubts) == 3)
    user.press("Esc")
    assert not (session.moment or session.playhead.is_playing)


def test_edits_fall_on_the_frames_chosen_on_the_timeline(user):
    drag_along_lane(user, 5, 10, 19)
    assert (user.session.chosen_frames, user.session.selection) == (range(10, 20), [5])
    user.press("H")
    assert track(user, 5)["hidden"].nonzero()[0].tolist() == list(range(10, 20))
    drag_along_lane(user, 5, 30, 39)
    user.press("Del")
    assert len(track(user, 5)) == 110
    user.press("Shift+K")
    assert np.sum(track(user, 5)["origin"] == Origin.INTERPOLATED) == 10
    user.press("Ctrl+A")
    user.press("P")
    assert track(user, 5)["verified"].all()

    user.scrub_to(flaws.SWAPPED_AT)
    user.press("[")
    user.scrub_to(flaws.SWAPPED_AT + 9)
    user.press("]")
    before = track(user, 1)["box"]
    user.click(user.session.box_of(1))
    user.click(user.session.box_of(2), SHIFT)
    user.press("S")
    assert (track(user, 1)["box"] != before).any(1).nonzero()[0].tolist() == list(range(60, 70))


def test_split_merge_nudge_name_and_out_of_view_by_keys(user):
    session = user.session
    user.scrub_to(100)
    user.press("Tab")
    user.press("C")
    assert len(track(user, 1)) == 100
    drag_along_lane(user, 6, 100, 100)
    session.select([1, 6])
    user.press("M")
    assert (len(track(user, 1)), session.selection) == (120, [1])

    x, y, w, h = session.box_of(1)
    user.press("Ctrl+Right")
    user.press("Ctrl+Shift+Down")
    moved = session.box_of(1)
    assert (moved.x > x, moved.y, moved.w, moved.h > h) == (True, y, w, True)
    assert track(user, 1)["origin"][99:102].tolist() == [2, 3, 2]

    user.press("F2")
    dialog = user.dialog(QDialog)
    dialog.findChild(QLineEdit).setText("<b>Zoë")
    dialog.findChild(QComboBox).setCurrentText("beetle")
    dialog.accept()
    user.activate()
    assert session.names == {1: Naming(name="<b>Zoë", label="beetle")}
    assert "<b>Zoë" in user.workspace.animals.animals.item(0).text()
    user.press("O")
    assert len(track(user, 1)) == 100
    user.press("Tab")
    user.press("E")
    assert len(session.selected_animals) == 2


def test_a_missed_animal_is_boxed_once_and_joins_its_track(user, scene):
    user.scrub_to(105)
    truth = scene.truth()
    user.press("I")
    user.draw(truth["box"][(truth["frame"] == 105) & (truth["animal"] == 4)][0])
    user.wait(lambda: not user.session.pursued)
    assert (len(track(user, 4)), user.session.selection) == (120, [4])
    user.press("Ctrl+Z")
    assert len(track(user, 4)) == flaws.LOST_AT


def test_closing_while_a_box_is_followed_keeps_it(user, flawed):
    user.press("I")
    user.draw((20, 20, 30, 30))
    user.window.close()
    with Project.open(flawed.path) as project:
        assert Origin.DRAWN in project.rows_at(0)["origin"]


def test_the_spot_check_counts_answers(user):
    checker = user.workspace.checker
    user.press("Ctrl+K")
    for key in "YXY":
        user.wait(lambda: user.session.frame in user.session.playhead.loop)
        user.press(key)
    assert list(checker.check.rates().values()) == [Rate(0, 1), Rate(1, 1), Rate(0, 1)]
    assert "1 of 1" in user.workspace.spot_check.rates.text()
    assert user.session.project.history.to_undo is None


def test_the_view_and_the_timeline_adjust(user):
    view, timeline = user.workspace.view, user.workspace.timeline
    place = QPointF(timeline.axis.x_at(100), 50)
    turn = QPoint(), QPoint(0, 360), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(timeline, QWheelEvent(place, place, *turn, False))
    assert timeline.axis.stop - timeline.axis.start == pytest.approx(120 / 1.3**3)
    assert timeline.axis.frame_at(place.x()) == pytest.approx(100)

    user.press("Tab")
    user.press("Z")
    user.press("Shift+Right")
    user.wait(lambda: user.session.frame == 25)
    x, y, w, h = user.session.box_of(1)
    assert view.centre_xy == pytest.approx((x + w / 2, y + h / 2))

    display = user.workspace.display
    for change in (
        lambda: display.sliders["brightness"].setValue(30),
        lambda: display.sliders["contrast"].setValue(30),
        lambda: display.labels.setCurrentText("None"),
        lambda: display.trail.setValue(0.2),
    ):
        before = view.grab().toImage()
        change()
        assert view.grab().toImage() != before


def test_no_key_has_two_jobs_and_the_sheet_lists_them(user):
    keys = [key.toString() for action in user.window.commands.all for key in action.shortcuts()]
    assert len(set(keys)) == len(keys)
    user.press("F1")
    sheet = user.dialog(QDialog).findChild(QTextBrowser).toPlainText()
    assert all(words in sheet for words in ("Merge two tracks", "Next doubt", "Resize the box"))


def test_undo_while_a_box_is_followed_takes_back_that_and_nothing_else(user):
    user.press("Tab")
    user.press("K")
    user.press("Esc")
    before = exact(user.session.project.rows())
    user.workspace.corrector.add_box(Box(20, 20, 30, 30))
    user.workspace.window().commands.undo.trigger()
    user.workspace.corrector.add_box(Box(300, 20, 30, 30))
    user.wait(lambda: not user.session.pursued)
    user.press("Ctrl+Z")
    assert exact(user.session.project.rows()) == before


def test_a_doubt_that_was_mended_by_hand_cannot_be_answered_back(user):
    user.press("N")
    user.press("Space")
    user.scrub_to(flaws.SWAPPED_AT)
    user.press("Shift+S")
    user.wait(lambda: "settled" in user.workspace.banner.text())
    user.press("Y")
    assert len(user.session.project.history.done) == 1
    assert user.workspace.reviewer.current.kind is not Kind.JUMP
