import shutil
from pathlib import Path

import numpy as np
import pytest

from covey.core.formats.mot import read_mot
from covey.core.project import Origin, Project
from covey.core.project.database import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"


def assert_as_saved(project):
    """The text file is what version 1 itself exported."""
    expected, rows = read_mot(SAVED / "version-1.txt"), project.rows()
    assert rows[["frame", "animal"]].tolist() == expected[["frame", "animal"]].tolist()
    np.testing.assert_allclose(rows["box"], expected["box"], atol=0.006)
    assert rows["frame"][rows["origin"] == Origin.DRAWN].tolist() == [5, 20]


@pytest.fixture
def old(tmp_path):
    return shutil.copy(SAVED / "version-1.covey", tmp_path / "old.covey")


def test_version_1_opens_whole_with_its_history(old):
    with Project.open(old) as project:
        assert_as_saved(project)
        assert project.database.query("PRAGMA user_version") == [(FORMAT_VERSION,)]
        assert len(project.examples) == 1
        project.redo()
        assert 3 not in project.rows()["animal"]
        while project.history.to_undo:
            project.undo()
        assert project.rows()["animal"].tolist() == [1, 2, 3] * 24
        for _ in range(7):
            project.redo()
    with Project.open(old) as project:
        assert_as_saved(project)


def test_a_read_only_old_project_is_read_and_left_as_it_is(old, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    with Project.open(old) as project:
        assert_as_saved(project)
    assert old.read_bytes() == (SAVED / "version-1.covey").read_bytes()
