"""Brightness and chromaticity distortion (Horprasert, Harwood and Davis).

A pixel is compared with the line from black through its expected colour. Shadows and highlights
move it along that line, and other objects move it off. Images here are planar, ``(3, h, w)``.
"""

from typing import Any

import cv2
import numpy as np
from numba import njit

# Lifts black off the origin, where a colour has no direction.
BLACK_LEVEL = np.float32(12)

Triple = tuple[Any, Any, Any]


def planes(rgb: np.ndarray) -> np.ndarray:
    return np.stack(cv2.split(rgb))


@njit(fastmath=True, error_model="numpy")
def distortion(colour: Triple, expected: Triple, precision: Triple) -> tuple[float, float]:
    """`distortions` for one pixel."""
    red, green, blue = colour[0] + BLACK_LEVEL, colour[1] + BLACK_LEVEL, colour[2] + BLACK_LEVEL
    r, g, b = expected[0] + BLACK_LEVEL, expected[1] + BLACK_LEVEL, expected[2] + BLACK_LEVEL
    by_red, by_green, by_blue = precision
    along = by_red * red * r + by_green * green * g + by_blue * blue * b
    alpha = along / (by_red * r * r + by_green * g * g + by_blue * b * b)
    squared = by_red * red * red + by_green * green * green + by_blue * blue * blue
    return alpha, np.sqrt(max(squared - alpha * along, np.float32(0)))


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
            brightness[y, x], chroma[y, x] = distortion(
                (
                    np.float32(picture[0, y, x]),
                    np.float32(picture[1, y, x]),
                    np.float32(picture[2, y, x]),
                ),
                (expected[0, y, x], expected[1, y, x], expected[2, y, x]),
                (precision[0, row, x], precision[1, row, x], precision[2, row, x]),
            )
    return brightness, chroma
