"""One animal followed among the foreground, and how such animals move."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from covey.core.foreground.blobs import ANGLE, BEND, turned_round
from covey.core.foreground.body import Body
from covey.core.tracking.responses import REMEMBERED_VIEWS

VELOCITY_MEMORY = 0.35
VELOCITY_CARRIED = 0.9
BEND_CARRIED = 0.6
SHAPE_MEMORY = 0.8
YOUNG_FRAMES = 100
ODD_GROWTH = 0.2
MOVED_LENGTHS = 0.6
AGILITY_MEMORY = 0.995
BURIED_S, BURIED_AT_REST_S, CARRIED_LENGTHS = 1.0, 30.0, 1.0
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
    buried_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """How far it has been carried along under others, in body lengths."""
    alone_frames: int = 0
    age_frames: int = 0
    has_moved: bool = False
    facing: float = 0
    """The evidence that the pose points to the head."""
    unsure_frames: int = 1
    """For how long that evidence has been in doubt."""
    views: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=REMEMBERED_VIEWS))
    """Its features on recent frames when it was alone, for its tracker to learn from."""

    @property
    def speed(self) -> float:
        return float(np.hypot(*self.velocity_xy))

    def __post_init__(self) -> None:
        self._born_xy = self.body.pose[:2].copy()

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

    def note_buried(self, buried: bool) -> None:
        self.buried_frames = self.buried_frames + 1 if buried else 0
        carried = self.buried_xy + self.velocity_xy / self.body.length
        self.buried_xy = carried if buried else np.zeros(2)

    def is_implausibly_buried(self, fps: float) -> bool:
        """A known animal can lie under another for long, but not while that one walks off."""
        resting = self.views and np.hypot(*self.buried_xy) < CARRIED_LENGTHS
        return self.buried_frames > (BURIED_AT_REST_S if resting else BURIED_S) * fps

    def turn_round(self) -> None:
        self.body, self.facing = self.body.turned(), -self.facing
        self.unsure_frames = 0
        self.views.clear()

    def move(self, body: Body, box: np.ndarray, alone: bool, usual_area: float = 0) -> None:
        step = (body.pose[:2] - self.body.pose[:2]) / (1 + self.unseen_frames)
        self.velocity_xy = self.velocity_xy + (1 - VELOCITY_MEMORY) * (step - self.velocity_xy)
        # A sudden change of size is mostly cover or a shadow, unless it is back towards the usual.
        growth = body.area / self.body.area
        odd = abs(math.log(growth)) > ODD_GROWTH and (growth < 1) == (body.area < usual_area)
        learnt = (1 - SHAPE_MEMORY) / (10 if odd else 1)
        self.body = self.body.blended(body, learnt) if alone else self.body.at(body.pose)
        self.box, self.unseen_frames = box, 0
        self.alone_frames = self.alone_frames + 1 if alone else 0
        forward = step @ (np.cos(body.pose[ANGLE]), np.sin(body.pose[ANGLE])) / body.length
        self.age_frames += 1
        self.has_moved |= math.dist(body.pose[:2], self._born_xy) > MOVED_LENGTHS * body.length
        # At first, shape may vote for the wrong end: which is heavier has yet to be learnt.
        sure = self.facing > 0.9 * FACING_LIMIT and (
            forward > 0.02 or self.age_frames > YOUNG_FRAMES
        )
        self.unsure_frames = 0 if sure else self.unsure_frames + 1
        self.facing = min(self.facing + float(np.clip(forward, -0.15, 0.15)), FACING_LIMIT)


class Agility:
    """How this video's animals move, learnt as they do: how erratically, and which end first."""

    def __init__(self, usual: Body) -> None:
        self._least = np.array([0.03 * usual.length, 0.08])
        self._mean = np.array([0.08 * usual.length, 0.2])
        self._count = 10
        self._lopsided = usual.is_lopsided
        # Travel towards the heavy end, and in all. Most animals are heavier in front.
        self._heavy_first = np.full(2, usual.length)

    def faces_backwards(self, track: BodyTrack, blob: np.void) -> bool:
        """Weigh a lone blob's shape too, and say if the track has head and tail mixed up."""
        if self._lopsided:
            tail_heavy = self._heavy_first[0] < -self._heavy_first[1] / 2
            to_heavy = track.oriented(blob["pose"], blob["taper"])[ANGLE] == blob["pose"][ANGLE]
            vote = 2 * min(blob["taper"], 0.4) * (1 if to_heavy != tail_heavy else -1)
            track.facing = min(track.facing + vote, FACING_LIMIT)
        return track.facing < -FACING_LIMIT / 5

    def observe(self, track: BodyTrack, pose: np.ndarray, blob: np.void) -> None:
        """Learn from where an animal that was already alone has now gone."""
        if not track.alone_frames:
            return
        error = pose - track.expected()
        strayed = np.hypot(*error[:2]), abs(angle_between(error[ANGLE], 0))
        self._count += 1
        self._mean += max(1 - AGILITY_MEMORY, 1 / self._count) * (strayed - self._mean)
        heavy = blob["pose"][ANGLE]
        forward = track.velocity_xy @ (np.cos(heavy), np.sin(heavy))
        self._heavy_first += forward, abs(forward)

    def spread(self, track: BodyTrack) -> np.ndarray:
        """The plausible error of a track's expected pose, in pixels and radians."""
        pace = track.speed * np.array([0.3, 1 / track.body.length])
        return (np.maximum(self._mean, self._least) + pace) * (1 + track.unseen_frames) ** 0.7
