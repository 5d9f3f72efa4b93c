"""Geometry of boxes: float ``x, y, w, h`` in source pixels, from the top left corner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """One box. Many boxes are an array of shape ``(n, 4)``."""

    x: float
    y: float
    w: float
    h: float


def as_boxes(boxes: ArrayLike) -> np.ndarray:
    return np.asarray(boxes, float).reshape(-1, 4)


def centres_xy(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] / 2


def boxes_around(centres: np.ndarray, sizes_wh: np.ndarray) -> np.ndarray:
    centres, sizes_wh = np.broadcast_arrays(centres, sizes_wh)
    return np.concatenate([centres - sizes_wh / 2, sizes_wh], axis=-1)


def shared_area(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Area common to every pair, shape ``(len(first), len(second))``."""
    a, b = as_boxes(first).T[:, :, None], as_boxes(second).T[:, None, :]
    width = np.minimum(a[0] + a[2], b[0] + b[2]) - np.maximum(a[0], b[0])
    height = np.minimum(a[1] + a[3], b[1] + b[3]) - np.maximum(a[1], b[1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union of every pair, shape ``(len(first), len(second))``."""
    a, b = as_boxes(first), as_boxes(second)
    shared = shared_area(a, b)
    union = (a[:, 2] * a[:, 3])[:, None] + b[:, 2] * b[:, 3] - shared
    return shared / np.maximum(union, 1e-12)


def clip_boxes(boxes: ArrayLike, size_wh: tuple[int, int]) -> np.ndarray:
    """The part of each box that lies inside the frame."""
    whole = as_boxes(boxes)
    corners, sizes = whole[:, :2], whole[:, 2:]
    overhang = np.maximum(-corners, 0) + np.maximum(corners + sizes - size_wh, 0)
    return np.hstack([corners.clip(0, size_wh), np.maximum(sizes - overhang, 0)])


def suppress_overlaps(boxes: np.ndarray, scores: np.ndarray, most_covered: float) -> np.ndarray:
    """Indices of the best boxes, of which no two share more than this part of the smaller."""
    areas = boxes[:, 2] * boxes[:, 3]
    waiting, kept = np.argsort(-scores, kind="stable"), []
    while len(waiting):
        best, rest = waiting[0], waiting[1:]
        kept.append(best)
        covered = shared_area(boxes[best], boxes[rest])[0] / np.minimum(areas[best], areas[rest])
        waiting = rest[covered <= most_covered]
    return np.array(kept, int)
