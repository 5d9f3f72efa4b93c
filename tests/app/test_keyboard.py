import re

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

LEFT = Qt.MouseButton.LeftButton


def aim_at(user, x, y):
    view = user.workspace.view
    step = 2 * view.canvas.viewPixelSize()[0]
    apart = (QPointF(x, y) - view.crosshair.place) / step
    for steps, keys in ((apart.x(), ("Left", "Right")), (apart.y(), ("Up", "Down"))):
        strides, rest = divmod(abs(round(steps)), 10)
        for held in ["Shift+"] * strides + [""] * rest:
            user.press(held + keys[steps > 0])


def test_the_first_example_is_drawn_and_an_outline_refused_without_a_mouse(user, video, drawn):
    user.open(video)
    x, y, w, h = drawn[1]
    user.press("Return")
    for corner in ((x, y), (x + w, y + h)):
        assert "corner" in user.workspace.banner.text()
        aim_at(user, *corner)
        user.press("Return")
    session = user.session
    assert session.project.examples[0].box == pytest.approx(drawn[1], abs=2)
    user.wait(lambda: session.detections)
    user.press("Tab")
    user.press("Tab")
    outline = sorted(session.detections)[1]
    user.press("X")
    assert session.frame == 0
    assert not session.project.examples[1].is_animal
    assert session.project.examples[1].box == pytest.approx(outline)

    for key in ("Return", "Return", "Shift+Left", "Shift+Up", "Esc", "Right"):
        user.press(key)
    assert (len(session.project.examples), session.playhead.frame) == (2, 1)


def test_no_key_has_two_meanings(ready):
    commands = ready.window.commands
    menus = [[a.text() for group in menu for a in group] for menu in commands.menus.values()]
    for texts in [*menus, list(commands.menus)]:
        letters = [re.search("&(.)", text)[1].lower() for text in texts]
        assert len(set(letters)) == len(letters), texts
    keys = [key.toString() for action in commands.all for key in action.shortcuts()]
    assert len(set(keys)) == len(keys)


def test_panels_get_their_keys_and_give_them_back(user, video):
    user.open(video)
    workspace = user.workspace
    for key in ("Ctrl+4", "F6", "Right"):
        user.press(key)
    assert workspace.tabs.currentWidget() is workspace.parameters
    for key in ("Tab", "Tab", "Space"):
        user.press(key)
    assert (user.session.overlays.scores, user.session.playhead.is_playing) == (True, False)
    user.press("Esc")
    assert workspace.view.hasFocus()

    workspace.parameters.rows["rho1"].editor.setFocus()
    bar = workspace.tabs.tabBar()
    QTest.mouseClick(bar, LEFT, pos=bar.tabRect(0).center())
    assert workspace.view.hasFocus()
    user.press("Ctrl+G")
    QTest.keyClicks(QApplication.focusWidget(), "17\r")
    assert (user.session.playhead.frame, workspace.view.hasFocus()) == (17, True)


def test_a_number_that_is_typed_counts_when_track_is_clicked(ready):
    editor = ready.workspace.animals.count.editor
    editor.setFocus()
    editor.selectAll()
    QTest.keyClicks(editor, "3")
    ready.click_button(ready.window.commands.track)
    assert ready.session.project.settings.animals == 3


def test_one_undo_takes_regions_and_examples_in_the_order_they_were_made(user, video, drawn):
    user.open(video)
    study, commands = user.workspace.study.model, user.window.commands

    def counts():
        return len(study.layout.regions), len(user.session.project.examples)

    states = [counts()]
    for change in ("zone", "example", "zone"):
        if change == "zone":
            study.add("zone", {"shape": "rectangle", "points": [(10, 10), (90, 90)]})
        else:
            user.draw(drawn[1])
        states.append(counts())
    assert states == [(0, 0), (1, 0), (1, 1), (2, 1)]
    for action, expected in ((commands.undo, states[-2::-1]), (commands.redo, states[1:])):
        for state in expected:
            user.click_button(action)
            assert counts() == state
        assert not action.isEnabled()


def test_a_complaint_goes_once_it_is_mended(ready):
    study, banner = ready.workspace.study.model, ready.workspace.banner
    study.add("arena", {"shape": "rectangle", "points": [(0, 0), (4, 4)]})
    ready.wait(lambda: "No example lies" in banner.text())
    ready.press("Ctrl+Z")
    assert "No example lies" not in banner.text()


def test_spot_check_answers_are_not_forgotten_by_one_slip_and_the_panel_is_remembered(ready, video):
    ready.track_to_the_end()
    ready.press("Ctrl+K")
    ready.wait(lambda: ready.session.frame in ready.session.playhead.loop)
    ready.press("Y")
    for answer, left in (("Cancel", 1), ("Start again", 0)):
        ready.window.commands.check_again.trigger()
        next(b for b in ready.dialog(QMessageBox).buttons() if answer in b.text()).click()
        assert sum(rate.asked for rate in ready.workspace.checker.check.rates().values()) == left
    ready.window.close_project()
    ready.window.open(video)
    assert ready.workspace.tabs.currentWidget() is ready.workspace.spot_check


def test_the_display_dialog_keeps_its_own_keys(user, video):
    user.open(video)
    user.press("Ctrl+D")
    user.wait(user.workspace.display.sliders["brightness"].hasFocus)
    user.press("Right")
    user.press("Esc")
    assert (user.session.overlays.brightness, user.session.playhead.frame) == (0.02, 0)
    assert not user.workspace.display.isVisible()
