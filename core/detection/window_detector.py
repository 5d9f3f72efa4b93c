"""Luo and Kim's generic detector (their section 3.2), taught by the user's boxes."""

from collections.abc import Mapping
from copy import copy
from typing import Self

import cv2
import numpy as np

from covey.core.boxes import as_boxes, centres_xy, iou, suppress_overlaps
from covey.core.detection import rejecters
from covey.core.detection.candidates import Candidates
from covey.core.detection.detector import Detector, some
from covey.core.detection.features import WINDOW_STRIDES
from covey.core.detection.windows import WindowPyramid
from covey.core.errors import CoveyError
from covey.core.project import Example
from covey.core.settings import Settings

SCALE_STEP = 2 ** (1 / 5)
STEPS_BEYOND_EXAMPLES = 1
MOST_WINDOWS_PER_SCALE = 1_500_000
SCORED_AT_ONCE = 1000  # their features stay in the cache
MOST_COVERED = 0.45
POSITIVES_PER_BOX = 3
NEGATIVES_PER_FRAME, SURVIVORS_PER_FRAME = 120, 1000
RING_STRIDES = (2, 8)  # the paper's r1 and r2
NEGATIVE_IOU = 0.35
# In a herd the ring holds other animals, so those most like the example are left unlabelled.
DOUBTED_NEGATIVES = 0.05
VOTING_IOU = 0.45
VOTING_SCORE_RANGE = 0.6
NEARBY = np.argwhere(np.ones((3, 3, 3))) - 1


class WindowDetector:
    """Finds what looks like the examples among the sliding windows of any frame."""

    def __init__(self, examples: list[Example], pictures: Mapping[int, np.ndarray]) -> None:
        self._examples = examples
        self._random = np.random.default_rng(0)
        animals = [example for example in examples if example.is_animal]
        self._sizes_wh = _window_sizes(as_boxes([e.box for e in animals])[:, 2:])
        frame_wh = np.array(pictures[animals[0].frame].shape[1::-1])
        if np.prod(frame_wh / self._sizes_wh[0] * WINDOW_STRIDES) > MOST_WINDOWS_PER_SCALE:
            raise CoveyError("The box is too small to scan a picture this large for its like.")
        self._grey_spread = min(_grey_spread(pictures[e.frame], e.box) for e in animals)

        pyramids = {frame: self.pyramid(picture) for frame, picture in pictures.items()}
        cues = [self._cues(pyramids[e.frame], np.array(e.box)) for e in animals]
        self._thresholds = rejecters.learn_thresholds(np.array(cues))
        self.detector = self._teach(pictures, pyramids)

    def learner(self) -> Self:
        """A copy whose detector can be retrained apart from this one's."""
        other = copy(self)
        other.detector, other._random = self.detector.learner(), np.random.default_rng(0)
        return other

    def pyramid(self, picture: np.ndarray) -> WindowPyramid:
        return WindowPyramid(picture, self._sizes_wh)

    def detect(
        self, frame: int, pyramid: WindowPyramid, settings: Settings
    ) -> tuple[Candidates, Candidates]:
        """Every window that passes the rejecters, and the best of those that look like animals."""
        windows = self._survivors(pyramid)
        batches = np.array_split(windows, len(windows) // SCORED_AT_ONCE + 1)
        scored = [self.detector.score(pyramid.describe(batch), settings) for batch in batches]
        candidates = Candidates(pyramid.boxes(windows), np.concatenate(scored))
        found = candidates.above(settings.threshold)
        # On their own frame the user's boxes outrank any score, and push aside what they cover.
        said = [example for example in self._examples if example.frame == frame]
        boxes = np.concatenate([as_boxes([e.box for e in said]), found.boxes])
        scores = np.concatenate([np.ones(len(said)), found.scores])
        rank = np.concatenate([np.full(len(said), np.inf), found.scores])
        kept = suppress_overlaps(boxes, rank, MOST_COVERED)
        denied = [index for index, example in enumerate(said) if not example.is_animal]
        voters = candidates.above(settings.threshold - VOTING_SCORE_RANGE)
        for index in kept[kept >= len(said)]:
            boxes[index] = _voted_box(boxes[index], scores[index], voters)
        return candidates, Candidates(boxes, scores).take(kept[~np.isin(kept, denied)])

    def retrain(self, pyramid: WindowPyramid, confident: np.ndarray, occupied: np.ndarray) -> None:
        """Learn from confidently tracked boxes. Nothing `occupied` is taken for background."""
        animals = pyramid.nearest(centres_xy(confident), pyramid.level_of(confident[:, 2:]))
        survivors = some(self._survivors(pyramid), SURVIVORS_PER_FRAME, self._random)
        others = self._background(pyramid, confident, occupied, survivors)
        self.detector.learn(*(pyramid.describe(w) for w in (animals, others, survivors)))

    def _survivors(self, pyramid: WindowPyramid) -> np.ndarray:
        return pyramid.survivors(self._grey_spread, self._thresholds)

    def _cues(self, pyramid: WindowPyramid, box: np.ndarray) -> np.ndarray:
        level, row, column = _disturbed(pyramid, box)[0]
        return pyramid.objectness(level, self._grey_spread, np.zeros(3))[row, column]

    def _teach(
        self, pictures: Mapping[int, np.ndarray], pyramids: dict[int, WindowPyramid]
    ) -> Detector:
        positives, denied, background, unlabelled = [], [], [], []
        for frame, pyramid in pyramids.items():
            here = [example for example in self._examples if example.frame == frame]
            mirrored = self.pyramid(cv2.flip(pictures[frame], 1))
            for example in here:
                x, y, w, h = example.box
                found = pyramid.describe(_disturbed(pyramid, np.array(example.box)))
                flipped = np.array([pictures[frame].shape[1] - x - w, y, w, h])
                if example.is_animal:
                    positives += [found, mirrored.describe(_disturbed(mirrored, flipped))]
                else:
                    denied.append(found)
            survivors = some(self._survivors(pyramid), SURVIVORS_PER_FRAME, self._random)
            unlabelled.append(pyramid.describe(survivors))
            animals = as_boxes([example.box for example in here if example.is_animal])
            if len(animals):
                windows = self._background(pyramid, animals, animals, survivors)
                background.append(pyramid.describe(windows))
        animals, others = np.concatenate(positives), np.concatenate(background)
        unlikeness = np.linalg.norm(others - animals.mean(0), axis=1)
        others = others[unlikeness >= np.quantile(unlikeness, DOUBTED_NEGATIVES)]
        others = some(others, 3 * NEGATIVES_PER_FRAME // 2, self._random)
        return Detector([animals], [others], denied, unlabelled)

    def _background(
        self, pyramid: WindowPyramid, boxes: np.ndarray, occupied: np.ndarray, survivors: np.ndarray
    ) -> np.ndarray:
        """Windows in a ring round the boxes, and some from the rest of the picture."""
        count = NEGATIVES_PER_FRAME // 2
        angle = self._random.uniform(0, 2 * np.pi, count)
        radius = self._random.uniform(*RING_STRIDES, count)
        levels = self._random.integers(-1, 2, count)
        steps = np.column_stack([levels, radius * np.sin(angle), radius * np.cos(angle)])
        own_levels = pyramid.level_of(boxes[:, 2:])
        ring = pyramid.around(centres_xy(boxes), own_levels, steps.round().astype(int))
        elsewhere = [some(survivors, count, self._random), pyramid.random(count // 4, self._random)]
        windows = np.concatenate([some(ring.reshape(-1, 3), count, self._random), *elsewhere])
        overlap = iou(pyramid.boxes(windows), occupied).max(1)
        return windows[overlap <= max(NEGATIVE_IOU, overlap.min())]


def _window_sizes(drawn_wh: np.ndarray) -> np.ndarray:
    """The examples' typical shape, from a step below the smallest to a step above the largest."""
    typical = np.exp(np.log(drawn_wh).mean(0))
    steps = (np.log(drawn_wh / typical).mean(1) / np.log(SCALE_STEP)).round()
    wanted = np.arange(steps.min() - STEPS_BEYOND_EXAMPLES, steps.max() + STEPS_BEYOND_EXAMPLES + 1)
    return typical * SCALE_STEP ** wanted[:, None]


def _disturbed(pyramid: WindowPyramid, box: np.ndarray) -> np.ndarray:
    """The windows that overlap a box most, best first."""
    windows = pyramid.around(centres_xy(box[None]), pyramid.level_of(box[None, 2:]), NEARBY)[0]
    windows = np.unique(windows, axis=0)
    return windows[np.argsort(-iou(box, pyramid.boxes(windows))[0])[:POSITIVES_PER_BOX]]


def _voted_box(best: np.ndarray, score: float, voters: Candidates) -> np.ndarray:
    """The mean of the good windows round the best one, which is not tied to their grid."""
    near = voters.take(iou(best, voters.boxes)[0] > VOTING_IOU)
    votes = np.maximum(near.scores - score + VOTING_SCORE_RANGE, 0)
    return np.average(near.boxes, axis=0, weights=votes)


def _grey_spread(picture: np.ndarray, box: tuple[float, ...]) -> float:
    x, y, w, h = (round(value) for value in box)
    return float(cv2.cvtColor(picture[y : y + h, x : x + w], cv2.COLOR_RGB2GRAY).std())
