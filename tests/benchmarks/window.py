"""How quickly the real window answers, each time up to the end of its repainting.

    python tests/benchmarks/window.py hour FOLDER     on `hour.py`'s project, made there if need be
    python tests/benchmarks/window.py track CLIP...   while it tracks, beside the command line

It needs a display, such as `xvfb-run`'s. Linux only.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import chain
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from covey.app.garbage import GarbageCollector
from covey.app.launch import THREAD_TURN_S
from covey.app.main_window import MainWindow
from covey.app.model.worker import State
from covey.core import api
from covey.core.project.edits import Naming

TICK_MS = 5
REPEATS = 10


def wait(condition):
    ticker = QTimer(interval=1)
    ticker.start()
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    QApplication.processEvents()  # the repainting that the last events asked for


def rest(seconds):
    until = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() > until)


def milliseconds(act, done=lambda: True):
    start = time.perf_counter()
    act()
    wait(done)
    return 1000 * (time.perf_counter() - start)


def show(what, times):
    print(f"{what:28}median {np.median(times):6.0f} ms, worst {np.max(times):6.0f} ms", flush=True)


def launch(scratch):
    sys.setswitchinterval(THREAD_TURN_S)
    window = MainWindow(QSettings(str(Path(scratch, "window.ini")), QSettings.Format.IniFormat))
    GarbageCollector(window)
    window.resize(1366, 740)
    window.show()
    window.waiter.await_engine()
    return window


def go(session, frame):
    return milliseconds(lambda: session.playhead.seek(frame), lambda: session.frame == frame)


def time_moving(workspace, random):
    session = workspace.session
    show("seek", [go(session, int(n)) for n in random.integers(500, 100_000, 3 * REPEATS)])
    for name, step in (("step forward", 1), ("step back", -1)):
        times = []
        for _ in range(6 * REPEATS):
            rest(0.1)
            times.append(go(session, session.frame + step))
        show(name, times)
    factors = [1.5] * 20 + [1 / 1.5] * 20
    show("timeline zoom", [milliseconds(lambda f=f: workspace.timeline.zoom(f)) for f in factors])


def time_edits(workspace, random):
    session, corrector, editor = workspace.session, workspace.corrector, workspace.editor
    edits = {
        "swap to the end": corrector.swap,
        "swap to the next contact": lambda: corrector.swap(until_contact=True),
        "split": corrector.split,
        "merge": corrector.merge,
        "move a box": lambda: corrector.nudge(np.array([3, 3, 0, 0])),
        "delete a box": corrector.delete,
        "delete a track": corrector.delete_track,
        "not an animal": corrector.deny,
        "out of view": corrector.mark_out_of_view,
        "hide": corrector.hide,
        "verify an hour": lambda: (session.choose_frames(range(108_000)), corrector.verify()),
        "name": lambda: corrector.name(session.selected_animals[0], Naming(name="Pip")),
    }
    undoing = []
    for name, edit in edits.items():
        times = []
        for _ in range(REPEATS // 2):
            go(session, int(random.integers(1000, 50_000)))
            session.select(random.choice(session.rows["animal"], 2, replace=False).tolist())
            if edit == corrector.merge:
                corrector.split()
                session.select([session.selected_animals[-1], int(session.spans[:, 1].max())])
                rest(1)
            steps = len(session.project.history.done)
            times.append(milliseconds(edit))
            assert len(session.project.history.done) == steps + 1, name
            undoing.append(milliseconds(editor.undo))
            wait(lambda: not workspace.reviewer.is_stale)
        show(name, times)
    show("undo", undoing)


def time_answers(window):
    reviewer, session, commands = (
        window.workspace.reviewer,
        window.workspace.session,
        window.commands,
    )
    reviewer.next()
    for name, command in (("answer yes", commands.yes), ("answer swapped", commands.swap)):
        times = []
        for _ in range(REPEATS):
            rest(0.5)
            asked = reviewer.current
            times.append(
                milliseconds(
                    command.trigger,
                    lambda was=asked: (
                        reviewer.current is not was and session.frame in session.playhead.loop
                    ),
                )
            )
        show(f"{name}, to the next", times)


def time_hour(folder, scratch):
    if not (folder / "hour.covey").exists():
        subprocess.run([sys.executable, Path(__file__).with_name("hour.py"), folder], check=True)
    path = Path(shutil.copy(folder / "hour.covey", scratch))
    window, random = launch(scratch), np.random.default_rng(0)
    opening = milliseconds(lambda: window.open(path), lambda: window.workspace.session.has_picture)
    show("open", [opening])
    reviewer = window.workspace.reviewer
    show("first list of doubts", [milliseconds(lambda: None, lambda: not reviewer.is_stale)])
    print(f"{len(reviewer.doubts):,} doubts")
    time_moving(window.workspace, random)
    time_edits(window.workspace, random)
    time_answers(window)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
    window.close()


def time_tracking(folder, scratch):
    """From a taught method to settled identities, as `covey track` does it and in the window."""
    clip = json.loads((folder / "clip.json").read_text())
    drawn = [(seed["frame"], seed["box"]) for seed in clip["seeds"][:1]]

    def set_up(name):
        return api.set_up(folder / clip["video"], drawn, project=Path(scratch, folder.name + name))

    for name in ("-warm.covey", "-plain.covey"):
        with set_up(name) as project, api.Engine(project) as engine:
            engine.preview(0)
            plain = milliseconds(lambda: deque(chain(engine.run(), engine.settle()), 0))
    set_up(".covey").close()
    window, ticks = launch(scratch), []
    window.open(Path(scratch, folder.name + ".covey"))
    session = window.workspace.session
    wait(lambda: session.insight)
    ticker = QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    ticker.timeout.connect(lambda: ticks.append(time.perf_counter()))
    loop = QEventLoop()
    session.state_changed.connect(lambda: session.state is State.IDLE and loop.quit())
    ticker.start()
    shown = milliseconds(lambda: (window.commands.track.trigger(), loop.exec()))
    ticker.stop()
    # An event that arrives at a random moment waits for the rest of the pause that it falls in.
    moments = np.linspace(ticks[0], ticks[-1], 10_000)
    waits = 1000 * (np.array(ticks)[np.searchsorted(ticks, moments)] - moments)
    print(
        f"{folder.name:12}{plain / shown:4.0%} of the command line's speed;",
        f"99% of events within {np.percentile(waits, 99):.0f} ms, worst {waits.max():.0f} ms",
        flush=True,
    )
    window.close()


if __name__ == "__main__":
    application = QApplication([])
    with tempfile.TemporaryDirectory() as temporary:
        for place in sys.argv[2:]:
            {"hour": time_hour, "track": time_tracking}[sys.argv[1]](Path(place), temporary)
