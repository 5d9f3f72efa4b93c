from pathlib import Path

import numpy as np
import pytest
from cameras import encode, number_on, numbered

from covey.core.errors import CoveyError
from covey.core.video import files_of, open_video
from covey.core.video.chapters import as_meant, in_recording_order
from covey.core.video.timing import frames_after_skips, retimed


def part(path, start, frames=10):
    return encode(path, stamps=range(frames), draw=lambda number: numbered(start + number))


def test_several_files_are_one_sequence_in_the_order_given(tmp_path):
    paths = [part(tmp_path / "b.mp4", 0), part(tmp_path / "c.mkv", 10, 1)]
    with open_video([*paths, part(tmp_path / "a.mp4", 11)]) as video:
        order = np.random.default_rng(0).permutation(21).tolist()
        assert [number_on(video.read(frame)) for frame in order] == order
        np.testing.assert_allclose(video.times_s, np.arange(21) / 25)
        assert set(video.spread(6, range(3, 18))) <= set(range(3, 18))


@pytest.mark.parametrize(
    "names",
    [
        ["GOPR0042.MP4", "GP010042.MP4", "GP020042.MP4"],
        ["GH010042.MP4", "gh020042.mp4", "GH030042.MP4"],
    ],
)
def test_any_gopro_chapter_opens_the_whole_take(tmp_path, names):
    for number, name in enumerate(names):
        part(tmp_path / name, 10 * number)
    for other in ("GOPR0043.MP4", "GH020043.MP4", "GX010042.MP4", "GH050042.MP4", "GH040042.THM"):
        (tmp_path / other).touch()
    for name in names:
        with open_video(tmp_path / name) as video:
            assert [number_on(video.read(frame)) for frame in range(len(video))] == [*range(30)]
    assert files_of([tmp_path / names[1]]) == [tmp_path / names[1]]


@pytest.mark.parametrize(
    "names",
    [
        ["GH010009.MP4", "GH020009.MP4", "GH010010.MP4"],
        ["GOPR0009.MP4", "GP010009.MP4", "GOPR0010.MP4"],
        ["part1.avi", "Part2.avi", "part10.avi"],
    ],
)
def test_files_are_put_in_the_order_of_recording(names):
    assert [path.name for path in in_recording_order(map(Path, reversed(names)))] == names
    assert [path.name for path in as_meant([*map(Path, sorted(names))])] == names


def test_an_order_that_was_typed_is_kept():
    assert as_meant([Path("morning.mp4"), Path("evening.mp4")])[0].stem == "morning"


def test_files_that_are_not_one_recording_are_refused(tmp_path):
    first = part(tmp_path / "a.mp4", 0)
    other = encode(tmp_path / "b.mp4", draw=lambda number: numbered(number)[:32])
    with pytest.raises(CoveyError, match=r"b\.mp4 differs in size from a\.mp4"):
        open_video([first, other])
    with pytest.raises(CoveyError, match="named twice"):
        open_video([first, first])


def test_a_capture_rate_keeps_the_time_of_lost_frames():
    ticks = np.array([*range(30), *range(33, 60)])
    times_s = (ticks / 29.97).round(3)
    np.testing.assert_allclose(retimed(times_s, 0.01), ticks * 100)
    assert frames_after_skips(times_s).tolist() == [30]


def test_a_variable_rate_is_not_taken_for_lost_frames():
    steps_s = np.random.default_rng(0).choice([0.02, 0.02, 0.04, 0.1], 200)
    assert not len(frames_after_skips(steps_s.cumsum()))


@pytest.mark.parametrize("fps", [0, -1, float("nan"), float("inf")])
def test_an_impossible_rate_is_refused(fps):
    with pytest.raises(CoveyError, match="capture rate must be"):
        retimed(np.arange(3.0), fps)


def test_a_coarse_clock_is_not_taken_for_lost_frames():
    np.testing.assert_allclose(retimed((np.arange(400) / 700).round(3), 700), np.arange(400) / 700)
