"""Luo and Kim's features of windows that are aligned to a body, so that heading does not matter."""

import numpy as np

from covey.core.detection.features import STRIDE_PX, WINDOW_PX, describe_regions, region_offsets
from covey.core.foreground.blobs import ANGLE, body_maps, sample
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
    along, across = stride_px(usual)[:, None] * region_offsets(steps)
    maps = body_maps(poses, np.full(len(poses), usual.length), along, across)
    return describe_regions(
        (against_floor(frame, maps) / 2 + 128.5).clip(0, 255).astype(np.uint8), steps
    )


def window_places(poses: np.ndarray, usual: Body, steps: np.ndarray) -> np.ndarray:
    """The centres of those windows, in the working picture."""
    cos, sin = np.cos(poses[:, ANGLE, None]), np.sin(poses[:, ANGLE, None])
    along, across = (steps[:, ::-1] * stride_px(usual)).T
    return poses[:, None, :2] + np.stack(
        [along * cos - across * sin, along * sin + across * cos], axis=2
    )


def describe_centred(frame: Foreground, poses: np.ndarray, usual: Body) -> np.ndarray:
    return describe_poses(frame, poses, usual, np.zeros((1, 2), int))[:, 0]
