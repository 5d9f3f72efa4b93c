import shutil
from fractions import Fraction

import av
import numpy as np
import pytest
from cameras import FRAMES, encode, number_on, numbered
from PIL import Image

from covey.core.errors import CoveyError, VideoNotFoundError
from covey.core.project import Project
from covey.core.project.locating import open_or_create
from covey.core.video import container


def project_for(source):
    with open_or_create(source) as project:
        return project.path


def shown(project_path, frame=7):
    with Project.open(project_path) as project, project.open_video() as video:
        return number_on(video.read(frame))


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


def test_a_moved_video_is_asked_for_and_then_remembered(tmp_path, elsewhere):
    path = project_for(encode(tmp_path / "a.mp4"))
    moved = (tmp_path / "a.mp4").rename(elsewhere / "b.mp4")
    with Project.open(path) as project:
        with pytest.raises(VideoNotFoundError, match=r"a\.mp4 is missing"):
            project.open_video()
        with pytest.raises(CoveyError, match="it has 9 frames, not 40"):
            project.footage.relocate([encode(elsewhere / "c.mp4", stamps=range(9))])
        project.footage.relocate([moved])
    assert shown(path) == 7


def test_a_video_is_found_beside_the_project_even_if_renamed_and_replaced(tmp_path):
    path = project_for(encode(tmp_path / "a.mp4"))
    (tmp_path / "a.mp4").rename(tmp_path / "trial 1.mp4")
    encode(tmp_path / "a.mp4", draw=lambda number: numbered(number + 1))
    assert shown(path) == 7


@pytest.mark.parametrize("codec", ["h264", "rawvideo"])
def test_another_video_of_the_same_length_and_opening_is_refused(tmp_path, codec):
    path = project_for(encode(tmp_path / "a.avi", codec))
    encode(tmp_path / "a.avi", codec, draw=lambda number: numbered(number + (number > 15)))
    with pytest.raises(VideoNotFoundError, match="its pictures differ"):
        shown(path)
    assert project_for(tmp_path / "a.avi").name == "a-2.covey"


def test_other_images_in_the_folder_are_refused(tmp_path):
    def fill(first):
        for number in range(9):
            Image.fromarray(numbered(first + number)).save(tmp_path / "a" / f"{number}.png")

    (tmp_path / "a").mkdir()
    fill(0)
    path = project_for(tmp_path / "a")
    assert shown(path) == 7
    fill(1)
    with pytest.raises(VideoNotFoundError, match="its pictures differ"):
        shown(path)


def test_new_tags_do_not_make_it_another_video(tmp_path, elsewhere):
    path = project_for(original := encode(tmp_path / "a.mp4"))
    with av.open(str(original)) as source, av.open(str(elsewhere / "a.mp4"), "w") as tagged:
        tagged.metadata["title"] = "Trial 1"
        stream = tagged.add_stream_from_template(source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = stream
            tagged.mux(packet)
    shutil.move(elsewhere / "a.mp4", original)
    assert shown(path) == 7


def test_a_project_without_a_fingerprint_opens_on_the_pixels_it_was_made_with(tmp_path):
    with open_or_create(encode(tmp_path / "a.mp4", sample_aspect_ratio=Fraction(2))) as project:
        video = project.database.fact("video") | {"size_wh": [192, 48], "places": ["a.mp4"] * 2}
        project.database.query("DELETE FROM facts WHERE name LIKE 'video%'")
        project.database.set_fact("video", video)
    for _ in range(2):
        with Project.open(project.path) as project, project.open_video() as video:
            assert video.read(0).shape == (48, 192, 3)
            assert project.database.fact("video_fingerprint")


def test_opening_again_does_not_read_the_video_through(tmp_path, monkeypatch):
    path = project_for(encode(tmp_path / "a.mkv"))
    monkeypatch.delattr(container, "index_file")
    assert (project_for(tmp_path / "a.mkv"), shown(path)) == (path, 7)


def test_a_split_recording_is_found_again_from_any_one_file(tmp_path, elsewhere):
    paths = [encode(tmp_path / "a.mp4"), tmp_path / "b.mp4"]
    encode(paths[1], draw=lambda number: numbered(FRAMES + number))
    path = project_for(paths)
    assert (project_for(paths), project_for(paths[0]).name) == (path, "a-2.covey")
    moved = [file.rename(elsewhere / file.name) for file in paths]
    with Project.open(path) as project:
        with pytest.raises(CoveyError, match="its pictures differ"):
            project.footage.relocate(moved[::-1])
        project.footage.relocate(moved[1:])
    assert shown(path, 77) == 77


def test_the_capture_rate_is_kept_and_can_be_taken_back(tmp_path):
    with open_or_create(encode(tmp_path / "a.mp4")) as project:
        project.footage.capture_fps = 0.01
        with pytest.raises(CoveyError, match="capture rate must be"):
            project.footage.capture_fps = 0
    with Project.open(project.path) as project, project.open_video() as video:
        assert (project.times_s[3], video.fps, video.pace_fps) == pytest.approx((300, 0.01, 5))
        project.footage.capture_fps = None
        assert project.times_s[3] == pytest.approx(0.12)


def test_damage_is_kept_with_the_project(tmp_path):
    (folder := tmp_path / "a").mkdir()
    for number in range(12):
        Image.fromarray(numbered(number)).save(folder / f"{number}.png")
    for number in (3, 4, 5, 9):
        (folder / f"{number}.png").write_bytes(b"")
    with open_or_create(folder) as project, project.open_video() as video:
        assert project.footage.faults.describe() == ""
        for frame in np.random.default_rng(0).permutation(12).tolist() * 2:
            video.read(frame)
    with Project.open(project.path) as project:
        faults = project.footage.faults
        assert [frame for frame in range(12) if faults.is_damaged(frame)] == [3, 4, 5, 9]
        assert "4 damaged frames (3–5, 9)" in faults.describe()


def test_lost_frames_and_a_cut_off_end_are_told(tmp_path):
    path = encode(tmp_path / "a.avi", "mjpeg", stamps=[*range(20), *range(23, 150)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with open_or_create(path) as project:
        told = project.footage.faults.describe()
    assert "lost just before frame 20;" in told and "The end of a.avi is missing" in told
