"""An Ultralytics YOLO training set. It has no place for identities."""

import json
import re
from pathlib import Path

import numpy as np

from covey.core.boxes import centres_xy, clip_boxes
from covey.core.errors import CoveyError
from covey.core.formats.pictures import picture_name, picture_saver
from covey.core.formats.selection import Selection, create_text, lines

VALIDATION_SHARE = 0.2


def write(chosen: Selection, folder: Path) -> None:
    """Only complete frames go in, since an animal without a box is learnt as background."""
    frames, size_wh = np.flatnonzero(chosen.complete), chosen.project.size_wh
    if len(frames) < 2:
        raise CoveyError(
            "A training set needs at least two frames that have tracks or are verified."
        )
    # Neighbouring frames are near copies, so a random split would validate on what it trained on.
    first_held_out = frames[-max(round(len(frames) * VALIDATION_SHARE), 1)]
    with create_text(folder / "data.yaml") as file:
        file.write("train: images/train\nval: images/val\nnames:\n")
        file.writelines(f"  - {_yaml_text(label)}\n" for label in chosen.labels)
    with picture_saver(chosen) as save:
        for frame, rows in chosen.frames(chosen.complete):
            part, name = "train" if frame < first_held_out else "val", picture_name(frame)
            save(frame, folder / "images" / part / name)
            boxes = clip_boxes(rows["box"], size_wh)
            seen = (boxes[:, 2:] > 0).all(axis=1) & ~rows["hidden"]
            boxes, classes = boxes[seen], chosen.classes[rows["animal"][seen]]
            shares = centres_xy(boxes) / size_wh, boxes[:, 2:] / size_wh
            with create_text((folder / "labels" / part / name).with_suffix(".txt")) as file:
                file.write(lines("%d %.6f %.6f %.6f %.6f\n", classes, *shares))


def _yaml_text(text: str) -> str:
    """Quoted, and in ASCII, as some readers open the file in the system's own encoding."""
    in_quotes = json.dumps(text, ensure_ascii=False)
    return re.sub(r"[^ -~]", lambda found: f"\\U{ord(found[0]):08x}", in_quotes)
