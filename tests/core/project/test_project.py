import shutil
import sqlite3
from contextlib import closing

import pytest

from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.project.locating import create_another, open_or_create
from covey.core.video import open_video
from covey.core.video.writing import write_video


def test_an_existing_file_is_never_replaced(film, tmp_path):
    (tmp_path / "a.covey").write_text("precious")
    with open_video(film) as video, pytest.raises(CoveyError, match="already exists"):
        Project.create(tmp_path / "a.covey", video)
    with pytest.raises(CoveyError, match="is not a Covey project"):
        Project.open(tmp_path / "a.covey")
    assert (tmp_path / "a.covey").read_text() == "precious"


def test_a_newer_project_is_refused_untouched(lanes):
    lanes.close()
    with closing(sqlite3.connect(lanes.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = lanes.path.read_bytes()
    with pytest.raises(CoveyError, match="newer Covey"):
        Project.open(lanes.path)
    assert lanes.path.read_bytes() == before


def test_a_second_opener_is_told_that_it_is_in_use(lanes):
    with pytest.raises(CoveyError, match="open in another Covey"):
        Project.open(lanes.path)


def test_a_closed_project_is_one_file_that_moves_with_its_video(film, tmp_path, fill):
    (tmp_path / "old").mkdir()
    shutil.copy(film, tmp_path / "old")
    with open_or_create(tmp_path / "old" / film.name) as project:
        fill(project)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert sorted(path.name for path in moved.iterdir()) == ["beetles.covey", "beetles.mp4"]
    with open_or_create(moved / film.name) as project, project.open_video() as video:
        assert (len(project.rows()), video.path) == (90, moved / film.name)


def test_another_video_of_the_same_name_gets_a_project_of_its_own(film, scene, tmp_path, fill):
    video = tmp_path / film.name
    shutil.copy(film, video)
    with open_or_create(video) as first:
        fill(first)
    write_video(video, [scene.picture(0)] * 3, 25)
    with Project.open(first.path) as project, pytest.raises(CoveyError, match="is not the video"):
        project.open_video()
    with open_or_create(video) as second:
        assert (second.path.name, len(second.rows())) == ("beetles-2.covey", 0)


def test_a_video_finds_its_latest_project_and_not_its_neighbours(film, tmp_path):
    video, neighbour = (shutil.copy(film, tmp_path / name) for name in ("t.mp4", "t-2.mp4"))
    with open_or_create(neighbour):
        for _ in range(2):
            create_another(video).close()
        (tmp_path / "t.covey").unlink()
        with open_or_create(video) as project:
            assert project.path.name == "t-3.covey"
