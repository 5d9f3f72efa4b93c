"""The record of one animal in one frame."""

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


ROW = np.dtype(
    [
        ("frame", np.int64),
        ("animal", np.int64),  # the identity, from 1
        ("fragment", np.int64),  # the unbroken run that the box is part of; negative if drawn
        ("box", np.float64, 4),
        ("centroid", np.float64, 2),
        ("heading", np.float64),  # degrees clockwise from the picture's right; NaN if unknown
        ("confidence", np.float64),
        ("origin", np.int8),
        ("verified", np.bool_),
    ]
)


def make_rows(frame: ArrayLike, animal: ArrayLike, boxes: ArrayLike, origin: Origin) -> np.ndarray:
    """Rows for plain boxes: centred, certain, and without a heading."""
    rows = np.zeros(len(as_boxes(boxes)), ROW)
    rows["frame"], rows["animal"], rows["box"] = frame, animal, as_boxes(boxes)
    rows["centroid"] = centres_xy(rows["box"])
    rows["heading"], rows["confidence"], rows["origin"] = np.nan, 1, origin
    return rows
