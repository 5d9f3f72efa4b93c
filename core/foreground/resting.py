"""Telling animals that never left their place from the scenery.

`still` is the usual picture, segmented against a copy with everything animal-sized painted over.
"""

import cv2
import numpy as np

from covey.core.boxes import iou
from covey.core.foreground.body import Body, bodies_of
from covey.core.foreground.scene import Foreground
from covey.core.regions.fence import NOWHERE, Fence

BOXED_IOU = 0.35
MOST_LOG_RATIOS = (0.45, 0.25, 0.3)  # of area, length and width to the usual animal's
LEAST_LIKENESS, MOST_LIFT = 0.8, 1.25
OWED_LENIENCY = 1.6
SHIFTING_AREA = (0.6, 3)
BARED_SHARE = 0.35


def boxed(still: Foreground, boxes: np.ndarray) -> np.ndarray:
    """The labels of the things that the user drew round."""
    return still.blobs.table["label"][iou(boxes, still.blobs.table["box"]).max(0) > BOXED_IOU]


def lookalikes(still: Foreground, usual: Body, leniency: float = 1) -> np.ndarray:
    """The labels of the things that are very like the animals that move, the likest first."""
    blobs = still.blobs.table
    sizes = np.column_stack([blobs["area"], blobs["length"], blobs["width"]])
    ratios = np.abs(np.log(sizes / (usual.area, usual.length, usual.width)))
    blobs = blobs[(ratios / leniency < MOST_LOG_RATIOS).all(1)]
    likeness = [_likeness(body, usual) for body in bodies_of(still, blobs)]
    order = np.argsort(likeness)[::-1]
    return blobs["label"][order][(1 - np.array(likeness)[order]) / leniency < 1 - LEAST_LIKENESS]


def _likeness(body: Body, usual: Body) -> float:
    """Of shape. The floor that is painted under a resting animal keeps some of its shade."""
    lift = np.clip(usual.template.sum() / (body.template.sum() + 1e-6), 1, MOST_LIFT)
    pair = lift * body.template, usual.template
    return float(np.minimum(*pair).sum() / np.maximum(*pair).sum())


def owed(
    still: Foreground, frames: list[Foreground], usual: Body, fence: Fence, found: np.ndarray
) -> np.ndarray:
    """The labels of fair likenesses in arenas that never show as many animals as they hold."""

    def arenas(frame: Foreground, which: np.ndarray) -> np.ndarray:
        return fence.arena_at(frame.to_source(frame.blobs.table["pose"][which, :2]))

    def tally(frame: Foreground, which: np.ndarray) -> np.ndarray:
        return np.bincount(arenas(frame, which) + 1, minlength=len(fence.counts) + 1)[1:]

    moving = [tally(frame, frame.blobs.table["area"] > usual.area / 3) for frame in frames]
    labels = still.blobs.table["label"]
    short = np.array([count or 0 for count in fence.counts]) - np.max(moving, axis=0)
    short -= tally(still, np.isin(labels, found))
    taken = []
    for label in lookalikes(still, usual, OWED_LENIENCY):
        arena = arenas(still, labels == label)[0]
        if label not in found and arena != NOWHERE and short[arena] > 0:
            short[arena] -= 1
            taken.append(label)
    return np.array(taken, int)


def shifting(still: Foreground, bared: np.ndarray, usual: Body) -> np.ndarray:
    """The labels of the things that at some time `bared` a good part of their place."""
    blobs, labels = still.blobs.table, still.blobs.labels
    share = np.bincount(labels[bared], minlength=labels.max() + 1)[blobs["label"]] / blobs["area"]
    least, most = np.multiply(SHIFTING_AREA, usual.area)
    return blobs["label"][(least < blobs["area"]) & (blobs["area"] < most) & (share > BARED_SHARE)]


def painted_over(floor: np.ndarray, still: Foreground, labels: np.ndarray) -> np.ndarray:
    mask = np.isin(still.blobs.labels, labels).astype(np.uint8)
    return np.where(cv2.dilate(mask, np.ones((5, 5), np.uint8))[..., None], still.floor, floor)
