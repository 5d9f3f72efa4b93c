"""The record of one animal in one frame."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from covey.core.boxes import as_boxes, centres_xy

END = 2**31 - 1
"""A frame past the end of every video."""


class Origin(IntEnum):
    """Where a box came from. The numbers are stored in projects."""

    DETECTED = 0
    TRACKED = 1
    INTERPOLATED = 2
    DRAWN = 3
    IMPORTED = 4


ROW = np.dtype(
    [
        ("frame", np.int64),
        ("animal", np.int64),  # the identity, from 1
        ("fragment", np.int64),  # the unbroken run that the box is part of; negative if a person's
        ("box", np.float64, 4),
        ("centroid", np.float64, 2),
        ("heading", np.float64),  # degrees clockwise from the picture's right; NaN if unknown
        ("confidence", np.float64),
        ("origin", np.int8),
        ("verified", np.bool_),
        ("hidden", np.bool_),  # it is there, but something covers it
    ],
    align=True,
)
NO_ROWS = np.empty(0, ROW)

_MEASURES = ["fragment", "box", "centroid", "heading", "confidence", "origin"]
_STORED = np.dtype(
    {
        "names": [*_MEASURES, "flags"],
        "formats": ["<i4", ("<f8", 4), ("<f8", 2), "<f8", "<f8", "i1", "u1"],
    }
)


def make_rows(frame: ArrayLike, animal: ArrayLike, boxes: ArrayLike, origin: Origin) -> np.ndarray:
    """Rows for plain boxes: centred, certain, and without a heading."""
    rows = np.zeros(len(as_boxes(boxes)), ROW)
    rows["frame"], rows["animal"], rows["box"] = frame, animal, as_boxes(boxes)
    rows["centroid"] = centres_xy(rows["box"])
    rows["heading"], rows["confidence"], rows["origin"] = np.nan, 1, origin
    return rows


def between(rows: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Those of some rows in time order that lie on a range of frames."""
    first, last = rows["frame"].searchsorted((start, stop))
    return rows[first:last]


def interpolated(before: np.void, after: np.void) -> np.ndarray:
    """Rows for the frames between two of one animal's."""
    frames = np.arange(before["frame"] + 1, after["frame"])
    share = (frames - before["frame"])[:, None] / (after["frame"] - before["frame"])
    boxes, centroids = (before[n] + share * (after[n] - before[n]) for n in ("box", "centroid"))
    rows = make_rows(frames, after["animal"], boxes, Origin.INTERPOLATED)
    rows["centroid"] = centroids
    rows["confidence"] = min(before["confidence"], after["confidence"]) / 2
    return rows


def pack(rows: np.ndarray) -> bytes:
    """Rows as they are stored, without their frames and animals."""
    stored = np.empty(len(rows), _STORED)
    for name in _MEASURES:
        stored[name] = rows[name]
    stored["flags"] = rows["verified"] + 2 * rows["hidden"]
    return stored.tobytes()


def unpack(frames: Sequence[int], blobs: Sequence[bytes]) -> np.ndarray:
    """The rows that were packed for each of some frames."""
    stored = np.frombuffer(b"".join(blobs), _STORED)
    rows = np.zeros(len(stored), ROW)
    rows["frame"] = np.repeat(frames, [len(blob) // _STORED.itemsize for blob in blobs])
    for name in _MEASURES:
        rows[name] = stored[name]
    rows["verified"], rows["hidden"] = stored["flags"] & 1, stored["flags"] & 2
    return rows
