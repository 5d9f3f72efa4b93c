"""Luo and Kim's features of windows that are aligned to a body, so that heading does not matter."""

import numpy as np
from numba import njit

from covey.core.detection.features import STRIDE_PX, WINDOW_PX, describe_regions, region_offsets
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import Body
from covey.core.foreground.sampling import body_maps, sample
from covey.core.foreground.scene import Foreground

WINDOW_LENGTHS, WINDOW_WIDTHS = 1.5, 2.4


def stride_px(usual: Body) -> np.ndarray:
    """One step between windows, along and across the body."""
    size = np.array([usual.length * WINDOW_LENGTHS, usual.width * WINDOW_WIDTHS])
    return size * STRIDE_PX / WINDOW_PX


@njit(cache=True, fastmath=True)
def _take_off_floor(seen: np.ndarray, floor: np.ndarray, gains: np.ndarray) -> None:
    """Make patches their difference from the floor, so that an animal looks the same anywhere."""
    for n in range(len(seen)):
        patch, beneath, relight = (
            seen[n].reshape(-1),
            floor[n].reshape(-1),
            np.float32(1 / gains[n]),
        )
        for i in range(len(patch)):
            change = np.float32(patch[i]) * relight - np.float32(beneath[i])
            level = change * np.float32(0.5) + np.float32(128.5)
            patch[i] = np.int32(min(max(level, np.float32(0)), np.float32(255)))


def describe_poses(
    frame: Foreground, poses: np.ndarray, usual: Body, steps: np.ndarray
) -> np.ndarray:
    """Features ``(poses, steps, d)`` of windows stepped ``(across, along)`` from each pose."""
    along, across = stride_px(usual)[:, None] * region_offsets(steps)
    maps = body_maps(poses, np.full(len(poses), usual.length), along, across)
    patches = sample(frame.picture, maps)
    _take_off_floor(patches, sample(frame.floor, maps), frame.light.at(poses))
    return describe_regions(patches, steps)


def window_places(poses: np.ndarray, usual: Body, steps: np.ndarray) -> np.ndarray:
    """The centres of those windows, in the working picture."""
    cos, sin = np.cos(poses[:, ANGLE, None]), np.sin(poses[:, ANGLE, None])
    along, across = (steps[:, ::-1] * stride_px(usual)).T
    return poses[:, None, :2] + np.stack(
        [along * cos - across * sin, along * sin + across * cos], axis=2
    )


def describe_centred(frame: Foreground, poses: np.ndarray, usual: Body) -> np.ndarray:
    return describe_poses(frame, poses, usual, np.zeros((1, 2), int))[:, 0]
