"""Brightness and chromaticity distortion (Horprasert, Harwood and Davis).

A pixel is compared with the line from black through its expected colour. Shadows and highlights
move it along that line, and other objects move it off.
"""

from typing import Any

import cv2
import numpy as np
from numba import njit

# Lifts black off the origin, where a colour has no direction.
BLACK_LEVEL = np.float32(12)
THIRD = np.float32(1 / 3)
EVENLY = THIRD, THIRD, THIRD

Triple = tuple[Any, Any, Any]


def planes(rgb: np.ndarray) -> np.ndarray:
    return np.stack(cv2.split(rgb))


def interleaved(rgb: np.ndarray) -> np.ndarray:
    """Rows of red, green, blue, red and so on."""
    return np.ascontiguousarray(rgb).reshape(len(rgb), -1)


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


@njit(inline="always")
def compared(picture: np.ndarray, floor: np.ndarray, y: int, x: int) -> Triple:
    """A pixel's two distortions and the floor's level, in `interleaved` pictures."""
    red, green, blue = _colour(floor, y, x)
    brightness, chroma = distortion(_colour(picture, y, x), (red, green, blue), EVENLY)
    return brightness, chroma, (red + green + blue) * THIRD + BLACK_LEVEL


@njit(inline="always")
def _colour(picture: np.ndarray, y: int, x: int) -> Triple:
    at, one = np.uint64(3) * np.uint64(x), np.uint64(1)
    red, green, blue = picture[y, at], picture[y, at + one], picture[y, at + one + one]
    return np.float32(red), np.float32(green), np.float32(blue)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def distortions(
    picture: np.ndarray, expected: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's brightness α, which is 1 if unchanged, and its distance from the line.

    All are `planes`. `precision` weighs each channel by its inverse variance.
    Give one row to use it for all.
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
