"""Telling animals that never left their place from the scenery.

`still` is the usual picture, segmented against a copy with everything animal-sized painted over.
"""

import cv2
import numpy as np

from covey.core.boxes import iou
from covey.core.foreground.body import Body, bodies_of
from covey.core.foreground.scene import Foreground

BOXED_IOU = 0.35
MOST_LOG_RATIOS = (0.45, 0.25, 0.3)  # of area, length and width to the usual animal's
LEAST_LIKENESS = 0.8
SHIFTING_AREA = (0.6, 3)
BARED_SHARE = 0.35


def boxed(still: Foreground, boxes: np.ndarray) -> np.ndarray:
    """The labels of the things that the user drew round."""
    return still.blobs.table["label"][iou(boxes, still.blobs.table["box"]).max(0) > BOXED_IOU]


def lookalikes(still: Foreground, usual: Body) -> np.ndarray:
    """The labels of the things that are very like the animals that move."""
    blobs = still.blobs.table
    sizes = np.column_stack([blobs["area"], blobs["length"], blobs["width"]])
    ratios = np.abs(np.log(sizes / (usual.area, usual.length, usual.width)))
    blobs = blobs[(ratios < MOST_LOG_RATIOS).all(1)]
    likeness = [
        np.minimum(body.template, usual.template).sum()
        / np.maximum(body.template, usual.template).sum()
        for body in bodies_of(still, blobs)
    ]
    return blobs["label"][np.array(likeness) > LEAST_LIKENESS]


def shifting(still: Foreground, bared: np.ndarray, usual: Body) -> np.ndarray:
    """The labels of the things that at some time `bared` a good part of their place."""
    blobs, labels = still.blobs.table, still.blobs.labels
    share = np.bincount(labels[bared], minlength=labels.max() + 1)[blobs["label"]] / blobs["area"]
    least, most = np.multiply(SHIFTING_AREA, usual.area)
    return blobs["label"][(least < blobs["area"]) & (blobs["area"] < most) & (share > BARED_SHARE)]


def painted_over(floor: np.ndarray, still: Foreground, labels: np.ndarray) -> np.ndarray:
    mask = np.isin(still.blobs.labels, labels).astype(np.uint8)
    return np.where(cv2.dilate(mask, np.ones((5, 5), np.uint8))[..., None], still.floor, floor)
