"""Telling a box round something from a box on bare background."""

import cv2
import numpy as np

from covey.core.boxes import Box
from covey.core.errors import CoveyError

# In levels of 255. Between the two, a box must stand out more than most others of its size.
FAINTEST_ANIMAL, PLAINLY_SOMETHING = 8, 30
ABOVE_TYPICAL = 1.8
COMPARED_BOXES = 25
GRID = 16


def check_not_blank(picture: np.ndarray, box: Box) -> None:
    """Refuse a box in which nothing stands out, since a detector taught by it finds noise."""
    if is_blank(picture, box):
        x, y, w, h = box
        raise CoveyError(
            f"The box {x:.0f},{y:.0f},{w:.0f},{h:.0f} shows only blank background; "
            "draw it round an animal."
        )


def is_blank(picture: np.ndarray, box: Box) -> bool:
    _, _, w, h = box
    room = np.array(picture.shape[1::-1]) - (w, h)
    corners = np.random.default_rng(0).random((COMPARED_BOXES, 2)) * room
    typical = np.median([_relief(picture, Box(left, top, w, h)) for left, top in corners])
    least = np.clip(ABOVE_TYPICAL * typical, FAINTEST_ANIMAL, PLAINLY_SOMETHING)
    return bool(_relief(picture, box) < least)


def _relief(picture: np.ndarray, box: Box) -> float:
    """How far the box's most distinct part is from the rest, apart from noise and sloping light."""
    x, y, w, h = box
    margin = 0.2 * min(w, h)  # a tight box on a plain animal is flat inside too
    left, top = max(round(x - margin), 0), max(round(y - margin), 0)
    patch = picture[top : round(y + h + margin), left : round(x + w + margin)]
    size_wh = [int(np.clip(side // 2, 2, GRID)) for side in patch.shape[1::-1]]
    levels = cv2.resize(patch, size_wh, interpolation=cv2.INTER_AREA).reshape(-1, 3).astype(float)
    down, across = np.indices(size_wh[::-1]).reshape(2, -1)
    plane = np.column_stack([np.ones(len(levels)), down, across])
    departures = np.abs(levels - plane @ np.linalg.lstsq(plane, levels, rcond=None)[0]).max(1)
    return float(np.quantile(departures, 0.97))
