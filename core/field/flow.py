"""Carrying boxes and the camera from one picture to the next by sparse optical flow."""

from dataclasses import dataclass

import cv2
import numpy as np

from covey.core.boxes import boxes_around, centres_xy

_ACROSS, _DOWN = np.meshgrid(np.linspace(-0.24, 0.24, 4), np.linspace(-0.32, 0.28, 4))
BOX_POINTS = np.column_stack([_ACROSS.ravel(), _DOWN.ravel()])
SCENE_POINTS = (np.argwhere(np.ones((10, 7))) + 0.5) / (10, 7)
WINDOW_PX, PYRAMID_LEVELS = 11, 3
ROUND_TRIP_PX = 1.0
FEWEST_POINTS = 3
INNER_REACH = 0.4  # of a box's sides, from its centre
MOVING_PX, BRISK_PX = 0.8, 1.5
MOVING_POINTS = 4
VELOCITY_CARRIED = 0.9
CUT_SHARE, CUT_LEVELS = 0.12, 18  # so few points return, and the picture changes this much


@dataclass(frozen=True)
class Flow:
    """How things moved. The camera maps a point ``z = x + iy`` to ``zoom * z + shift``."""

    shifts_xy: np.ndarray
    trust: np.ndarray
    """The share of each box's points that could be followed."""
    zoom: complex = 1
    shift: complex = 0
    is_cut: bool = False

    def with_camera(self, boxes: np.ndarray) -> np.ndarray:
        """Where boxes would be had only the camera moved."""
        z = self.zoom * (centres_xy(boxes) @ (1, 1j)) + self.shift
        return boxes_around(np.column_stack([z.real, z.imag]), boxes[:, 2:] * abs(self.zoom))


def follow(
    before: np.ndarray, after: np.ndarray, boxes: np.ndarray, velocities_xy: np.ndarray, factor: int
) -> Flow:
    """Flow between grey pictures that were shrunk by `factor`. All else is in source pixels."""
    own = centres_xy(boxes)[:, None] + BOX_POINTS * boxes[:, None, 2:]
    scenery = SCENE_POINTS * before.shape[::-1] * factor
    points = np.concatenate([own.reshape(-1, 2), scenery])
    moved, sound = _round_trip(before, after, points / factor)
    steps, count = moved * factor - points, own.size // 2

    (x, y), reach = centres_xy(boxes).T, INNER_REACH * boxes[:, 2:].T
    inside = (np.abs(points[:, :1] - x) < reach[0]) & (np.abs(points[:, 1:] - y) < reach[1])
    open_ground = sound[count:] & ~inside[count:].any(1)
    zoom, shift = _camera(scenery[open_ground], (scenery + steps[count:])[open_ground], factor)

    # A point under an animal that stands nearer, lower in the picture, moves with that one.
    feet = boxes[:, 1] + boxes[:, 3]
    hidden = (
        inside[:count].reshape(*own.shape[:2], len(boxes)) & (feet > feet[:, None])[:, None]
    ).any(2)
    usable = sound[:count].reshape(own.shape[:2]) & ~hidden
    # In the box of an animal on the move, what moves with the ground is ground, or a post.
    over_ground = np.abs(
        (own + steps[:count].reshape(own.shape)) @ (1, 1j) - zoom * (own @ (1, 1j)) - shift
    )
    speeds = np.linalg.norm(velocities_xy, axis=1, keepdims=True)
    moving = over_ground > MOVING_PX * factor
    mostly_still = (usable & moving).sum(1, keepdims=True) < MOVING_POINTS
    usable &= np.where(speeds > BRISK_PX * factor, over_ground > speeds / 4, moving | mostly_still)
    usable &= usable.sum(1, keepdims=True) >= FEWEST_POINTS
    ordered = np.sort(np.where(usable[..., None], steps[:count].reshape(own.shape), np.inf), axis=1)
    middle = np.maximum(usable.sum(1) - [[1], [0]], 0) // 2
    shifts = np.nan_to_num(ordered[np.arange(len(boxes)), middle].mean(0), posinf=0)

    changed = cv2.norm(before, after, cv2.NORM_L1) / before.size > CUT_LEVELS
    return Flow(shifts, usable.mean(1), zoom, shift, bool(changed and sound.mean() < CUT_SHARE))


def paths_back(
    greys: dict[int, np.ndarray], boxes: np.ndarray, factor: int, stride: int
) -> dict[int, np.ndarray]:
    """Where boxes on the last of these frames were on each of them, oldest first.

    They are followed over `stride` frames at a time, and taken to move evenly between.
    """
    later, paths = max(greys), {max(greys): boxes}
    step = own = np.zeros((len(boxes), 2))
    while later > min(greys):
        # The first stride is short, as nothing is yet known of the motion.
        earlier = max(later - (1 if len(paths) == 1 else stride), min(greys))
        frames = later - earlier
        flow = follow(greys[later], greys[earlier], boxes, frames * own, factor)
        step = np.where(flow.trust[:, None] > 0, flow.shifts_xy / frames, step)
        camera = (centres_xy(flow.with_camera(boxes)) - centres_xy(boxes)) / frames
        own = VELOCITY_CARRIED * (step - camera)
        for frame in range(later - 1, earlier - 1, -1):
            boxes = paths[frame] = boxes + np.pad(step, ((0, 0), (0, 2)))
        later = earlier
    return dict(sorted(paths.items()))


def _round_trip(
    before: np.ndarray, after: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where points go, and which of them come back when followed the other way."""

    def go(
        first: np.ndarray, second: np.ndarray, start: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        enough = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02
        end, found, _ = cv2.calcOpticalFlowPyrLK(
            first,
            second,
            start,
            start.copy(),
            winSize=(WINDOW_PX,) * 2,
            maxLevel=PYRAMID_LEVELS,
            criteria=enough,
        )
        return end, found.ravel() > 0

    there, went = go(before, after, points.astype(np.float32))
    back, returned = go(after, before, there)
    return there, went & returned & (np.linalg.norm(back - points, axis=1) < ROUND_TRIP_PX)


def _camera(before: np.ndarray, after: np.ndarray, factor: int) -> tuple[complex, complex]:
    if len(before) < 6:
        return 1, 0
    motion, _ = cv2.estimateAffinePartial2D(before, after, ransacReprojThreshold=0.6 * factor)
    return (1, 0) if motion is None else (complex(*motion[:, 0]), complex(*motion[:, 2]))
