import gc
import threading

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QColor, QPalette

from covey.app.garbage import GarbageCollector
from covey.app.timeline.layout import Lanes


def test_icons_questions_and_the_timeline_follow_a_change_to_dark(user, video):
    user.open(video)
    timeline, icon = user.workspace.timeline, user.window.commands.play.icon()
    for scheme in ("#f0f0f0", "#202020"):
        palette = QPalette(QColor(scheme))
        user.window.setPalette(palette)
        assert icon.pixmap(32).toImage().pixelColor(16, 16) == palette.text().color()
        assert user.workspace.review.question.palette().windowText() == palette.windowText()
        assert timeline.grab().toImage().pixelColor(200, 60) == palette.base().color()


def test_crowded_lanes_keep_as_many_numbers_as_fit():
    heights = Lanes.fitted(np.arange(1, 49), [20], 140).labelled([20], 9)
    assert 20 in heights
    assert len(heights) >= 9
    assert np.diff(sorted(heights.values())).min() >= 9


def test_garbage_is_collected_on_the_main_thread_alone(qtbot):
    class Cycle:
        def __del__(self):
            threads.add(threading.current_thread())

    def litter():
        for _ in range(2 * gc.get_threshold()[0]):
            cycle = Cycle()
            cycle.me = cycle

    threads, owner = set(), QObject()
    GarbageCollector(owner)
    (thread := threading.Thread(target=litter)).start()
    thread.join()
    qtbot.waitUntil(lambda: bool(threads))
    del owner
    assert (threads, gc.isenabled()) == ({threading.main_thread()}, True)
