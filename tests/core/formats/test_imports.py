import json
import shutil

import herd
import numpy as np
import pytest
from exactly import exact

from covey.core.errors import CoveyError
from covey.core.formats import found, importing, sheet
from covey.core.formats.exporting import export
from covey.core.formats.importing import import_tracks
from covey.core.formats.mot import read_mot
from covey.core.project import Naming, Origin, Project, actions
from covey.core.project.rows import make_rows
from covey.core.video import open_video

TRUTH = "1,1,10.5,20,30,40,1,1,1\n2,1,11,21,30,40,0,1,1\n"
HEADER = "frame,id,x_px,y_px,width_px,height_px\n"
TABLE = HEADER + "0,1,10.5,20,30,40\n1,1,11,21.25,30,40\n"


def cvat(*tracks, meta=""):
    return f"<annotations><meta><task>{meta}</task></meta>\n{''.join(tracks)}</annotations>"


def track(number, *boxes):
    return f'<track id="{number}" label="fish">{"".join(boxes)}</track>\n'


def box(frame, x=0, more="", inside=""):
    corners = f'xtl="{x}" ytl="10" xbr="{x + 20}" ybr="20"'
    return f'<box frame="{frame}" {corners} {more}>{inside}</box>'


def coco(images, **annotation):
    images = [{"id": number, **image} for number, image in enumerate(images, 1)]
    boxes = [{"image_id": 2, "bbox": [1, 2, 30, 40], "track_id": 3} | annotation]
    return json.dumps({"annotations": boxes, "images": images})


@pytest.mark.parametrize(
    ("format", "options", "kept"),
    [
        ("csv", {}, ["centroid", "heading", "confidence", "hidden"]),
        ("mot", {}, ["confidence"]),
        ("mot-truth", {}, ["hidden"]),
        ("cvat", {}, ["hidden"]),
        ("coco", {}, ["confidence", "hidden"]),
        ("coco", {"images": True}, ["confidence", "hidden"]),
    ],
)
def test_export_then_import_keeps_every_id_and_box(exported, imported, format, options, kept):
    rows, names, notes = imported(exported(format, "out", **options))
    herd.assert_same(rows, herd.rows(), *kept)
    assert (set(rows["origin"]), notes) == ({Origin.IMPORTED}, "")
    labels = {animal: Naming(label=naming.label) for animal, naming in herd.NAMES.items()}
    assert names == {"mot": {}, "mot-truth": labels}.get(format, herd.NAMES)


@pytest.mark.parametrize("seed", range(4))
def test_random_tracks_come_back_from_every_format(film, imported, tmp_path, seed):
    random = np.random.default_rng(seed)
    frames, places = np.nonzero(random.random((120, 12)) < random.uniform(0.05, 0.9))
    animals = np.sort(random.choice(5000, 12, replace=False) + 1)[places]
    boxes = random.uniform((-5, -5, 6, 6), (390, 290, 90, 90), (len(frames), 4)).round(2)
    rows = make_rows(frames, animals, boxes, Origin.TRACKED)
    with open_video(film) as video, Project.create(tmp_path / "p.covey", video) as project:
        project.add_imported(rows, {})
        for format in ("csv", "mot", "mot-truth", "cvat", "coco"):
            export(project, format, tmp_path / format)
            herd.assert_same(imported(tmp_path / format)[0], rows)


def test_an_import_can_be_corrected_and_never_replaces_a_project(exported, film, tmp_path):
    video, tracks = shutil.copy(film, tmp_path / "v.mp4"), exported("mot", "tracks.txt")
    with import_tracks(tracks, video)[0] as project:
        project.do(actions.swap(project, 10, 1, 2))
    before = project.path.read_bytes()
    with pytest.raises(CoveyError, match="already exists"):
        import_tracks(tracks, video, project.path)
    with import_tracks(tracks, video)[0] as second:
        assert (second.path.name, project.path.read_bytes()) == ("v-2.covey", before)
    with Project.open(project.path) as reopened:
        assert reopened.rows_at(10)["box"][:, 1].tolist() == [61, 30.5]


@pytest.mark.parametrize("at", [0, 0.8, 1])
def test_a_cancelled_import_leaves_no_project(imported, at):
    def cancel(share):
        if share >= at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        imported(TABLE, progress=cancel)


RESAVINGS = [
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: text.replace("\n", "\r"),
    lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    lambda text: text.replace(",", "\t"),
    lambda text: text.replace(",", ", "),
    lambda text: text.replace(",", "  "),
    lambda text: text.replace("10.5", '"10,5"'),
    lambda text: "Trial 4, left tank\n\n" + text.replace("\n", "\n,,,,\n\n").upper(),
    lambda text: "".join(f",{line},,\n" for line in text.splitlines()),
    lambda text: "".join('"{}"\n'.format(line.replace(",", '","')) for line in text.splitlines()),
]


@pytest.mark.parametrize("resave", RESAVINGS)
def test_a_table_reads_the_same_however_it_was_saved(imported, tmp_path, resave):
    assert exact(imported(resave(TABLE))[0]) == exact(imported(TABLE)[0])
    for header in ("", "frame,id,x,y,w,h,flag,class,seen\n"):
        (tmp_path / "gt.txt").write_bytes(resave(header + TRUTH).encode())
        rows = read_mot(tmp_path / "gt.txt")
        assert rows[["frame", "animal", "confidence"]].tolist() == [(0, 1, 1), (1, 1, 0)]
        assert rows["box"].tolist() == [[9.5, 19, 30, 40], [10, 20, 30, 40]]


def test_a_bad_line_of_truth_is_named(tmp_path):
    (tmp_path / "gt.txt").write_text(TRUTH + "3,1,eleven,21,30,40\n")
    with pytest.raises(CoveyError, match="Line 3"):
        read_mot(tmp_path / "gt.txt")


@pytest.mark.parametrize(
    "text",
    [
        "Track ID,Frame,xmin,ymin,xmax,ymax\n4,0,10,20,40,60\n4,1,,,,\n",
        "frame,individual,Width,Height,x_center,y_center\n0,4.0,30,40,25,40\n1,4,NA,NA,NA,NA",
        "Trial 4 of the left tank, on day 2\n1,4,11,21,30,40\n",
        "frame,id,bb_left,bb_top,bb_width,bb_height\n1,4,11,21,30,40\n",
    ],
)
def test_other_tools_tables(imported, text):
    herd.assert_same(imported(text)[0], make_rows(0, 4, (10, 20, 30, 40), Origin.IMPORTED))


def test_the_first_frames_number_is_asked_for_only_where_it_is_unclear(imported):
    text = "frame,id,x,y,w,h\n5,1,1,2,30,40\n"
    with pytest.raises(CoveyError, match="from 0 or from 1"):
        imported(text)
    assert imported(text, first_frame=1)[0]["frame"].tolist() == [4]
    assert imported(text + "120,1,1,2,30,40")[0]["frame"].tolist() == [4, 119]
    assert imported("0,1,1,2,30,40", first_frame=0)[0]["frame"].tolist() == [0]


def test_ids_that_are_not_numbers_from_one(imported):
    ids = ["5", "0", "Bella", "-1", "", "900200000123456", " 2.0"]
    lines = [f"{frame},{id},{10 * n},0,9,9\n" for frame in (0, 1) for n, id in enumerate(ids)]
    rows, names, notes = imported(HEADER + "".join(lines))
    by_place = rows[np.lexsort([rows["box"][:, 0], rows["frame"]])]["animal"].reshape(2, -1)
    assert by_place.tolist() == [[5, 6, 7, 9, 10, 8, 2], [5, 6, 7, 11, 12, 8, 2]]
    assert {a: n.name for a, n in names.items()} == {6: "0", 7: "Bella", 8: "900200000123456"}
    assert ("without an id (4)" in notes, "0 is now 6" in notes) == (True, True)
    assert imported("frame,x,y,w,h\n0,1,2,9,9\n1,1,2,9,9")[0]["animal"].tolist() == [1, 1]


def test_truth_to_ignore_is_left_out_but_unsure_results_stay(imported):
    rows, _, notes = imported(TRUTH)
    assert (len(rows), "marks to ignore (1)" in notes) == (1, True)
    results = "1,1,1,1,9,9,0,-1,-1,-1\n2,1,1,1,9,9,-1,-1,-1,-1\n3,1,1,1,9,9,80,-1,-1,-1"
    assert imported(results)[0]["confidence"].tolist() == [0, 1, 0.8]


def test_cvat_keyframes_are_filled_in_as_cvat_does(imported):
    boxes = box(6, 60, 'outside="1"'), box(0, 0), box(2, 20, 'occluded="1"'), box(8, 100)
    rows, names, _ = imported(cvat(track(3, *boxes), meta="<size>11</size>"))
    assert rows["frame"].tolist() == [0, 1, 2, 3, 4, 5, 8, 9, 10]
    assert rows["box"][:, 0].tolist() == [0, 10, 20, 30, 40, 50, 100, 100, 100]
    assert rows["frame"][rows["hidden"]].tolist() == [2, 3, 4, 5]
    assert rows["frame"][rows["origin"] == Origin.IMPORTED].tolist() == [0, 2, 8]
    assert names == {3: Naming(label="fish")}
    assert len(imported(cvat(track(3, box(100))))[0]) == 20


def test_a_turned_cvat_box_becomes_the_upright_one_round_it(imported):
    rows = imported(cvat(track(1, box(0, 0, 'rotation="270"'), box(2, 0, 'rotation="90"'))))[0]
    np.testing.assert_allclose(rows["box"][:2], [(5, 5, 10, 20), (0, 10, 20, 10)], atol=1e-9)


def test_ids_outlast_cvats_renumbering_and_new_tracks_get_new_ones(imported):
    seven = '<attribute name="covey_id">7</attribute>'
    tracks = (
        track(0, box(119, 1)),
        track(1, box(119, 2, "", seven)),
        track(2, box(119, 3, "", seven)),
    )
    rows, _, notes = imported(cvat(*tracks, track(3, '<polygon frame="1" points="1,2"/>')))
    assert dict(zip(rows["box"][:, 0], rows["animal"], strict=True)) == {2: 7, 1: 8, 3: 9}
    assert "not tracked boxes (1)" in notes


@pytest.mark.parametrize(
    ("images", "frame"),
    [
        ([{"file_name": "frame_000000.PNG"}, {"file_name": "trial2/frame_000007.PNG"}], 7),
        ([{"frame_index": 4}, {"frame_index": 9}], 9),
        ([{"frame_id": n} for n in range(1, 121)], 1),
        ([{"file_name": f"DSC{n}.JPG"} for n in range(1060, 940, -1)], 118),
    ],
)
def test_coco_images_find_their_frames(imported, images, frame):
    assert imported(coco(images))[0][["frame", "animal"]].tolist() == [(frame, 3)]


TWO = [{"frame_index": 0}, {"frame_index": 1}]
SIZE = "<original_size><width>800</width><height>600</height></original_size>"
REFUSALS = [
    ("", "holds no tracks"),
    (HEADER, "holds no boxes"),
    (TABLE + "120,1,1,1,9,9", "Line 4 .* frame 120, but .* has frames 0 to 119"),
    ("0,1,1,1,9,9", "Line 1 .* frame 0, but .* has frames 1 to 120"),
    (TABLE + "\n1,1,5,5,9,9", "Line 5 .* already has one"),
    (TABLE + "2,1,ten,1,9,9", "Line 4 .* 'ten' where it needs a number for x"),
    (TABLE + "2,1,1,1,9", "Line 4 .* nothing where it needs a number for height"),
    (TABLE + "2.5,1,1,1,9,9", "Line 4 .* whole number for the frame"),
    (TABLE + "1e300,1,1,1,9,9", "Line 4 .* has frames 0 to 119"),
    (TABLE + "2,1,1,5,1,9,9", "Line 4 .* too many cells"),
    (HEADER.strip() + ',note\n0,1,1,1,9,9,"a\n1,1,1,1,9,9,b\n', "Line 2 .* quotation mark"),
    (TABLE + '2,"1,1,1,9,9\n3,1,1,1,9,9\n', "Line 4 .* quotation mark"),
    (TABLE + "2,1,1,1,-9,9", "Line 4 .* negative width"),
    (HEADER + '0,1,99,1,9,9\n1,1,"1,010",1,9,9', "Line 3 .* thousands"),
    ("frame;id;x;y;w;h\n0;1;99,5;1;9;9\n1;1;1.010;1;9;9", "Line 3 .* thousands"),
    ("Bild,Nr,Breite,Höhe,links,oben\n1,1,9,9,5,5", "Line 1 .* no column for: frame"),
    ("1,one,1,1,9,9\n2,1,1,1,9,9", "Line 1 .* 'one'"),
    ("frame,id,x,y\n0,1,5,5", "Line 1 .* no column for: width, height"),
    ("frame,id,x,y,w,h,X\n0,1,5,5,9,9,1", "two columns called x"),
    (TABLE + "2,1,800,1,9,9", "1 of its 3 boxes outside the 400×300"),
    (HEADER + "0,1,0.5,0.5,0.1,0.1", "needs pixels"),
    ("1,-1,1,1,9,9\n1,-1,20,1,9,9", "detections and not tracks"),
    ((TABLE + "2,Zoë,1,1,9,9").encode("cp1252"), "Line 4 .* not UTF-8"),
    (TABLE.encode("utf-16"), "not UTF-8"),
    (b"PK\x03\x04", "ZIP archive"),
    (b"\x80\x04\x95\x00\x00cos\nsystem\n", "not UTF-8 text"),
    (cvat(track(1, box(0)), meta=SIZE), "for a video of 800×600 pixels, but .* is 400×300"),
    (cvat(track(1, box(0)), meta="<size>500</size>"), "500 frames, but .* has 120"),
    (cvat(track(1, box(0), box(10**9))), "Line 2 .* frame 1000000000"),
    (cvat(track(1, box(0).replace('"10"', '"nan"'))), "Line 2 .* without proper numbers"),
    (cvat(track(1, box(0)))[:-20], "Line 2 .* not valid XML"),
    (cvat(f'<image id="0">{box(0)}</image>'), "CVAT for video"),
    ('<!DOCTYPE a [<!ENTITY e "1">]>' + cvat(track("&e;", box(0))), "DOCTYPE"),
    ("<html></html>", "not CVAT's"),
    (coco(TWO)[:-9], "Line 1 .* not valid JSON"),
    ('{"a":' * 100_000, "not valid JSON"),
    (coco(TWO, bbox=[1, 2]), "without a proper box"),
    (coco(TWO, bbox=[1, 2, float("nan"), 4]), "not places in a picture"),
    (coco(TWO, image_id=9), "image 9, which it does not list"),
    (coco([image | {"width": 80, "height": 60} for image in TWO]), "80×60 pixels"),
    (coco([{"video_id": 1}, {"video_id": 2}]), "several videos"),
    (coco([{"file_name": "cat.jpg"}, {"file_name": "dog.jpg"}]), "each image a frame"),
    (coco([{"frame_id": 4}, {"frame_id": 5}]), "from 0 or from 1"),
    ('{"name": "something else"}', "not COCO"),
]


@pytest.mark.parametrize(("text", "cause"), REFUSALS, ids=[cause for _, cause in REFUSALS])
def test_a_file_that_does_not_fit_is_refused_by_its_cause(imported, text, cause):
    with pytest.raises(CoveyError, match=cause):
        imported(text)


def test_lines_are_counted_across_blocks_and_cells_of_several_lines(imported, monkeypatch):
    monkeypatch.setattr(sheet, "BLOCK_ROWS", 3)
    rows = "".join(f'{frame},1,1,1,9,9,"seen\nwell"\n' for frame in range(4))
    with pytest.raises(CoveyError, match="Line 11 "):
        imported(f"Title\n{HEADER.strip()},note\n{rows}9,1,x,1,9,9,")


def test_a_sequence_for_another_video_is_refused(exported, imported):
    facts = exported("mot-truth", "sequence") / "seqinfo.ini"
    facts.write_text(facts.read_text().replace("imWidth=400", "imWidth=640"))
    with pytest.raises(CoveyError, match="640×300"):
        imported(facts.parent / "gt/gt.txt")


@pytest.mark.parametrize(
    ("module", "limit", "text"),
    [
        (importing, "MOST_IMPORT_BYTES", TABLE),
        (found, "MOST_BOXES", TABLE),
        (found, "MOST_BOXES", cvat(track(1, box(0)))),
        (found, "MOST_ANIMALS", TABLE + "0,2,1,1,9,9"),
    ],
)
def test_limits(imported, monkeypatch, module, limit, text):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(CoveyError, match="than the"):
        imported(text)


def test_an_edited_box_leaves_its_centroid_and_one_high_score_is_no_percentage(film, tmp_path):
    rows = "0,1,200,200,20,20,20,20,0.9\n1,1,10,10,20,20,22,18,1.02\n2,1,10,10,20,20,20,20,0.8\n"
    (tmp_path / "t.csv").write_text("frame,id,x,y,w,h,centroid_x,centroid_y,score\n" + rows)
    with import_tracks(tmp_path / "t.csv", film, tmp_path / "t.covey")[0] as project:
        assert project.rows()["centroid"][:2].tolist() == [[210, 210], [22, 18]]
        assert project.rows()["confidence"].tolist() == [0.9, 1, 0.8]


def test_row_numbers_are_not_taken_for_identities(film, tmp_path):
    rows = "".join(f"{n + 1},{n},7,10,10,20,20\n" for n in range(4))
    (tmp_path / "t.csv").write_text("id,frame,animal,x,y,w,h\n" + rows)
    with pytest.raises(CoveyError, match="so that animal is read instead"):
        import_tracks(tmp_path / "t.csv", film, tmp_path / "t.covey")
