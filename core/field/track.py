"""One animal followed from keyframe to keyframe."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from covey.core.boxes import boxes_around, centres_xy, iou
from covey.core.detection.candidates import confidence
from covey.core.project import Origin
from covey.core.project.rows import make_rows
from covey.core.tracking.responses import REMEMBERED_VIEWS

VELOCITY_MEMORY, COASTING = 0.75, 0.92
SURE_PULL, WEAK_PULL = 0.8, 0.35  # how far a detection moves the carried box
SIZE_PULLS = np.array([0.7, 0.45])  # of that, for width and height; turning changes only the width
WEIGHT_MEMORY = 0.8
WEIGHT_STEP = (-0.45, 0.7)  # for a miss, and at most for a detection
FULL_TRUST = 0.4  # the share of a box's points that must be followed for flow alone to move it
DRIFT_TO_VELOCITY = 0.3
PACE_PULL = 0.6
FIRST_STEADINESS, STEADINESS_MEMORY = 0.4, 0.8
SCORED_KEYFRAMES = 8
EDGE_SHARE = 0.1
COLOUR_MEMORY = 0.7


@dataclass(eq=False)
class FieldTrack:
    """Boxes are in source pixels, and those of recent frames can still be revised."""

    fragment: int
    boxes: dict[int, np.ndarray]
    """By frame, oldest first and unbroken."""
    colours: np.ndarray
    last_seen: int
    animal: int = 0
    """0 until there is evidence enough to show it."""
    weight: float = 0
    mean_score: float = 0
    keyframes: int = 0
    whole_area: float = 0
    """That of its box when last clear of the picture's edge."""
    detected_on: set[int] = field(default_factory=set)
    velocity_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    pace_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """Its step over the ground, from its detections alone. Flow can be led astray; this cannot."""
    steadiness: float = FIRST_STEADINESS
    """The recent overlap of its detections with where that pace put it."""
    own_way_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """How far it has been carried over the ground since it was last seen."""
    views: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=REMEMBERED_VIEWS))

    @property
    def box(self) -> np.ndarray:
        return next(reversed(self.boxes.values()))

    def box_at_pace(self, frame: int) -> np.ndarray:
        """Where it would be had it kept its pace since it was last seen."""
        way_xy = (frame - self.last_seen) * self.pace_xy
        return self.box + np.append(way_xy - self.own_way_xy, (0, 0))

    def carry(
        self, frame: int, with_camera: np.ndarray, shift_xy: np.ndarray, trust: float
    ) -> None:
        """Move by the flow as far as it can be trusted, and for the rest carry on as before."""
        own = centres_xy(self.box) + shift_xy - centres_xy(with_camera)
        coasting = COASTING * self.velocity_xy
        step = coasting + min(trust / FULL_TRUST, 1) * (own - coasting)
        self.velocity_xy = self.velocity_xy + (1 - VELOCITY_MEMORY) * (step - self.velocity_xy)
        self.own_way_xy = self.own_way_xy + step
        self.boxes[frame] = with_camera + np.append(step, (0, 0))

    def nudge(self, frame: int, shift_xy: np.ndarray) -> None:
        self.own_way_xy = self.own_way_xy + shift_xy
        self.boxes[frame] = self.box + np.append(shift_xy, (0, 0))

    def weigh(self, margin: float | None, score: float) -> None:
        """Pool a keyframe's evidence: by how much it beat the threshold, or None for a miss."""
        step = WEIGHT_STEP[0] if margin is None else float(np.clip(margin, *WEIGHT_STEP))
        self.weight = WEIGHT_MEMORY * self.weight + step
        self.keyframes += 1
        self.mean_score += (score - self.mean_score) / min(self.keyframes, SCORED_KEYFRAMES)

    def correct(self, frame: int, box: np.ndarray, colours: np.ndarray | None, sure: bool) -> None:
        """Move towards a detection, and spread the drift back to when it was last seen.

        `colours` is None where another animal may lend it some.
        """
        pull, now = SURE_PULL if sure else WEAK_PULL, self.box
        foreseen = iou(self.box_at_pace(frame), box)[0, 0]
        self.steadiness += (1 - STEADINESS_MEMORY) * (foreseen - self.steadiness)
        centre = centres_xy(now) + pull * (centres_xy(box) - centres_xy(now))
        drift = boxes_around(centre, now[2:] + SIZE_PULLS * pull * (box[2:] - now[2:])) - now
        for earlier in range(max(self.last_seen + 1, next(iter(self.boxes))), frame + 1):
            share = (earlier - self.last_seen) / (frame - self.last_seen)
            self.boxes[earlier] = self.boxes[earlier] + share * drift
        pace = centres_xy(drift) / (frame - self.last_seen)
        self.velocity_xy = self.velocity_xy + DRIFT_TO_VELOCITY * pace
        pace = pace + self.own_way_xy / (frame - self.last_seen)
        share = PACE_PULL * pull if self.keyframes > 1 else 1
        self.pace_xy = self.pace_xy + share * (pace - self.pace_xy)
        self.own_way_xy = np.zeros(2)
        if colours is not None:
            self.colours = self.colours + (1 - COLOUR_MEMORY) * pull * (colours - self.colours)
        self.last_seen = frame
        self.detected_on.add(frame)

    def share_in_view(self, seen: list[float], size_wh: tuple[int, int]) -> float:
        """How much of the animal the picture holds, given the `seen` part of its box.

        A detection at the edge is only that part.
        """
        (x, y, w, h), (width, height) = seen, self.box[2:].tolist()
        room = min(x, size_wh[0] - x - w) / width, min(y, size_wh[1] - y - h) / height
        if min(room) > EDGE_SHARE:
            self.whole_area = w * h
        return w * h / max(self.whole_area, width * height)

    def keep(self, start: int, stop: int) -> None:
        self.boxes = {frame: box for frame, box in self.boxes.items() if start <= frame < stop}
        self.detected_on &= self.boxes.keys()

    def rows(self, start: int) -> np.ndarray:
        frames = [frame for frame in self.boxes if frame >= start]
        rows = make_rows(
            frames, self.animal, [self.boxes[frame] for frame in frames], Origin.TRACKED
        )
        rows["origin"][[frame in self.detected_on for frame in frames]] = Origin.DETECTED
        rows["fragment"], rows["confidence"] = self.fragment, confidence(np.array(self.mean_score))
        return rows
