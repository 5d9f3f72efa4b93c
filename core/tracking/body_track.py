"""One animal followed among the foreground, and how such animals move."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from covey.core.foreground.blobs import ANGLE, turned_round
from covey.core.foreground.body import Body
from covey.core.tracking.responses import REMEMBERED_VIEWS

VELOCITY_MEMORY = 0.35
VELOCITY_CARRIED = 0.9
BEND_CARRIED = 0.6
SHAPE_MEMORY = 0.8
YOUNG_FRAMES = 100
ODD_GROWTH, ODD_LEARNING = 0.2, 0.1
MOVED_LENGTHS = 0.6
AGILITY_MEMORY = 0.995
BURIED_S, BURIED_AT_REST_S, CARRIED_LENGTHS = 1.0, 30.0, 1.0
FACING_LIMIT = 1.5  # body lengths of forward travel that settle which end is the head
SURE_FACING, BACKWARD_FACING = 1.35, -0.3
WALKING_LENGTHS, MOST_FORWARD = 0.02, 0.15  # of those, in one frame
TAPER_SAY, MOST_VOTING_TAPER = 15, 0.4
UNSEEN_POWER = 0.7  # how a step and its error grow with the frames unseen
# How far animals stray from their expected pose in a frame, until it is learnt, and at least.
FIRST_STRAY_LENGTHS, LEAST_STRAY_LENGTHS = 0.08, 0.03
FIRST_STRAY_RAD, LEAST_STRAY_RAD = 0.2, 0.08
STRAY_PER_SPEED = 0.3


def _along(vector: complex, angle: float) -> float:
    return vector.real * math.cos(angle) + vector.imag * math.sin(angle)


@dataclass(eq=False)
class BodyTrack:
    """The state of one animal, in working pixels."""

    animal: int
    fragment: int
    body: Body
    box: np.ndarray
    score: float = 1.0
    velocity: complex = 0
    """In pixels a frame. Vectors here are ``x + iy``, which is far quicker than small arrays."""
    absence: float = 0
    unseen_frames: int = 0
    buried_frames: int = 0
    buried_way: complex = 0
    """How far it has been carried along under others, in body lengths."""
    excused_misfit: float = 0
    alone_frames: int = 0
    age_frames: int = 0
    has_moved: bool = False
    facing: float = 0
    """The evidence that the pose points to the head."""
    unsure_frames: int = 1
    """For how long that evidence has been in doubt."""
    views: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=REMEMBERED_VIEWS))
    """Its features on recent frames when it was alone, for its tracker to learn from."""

    def __post_init__(self) -> None:
        self._born_at = complex(*self.body.pose[:2])

    @property
    def expected_step(self) -> complex:
        return VELOCITY_CARRIED * self.velocity * (1 + self.unseen_frames) ** UNSEEN_POWER

    def expected(self) -> np.ndarray:
        (x, y, angle, bend), step = self.body.pose.tolist(), self.expected_step
        return np.array((x + step.real, y + step.imag, angle, BEND_CARRIED * bend))

    def oriented(self, pose: np.ndarray, taper: float) -> np.ndarray:
        """A blob's pose, which points to its heavier end, turned to face as this animal does."""
        agreement = math.cos(pose[ANGLE] - self.body.pose[ANGLE])
        # After a sharp turn the body's own lopsidedness says more than its last heading.
        return pose if agreement + TAPER_SAY * taper * self.body.taper >= 0 else turned_round(pose)

    def note_buried(self, buried: bool) -> None:
        self.buried_frames = self.buried_frames + 1 if buried else 0
        self.buried_way = self.buried_way + self.velocity / self.body.length if buried else 0

    def is_implausibly_buried(self, fps: float) -> bool:
        """A known animal can lie under another for long, but not while that one walks off."""
        resting = self.views and abs(self.buried_way) < CARRIED_LENGTHS
        return self.buried_frames > (BURIED_AT_REST_S if resting else BURIED_S) * fps

    def turn_round(self) -> None:
        self.body, self.facing = self.body.turned(), -self.facing
        self.unsure_frames = 0
        self.views.clear()

    def learn_shape(self, seen: Body, usual_area: float, frames: int) -> None:
        """Let the body grow more like the one seen, as far as it would over so many frames."""
        # A sudden change of size is mostly cover or a shadow, unless it is back towards the usual.
        growth = seen.area / self.body.area
        odd = abs(math.log(growth)) > ODD_GROWTH and (growth < 1) == (seen.area < usual_area)
        rate = (1 - SHAPE_MEMORY) * (ODD_LEARNING if odd else 1)
        self.body = self.body.blended(seen, 1 - (1 - rate) ** frames)

    def move(self, pose: np.ndarray, box: np.ndarray, alone: bool) -> None:
        x, y, angle, _ = pose.tolist()
        place = complex(x, y)
        step = (place - complex(*self.body.pose.tolist()[:2])) / (1 + self.unseen_frames)
        self.velocity += (1 - VELOCITY_MEMORY) * (step - self.velocity)
        self.body = body = self.body.at(pose)
        self.box, self.unseen_frames = box, 0
        self.alone_frames = self.alone_frames + 1 if alone else 0
        self.excused_misfit *= not alone
        forward = _along(step, angle) / body.length
        self.age_frames += 1
        self.has_moved |= abs(place - self._born_at) > MOVED_LENGTHS * body.length
        # At first, shape may vote for the wrong end: which is heavier has yet to be learnt.
        proven = forward > WALKING_LENGTHS or self.age_frames > YOUNG_FRAMES
        sure = proven and self.facing > SURE_FACING
        self.unsure_frames = 0 if sure else self.unsure_frames + 1
        self.facing = min(
            self.facing + min(max(forward, -MOST_FORWARD), MOST_FORWARD), FACING_LIMIT
        )


class Agility:
    """How this video's animals move, learnt as they do: how erratically, and which end first."""

    def __init__(self, usual: Body) -> None:
        self._least_px, self._stray_px = (
            LEAST_STRAY_LENGTHS * usual.length,
            FIRST_STRAY_LENGTHS * usual.length,
        )
        self._stray_rad = FIRST_STRAY_RAD
        self._count = 10
        self._lopsided = usual.is_lopsided
        # Travel towards the heavy end, and in all. Most animals are heavier in front.
        self._heavy_first = self._travel = float(usual.length)

    def faces_backwards(self, track: BodyTrack, to_heavy: bool, taper: float) -> bool:
        """Weigh a lone blob's shape too, and say if the track has head and tail mixed up."""
        if self._lopsided:
            tail_heavy = self._heavy_first < -self._travel / 2
            vote = 2 * min(taper, MOST_VOTING_TAPER) * (1 if to_heavy != tail_heavy else -1)
            track.facing = min(track.facing + vote, FACING_LIMIT)
        return track.facing < BACKWARD_FACING

    def observe(self, track: BodyTrack, pose: np.ndarray, heavy_rad: float) -> None:
        """Learn from where an animal that was already alone has now gone."""
        if not track.alone_frames:
            return
        dx, dy, turn, _ = (pose - track.body.pose).tolist()
        self._count += 1
        rate = max(1 - AGILITY_MEMORY, 1 / self._count)
        self._stray_px += rate * (abs(complex(dx, dy) - track.expected_step) - self._stray_px)
        self._stray_rad += rate * (abs(math.remainder(turn, math.tau)) - self._stray_rad)
        forward = _along(track.velocity, heavy_rad)
        self._heavy_first += forward
        self._travel += abs(forward)

    def spread(self, track: BodyTrack) -> tuple[float, float]:
        """The plausible error of a track's expected pose, in pixels and radians."""
        speed, growth = abs(track.velocity), (1 + track.unseen_frames) ** UNSEEN_POWER
        return (
            (max(self._stray_px, self._least_px) + STRAY_PER_SPEED * speed) * growth,
            (max(self._stray_rad, LEAST_STRAY_RAD) + speed / track.body.length) * growth,
        )
