"""Each export, read by a tool that it is meant for."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import herd
import numpy as np
import pytest

from covey.core.boxes import centres_xy
from covey.core.project import Naming, actions

ROWS = herd.rows()
LABELS = [herd.NAMES[a].label if a in herd.NAMES else "animal" for a in ROWS["animal"]]
NAMES = [herd.NAMES[a].name if a in herd.NAMES else "" for a in ROWS["animal"]]
# The program runs in Datumaro's own environment.
DATUMARO = """
import json, sys, datumaro
found = {}
for path, format in json.loads(sys.argv[1]):
    dataset = datumaro.Dataset.import_from(path, format)
    labels = dataset.categories()[datumaro.AnnotationType.label]
    found[format] = [
        {"item": item.id, "box": box.get_bbox(), "label": labels[box.label].name} | box.attributes
        for item in dataset for box in item.annotations if box.type.name == "bbox"
    ]
print(json.dumps(found, default=float))
"""


def lacking(name):
    give_up = pytest.fail if os.environ.get("COVEY_READERS") == "required" else pytest.skip
    give_up(f"{name} is not installed; run: python3 packaging/run.py add readers sleap")


def reader(name):
    if not importlib.util.find_spec(name.partition(".")[0]):
        lacking(name)
    return importlib.import_module(name)


def corners(boxes):
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def test_pandas_reads_the_table(exported):
    pandas = reader("pandas")
    table = pandas.read_csv(exported("csv", "out.csv"))
    assert table[["frame", "id"]].values.tolist() == list(
        map(list, ROWS[["frame", "animal"]].tolist())
    )
    np.testing.assert_allclose(table[["x_px", "y_px", "width_px", "height_px"]], ROWS["box"])
    np.testing.assert_allclose(table.heading_deg, ROWS["heading"])
    np.testing.assert_allclose(table.time_s, ROWS["frame"] / 25)
    assert table.name.fillna("").str.removeprefix("'").tolist() == NAMES
    assert table.hidden.tolist() == ROWS["hidden"].tolist()


def test_trackeval_scores_the_results_against_the_truth_folder(exported, tmp_path):
    trackeval = reader("trackeval")
    (tmp_path / "trackers/covey/data").mkdir(parents=True)
    exported("mot-truth", "sheep")
    exported("mot", "trackers/covey/data/sheep.txt")
    folders = {"GT_FOLDER": str(tmp_path), "TRACKERS_FOLDER": str(tmp_path / "trackers")}
    dataset = trackeval.datasets.MotChallenge2DBox(
        folders | {"SEQ_INFO": {"sheep": None}, "SKIP_SPLIT_FOL": True, "PRINT_CONFIG": False}
    )
    data = dataset.get_preprocessed_seq_data(
        dataset.get_raw_seq_data("covey", "sheep"), "pedestrian"
    )
    assert (data["num_timesteps"], data["num_gt_dets"], data["num_gt_ids"]) == (120, len(ROWS), 4)
    assert trackeval.metrics.Identity({"PRINT_CONFIG": False}).eval_sequence(data)["IDF1"] == 1
    np.testing.assert_allclose(np.concatenate(data["gt_dets"]), ROWS["box"] + (1, 1, 0, 0))


def test_datumaro_reads_cvat_coco_and_mot(exported):
    python = Path(sys.prefix, "datumaro", *Path(sys.executable).parts[-2:])
    if not python.exists():
        lacking("Datumaro")
    exports = [
        (str(exported("cvat", "out.xml")), "cvat"),
        (str(exported("coco", "coco", images=True)), "coco_instances"),
        (str(exported("mot-truth", "mot", images=True)), "mot_seq"),
    ]
    said = subprocess.check_output([python, "-c", DATUMARO, json.dumps(exports)])
    for format, boxes in json.loads(said.splitlines()[-1]).items():
        shift = format == "mot_seq"
        seen = [box for box in boxes if not box.get("outside")]
        keys = [(int(box["item"].removeprefix("frame_")) - shift, box["track_id"]) for box in seen]
        assert sorted(keys) == ROWS[["frame", "animal"]].tolist()
        seen = [seen[keys.index(key)] for key in sorted(keys)]
        np.testing.assert_allclose([b["box"] for b in seen], ROWS["box"] + (shift, shift, 0, 0))
        assert [box["occluded"] for box in seen] == ROWS["hidden"].tolist()
        if format != "mot_seq":
            assert [box["label"] for box in seen] == LABELS
            assert [box.get("name", "") for box in seen] == NAMES
        if format == "cvat":
            assert (all(box["keyframe"] for box in boxes), len(boxes) - len(seen)) == (True, 7)


def test_pycocotools_reads_and_scores_coco(exported):
    coco = reader("pycocotools.coco").COCO(exported("coco", "out.json"))
    boxes = coco.loadAnns(coco.getAnnIds())
    keys = [(coco.imgs[box["image_id"]]["frame_index"], box["track_id"]) for box in boxes]
    assert (keys, len(coco.imgs)) == (ROWS[["frame", "animal"]].tolist(), 120)
    assert [box["bbox"] for box in boxes] == ROWS["box"].tolist()
    assert [coco.cats[box["category_id"]]["name"] for box in boxes] == LABELS
    scoring = reader("pycocotools.cocoeval").COCOeval(
        coco, coco.loadRes([*map(dict, boxes)]), "bbox"
    )
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_supervision_reads_yolo_split_by_time(exported):
    supervision, folder = reader("supervision"), exported("yolo", "yolo")
    frames, boxes, labels = {}, [], []
    for part in ("train", "val"):
        dataset = supervision.DetectionDataset.from_yolo(
            *map(str, (folder / "images" / part, folder / "labels" / part, folder / "data.yaml"))
        )
        frames[part] = sorted(int(path[-10:-4]) for path in dataset.image_paths)
        for path in sorted(dataset.image_paths):
            boxes += dataset.annotations[path].xyxy.tolist()
            labels += [dataset.classes[number] for number in dataset.annotations[path].class_id]
    assert frames == {"train": [*range(3, 9), *range(10, 18)], "val": [18, 19, 118, 119]}
    np.testing.assert_allclose(boxes, corners(ROWS["box"][~ROWS["hidden"]]), atol=0.01)
    assert labels == np.array(LABELS)[~ROWS["hidden"]].tolist()


def assert_positions(data, names, rows, wanted_xy):
    position = data.position.squeeze(drop=True)
    animals = next(name for name in position.dims if name.startswith("individual"))
    found = [position.sel({"time": r["frame"], animals: names[r["animal"]]}) for r in rows]
    np.testing.assert_allclose(found, wanted_xy, atol=0.01)
    assert position.count() == 2 * len(rows)


def test_movement_reads_via_tracks(exported):
    load = reader("movement.io.load_bboxes").from_via_tracks_file
    data = load(exported("via", "out.csv"), use_frame_numbers_from_file=True)
    assert_positions(data, {n: f"id_{n}" for n in range(9)}, ROWS, centres_xy(ROWS["box"]))


def test_movement_reads_deeplabcut(sheep, exported):
    load = reader("movement.io.load_poses").from_dlc_file
    data = load(exported("dlc", "out.csv"))
    names = {1: "'=SUM(A1)", 2: herd.NAMES[2].name, 7: herd.NAMES[7].name, 8: "8"}
    assert data.sizes["time"] == 120
    assert_positions(data, names, ROWS, ROWS["centroid"])
    sheep.do(actions.name(sheep, 1, Naming(name="8")))
    names = {1: "8 (1)", 2: f"{names[2]} (2)", 7: f"{names[7]} (7)", 8: "8"}
    assert_positions(load(exported("dlc", "out.csv")), names, ROWS, ROWS["centroid"])


def test_sleap_io_and_movement_read_slp(sheep, exported):
    sleap, load = reader("sleap_io"), reader("movement.io.load_poses").from_sleap_file
    sheep.do(actions.verify(sheep, [], 3, 4))
    labels = sleap.load_slp(str(out := exported("slp", "out.slp")))
    boxes = [(frame.frame_idx, box) for frame in labels for box in frame.bboxes]
    names = {
        animal: name or str(animal) for animal, name in zip(ROWS["animal"], NAMES, strict=True)
    }
    assert [(n, box.track.name) for n, box in boxes] == [
        (r["frame"], names[r["animal"]]) for r in ROWS
    ]
    np.testing.assert_allclose([box.xyxy for _, box in boxes], corners(ROWS["box"]) - 0.5)
    assert [isinstance(box, sleap.UserBoundingBox) for _, box in boxes[:2]] == [True, False]
    assert (len(labels.tracks), labels.video.filename) == (4, str(sheep.video_path))
    seen = ROWS[~ROWS["hidden"]]
    assert_positions(load(out), names, seen, seen["centroid"] - 0.5)
