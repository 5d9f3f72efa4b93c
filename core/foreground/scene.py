"""The empty scene, and how far each pixel of a frame stands out from it as an animal would."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from covey.core.boxes import boxes_around, centres_xy
from covey.core.foreground.blobs import Blobs, find_blobs
from covey.core.foreground.distortion import interleaved
from covey.core.foreground.evidence import blend_relit, find_evidence
from covey.core.foreground.lighting import Light, sample_step
from covey.core.foreground.shrinking import shrunk
from covey.core.foreground.steadying import STILL
from covey.core.foreground.survey import Survey

NOISE_SIGMAS = 3.5
NOISE_GATE = (0.15, 0.6)  # the least and most that a pixel must change, as shares of the core
NEVER_LEVELS = 1e6
LIMBED_WIDTH_PX = 9
SPECK_BODIES = 0.125  # of a body's area
# Searched rows are so close that the narrowest animal is crossed even if it lies along them.
SCAN_STEP_WIDTHS, WIDEST_SCAN_STEP_PX = 0.85, 8
ADAPTING_RIM_BODIES = 0.25


@dataclass(frozen=True)
class Contrast:
    """How an animal's core differs from the floor. A cue that is not used is infinite.

    `darker` is a share of the floor's brightness, so it holds in dim corners too. The others
    are in grey levels. Evidence is 1 at the core, and the animal's edge is at `outline`.
    """

    darker: float = np.inf
    brighter: float = np.inf
    chroma: float = np.inf
    levels: float = 0
    outline: float = 0.4
    gap_px: int = 0
    """The widest gap within one animal, where a part of it matches the floor."""


@dataclass(frozen=True)
class Foreground:
    """One frame, shrunk and steadied. All positions are in its own pixels."""

    picture: np.ndarray
    floor: np.ndarray
    light: Light
    evidence: np.ndarray
    blobs: Blobs
    outline: float
    factor: int
    motion: np.ndarray

    def is_whole(self, boxes: np.ndarray) -> np.ndarray:
        """Which boxes are clear of the picture's edge."""
        far = boxes[:, :2] + boxes[:, 2:]
        return (boxes[:, :2] > 0).all(1) & (far < self.evidence.shape[::-1]).all(1)

    def to_source(self, points_xy: np.ndarray) -> np.ndarray:
        """Pixel centres here, as positions in the source picture."""
        if self.motion is not STILL:
            points_xy = points_xy @ self.motion[:, :2].T + self.motion[:, 2]
        return (points_xy + 0.5) * self.factor

    def boxes_to_source(self, boxes: np.ndarray) -> np.ndarray:
        if self.motion is STILL:
            return boxes * self.factor
        return boxes_around(self.to_source(centres_xy(boxes) - 0.5), boxes[..., 2:] * self.factor)

    def boxes_from_source(self, boxes: np.ndarray) -> np.ndarray:
        return working_boxes(boxes, self.factor, self.motion)


def working_boxes(boxes: np.ndarray, factor: int, motion: np.ndarray) -> np.ndarray:
    back = cv2.invertAffineTransform(motion)
    centres = centres_xy(boxes) / factor @ back[:, :2].T + back[:, 2]
    return boxes_around(centres, boxes[..., 2:] / factor)


class Scene:
    """Segments frames against a picture of the empty floor."""

    def __init__(
        self,
        survey: Survey,
        floor: np.ndarray,
        contrast: Contrast,
        body_area: float = 0,
        body_width: float = 0,
        narrowest_px: float = 0,
    ) -> None:
        self.survey, self.contrast = survey, contrast
        self._smallest_area = SPECK_BODIES * body_area
        # Legs, whiskers and tails would join animals that do not touch.
        self._trims_limbs = body_width >= LIMBED_WIDTH_PX
        self._scan_step = min(max(int(SCAN_STEP_WIDTHS * narrowest_px), 1), WIDEST_SCAN_STEP_PX)
        least, most = (share * contrast.levels for share in NOISE_GATE)
        self._gate = (NOISE_SIGMAS * survey.noise).clip(least, most).astype(np.float32)
        if survey.watched is not None:
            self._gate[survey.watched == 0] = NEVER_LEVELS
        self._cues = 1 / np.array([contrast.darker, contrast.brighter, contrast.chroma], np.float32)
        self.floor = floor.copy()
        self._exact_floor: np.ndarray | None = None

    def learner(self) -> Self:
        """A copy whose floor can follow a run, apart from this one's."""
        other = copy(self)
        other._exact_floor = None
        return other

    def segment(self, source: np.ndarray) -> Foreground:
        return self.segment_shrunk(shrunk(source, self.survey.factor))

    def segment_shrunk(self, picture: np.ndarray) -> Foreground:
        motion = self.survey.motion(picture)
        picture = self.survey.steadier.steadied(picture, motion)
        c, light_step = self.contrast, sample_step(picture.shape, self.survey.body_px)
        gains, evidence, mask = find_evidence(
            interleaved(picture),
            interleaved(self.floor),
            self._gate,
            self._cues,
            np.float32(c.outline),
            light_step,
            self._scan_step,
        )
        if c.gap_px:
            mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((c.gap_px + 1,) * 2, np.uint8))
        if self._trims_limbs:
            cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8), dst=mask)
        blobs = find_blobs(evidence, mask, self._smallest_area)
        light = Light(gains, mask.shape)
        return Foreground(
            picture, self.floor, light, evidence, blobs, c.outline, self.survey.factor, motion
        )

    def absorb(self, frame: Foreground, box: np.ndarray) -> None:
        """Make what lies in a box part of the floor."""
        inside = np.zeros(frame.evidence.shape, np.uint8)
        cv2.rectangle(inside, (box + np.array([-1, -1, 2, 2])).astype(int).tolist(), 1, cv2.FILLED)
        self._blend(frame, inside, 1)

    def adapt(self, frame: Foreground, keep_boxes: np.ndarray, rate: float) -> None:
        """Move the floor towards this frame, except where animals are or may be."""
        free = np.ones(frame.evidence.shape, np.uint8)
        rim = ADAPTING_RIM_BODIES * self.survey.body_px
        for x, y, w, h in (keep_boxes + np.array([-1, -1, 2, 2]) * rim).astype(int).tolist():
            cv2.rectangle(free, (x, y, w, h), 0, cv2.FILLED)
        self._blend(frame, free, rate)

    def _blend(self, frame: Foreground, mask: np.ndarray, rate: float) -> None:
        # The floor keeps its own light, or the parts left out would fall out of step with it.
        if self._exact_floor is None:
            self._exact_floor = self.floor.astype(np.float32)
        blend_relit(frame.picture, frame.light, mask, rate, self._exact_floor)
        self.floor = cv2.convertScaleAbs(self._exact_floor)
