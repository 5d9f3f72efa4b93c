"""Real kills, of real processes, at moments that they cannot foresee."""

import subprocess
import sys
import time

import numpy as np
import pytest

from covey.core import api
from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.project.locating import open_or_create

# Says each frame as it is done, and dawdles so that a kill finds work in flight.
TRACKING = """
import time
from covey.app.cli import main
from covey.core.engine.recorder import Recorder
add = Recorder.add
def telling(self, result, settings):
    add(self, result, settings)
    print(result.frame, flush=True)
    time.sleep(0.02)
Recorder.add = telling
main()
"""
EDITING = """
import itertools, sys
from covey.core.boxes import Box
from covey.core.project import Project, actions
project = Project.open(sys.argv[1])
if sys.platform == "linux":
    project.path.read_bytes()  # as Qt's file dialog does, which ends SQLite's lock
for number in itertools.count(len(project.history.done) + 1):
    project.do(actions.swap(project, 3, 1, 2))
    project.undo()
    project.do(actions.place_box(project, 5, 3, Box(10, 100, 20, 20 + number / 8)))
    print(number, flush=True)
"""
# The examples are the last thing that goes into a new project.
CREATING = """
import sys, time
from covey.core import api
from covey.core.project import Project
def stuck(project, action):
    project.database.set_fact("more than SQLite keeps in memory", "x" * int(sys.argv[3]))
    print(0, flush=True)
    time.sleep(99)
Project.do = stuck
api.set_up(sys.argv[1], [(0, [*map(float, sys.argv[4:])])], project=sys.argv[2])
"""


def kill_after(script, words, number, delay_s=0.0, meanwhile=lambda: None):
    """Kill once it has said `number` or more. Gives the last number that it said."""
    command = [sys.executable, "-c", script, *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = next(int(line) for line in process.stdout if int(line) >= number)
            meanwhile()
            time.sleep(delay_s)
        finally:
            process.kill()
        return max([said, *map(int, process.stdout.read().split())])


def is_sound(project):
    return project.database.query("PRAGMA integrity_check") == [("ok",)]


def test_killed_tracking_carries_on_to_as_good_a_result(project, film, drawn, tmp_path):
    truth, path = film.with_name("gt.txt"), tmp_path / "killed.covey"
    unbroken = api.evaluate(api.track(project), truth, 32)
    box = "0:{},{},{},{}".format(*drawn[1])
    random, words = np.random.default_rng(0), ["track", film, "--box", box, "--project", path]
    for frame in np.sort(random.integers(15, 100, 3)):
        reached = kill_after(TRACKING, words, frame, random.uniform(0, 0.2))
        with Project.open(path) as killed:
            assert is_sound(killed) and reached - 15 <= killed.next_frame <= reached + 2
            assert killed.rows()["frame"].max() == killed.next_frame - 1
        words = ["track", path]
    with Project.open(path) as killed:
        resumed = api.evaluate(api.track(killed), truth, 32)
    assert resumed.named()["IDF1"] >= unbroken.named()["IDF1"] - 1
    assert resumed.named()["MOTA"] >= unbroken.named()["MOTA"] - 1


def test_a_kill_loses_no_finished_edit_and_frees_the_project(lanes):
    def try_a_second_writer():
        with pytest.raises(CoveyError, match="open in another Covey"):
            Project.open(lanes.path)

    lanes.close()
    random, done = np.random.default_rng(0), 0
    for _ in range(3):
        delay_s = random.uniform(0, 0.1)
        said = kill_after(EDITING, [lanes.path], done + 2, delay_s, try_a_second_writer)
        with Project.open(lanes.path) as project:
            done, rows = len(project.history.done), project.rows_at(5)
            assert is_sound(project) and said <= done <= said + 1
            assert rows["box"][rows["animal"] == 3][0, 3] - 20 in (said / 8, (said + 1) / 8)
    assert [path.name for path in lanes.path.parent.iterdir()] == [lanes.path.name]


@pytest.mark.parametrize("written_bytes", [0, 9_000_000])
def test_a_kill_during_creation_does_not_block_the_retry(film, drawn, tmp_path, written_bytes):
    video = tmp_path / "a.mp4"
    video.write_bytes(film.read_bytes())
    kill_after(CREATING, [video, tmp_path / "a.covey", written_bytes, *drawn[1]], 0)
    with api.set_up(video, [drawn]) as project:
        assert len(project.examples) == 1
    with open_or_create(video) as project:
        assert (project.path.name, len(project.examples)) == ("a.covey", 1)
