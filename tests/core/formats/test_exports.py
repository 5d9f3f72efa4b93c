import csv
import errno
import json
import sys
from xml.etree import ElementTree

import av
import cv2
import herd
import numpy as np
import pytest

from covey.core import cells
from covey.core.boxes import Box
from covey.core.colours import animal_rgb
from covey.core.errors import CoveyError
from covey.core.formats import selection
from covey.core.formats.exporting import BIN, FORMATS, Format, export
from covey.core.formats.mot import read_mot
from covey.core.project import Naming, Project, actions
from covey.core.project.clues import Clues, Renaming
from covey.core.video import open_video

BUILT_IN = [name for name in FORMATS if name != "slp"]


def contents(path):
    if path.is_file():
        return path.read_bytes()
    return {inner.name: contents(inner) for inner in path.iterdir()}


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_mot_counts_from_one_and_reads_back(exported):
    out = exported("mot", "out.txt")
    assert out.read_text().startswith("4,1,17.25,31.50,31.00,20.75,0.525,-1,-1,-1\n5,1,")
    herd.assert_same(read_mot(out), herd.rows(), "confidence")


def test_csv_has_times_origins_and_blanks_for_the_unknown(sheep, exported):
    sheep.do(actions.place_box(sheep, 6, 8, Box(1.5, 2, 10, 20)))
    lines = exported("csv", "out.csv").read_text("utf-8-sig").splitlines()
    assert len(lines) == 1 + len(herd.rows())
    assert lines[1] == (
        "3,0.120000,1,'=SUM(A1),ewe,16.25,30.50,31.00,20.75,33.25,38.88,271.5,0.525,detected,0,0"
    )
    (drawn,) = (row for row in csv.DictReader(lines) if row["id"] == "8")
    assert [drawn[key] for key in ("x_px", "name", "heading_deg", "origin", "verified")] == [
        *("1.50", "", "", "drawn", "1")
    ]


def test_only_accents_bring_a_byte_order_mark(sheep, exported):
    assert exported("csv", "out.csv").read_bytes().startswith(b"\xef\xbb\xbfframe,")
    sheep.do(actions.name(sheep, 2, Naming(name="Zoe")))
    assert exported("csv", "out.csv").read_bytes().startswith(b"frame,")


def test_any_text_survives_a_cell_and_never_starts_a_formula():
    random = np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(random.choice(list("='+-@ \t\r\n,;\"aë"), random.integers(6)))
        ((_, cell),) = csv.reader([f"1,{cells.quoted(text)}"])
        assert cells.unguarded(cell) == text
        assert not cell.lstrip().startswith(tuple("=+-@"))


def test_cvat_closes_each_gap_and_marks_every_box_as_a_keyframe(exported, monkeypatch):
    monkeypatch.setattr(selection, "CHUNK_BOXES", 9)
    root = ElementTree.parse(exported("cvat", "out.xml")).getroot()
    outside = {
        track.get("id"): [int(box.get("frame")) for box in track if box.get("outside") == "1"]
        for track in root.iter("track")
    }
    assert outside == {"1": [9, 20], "2": [9, 12, 18], "7": [5], "8": [7]}
    assert {box.get("keyframe") for box in root.iter("box")} == {"1"}


@pytest.mark.parametrize("format", ["csv", "mot", "mot-truth", "cvat", "coco", "via", "dlc"])
def test_the_size_of_chunks_does_not_show(exported, monkeypatch, format):
    whole = contents(exported(format, "out"))
    monkeypatch.setattr(selection, "CHUNK_BOXES", 1)
    assert contents(exported(format, "out")) == whole


def test_only_verified_frames(sheep, exported):
    with pytest.raises(CoveyError, match="No frame is verified"):
        exported("csv", "out.csv", only_verified=True)
    sheep.do(actions.verify(sheep, [], 8, 11))
    rows = table(exported("csv", "out.csv", only_verified=True))
    assert [row["frame"] for row in rows] == ["8", "8", "10", "10"]
    coco = json.loads(exported("coco", "out.json", only_verified=True).read_text())
    assert [image["frame_index"] for image in coco["images"]] == [8, 9, 10]
    labels = contents(exported("yolo", "yolo", only_verified=True))["labels"]
    assert {part: sorted(files) for part, files in labels.items()} == {
        "train": ["frame_000008.txt", "frame_000009.txt"],
        "val": ["frame_000010.txt"],
    }
    with av.open(exported("video", "out.mp4", only_verified=True)) as video:
        assert len(list(video.decode(video=0))) == 3


def test_untracked_and_unchecked_empty_frames_are_not_taught_as_background(film, tmp_path):
    with open_video(film) as video, Project.create(tmp_path / "p.covey", video) as project:
        project.frames = range(3, 13)
        project.add_imported(herd.rows()[:5], {})
        project.do(actions.verify(project, [], 11, 12))
        export(project, "yolo", tmp_path / "yolo")
    names = sorted(path.stem[-2:] for path in tmp_path.glob("yolo/images/*/*"))
    assert names == [f"{frame:02d}" for frame in (3, 4, 5, 11)]


@pytest.mark.parametrize(
    ("format", "picture"),
    [("coco", "images/default/frame_000050.jpg"), ("mot-truth", "img1/000051.jpg")],
)
def test_each_picture_is_its_own_frame(exported, film, format, picture):
    saved = cv2.imread(str(exported(format, "out", images=True) / picture))[..., ::-1].astype(int)
    with open_video(film) as video:
        assert np.argmin([abs(saved - video.read(n)).mean() for n in (49, 50, 51)]) == 1


def test_the_video_shows_each_frame_with_its_boxes_and_trails(exported, film):
    with av.open(exported("video", "out.mp4")) as video:
        assert video.streams.video[0].pix_fmt == "yuv420p"
        pictures = [picture.to_ndarray(format="rgb24") for picture in video.decode(video=0)]
    assert len(pictures) == 120
    with open_video(film) as video:
        errors = [abs(pictures[50].astype(int) - video.read(n))[:270].mean() for n in (49, 50, 51)]
        drawn = pictures[19].astype(int) - video.read(19)
    assert np.argmin(errors) == 1
    # Animal 1 is at x 48 to 79, and its trail runs back to its gap, at x 47 and y 39.
    assert abs(drawn[50:52, 55:75]).max(axis=(0, 2)).min() > 40
    assert abs(drawn[38:40, 52:62]).max(axis=(0, 2)).min() > 20
    assert abs(drawn[37:41, 30:42]).mean() < 8
    assert abs(pictures[19][18:29, 49:56].astype(int) - animal_rgb(1)).sum(axis=2).min() < 60


def test_a_video_of_odd_size_is_padded_for_players(tmp_path):
    for frame in range(8):
        cv2.imwrite(str(tmp_path / f"{frame}.png"), np.full((75, 101), 90, np.uint8))
    with open_video(tmp_path) as video, Project.create(tmp_path / "p.covey", video) as project:
        project.add_imported(herd.rows()[:3], {})
        export(project, "video", tmp_path / "out.mp4")
        export(project, "csv", tmp_path / "out.csv")
    with av.open(tmp_path / "out.mp4") as video:
        stream = video.streams.video[0]
        assert (stream.width, stream.height, stream.pix_fmt) == (102, 76, "yuv420p")
    assert table(tmp_path / "out.csv")[0]["time_s"] == ""


@pytest.mark.parametrize("format", BUILT_IN)
def test_cancelling_keeps_the_earlier_export_and_leaves_nothing_else(exported, tmp_path, format):
    shares = []
    exported(format, "out", progress=shares.append)
    assert (shares == sorted(shares), shares[0] >= 0, shares[-1]) == (True, True, 1)
    before = contents(tmp_path)
    for last in (shares[len(shares) // 8], 1):

        def cancel(share, last=last):
            if share >= last:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            exported(format, "out", progress=cancel)
        assert contents(tmp_path) == before


def test_a_full_disk_is_named_and_leaves_nothing(exported, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(CoveyError, match="No space left"):
        exported("csv", "out.csv")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("format", ["csv", "mot", "mot-truth"])
def test_an_export_never_replaces_other_work(sheep, exported, film, tmp_path, format):
    (tmp_path / "other.mp4").write_bytes(film.read_bytes())
    (tmp_path / "notes.txt").write_text("Trial 4: the lamp failed")
    (tmp_path / "truth/gt").mkdir(parents=True)
    (tmp_path / "truth/gt/gt.txt").write_text("1,1,10.00,20.00,30.00,40.00,1.000,-1,-1,-1\n")
    edited = exported("mot", "edited.txt")
    edited.write_bytes(edited.read_bytes().replace(b"\n5,1,", b"\n5,3,"))
    (exported("mot-truth", "added") / "gt/notes.txt").write_text("mine")
    before = contents(tmp_path)
    theirs = [*tmp_path.iterdir(), tmp_path / "truth/gt/gt.txt", tmp_path / "new.covey"]
    for precious in (film, film.parent, sheep.path, *theirs):
        with pytest.raises(CoveyError, match=precious.name):
            export(sheep, format, precious)
    assert contents(tmp_path) == before


def test_an_earlier_export_is_replaced_whole(sheep, exported):
    (exported("mot-truth", "out", images=True) / ".DS_Store").write_text("Finder was here")
    sheep.do(actions.delete(sheep, 1))
    out = exported("mot-truth", "out")
    assert sorted(contents(out)) == ["gt", "seqinfo.ini"]
    assert 1 not in read_mot(out / "gt/gt.txt")["animal"]


def test_a_file_that_appears_during_the_export_is_kept(exported, tmp_path):
    with pytest.raises(CoveyError, match="not an earlier export"):
        exported("csv", "out.csv", progress=lambda _: (tmp_path / "out.csv").write_text("mine"))
    assert contents(tmp_path) == {"out.csv": b"mine"}


def test_tracking_may_run_on_but_not_change_what_is_being_exported(film, tmp_path):
    rows = herd.rows()
    rows = rows[(rows["animal"] == 1) & (rows["frame"] < 9)]
    rows["fragment"] = 1
    with open_video(film) as video, Project.create(tmp_path / "p.covey", video) as project:
        project.add_tracked(rows[:2], Clues(), 5, {})
        steps = [(rows[2:4], Clues(), 7, {})]

        def track_on(_):
            while steps:
                project.add_tracked(*steps.pop())

        export(project, "mot", tmp_path / "out.txt", progress=track_on)
        assert read_mot(tmp_path / "out.txt")["frame"].tolist() == [3, 4]
        steps.append((rows[4:], Clues(renamings=[Renaming(1, 4, 2)]), 9, {}))
        with pytest.raises(CoveyError, match="changed some identities"):
            export(project, "mot", tmp_path / "out.txt", progress=track_on)


def test_a_text_format_is_one_line_and_options_are_checked(exported, monkeypatch):
    def write(project, file, bin_s=None):
        file.write(f"{project.frame_count} {bin_s}")

    monkeypatch.setitem(FORMATS, "count", Format.text("Count", "", ".txt", write, BIN))
    assert exported(" Count", "out", bin_s=0, images=False).read_text() == "120 0"
    with pytest.raises(CoveyError, match="images is for mot-truth, coco, not for count"):
        exported("count", "out", images=True)
    with pytest.raises(CoveyError, match="no format 'xls'"):
        exported("xls", "out")


def test_sleap_says_how_to_get_it(exported, monkeypatch):
    monkeypatch.setitem(sys.modules, "sleap_io", None)
    with pytest.raises(CoveyError, match="add sleap"):
        exported("slp", "out.slp")
