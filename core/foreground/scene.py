"""The empty scene, and how far each pixel of a frame stands out from it as an animal would."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from covey.core.boxes import boxes_around, centres_xy
from covey.core.foreground.blobs import Blobs, find_blobs
from covey.core.foreground.distortion import BLACK_LEVEL, distortions, planes
from covey.core.foreground.lighting import local_gain
from covey.core.foreground.survey import UNUSABLE_GAIN, Survey, shrunk

NOISE_SIGMAS = 3.5
NOISE_GATE = (0.15, 0.6)  # the least and most that a pixel must change, as shares of the core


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
    gain: np.ndarray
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
        return (points_xy @ self.motion[:, :2].T + self.motion[:, 2] + 0.5) * self.factor

    def boxes_to_source(self, boxes: np.ndarray) -> np.ndarray:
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
    ) -> None:
        self.survey, self.contrast = survey, contrast
        self._smallest_area = body_area / 8
        # Legs, whiskers and tails would join animals that do not touch.
        self._trims_limbs = body_width >= 9
        least, most = (share * contrast.levels for share in NOISE_GATE)
        self._gate = (NOISE_SIGMAS * survey.noise).clip(least, most).astype(np.float32)
        self._even = np.full((3, 1, floor.shape[1]), 1 / 3, np.float32)
        self._set_floor(floor.astype(np.float32))

    def _set_floor(self, floor: np.ndarray) -> None:
        self._exact_floor, self._expected = floor, planes(floor)
        self.floor = cv2.convertScaleAbs(floor)
        self._level = self._expected.mean(0) + BLACK_LEVEL

    def segment(self, source: np.ndarray) -> Foreground:
        return self.segment_shrunk(shrunk(source, self.survey.factor))

    def segment_shrunk(self, picture: np.ndarray) -> Foreground:
        motion = self.survey.motion(picture)
        picture = self.survey.steadier.steadied(picture, motion)
        brightness, chroma, gain = self.measure(picture)
        c = self.contrast
        cues = np.array([1 / c.darker, 1 / c.brighter, 1 / c.chroma, c.outline], np.float32)
        evidence, mask = _evidence(brightness, chroma, gain, self._level, self._gate, cues)
        if not 1 / UNUSABLE_GAIN < gain[::16, ::16].mean() < UNUSABLE_GAIN:
            mask[:] = 0
        if self.survey.watched is not None:
            mask &= self.survey.watched
        if c.gap_px:
            mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((c.gap_px + 1,) * 2, np.uint8))
        if self._trims_limbs:
            mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        blobs = find_blobs(evidence, mask, self._smallest_area)
        return Foreground(
            picture, self.floor, gain, evidence, blobs, c.outline, self.survey.factor, motion
        )

    def measure(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pixel's brightness and chromaticity distortion, and the light's gain there."""
        brightness, chroma = distortions(planes(picture), self._expected, self._even)
        return brightness, chroma, local_gain(brightness, self.survey.body_px)

    def absorb(self, frame: Foreground, box: np.ndarray) -> None:
        """Make what lies in a box part of the floor."""
        inside = np.zeros(frame.evidence.shape, np.uint8)
        cv2.rectangle(inside, (box + np.array([-1, -1, 2, 2])).astype(int).tolist(), 1, cv2.FILLED)
        self._blend(frame, inside, 1)

    def adapt(self, frame: Foreground, keep_boxes: np.ndarray, rate: float) -> None:
        """Move the floor towards this frame, except where animals are or may be."""
        free = np.ones(frame.evidence.shape, np.uint8)
        rim = 0.25 * self.survey.body_px
        for x, y, w, h in (keep_boxes + np.array([-1, -1, 2, 2]) * rim).astype(int).tolist():
            cv2.rectangle(free, (x, y, w, h), 0, cv2.FILLED)
        self._blend(frame, free, rate)

    def _blend(self, frame: Foreground, mask: np.ndarray, rate: float) -> None:
        # The floor keeps its own light, or the parts left out would fall out of step with it.
        gain = cv2.merge([frame.gain] * 3)
        relit = cv2.divide(frame.picture + BLACK_LEVEL, gain) - BLACK_LEVEL
        floor = self._exact_floor.copy()
        self._set_floor(cv2.accumulateWeighted(np.maximum(relit, 0), floor, rate, mask=mask))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _evidence(
    brightness: np.ndarray,
    chroma: np.ndarray,
    gain: np.ndarray,
    level: np.ndarray,
    gate: np.ndarray,
    cues: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    evidence, mask = np.empty(gain.shape, np.float32), np.empty(gain.shape, np.uint8)
    per_darker, per_brighter, per_chroma, outline = cues[0], cues[1], cues[2], cues[3]
    for y in range(gain.shape[0]):
        for x in range(gain.shape[1]):
            change = brightness[y, x] / gain[y, x] - np.float32(1)
            levels = change * level[y, x]
            value = max(-change * per_darker, levels * per_brighter, chroma[y, x] * per_chroma)
            clear = max(abs(levels), np.float32(2) * chroma[y, x]) > gate[y, x]
            evidence[y, x] = value if clear else np.float32(0)
            mask[y, x] = clear & (value > outline)
    return evidence, mask
