"""Reading pictures on grids that are laid along bodies."""

import cv2
import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, BEND, X, Y

MOST_MAP_ROWS = 30_000  # OpenCV's limit


def body_maps(
    poses: np.ndarray, lengths: np.ndarray, along: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """Where a grid laid on each body falls in the picture: ``(bodies, across, along, 2)``.

    `along` and `across` are in pixels, with one row per body or one for all.
    """
    maps = np.empty((len(poses), across.shape[-1], along.shape[-1], 2), np.float32)
    along, across = along.reshape(-1, maps.shape[2]), across.reshape(-1, maps.shape[1])
    _fill_maps(poses.astype(float, "C"), lengths.astype(float), along, across, maps)
    return maps


def sample(image: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """The image at `body_maps`, as upright patches. Beyond its edge lies zero."""
    patches = np.empty((*maps.shape[:3], *image.shape[2:]), image.dtype)
    at_once = max(MOST_MAP_ROWS // maps.shape[1], 1)
    for n in range(0, len(maps), at_once):
        places, out = (a[n : n + at_once].reshape(-1, *a.shape[2:]) for a in (maps, patches))
        cv2.remap(image, places, None, cv2.INTER_LINEAR, dst=out)
    return patches


def own_evidence(
    evidence: np.ndarray, labels: np.ndarray, blobs: np.ndarray, maps: np.ndarray
) -> np.ndarray:
    """The evidence at each blob's map, less that which lies in other blobs."""
    patches = sample(evidence, maps)
    _clear_others(labels, blobs["label"].copy(), maps, patches)
    return patches


@njit(cache=True, fastmath=True)
def _fill_maps(
    poses: np.ndarray, lengths: np.ndarray, along: np.ndarray, across: np.ndarray, maps: np.ndarray
) -> None:
    for n in range(len(poses)):
        x, y, cos, sin = poses[n, X], poses[n, Y], np.cos(poses[n, ANGLE]), np.sin(poses[n, ANGLE])
        curve, slack = poses[n, BEND] / lengths[n], poses[n, BEND] * lengths[n] / 12
        steps = along[n % len(along)]
        for row in range(maps.shape[1]):
            offset, out = across[n % len(across), row] - slack, maps[n, row].reshape(-1)
            for column in range(len(steps)):
                u = steps[column]
                v = offset + curve * u * u
                out[2 * column], out[2 * column + 1] = x + u * cos - v * sin, y + u * sin + v * cos


@njit(cache=True)
def _clear_others(
    labels: np.ndarray, own: np.ndarray, maps: np.ndarray, patches: np.ndarray
) -> None:
    for n in range(len(maps)):
        for row in range(maps.shape[1]):
            for column in range(maps.shape[2]):
                if patches[n, row, column] != 0:
                    x = min(int(maps[n, row, column, 0] + 0.5), labels.shape[1] - 1)
                    y = min(int(maps[n, row, column, 1] + 0.5), labels.shape[0] - 1)
                    if labels[y, x] != 0 and labels[y, x] != own[n]:
                        patches[n, row, column] = 0
