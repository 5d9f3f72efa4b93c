"""Telling a box round something from a box on bare background."""

import cv2
import numpy as np

from covey.core.boxes import Box
from covey.core.errors import CoveyError

FAINTEST_ANIMAL_LEVELS = 10  # of 255, once noise and the lighting's slope are taken out
GRID = 16


def check_not_blank(picture: np.ndarray, box: Box) -> None:
    """Refuse a box in which nothing stands out, since a detector taught by it finds noise."""
    x, y, w, h = box
    margin = 0.2 * min(w, h)  # a tight box on a plain animal is flat inside too
    left, top = max(round(x - margin), 0), max(round(y - margin), 0)
    patch = picture[top : round(y + h + margin), left : round(x + w + margin)].astype(np.float32)
    size_wh = [int(np.clip(side // 2, 2, GRID)) for side in patch.shape[1::-1]]
    levels = cv2.resize(patch, size_wh, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    down, across = np.indices(size_wh[::-1]).reshape(2, -1)
    plane = np.column_stack([np.ones(len(levels)), down, across])
    relief = levels - plane @ np.linalg.lstsq(plane, levels, rcond=None)[0]
    if np.abs(relief).max() < FAINTEST_ANIMAL_LEVELS:
        raise CoveyError(
            f"The box {x:.0f},{y:.0f},{w:.0f},{h:.0f} shows only blank background; "
            "draw it round an animal."
        )
