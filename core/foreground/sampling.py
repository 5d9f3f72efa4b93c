"""Reading pictures on grids that are laid along bodies."""

import cv2
import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, BEND, Blobs, X, Y

# OpenCV shares larger maps out among threads, which only fight the decoder's.
MOST_MAP_PX = 65_536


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
    at_once = max(MOST_MAP_PX // (maps.shape[1] * maps.shape[2]), 1)
    for n in range(0, len(maps), at_once):
        places, out = (a[n : n + at_once].reshape(-1, *a.shape[2:]) for a in (maps, patches))
        cv2.remap(image, places, None, cv2.INTER_LINEAR, dst=out)
    return patches


def own_evidence(
    evidence: np.ndarray, all_blobs: Blobs, blobs: np.ndarray, maps: np.ndarray
) -> np.ndarray:
    """The evidence at each blob's map, less that which lies in other blobs."""
    patches = sample(evidence, maps)
    _clear_others(all_blobs.mask, all_blobs.pixels, np.ascontiguousarray(blobs), maps, patches)
    return patches


@njit(inline="always")
def body_frame(pose: np.ndarray, length: float) -> tuple[float, ...]:
    """What `place_on` needs of a body, worked out once."""
    curve, slack = pose[BEND] / length, pose[BEND] * length / 12
    return pose[X], pose[Y], np.cos(pose[ANGLE]), np.sin(pose[ANGLE]), curve, slack


@njit(inline="always")
def place_on(frame: tuple[float, ...], along: float, across: float) -> tuple[float, float]:
    """Where a point of the straightened body lies in the picture."""
    x, y, cos, sin, curve, slack = frame
    aside = across - slack + curve * along * along
    return x + along * cos - aside * sin, y + along * sin + aside * cos


@njit(cache=True, fastmath=True)
def _fill_maps(
    poses: np.ndarray, lengths: np.ndarray, along: np.ndarray, across: np.ndarray, maps: np.ndarray
) -> None:
    for n in range(len(poses)):
        frame, steps = body_frame(poses[n], lengths[n]), along[n % len(along)]
        for row in range(maps.shape[1]):
            offset, out = across[n % len(across), row], maps[n, row].reshape(-1)
            for column in range(len(steps)):
                out[2 * column], out[2 * column + 1] = place_on(frame, steps[column], offset)


@njit(cache=True)
def _clear_others(
    mask: np.ndarray, pixels: np.ndarray, blobs: np.ndarray, maps: np.ndarray, patches: np.ndarray
) -> None:
    for n in range(len(maps)):
        blob = blobs[n]
        left, top = int(blob.box[0]), int(blob.box[1])
        is_own = np.zeros((int(blob.box[3]), int(blob.box[2])), np.bool_)
        for i in range(blob.first, blob.first + blob.area):
            is_own[pixels[i, 1] - top, pixels[i, 0] - left] = True
        for row in range(maps.shape[1]):
            for column in range(maps.shape[2]):
                if patches[n, row, column] != 0:
                    x = min(int(maps[n, row, column, 0] + 0.5), mask.shape[1] - 1)
                    y = min(int(maps[n, row, column, 1] + 0.5), mask.shape[0] - 1)
                    in_box = 0 <= y - top < len(is_own) and 0 <= x - left < is_own.shape[1]
                    if not (in_box and is_own[y - top, x - left]) and mask[y, x]:
                        patches[n, row, column] = 0
