"""Finding animals among the foreground of a fixed camera, taught by the user's boxes."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from covey.core.boxes import as_boxes, centres_xy, iou, shared_area
from covey.core.detection.detector import DENIED, Detector
from covey.core.errors import CoveyError
from covey.core.foreground import floor as floors
from covey.core.foreground.blobs import ANGLE, find_blobs, turned_round
from covey.core.foreground.body import Body, bodies_of, typical
from covey.core.foreground.fitting import Clump
from covey.core.foreground.patches import describe_poses
from covey.core.foreground.scene import Foreground, Scene, working_boxes
from covey.core.foreground.survey import Survey, shrunk
from covey.core.project import Example
from covey.core.settings import Settings

# Sizes, as multiples of the usual animal's.
ALIKE_AREA = (0.6, 1.5)
SMALLEST_AREA = 0.35
CLUMP_AREA = 1.45
MOST_IN_A_CLUMP = 40
CLUMP_MISFIT = 0.45  # per body; above it the blob is something else, such as a hand
STILL_LIKENESS = 0.8
BARED_SHARE = 0.35
MOST_HARVESTED = 40
OFF_CENTRE = np.array([(0, 3), (0, -3), (3, 0), (-3, 0), (3, 3), (-3, -3)])


class NoForegroundError(CoveyError):
    """The example does not stand out from the scene."""


@dataclass(frozen=True)
class Found:
    """Something that may be an animal, and its blob if it is the whole of one."""

    body: Body
    box: np.ndarray
    score: float
    blob: np.void | None = None


class BodyFinder:
    """Holds the scene, the usual animal's body, and the detector."""

    def __init__(
        self, survey: Survey, examples: list[Example], pictures: Mapping[int, np.ndarray]
    ) -> None:
        self._examples = examples
        self._random = np.random.default_rng(0)
        self._shrunk = {
            frame: shrunk(picture, survey.factor) for frame, picture in pictures.items()
        }
        self._learn_scene(survey)
        self.surveyed = [self.scene.segment_shrunk(picture) for picture in survey.pictures]
        self.detector = self._teach()

    def learner(self) -> Self:
        """A copy whose floor and detector can follow a run, apart from this one's."""
        other = copy(self)
        other.scene, other.detector = copy(self.scene), self.detector.learner()
        other._random = np.random.default_rng(0)
        return other

    def _learn_scene(self, survey: Survey) -> None:
        animals = [self._sighting(survey, e) for e in self._examples if e.is_animal]
        dark = floors.looks_dark(survey, animals[0])
        painted = floors.without_bodies(survey, dark)
        rough = floors.learn_contrast(survey, painted, animals)
        floor = floors.uncovered_floor(survey, painted, dark, rough.levels)
        # Whatever of the examples is still in the floor never moved.
        still = Scene(survey, painted, replace(rough, outline=0.25)).segment_shrunk(survey.median)
        boxed = [b for _, box in animals for b in _blobs_inside(still, box)]
        floor = _painted_over(floor, painted, still, boxed)

        contrast = floors.learn_contrast(survey, floor, animals)
        frames = list(map(Scene(survey, floor, contrast).segment_shrunk, survey.pictures[::3]))
        contrast = replace(contrast, outline=floors.learn_outline(frames))
        unbridged = Scene(survey, floor, contrast)
        gaps = [
            floors.learn_gap(unbridged.segment_shrunk(picture), box) for picture, box in animals
        ]
        contrast = replace(contrast, gap_px=max(gaps))
        self.scene = Scene(survey, floor, contrast)
        drawn = typical(self._drawn_bodies())
        self.scene = Scene(survey, floor, contrast, drawn.area, drawn.width)
        drawn_bodies = self._drawn_bodies()
        self.usual = typical(drawn_bodies)
        frames = list(map(self.scene.segment_shrunk, survey.pictures[::2]))
        for _ in range(2):  # the drawn animal may be the largest or the smallest
            self.usual = typical(drawn_bodies + [b for f in frames for b in self._alike(f)])
        self._learn_sizes(frames, drawn_bodies)

        still = Scene(survey, painted, contrast, self.usual.area, drawn.width).segment_shrunk(
            survey.median
        )
        resting = self._motionless(still) + self._shifting(still)
        floor = _painted_over(floor, painted, still, resting)
        for example in self._examples:
            if not example.is_animal:
                where = floors.box_slices(self._sighting(survey, example)[1], 2)
                floor[where] = survey.median[where]
        self.scene = Scene(survey, floor, contrast, self.usual.area, drawn.width)

    def _learn_sizes(self, frames: list[Foreground], drawn: list[Body]) -> None:
        """Allow for as wide a range of sizes as the scene shows, as it does with depth."""
        blobs = np.concatenate([frame.blobs.table for frame in frames])
        sizes = np.log(blobs["area"][blobs["peak"] > 0.7] / self.usual.area)
        sizes = np.append(sizes[np.abs(sizes) < np.log(4)], 0)
        self.size_spread = 1.48 * float(np.median(np.abs(sizes - np.median(sizes))))
        widened = np.exp(2 * self.size_spread)
        areas = [body.area for body in [self.usual, *drawn]]
        self.smallest_area = min(SMALLEST_AREA, 0.6 / widened) * min(areas)
        self.clump_area = max(CLUMP_AREA, widened) * self.usual.area

    def _sighting(self, survey: Survey, example: Example) -> floors.Sighting:
        picture = self._shrunk[example.frame]
        motion = survey.motion(picture)
        box = working_boxes(np.array(example.box), survey.factor, motion)
        return survey.steadier.steadied(picture, motion), box

    def _drawn_bodies(self) -> list[Body]:
        return [self._boxed(e)[1] for e in self._examples if e.is_animal]

    def _boxed(self, example: Example) -> tuple[Foreground, Body]:
        frame = self.scene.segment_shrunk(self._shrunk[example.frame])
        body = body_in(frame, frame.boxes_from_source(np.array(example.box)))
        if body is None:
            raise NoForegroundError(
                f"Nothing in the box on frame {example.frame} stands out from the background."
            )
        return frame, body

    def _alike(self, frame: Foreground) -> list[Body]:
        """The blobs of about one animal's size and strength."""
        blobs, (least, most) = frame.blobs.table, ALIKE_AREA
        area, length = blobs["area"] / self.usual.area, blobs["length"] / self.usual.length
        alike = (least < area) & (area < most) & (least < length) & (length < most)
        return bodies_of(frame, blobs[alike & (blobs["peak"] > 0.7)])

    def _motionless(self, still: Foreground) -> list[np.void]:
        """The things in the usual picture that are very like the animals that move."""
        usual, blobs = self.usual, still.blobs.table
        sizes = np.column_stack([blobs["area"], blobs["length"], blobs["width"]])
        ratios = np.abs(np.log(sizes / (usual.area, usual.length, usual.width)))
        blobs = blobs[(ratios < (0.45, 0.25, 0.3)).all(1)]
        found = []
        for blob, body in zip(blobs, bodies_of(still, blobs), strict=True):
            shared = np.minimum(body.template, usual.template).sum()
            if shared > STILL_LIKENESS * np.maximum(body.template, usual.template).sum():
                found.append(blob)
        return found

    def _shifting(self, still: Foreground) -> list[np.void]:
        """The things in the usual picture that have moved off a good part of their place."""
        bared = self.scene.segment_shrunk(self.scene.survey.median).blobs.labels > 0
        blobs = still.blobs.table
        counts = np.bincount(still.blobs.labels[bared], minlength=still.blobs.labels.max() + 1)
        sized = (blobs["area"] > ALIKE_AREA[0] * self.usual.area) & (
            blobs["area"] < 3 * self.usual.area
        )
        return list(blobs[sized & (counts[blobs["label"]] > BARED_SHARE * blobs["area"])])

    def _teach(self) -> Detector:
        animals, others, denied, unlabelled = [], [], [], []
        for example in self._examples:
            if example.is_animal:
                frame, body = self._boxed(example)
                animals.append(self._both_ways(frame, body))
                others.append(describe_poses(frame, body.pose[None], self.usual, OFF_CENTRE)[0])
            else:
                frame = self.scene.segment_shrunk(self._shrunk[example.frame])
                if marked := body_in(frame, frame.boxes_from_source(np.array(example.box))):
                    denied.append(self._both_ways(frame, marked))
        harvest, specks = [], []
        for frame in self.surveyed:
            blobs = self._random.permutation(frame.blobs.table)[:30]
            unlabelled.append(self.describe(frame, blobs["pose"]))
            specks.append(unlabelled[-1][blobs["area"] < self.smallest_area / 2][:2])
            poses = np.array([body.pose for body in self._alike(frame)]).reshape(-1, 4)
            harvest.append(self.describe(frame, self._random.permutation(poses)[:8]))
            anywhere = self._random.random((1, 4)) * (*frame.evidence.shape[::-1], 2 * np.pi, 0)
            if not shared_area([*(anywhere[0, :2] - 3), 6, 6], frame.blobs.table["box"]).any():
                others.append(self.describe(frame, anywhere))
        harvested = _nearer_to(np.concatenate(harvest), animals, denied)
        animals.append(self._random.permutation(harvested)[:MOST_HARVESTED])
        groups = [animals, others + specks, denied]
        labels = np.repeat([1, -1, DENIED], [sum(map(len, group)) for group in groups])
        taught = np.concatenate([part for group in groups for part in group])
        return Detector(taught, labels, np.concatenate(unlabelled))

    def _both_ways(self, frame: Foreground, body: Body) -> np.ndarray:
        poses = np.array([body.pose, turned_round(body.pose)])
        swung = [poses + np.array([0, 0, angle, 0]) for angle in (-0.1, 0, 0.1)]
        return self.describe(frame, np.concatenate(swung))

    def animal_share(self) -> float:
        """How much of the foreground is about the size of animals, on a typical frame."""
        shares = []
        for frame in self.surveyed:
            blobs = frame.blobs.table
            sized = (blobs["area"] > self.smallest_area) & (blobs["width"] < 3 * self.usual.length)
            shares += (
                [blobs["area"][sized & (blobs["peak"] > 0.7)].sum() / blobs["area"].sum()]
                if len(blobs)
                else []
            )
        return float(np.median(shares or [1]))

    def describe(self, frame: Foreground, poses: np.ndarray) -> np.ndarray:
        return describe_poses(frame, poses, self.usual)[:, 0]

    def find(
        self, number: int, frame: Foreground, blobs: np.ndarray, settings: Settings
    ) -> list[Found]:
        """Score these blobs, taking apart those that hold several animals."""
        parts = []
        for blob, whole in zip(blobs, bodies_of(frame, blobs), strict=True):
            members = self._members(frame, blob, whole)
            boxes = [blob["box"]] if len(members) == 1 else [m.box(frame.outline) for m in members]
            parts += [(body, box, blob) for body, box in zip(members, boxes, strict=True)]
        return self._overruled(number, frame, self._scored(frame, parts, settings))

    def scored(
        self, frame: Foreground, bodies: list[Body], blob: np.void, settings: Settings
    ) -> list[Found]:
        """Score bodies that were fitted into a blob."""
        parts = [(body, body.box(frame.outline), blob) for body in bodies]
        return self._scored(frame, parts, settings)

    def body_for(self, frame: Foreground, box: np.ndarray, heading_deg: float) -> Body:
        """The body in a stored box: as seen if it is alone there, and else the usual one."""
        body = body_in(frame, box)
        if body is None or body.area > self.clump_area:
            upright = np.pi / 2 * (box[3] > box[2])
            angle = np.radians(heading_deg) if np.isfinite(heading_deg) else upright
            return self.usual.at(np.array([*(centres_xy(box) - 0.5), angle, 0]))
        return body.turned() if np.cos(body.pose[ANGLE] - np.radians(heading_deg)) < 0 else body

    def retrain(self, frame: Foreground, animals: np.ndarray) -> None:
        """Learn from the features of confidently tracked animals."""
        poses = self._random.permutation(frame.blobs.table["pose"])[:8]
        beside = describe_poses(frame, poses[:1], self.usual, OFF_CENTRE).reshape(
            -1, animals.shape[1]
        )
        self.detector.learn(animals, beside, animals[:0])

    def _scored(
        self, frame: Foreground, parts: list[tuple[Body, np.ndarray, np.void]], settings: Settings
    ) -> list[Found]:
        poses = np.array([body.pose for body, _, _ in parts]).reshape(-1, 4)
        scores = self.detector.score(self.describe(frame, poses), settings).tolist()
        return [
            Found(
                body,
                box,
                score - self._oddness(body, blob),
                blob if body.area == blob["area"] else None,
            )
            for (body, box, blob), score in zip(parts, scores, strict=True)
        ]

    def _members(self, frame: Foreground, blob: np.void, whole: Body) -> list[Body]:
        bodies = blob["area"] / self.usual.area
        if blob["area"] < self.clump_area or bodies > MOST_IN_A_CLUMP:
            return [whole]
        clump = Clump(frame, blob, whole.length)
        members = clump.newcomers(None, self.usual, int(1.4 * bodies) + 1)
        if len(members) < 2:
            return [whole]
        apart = clump.refit(members).misfit
        as_one = bodies * clump.refit([self.usual.scaled(bodies**0.5).at(whole.pose)]).misfit
        return members if apart < min(as_one, CLUMP_MISFIT * len(members)) else [whole]

    def _oddness(self, body: Body, blob: np.void) -> float:
        """What is taken off the score of something far too small, too large or too faint."""
        small = np.log(self.smallest_area * 1.3 / body.area)
        large = np.log(body.area / (2 * self.clump_area))
        return float(3 * max(small, large, 0) + 4 * max(0.7 - blob["peak"], 0))

    def _overruled(self, number: int, frame: Foreground, found: list[Found]) -> list[Found]:
        """On their own frame, the user's boxes outrank any score."""
        for example in self._examples:
            if example.frame == number and found:
                boxes = frame.boxes_to_source(as_boxes([each.box for each in found]))
                overlap = iou(example.box, boxes)[0]
                best = int(overlap.argmax())
                if overlap[best] > 0.3:
                    found[best] = replace(found[best], score=2.5 if example.is_animal else -2.5)
        return found


def body_in(frame: Foreground, box: np.ndarray) -> Body | None:
    """The animal in a drawn box: its largest piece of foreground, less any neighbour beyond."""
    where = floors.box_slices(box, 0.2 * box[2:].max())
    mask = np.zeros(frame.evidence.shape, np.uint8)
    mask[where] = frame.blobs.labels[where] > 0
    blobs = find_blobs(frame.evidence, mask)
    inside = blobs.labels[floors.box_slices(box)]
    if not inside.any():
        return None
    label = np.bincount(inside[inside > 0]).argmax()
    return bodies_of(replace(frame, blobs=blobs), blobs.table[blobs.table["label"] == label])[0]


def _blobs_inside(frame: Foreground, box: np.ndarray) -> list[np.void]:
    """The blobs that fill a box without spilling far out of it."""
    return list(frame.blobs.table[iou(box, frame.blobs.table["box"])[0] > 0.35])


def _painted_over(
    floor: np.ndarray, painted: np.ndarray, still: Foreground, blobs: list[np.void]
) -> np.ndarray:
    mask = np.isin(still.blobs.labels, [blob["label"] for blob in blobs]).astype(np.uint8)
    return np.where(cv2.dilate(mask, np.ones((5, 5), np.uint8))[..., None], painted, floor)


def _nearer_to(
    samples: np.ndarray, animals: list[np.ndarray], denied: list[np.ndarray]
) -> np.ndarray:
    """The samples that are more like an example than like anything marked as not an animal."""
    if not denied:
        return samples
    to_animal, to_denied = (cdist(samples, np.concatenate(g)).min(1) for g in (animals, denied))
    return samples[to_animal < to_denied]
