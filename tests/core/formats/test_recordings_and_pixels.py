"""Exports and imports for split recordings, image folders and non-square pixels."""

import json
from fractions import Fraction

import numpy as np
import pytest
from cameras import FRAMES, HEIGHT, WIDTH, encode, numbered
from PIL import Image

from covey.core import api
from covey.core.errors import CoveyError
from covey.core.formats.mot import read_mot

TABLE = "frame,id,x,y,w,h\n0,1,10,5,30,20\n{},1,12,5,30,20\n"


@pytest.fixture
def bring_in(tmp_path):
    def make(video, last_frame=3):
        (tmp_path / "theirs.csv").write_text(TABLE.format(last_frame))
        return api.import_tracks(tmp_path / "theirs.csv", video)

    return make


@pytest.fixture
def stretched(bring_in, tmp_path):
    project, notes = bring_in(encode(tmp_path / "a.mp4", sample_aspect_ratio=Fraction(2)))
    assert "stretched with it, from 192×48 to 384×48" in notes[0]
    with project:
        yield project


def test_other_tools_count_in_the_stored_pixels(stretched, tmp_path):
    assert stretched.rows()["box"][0].tolist() == [20, 5, 60, 20]
    for format in ("mot", "cvat", "csv"):
        api.export(stretched, format, tmp_path / format)
    api.export(stretched, "coco", tmp_path / "coco", images=True)
    assert read_mot(tmp_path / "mot")["box"][0].tolist() == [10, 5, 30, 20]
    assert api.evaluate(stretched, tmp_path / "mot").idf1 == 100
    cvat = (tmp_path / "cvat").read_text()
    assert 'xtl="10.00" ytl="5.00" xbr="40.00"' in cvat and f"<width>{WIDTH}<" in cvat
    assert ",20.00,5.00,60.00,20.00," in (tmp_path / "csv").read_text()
    coco = json.loads(next(tmp_path.glob("coco/annotations/*")).read_text())
    assert (coco["annotations"][0]["bbox"], coco["images"][0]["width"]) == ([10, 5, 30, 20], WIDTH)
    with Image.open(next(tmp_path.glob("coco/images/*/*"))) as image:
        assert image.size == (WIDTH, HEIGHT)


@pytest.mark.parametrize("format", ["csv", "mot", "mot-truth", "cvat", "coco"])
def test_stretched_boxes_come_back_as_they_were(stretched, tmp_path, format):
    api.export(stretched, format, tmp_path / "out")
    with api.import_tracks(tmp_path / "out", stretched.video_path)[0] as back:
        np.testing.assert_allclose(back.rows()["box"], stretched.rows()["box"])


def test_every_file_of_a_split_recording_is_used_and_guarded(bring_in, tmp_path):
    (tmp_path / "more").mkdir()
    parts = [encode(tmp_path / "a.mp4"), encode(tmp_path / "more/b.mp4")]
    with bring_in(parts, FRAMES + 2)[0] as project:
        assert (project.footage.paths, project.frame_count) == (parts, 2 * FRAMES)
        for format, out in (("video", parts[1]), ("yolo", parts[1].parent)):
            with pytest.raises(CoveyError, match="would replace a video"):
                api.export(project, format, out)


def test_sleap_finds_each_frame_in_its_own_file(bring_in, tmp_path):
    sleap = pytest.importorskip("sleap_io")
    (folder := tmp_path / "images").mkdir()
    for number in range(12):
        Image.fromarray(numbered(number)).save(folder / f"{number}.png")
    parts = [encode(tmp_path / "a.mp4"), encode(tmp_path / "b.mp4")]
    for video, frame, wanted in ((parts, FRAMES + 2, 2), (folder, 10, 10)):
        with bring_in(video, frame)[0] as project:
            api.export(project, "slp", tmp_path / "out.slp")
        last = sleap.load_slp(str(tmp_path / "out.slp"))[-1]
        assert last.frame_idx == wanted
        if video is parts:
            assert last.video.filename == str(parts[1])
        else:
            np.testing.assert_array_equal(last.image, numbered(10))
