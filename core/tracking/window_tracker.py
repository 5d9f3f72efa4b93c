"""Tracking among sliding windows: Luo and Kim's method from end to end."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from covey.core.boxes import as_boxes, boxes_around, centres_xy, clip_boxes, iou
from covey.core.detection.candidates import Candidates, confidence
from covey.core.detection.window_detector import WindowDetector
from covey.core.detection.windows import WindowPyramid
from covey.core.project import Example, Origin
from covey.core.project.clues import Clues
from covey.core.project.rows import make_rows
from covey.core.settings import Settings
from covey.core.tracking.assignment import match
from covey.core.tracking.births import Nursery, absence_after
from covey.core.tracking.foresight import Foresight
from covey.core.tracking.multitask import learn_trackers
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Numbering

RETRAIN_EVERY_FRAMES = 15
CONFIDENT_AFTER_FRAMES = 4
CONFIDENT_SCORE = 0.6
SAME_ANIMAL_IOU = 0.3
DUPLICATE_IOU = 0.6
VELOCITY_MEMORY = 0.6
SIZE_MEMORY = 0.8
DETECTION_PULL = 0.2
SEARCH_STRIDES = 3


def _square(radius: int, level: int = 0, spacing: int = 1) -> np.ndarray:
    side = np.arange(-radius, radius + 1, spacing)
    return np.array([(level, down, across) for down in side for across in side])


def _ring(radius: int) -> np.ndarray:
    return np.delete(_square(radius, spacing=radius), 4, axis=0)


# A tracker's samples, as steps of (level, down, across) from its animal.
POSITIVES = np.array([(0, 0, 0)] * 3 + [(0, 0, 1), (0, 1, 0), (0, 0, -1), (0, -1, 0)])
NEGATIVES = np.concatenate([_ring(3), _ring(6)])
CANDIDATES = np.concatenate([_square(SEARCH_STRIDES), _square(1, -1), _square(1, 1)])
LEARNT_FROM = np.concatenate([POSITIVES, NEGATIVES])
LABELS = np.repeat([1, -1, 0], [len(POSITIVES), len(NEGATIVES), len(CANDIDATES)])


class WindowMethod:
    """Finds animals by their looks alone, so the camera may move."""

    summary = "Covey scans the whole picture for things that look like your examples."

    def __init__(self, examples: list[Example], pictures: Mapping[int, np.ndarray]) -> None:
        self._finder = WindowDetector(examples, pictures)

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        pyramid = self._finder.pyramid(picture)
        return FrameResult(frame, picture, *self._finder.detect(frame, pyramid, settings))

    def tracker(self, numbering: Numbering) -> "WindowTracker":
        return WindowTracker(self._finder.learner(), numbering)


@dataclass
class _Track:
    animal: int
    fragment: int
    box: np.ndarray
    score: float = 1.0
    velocity_xy: np.ndarray = field(default_factory=lambda: np.zeros(2))
    absence: float = 0
    detected: bool = True
    confident_frames: int = 0


class WindowTracker:
    """Each frame: detect, solve the trackers, move each animal, then births and deaths."""

    def __init__(self, finder: WindowDetector, numbering: Numbering) -> None:
        self._finder, self._numbering = finder, numbering
        self._frames_done = 0
        self._tracks: list[_Track] = []
        self._nursery = Nursery()
        self._before: WindowPyramid | None = None
        self._foresight = Foresight[WindowPyramid]()

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        self._before = self._finder.pyramid(picture)
        self._tracks = [
            _Track(int(row["animal"]), self._numbering.fragment_after(row), row["box"])
            for row in rows
        ]

    def flush(self) -> Clues:
        return Clues()

    def foresee(self, frame: int, picture: np.ndarray, helper: Executor) -> None:
        self._foresight.offer(frame, partial(self._finder.pyramid, picture), helper)

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        pyramid = self._foresight.result(frame, partial(self._finder.pyramid, picture))
        result = FrameResult(frame, picture, *self._finder.detect(frame, pyramid, settings))
        if self._before and self._tracks:
            result = self._follow(self._before, pyramid, result, settings)
        spare = self._confirm(result.detections, settings)
        rows = make_rows(frame, 0, spare.boxes, Origin.DETECTED)
        rows["confidence"] = confidence(spare.scores)
        room = settings.animals and settings.animals - len(self._tracks)
        # On the first frame every detection gets a tracker at once.
        born = self._nursery.admit(rows, settings.tau if self._before else 0, room)
        self._tracks += [
            _Track(
                self._numbering.new_animal(sightings[-1]),
                next(self._numbering.fragments),
                sightings[-1]["box"],
            )
            for sightings in born
        ]
        self._frames_done += 1
        if self._frames_done % RETRAIN_EVERY_FRAMES == 0:
            self._retrain(pyramid, result.detections)
        self._before = pyramid
        return replace(result, rows=self._rows(frame, picture))

    @property
    def _boxes(self) -> np.ndarray:
        return as_boxes([track.box for track in self._tracks])

    def _follow(
        self, before: WindowPyramid, now: WindowPyramid, result: FrameResult, settings: Settings
    ) -> FrameResult:
        boxes = self._boxes
        centres, levels = centres_xy(boxes), now.level_of(boxes[:, 2:])
        expected = centres + [track.velocity_xy for track in self._tracks]
        learnt = before.around(centres, levels, LEARNT_FROM)
        tried = now.around(expected, levels, CANDIDATES)
        features = np.concatenate([before.describe(learnt), now.describe(tried)], axis=1)
        trackers = learn_trackers(features, LABELS, self._finder.detector, settings)
        places = now.boxes(np.concatenate([learnt, tried], axis=1))

        responses = trackers.responses[:, LABELS == 0]
        options = places[:, LABELS == 0]
        joint = settings.assignment == "joint"
        chosen = _choose_jointly(options, responses) if joint else responses.argmax(1)  # Eq. 12
        for index, track in enumerate(self._tracks):
            # Windows lie on a grid and the animal does not, so it moves as the peak did.
            off_grid = centres[index] - centres_xy(places[index, 0])
            centre = _peak_xy(options[index], responses[index], chosen[index]) + off_grid / 2
            best = options[index, chosen[index]]
            rescale = np.sqrt(best[2:].prod() / track.box[2:].prod()) ** (1 - SIZE_MEMORY)
            track.velocity_xy += (1 - VELOCITY_MEMORY) * (centre - expected[index])
            track.box = boxes_around(centre, track.box[2:] * rescale)
            track.score = float(responses[index, chosen[index]])
        views = {
            track.animal: trackers.view(index, centres_xy(places[index]))
            for index, track in enumerate(self._tracks)
        }
        return replace(result, trackers=views, kept_features=trackers.kept_features)

    def _confirm(self, detections: Candidates, settings: Settings) -> Candidates:
        """Weigh each track by whether it was detected, and return the detections left over."""
        overlap = iou(self._boxes, detections.boxes)
        pairs = dict(match(overlap - SAME_ANIMAL_IOU))
        for index, track in enumerate(self._tracks):
            track.absence = absence_after(track.absence, index in pairs)
            track.detected = index in pairs
            sure = track.detected and detections.scores[pairs[index]] >= CONFIDENT_SCORE
            track.confident_frames = track.confident_frames + 1 if sure else 0
            if index in pairs and settings.assignment == "joint":
                track.box = track.box + DETECTION_PULL * (
                    detections.boxes[pairs[index]] - track.box
                )
        self._tracks = [track for track in self._tracks if track.absence <= settings.tau]
        self._tracks = self._tracks[: settings.animals]
        return detections.take(overlap.max(0, initial=0) <= SAME_ANIMAL_IOU)

    def _retrain(self, pyramid: WindowPyramid, detections: Candidates) -> None:
        sure = [t.box for t in self._tracks if t.confident_frames >= CONFIDENT_AFTER_FRAMES]
        if sure:
            occupied = np.concatenate([self._boxes, detections.boxes])
            self._finder.retrain(pyramid, as_boxes(sure), occupied)

    def _rows(self, frame: int, picture: np.ndarray) -> np.ndarray:
        boxes = clip_boxes(self._boxes, (picture.shape[1], picture.shape[0]))
        rows = make_rows(frame, [track.animal for track in self._tracks], boxes, Origin.TRACKED)
        rows["fragment"] = [track.fragment for track in self._tracks]
        rows["confidence"] = confidence(np.array([track.score for track in self._tracks]))
        rows["origin"][[track.detected for track in self._tracks]] = Origin.DETECTED
        return rows


def _choose_jointly(options: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """Eq. 12, except that the surer tracker chooses first and the others keep clear of it."""
    chosen = responses.argmax(1)
    taken: list[np.ndarray] = []
    for index in np.argsort(-responses.max(1)):
        crowded = iou(options[index], taken).max(1, initial=0) > DUPLICATE_IOU
        chosen[index] = np.argmax(responses[index] - 10 * crowded)
        taken.append(options[index, chosen[index]])
    return chosen


def _peak_xy(options: np.ndarray, responses: np.ndarray, best: int) -> np.ndarray:
    """The best window's centre, refined by a parabola through its neighbours on the grid."""
    side = 2 * SEARCH_STRIDES + 1
    centres = centres_xy(options)
    peak = centres[best].copy()
    if best < side**2:
        for place, step in ((best % side, 1), (best // side, side)):
            if 0 < place < side - 1:
                low, middle, high = responses[[best - step, best, best + step]]
                shift = (high - low) / max(2 * (2 * middle - low - high), 1e-6)
                peak += np.clip(shift, -0.5, 0.5) * (centres[best + step] - centres[best])
    return peak
