"""Brightness and chromaticity distortion (Horprasert, Harwood and Davis).

A pixel is compared with the line from black through its expected colour. Shadows and highlights
move it along that line, and other objects move it off. Images here are planar, ``(3, h, w)``.
"""

import cv2
import numpy as np
from numba import njit

# Lifts black off the origin, where a colour has no direction.
BLACK_LEVEL = np.float32(12)


def planes(rgb: np.ndarray) -> np.ndarray:
    return np.stack(cv2.split(rgb))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def distortions(
    picture: np.ndarray, expected: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's brightness α, which is 1 if unchanged, and its distance from the line.

    `precision` weighs each channel by its inverse variance. Give one row to use it for all.
    """
    brightness = np.empty(picture.shape[1:], np.float32)
    chroma = np.empty(picture.shape[1:], np.float32)
    for y in range(picture.shape[1]):
        row = min(y, precision.shape[1] - 1)
        for x in range(picture.shape[2]):
            along = expected_squared = seen_squared = np.float32(0)
            for c in range(3):
                seen = np.float32(picture[c, y, x]) + BLACK_LEVEL
                mean = expected[c, y, x] + BLACK_LEVEL
                along += precision[c, row, x] * seen * mean
                expected_squared += precision[c, row, x] * mean * mean
                seen_squared += precision[c, row, x] * seen * seen
            alpha = along / expected_squared
            brightness[y, x] = alpha
            chroma[y, x] = np.sqrt(max(seen_squared - alpha * along, np.float32(0)))
    return brightness, chroma
