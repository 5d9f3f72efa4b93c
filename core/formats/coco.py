"""COCO JSON. Tracks are no part of the standard, so ids go wherever a known reader looks."""

import json
import re
from array import array
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from covey.core.formats.found import Found, Identities, Source, whole_frames
from covey.core.formats.pictures import picture_name, picture_saver
from covey.core.formats.selection import Selection, create_text, lines, looked_up
from covey.core.project import Origin
from covey.core.project.rows import make_rows

ANNOTATIONS, PICTURES = "annotations/instances_default.json", "images/default"
ANNOTATION = (
    ',\n{"id":%d,"image_id":%d,"bbox":[%.2f,%.2f,%.2f,%.2f],"area":%.2f,"iscrowd":0,'
    '"segmentation":[],"score":%.3f,%s,"occluded":%s}}'
)
ID_KEYS = "track_id", "instance_id", "tracker_id", "object_id"
REPORT_EVERY = 10_000


def write(chosen: Selection, path: Path, images: bool = False) -> None:
    """One file or, with the pictures, a folder."""
    width, height = chosen.size_wh
    share = 0.05 if images else 1
    head = {
        "info": {"description": f"Covey's tracks of {chosen.project.video_path.name}"},
        "licenses": [],
        "categories": [
            {"id": number, "name": label, "supercategory": ""}
            for number, label in enumerate(chosen.labels, 1)
        ],
    }
    pictures = (
        f',\n{{"id":{frame + 1},"file_name":"{picture_name(frame)}","width":{width},'
        f'"height":{height},"frame_index":{frame}}}'
        for frame in map(int, np.flatnonzero(chosen.wanted))
    )
    with create_text(path / ANNOTATIONS if images else path) as file:
        file.write(json.dumps(head).removesuffix("}"))
        _write_list(file, "images", pictures)
        _write_list(file, "annotations", _annotations(chosen, share))
        file.write("}\n")
    if images:
        with picture_saver(chosen) as save:
            for frame, _ in chosen.frames(chosen.wanted, before=share):
                save(frame, path / PICTURES / picture_name(frame))


def _write_list(file: TextIO, key: str, pieces: Iterable[str]) -> None:
    """Each piece starts with a comma."""
    file.write(f',\n"{key}":[')
    file.writelines(piece if number else piece[1:] for number, piece in enumerate(pieces))
    file.write("\n]")


def _annotations(chosen: Selection, share: float) -> Iterable[str]:
    animals = {
        animal: f'"category_id":{chosen.classes[animal] + 1},"track_id":{animal},'
        f'"attributes":{{"track_id":{animal}'
        + (f',"name":{json.dumps(naming.name)}' if naming.name else "")
        for animal, naming in chosen.names.items()
    }
    count = 0
    for rows in chosen.chunks(share):
        numbers, count = count + 1 + np.arange(len(rows)), count + len(rows)
        measures = rows["box"], rows["box"][:, 2:].prod(axis=1), rows["confidence"]
        hidden = looked_up({0: "false", 1: "true"}, rows["hidden"])
        texts = looked_up(animals, rows["animal"]), hidden
        yield lines(ANNOTATION, numbers, rows["frame"] + 1, *measures, *texts)


class _Annotations:
    """Takes each annotation as it is parsed, so that millions are never held as dictionaries."""

    def __init__(self, source: Source, expected: int) -> None:
        self.source, self.expected, self.count = source, expected, 0
        self.identities = Identities(source)
        self.image_codes: dict[object, int] = {}
        self.descriptions: dict[tuple[int, str, object], None] = {}
        self.table = array("d")

    def take(self, item: dict[str, Any]) -> object:
        if "bbox" not in item or "image_id" not in item:
            return item
        if self.count % REPORT_EVERY == 0:
            self.source.report(self.count / self.expected)
        self.count += 1
        try:
            extras = item.get("attributes") or {}
            spelt = next((at[k] for k in ID_KEYS for at in (item, extras) if k in at), "")
            code = self.identities[str(spelt)]
            image = self.image_codes.setdefault(item["image_id"], len(self.image_codes))
            self.descriptions[code, str(extras.get("name") or ""), item.get("category_id")] = None
            x, y, w, h = item["bbox"]
            score = item.get("score", extras.get("score"))
            hidden = extras.get("occluded") in (True, "true")
            self.table.extend((image, code, x, y, w, h, 1 if score is None else score, hidden))
        except (TypeError, ValueError, AttributeError, OverflowError):
            problem = f"has an annotation (number {self.count}) without a proper box and ids"
            raise self.source.fault(problem) from None
        return None


def read(source: Source) -> Found:
    text = source.path.read_text("utf-8-sig", "replace")
    annotations = _Annotations(source, max(text.count('"bbox"'), 1))
    source.check_box_count(annotations.expected)
    try:
        whole = json.loads(text, object_hook=annotations.take)
    except json.JSONDecodeError as error:
        raise source.fault(f"is not valid JSON: {error.msg}", error.lineno) from None
    except (RecursionError, ValueError):
        raise source.fault("is not valid JSON") from None
    del text
    try:
        return _found(source, annotations, whole["images"], whole.get("categories", []))
    except (TypeError, KeyError, ValueError, AttributeError, OverflowError):
        raise source.fault("is not COCO: it needs a proper list of images, with ids") from None


def _found(
    source: Source, annotations: _Annotations, images: list[Any], categories: list[Any]
) -> Found:
    found = Found(annotations.identities)
    if len({image.get("video_id") for image in images}) > 1:
        raise source.fault("holds several videos; import a file of one")
    sizes = {(float(i["width"]), float(i["height"])) for i in images if i.get("width")}
    if len(sizes) > 1:
        raise source.fault("holds images of several sizes, so not the frames of one video")
    found.size_wh = next(iter(sizes), None)
    frames, found.first_frame = _frames(source, images)
    frame_of = dict(zip((image["id"] for image in images), frames.tolist(), strict=True))
    if len(frame_of) < len(images):
        raise source.fault("gives two images the same id")
    for image in annotations.image_codes.keys() - frame_of.keys():
        raise source.fault(f"has a box on the image {image!r}, which it does not list")
    table = np.frombuffer(annotations.table).reshape(-1, 8)
    frames = np.array([frame_of[image] for image in annotations.image_codes], int)
    found.rows = make_rows(
        frames[table[:, 0].astype(int)], table[:, 1], table[:, 2:6], Origin.IMPORTED
    )
    found.rows["confidence"], found.rows["hidden"] = table[:, 6:].T
    labels = {category.get("id"): str(category.get("name", "")) for category in categories}
    for code, name, category in annotations.descriptions:
        found.identities.describe(code, name, labels.get(category, ""))
    return found


def _frames(source: Source, images: list[Any]) -> tuple[np.ndarray, int]:
    """Each image's frame, and the number that the file gives to the first."""
    key = next((k for k in ("frame_index", "frame_id") if all(k in i for i in images)), None)
    if key:
        numbers = np.array([image[key] for image in images], float)
    else:
        digits = [re.findall(r"\d+", Path(image["file_name"]).stem) for image in images]
        numbers = np.array([runs[-1] if runs else "nan" for runs in digits], float)
    if not np.isfinite(numbers).all() or (numbers % 1).any() or len(set(numbers)) < len(numbers):
        raise source.fault("does not give each image a frame: by frame_index, or in its file name")
    if source.first_frame is None and len(images) == source.frame_count and not key:
        return numbers.argsort().argsort(), 0  # a camera's own numbering, as in an image folder
    is_known = key == "frame_index" and source.first_frame is None
    first_frame = 0 if is_known else source.counts_from(numbers)
    return whole_frames(numbers) - first_frame, first_frame
