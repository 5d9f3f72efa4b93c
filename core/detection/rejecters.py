"""Luo and Kim's three cheap tests that a window might hold an object (their section 3.2)."""

import cv2
import numpy as np
from numba import njit

from covey.core.detection.features import (
    COLOUR,
    GREY,
    GREY_SQUARED,
    STRIDE_PX,
    WINDOW_CELLS,
    WINDOW_PX,
)

# A window passes with this share of the weakest example's variance, edge density and contrast.
SHARE_OF_EXAMPLE = np.array([0.3, 0.4, 0.35])
SURROUND_CELLS = 1  # the paper's θ = 60, 30% of the window on each side, to the nearest cell
EDGE_HYSTERESIS = (1.0, 2.0)  # Canny's thresholds, in standard deviations of the example's grey


def edge_density(rgb: np.ndarray, grey_spread: float) -> np.ndarray:
    """The share of edge pixels in the window at every stride."""
    low, high = (grey_spread * factor for factor in EDGE_HYSTERESIS)
    edges = cv2.Canny(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), low, high)
    sums = cv2.integral(edges // 255)[::STRIDE_PX, ::STRIDE_PX]
    n = WINDOW_PX // STRIDE_PX
    return (sums[n:, n:] - sums[:-n, n:] - sums[n:, :-n] + sums[:-n, :-n]) / WINDOW_PX**2


def learn_thresholds(cues: np.ndarray) -> np.ndarray:
    """Thresholds from the cues ``(n, 3)`` of each example's best window."""
    return SHARE_OF_EXAMPLE * cues.min(0)


@njit(cache=True, nogil=True, fastmath=True)
def objectness(cells: np.ndarray, edges: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Region variance, edge density and colour contrast of every window: ``(rows, columns, 3)``.

    The tests form a cascade: a window that fails one gets -1 for the dearer ones.
    """
    cues = np.full((edges.shape[0], edges.shape[1], 3), -1, np.float32)
    inside, around = np.empty(GREY - COLOUR, np.float32), np.empty(GREY - COLOUR, np.float32)
    for top in range(edges.shape[0]):
        for left in range(edges.shape[1]):
            cues[top, left, 1] = edges[top, left]
            if edges[top, left] >= thresholds[1]:
                cues[top, left, 0] = _region_variance(cells, top, left)
            if cues[top, left, 0] >= thresholds[0]:
                cues[top, left, 2] = _colour_contrast(cells, top, left, inside, around)
    return cues


@njit(cache=True, nogil=True, fastmath=True)
def _region_variance(cells: np.ndarray, top: int, left: int) -> float:
    mean = mean_square = 0.0
    for y in range(top, top + 2 * WINDOW_CELLS, 2):
        for x in range(left, left + 2 * WINDOW_CELLS, 2):
            mean += cells[y, x, GREY] / WINDOW_CELLS**2
            mean_square += cells[y, x, GREY_SQUARED] / WINDOW_CELLS**2
    return max(mean_square - mean * mean, 0.0) * WINDOW_PX**2 / (WINDOW_PX**2 - 1)


@njit(cache=True, nogil=True, fastmath=True)
def _colour_contrast(
    cells: np.ndarray, top: int, left: int, inside: np.ndarray, around: np.ndarray
) -> float:
    """The chi-square distance between the colours of a window and of its surround."""
    inside[:] = 0
    around[:] = 0
    for down in range(-SURROUND_CELLS, WINDOW_CELLS + SURROUND_CELLS):
        y = min(max(top + 2 * down, 0), cells.shape[0] - 1)
        for across in range(-SURROUND_CELLS, WINDOW_CELLS + SURROUND_CELLS):
            x = min(max(left + 2 * across, 0), cells.shape[1] - 1)
            total = inside if 0 <= down < WINDOW_CELLS and 0 <= across < WINDOW_CELLS else around
            for c in range(GREY - COLOUR):
                total[c] += cells[y, x, COLOUR + c]
    surround_cells = (WINDOW_CELLS + 2 * SURROUND_CELLS) ** 2 - WINDOW_CELLS**2
    distance = 0.0
    for c in range(GREY - COLOUR):
        a, b = inside[c] / WINDOW_CELLS**2, around[c] / surround_cells
        distance += (a - b) ** 2 / (a + b + 1e-9)
    return distance
