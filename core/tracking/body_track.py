"""One animal followed among the foreground, and how such animals move."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from covey.core.foreground.blobs import ANGLE, BEND, turned_round
from covey.core.foreground.body import Body

VELOCITY_MEMORY = 0.35
VELOCITY_CARRIED = 0.9
BEND_CARRIED = 0.6
SHAPE_MEMORY = 0.8
REMEMBERED_VIEWS = 6
AGILITY_MEMORY = 0.995
FACING_LIMIT = 1.5  # body lengths of forward travel that settle which end is the head


def angle_between(first: float, second: float) -> float:
    return (first - second + np.pi) % (2 * np.pi) - np.pi


@dataclass(eq=False)
class BodyTrack:
    """The state of one animal, in working pixels."""

    animal: int
    fragment: int
    body: Body
    box: np.ndarray
    score: float = 1.0
    velocity_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    absence: float = 0
    unseen_frames: int = 0
    buried_frames: int = 0
    alone_frames: int = 0
    facing: float = 0
    """The evidence that the pose points to the head."""
    views: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=REMEMBERED_VIEWS))
    """Its features on recent frames when it was alone, for its tracker to learn from."""

    @property
    def speed(self) -> float:
        return float(np.hypot(*self.velocity_xy))

    def expected(self) -> np.ndarray:
        pose = self.body.pose.copy()
        pose[:2] += VELOCITY_CARRIED * self.velocity_xy * (1 + self.unseen_frames) ** 0.7
        pose[BEND] *= BEND_CARRIED
        return pose

    def oriented(self, pose: np.ndarray, taper: float) -> np.ndarray:
        """A blob's pose, which points to its heavier end, turned to face as this animal does."""
        agreement = np.cos(pose[ANGLE] - self.body.pose[ANGLE])
        # After a sharp turn the body's own lopsidedness says more than its last heading.
        return pose if agreement + 15 * taper * self.body.taper >= 0 else turned_round(pose)

    def move(self, body: Body, box: np.ndarray, alone: bool) -> None:
        step = (body.pose[:2] - self.body.pose[:2]) / (1 + self.unseen_frames)
        self.velocity_xy = self.velocity_xy + (1 - VELOCITY_MEMORY) * (step - self.velocity_xy)
        self.body = self.body.blended(body, 1 - SHAPE_MEMORY) if alone else self.body.at(body.pose)
        self.box, self.unseen_frames = box, 0
        self.alone_frames = self.alone_frames + 1 if alone else 0
        forward = step @ (np.cos(body.pose[ANGLE]), np.sin(body.pose[ANGLE])) / body.length
        self.facing = min(self.facing + float(np.clip(forward, -0.15, 0.15)), FACING_LIMIT)
        if self.facing < -FACING_LIMIT / 5:
            self.body, self.facing = self.body.turned(), -self.facing
            self.views.clear()


class Agility:
    """How far this video's animals stray from where they are expected, learnt as they move."""

    def __init__(self, body_length: float) -> None:
        self._least = np.array([0.03 * body_length, 0.08])
        self._mean = np.array([0.08 * body_length, 0.2])
        self._count = 10

    def observe(self, expected: np.ndarray, pose: np.ndarray) -> None:
        strayed = (
            np.hypot(*(pose[:2] - expected[:2])),
            abs(angle_between(pose[ANGLE], expected[ANGLE])),
        )
        self._count += 1
        self._mean += max(1 - AGILITY_MEMORY, 1 / self._count) * (strayed - self._mean)

    def spread(self, track: BodyTrack) -> np.ndarray:
        """The plausible error of a track's expected pose, in pixels and radians."""
        pace = track.speed * np.array([0.3, 1 / track.body.length])
        return (np.maximum(self._mean, self._least) + pace) * (1 + track.unseen_frames) ** 0.7
