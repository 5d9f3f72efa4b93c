"""Luo and Kim's features of windows that are aligned to a body, so that heading does not matter."""

import cv2
import numpy as np

from covey.core.detection.features import FEATURE_LENGTH, STRIDE_PX, WINDOW_PX, cell_map, describe
from covey.core.foreground.blobs import body_maps, sample
from covey.core.foreground.body import Body
from covey.core.foreground.scene import Foreground

WINDOW_LENGTHS, WINDOW_WIDTHS = 1.5, 2.4


def stride_px(usual: Body) -> np.ndarray:
    """One step between windows, along and across the body."""
    size = np.array([usual.length * WINDOW_LENGTHS, usual.width * WINDOW_WIDTHS])
    return size * STRIDE_PX / WINDOW_PX


def against_floor(frame: Foreground, maps: np.ndarray) -> np.ndarray:
    """Patches less the floor beneath them, so that an animal looks the same anywhere."""
    seen = (
        sample(frame.picture, maps).astype(np.float32)
        / sample(frame.gain, maps).clip(0.1)[..., None]
    )
    return seen - sample(frame.floor, maps)


def describe_poses(
    frame: Foreground, poses: np.ndarray, usual: Body, steps: np.ndarray
) -> np.ndarray:
    """Features ``(poses, steps, d)`` of windows stepped ``(across, along)`` from each pose."""
    if not len(poses):
        return np.empty((0, len(steps), FEATURE_LENGTH), np.float32)
    reach = int(np.abs(steps).max())
    side = WINDOW_PX + 2 * reach * STRIDE_PX
    offsets = (np.arange(side) - (side - 1) / 2) / STRIDE_PX
    along, across = stride_px(usual)
    maps = body_maps(poses, np.full(len(poses), usual.length), offsets * along, offsets * across)
    # The regions are stacked into one tall picture, which gets one cell map.
    stacked = against_floor(frame, maps).reshape(-1, side, 3)
    cells = cell_map(cv2.convertScaleAbs(stacked, alpha=0.5, beta=128))
    windows = np.tile(steps + reach, (len(poses), 1, 1))
    windows[..., 0] += np.arange(len(poses))[:, None] * (side // STRIDE_PX)
    return describe(cells, windows.reshape(-1, 2)).reshape(len(poses), len(steps), -1)


def describe_centred(frame: Foreground, poses: np.ndarray, usual: Body) -> np.ndarray:
    return describe_poses(frame, poses, usual, np.zeros((1, 2), int))[:, 0]
