"""Showing pixels of more than 8 bits. Cameras use only a sliver of the 16 that they store."""

from collections.abc import Iterable

import cv2
import numpy as np

CONTRAST_FRAMES = 7
CLIPPED_SHARE = 2e-5  # at each end, so that a few hot or dead pixels do not set the range

Levels = tuple[float, float]
"""The values that become black and white, on every frame of a recording."""


def levels_of(pictures: Iterable[np.ndarray]) -> Levels:
    ranges = []
    for picture in pictures:
        values = np.nan_to_num(picture.astype(np.float32), posinf=0, neginf=0).ravel()
        clipped = min(max(round(len(values) * CLIPPED_SHARE), 2), len(values) // 2)
        values.partition([clipped, -1 - clipped])
        ranges.append(values[[clipped, -1 - clipped]])
    black, white = float(np.min(ranges)), float(np.max(ranges))
    return black, white if white > black else black + 1


def to_8_bits(picture: np.ndarray, levels: Levels) -> np.ndarray:
    black, white = levels
    above_black = np.fmax(picture.astype(np.float32) - np.float32(black), 0)
    return cv2.convertScaleAbs(np.fmin(above_black, white - black), alpha=255 / (white - black))
