import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from exactly import exact

from covey.core import api
from covey.core.errors import CoveyError
from covey.core.project import Project, actions

resource = pytest.importorskip("resource", reason="only POSIX can cap a file's size")


@contextmanager
def disk_with_room_for(file_bytes):
    """The system itself refuses to write past this size, in any file."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("step", ["do", "undo", "retrack"])
def test_a_step_that_does_not_fit_changes_nothing(lanes, step):
    lanes.do(actions.swap(lanes, 3, 1, 2))
    before, swap = exact(lanes.rows()), actions.swap(lanes, 9, 2, 3)
    steps = {"do": lambda: lanes.do(swap), "undo": lanes.undo}
    with disk_with_room_for(0), pytest.raises(CoveyError, match="disk may be full"):
        steps.get(step, lambda: lanes.retrack_from(9))()
    assert (exact(lanes.rows()), len(lanes.history.done)) == (before, 1)
    lanes.do(swap)
    after = exact(lanes.rows())
    with disk_with_room_for(0):
        lanes.close()
        with Project.open(lanes.path) as project:
            assert exact(project.rows()) == after != before


def test_tracking_carries_on_once_there_is_room(project, film, monkeypatch):
    monkeypatch.setattr("covey.core.engine.recorder.STORE_EVERY_S", 0)
    with api.Engine(project) as engine:
        engine.method()
        with disk_with_room_for(900_000), pytest.raises(CoveyError, match="disk may be full"):
            for _ in engine.run():
                pass
        assert 0 < project.next_frame == project.rows()["frame"].max() + 1 < project.frame_count
        for _ in [*engine.run(), *engine.settle()]:
            pass
    assert np.array_equal(np.unique(project.rows()["frame"]), np.arange(project.frame_count))
    assert api.evaluate(project, film.with_name("gt.txt"), 32).named()["IDF1"] > 95


def test_a_project_that_does_not_fit_leaves_no_file(film, drawn, tmp_path):
    with disk_with_room_for(9000), pytest.raises(CoveyError, match="disk may be full"):
        api.set_up(film, [drawn], project=tmp_path / "a.covey")
    assert not list(tmp_path.iterdir())


def test_a_project_deleted_while_open_does_not_swallow_edits(lanes):
    lanes.path.unlink()
    with pytest.raises(CoveyError, match="moved or deleted"):
        lanes.do(actions.swap(lanes, 3, 1, 2))


def test_another_programs_database_is_untouched_even_with_a_journal(tmp_path):
    other = sqlite3.connect(tmp_path / "live.db", isolation_level=None)
    other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    (folder := tmp_path / "copy").mkdir()
    for ending in ("", "-wal"):
        shutil.copy(tmp_path / f"live.db{ending}", folder / f"a.covey{ending}")
    other.close()
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(CoveyError, match="is not a Covey project"):
        Project.open(folder / "a.covey")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_refused_second_opener_does_not_free_the_lock(lanes):
    with pytest.raises(CoveyError, match="open in another Covey"):
        Project.open(lanes.path)
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('SELECT * FROM facts')"
    tried = subprocess.run([sys.executable, "-c", script, lanes.path], capture_output=True)
    assert b"locked" in tried.stderr


def test_a_project_in_a_read_only_folder_can_be_viewed(lanes):
    if os.geteuid() == 0:
        pytest.skip("root may write anywhere")
    lanes.close()
    lanes.path.chmod(0o444)
    lanes.path.parent.chmod(0o555)
    with Project.open(lanes.path) as project, project.open_video() as video:
        assert (len(project.rows()), video.read(0).any()) == (90, True)
        with pytest.raises(CoveyError, match="is read-only"):
            project.do(actions.swap(project, 3, 1, 2))
    lanes.path.parent.chmod(0o755)
