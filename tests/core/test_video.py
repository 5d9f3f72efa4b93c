from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from covey.core.errors import CoveyError
from covey.core.video import open_video

FRAMES = 40


def numbered(number):
    """A picture whose white bar's length is its number."""
    picture = np.zeros((48, 192, 3), np.uint8)
    picture[:, : 4 * (number + 1)] = 255
    return picture


def number_on(picture):
    return round((picture[24, :, 0] > 128).sum() / 4) - 1


def encode(path, codec, options, stamps=range(FRAMES)):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 25, options)
        stream.width, stream.height = 192, 48
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, stamp in enumerate(stamps):
            frame = av.VideoFrame.from_ndarray(numbered(number), format="rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "h264"),
        ("a.mkv", "h264"),
        ("a.avi", "h264"),
        ("a.avi", "mpeg4"),
        ("a.avi", "mjpeg"),
        ("a.ts", "h264"),
        ("a.h264", "h264"),
        ("Zoë: 1.mov", "h264"),
    ],
)
def test_a_frame_is_the_same_however_it_is_reached(tmp_path, name, codec):
    options = {} if codec == "mjpeg" else {"g": "9", "bf": "2"}
    with open_video(encode(tmp_path / name, codec, options)) as video:
        assert [number_on(picture) for _, picture in video.stream(range(len(video)))] == [
            *range(FRAMES)
        ]
        order = [*range(FRAMES - 1, -1, -1), *np.random.default_rng(0).permutation(FRAMES).tolist()]
        assert [number_on(video.read(frame)) for frame in order] == order


def test_times_come_from_timestamps(tmp_path):
    with open_video(encode(tmp_path / "a.mkv", "h264", {}, stamps=[0, 1, 2, 10, 11])) as video:
        np.testing.assert_allclose(video.times_s, [0, 0.04, 0.08, 0.4, 0.44])


def test_a_cut_off_file_gives_the_frames_that_it_has(tmp_path):
    path = encode(tmp_path / "a.avi", "mjpeg", {})
    path.write_bytes(path.read_bytes()[: -path.stat().st_size // 4])
    with open_video(path) as video:
        assert 10 < len(video) < FRAMES
        assert number_on(video.read(len(video) - 2)) == len(video) - 2


def test_a_folder_is_read_in_natural_order_without_its_litter(tmp_path):
    for number in range(12):
        cv2.imwrite(
            str(tmp_path / f"img{number}.{'PNG' if number % 2 else 'png'}"), numbered(number)
        )
    for litter in ("Thumbs.db", "._img1.png"):
        (tmp_path / litter).write_bytes(b"litter")
    with open_video(tmp_path) as video:
        assert [number_on(video.read(frame)) for frame in range(len(video))] == [*range(12)]


@pytest.mark.parametrize(
    ("name", "content"), [("a.mp4", b""), ("a.mp4", b"junk" * 99), ("a.txt", b"text\n" * 999)]
)
def test_what_is_not_a_video_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CoveyError, match=name):
        open_video(tmp_path / name)
