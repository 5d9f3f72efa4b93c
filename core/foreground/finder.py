"""Finding animals among the foreground of a fixed camera, taught by the user's boxes."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from covey.core.boxes import as_boxes, centres_xy, iou
from covey.core.cores import on_all_cores
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import Body, bodies_of
from covey.core.foreground.calibration import Shown, body_in, calibrate
from covey.core.foreground.fitting import Clump
from covey.core.foreground.patches import describe_centred, describe_poses
from covey.core.foreground.scene import Foreground
from covey.core.foreground.survey import Survey
from covey.core.foreground.teaching import OFF_CENTRE, teach
from covey.core.project import Example
from covey.core.settings import Settings

MOST_IN_A_CLUMP = 40
CLUMP_MISFIT = 0.45  # per body; above it the blob is something else, such as a hand
USERS_SCORE = 2.5  # beyond any threshold
CLUMP_PACKING = 1.4  # bodies that one body's area of a clump may hide
USERS_IOU = 0.3


@dataclass(frozen=True)
class Found:
    """Something that may be an animal, and its blob if it is the whole of one."""

    body: Body
    box: np.ndarray
    score: float
    blob: np.void | None = None


class BodyFinder:
    """Holds the scene, the animals' build, and the detector."""

    def __init__(
        self, survey: Survey, examples: list[Example], pictures: Mapping[int, np.ndarray]
    ) -> None:
        self._examples = examples
        shown = [Shown.of(example, pictures[example.frame], survey) for example in examples]
        self.scene, self.build = calibrate(survey, shown)
        self.usual = self.build.usual
        surveyed = on_all_cores(self.scene.segment_shrunk, survey.pictures)
        self.animal_share = self.build.share_of_foreground(surveyed)
        self.detector = teach(self.scene, self.build, shown, surveyed)

    def learner(self) -> Self:
        """A copy whose floor and detector can follow a run, apart from this one's."""
        other = copy(self)
        other.scene, other.detector = self.scene.learner(), self.detector.learner()
        return other

    def describe(self, frame: Foreground, bodies: list[Body]) -> np.ndarray:
        return describe_centred(
            frame, np.reshape([body.pose for body in bodies], (-1, 4)), self.usual
        )

    def find(
        self, number: int, frame: Foreground, blobs: np.ndarray, settings: Settings
    ) -> list[Found]:
        """Score these blobs, taking apart those that hold several animals."""
        if not len(blobs):
            return []
        wholes = zip(blobs, bodies_of(frame, blobs), strict=True)
        parts = [
            (body, blob) for blob, whole in wholes for body in self._members(frame, blob, whole)
        ]
        found = self.scored(frame, parts, settings)
        # On their own frame, the user's boxes outrank any score.
        for example in self._examples:
            if example.frame == number and found:
                overlap = iou(example.box, frame.boxes_to_source(as_boxes([f.box for f in found])))[
                    0
                ]
                if overlap[best := int(overlap.argmax())] > USERS_IOU:
                    found[best] = replace(
                        found[best], score=USERS_SCORE if example.is_animal else -USERS_SCORE
                    )
        return found

    def scored(
        self, frame: Foreground, parts: list[tuple[Body, np.void]], settings: Settings
    ) -> list[Found]:
        """Score bodies, each with the blob that it is all or part of."""
        if not parts:
            return []
        scores = self.detector.score(self.describe(frame, [body for body, _ in parts]), settings)
        found = []
        for (body, blob), score in zip(parts, scores.tolist(), strict=True):
            score -= self.build.oddness(body.area, float(blob["peak"]))
            if body.area == blob["area"]:
                found.append(Found(body, blob["box"], score, blob))
            else:
                found.append(Found(body, body.box(frame.outline), score))
        return found

    def body_for(self, frame: Foreground, box: np.ndarray, heading_deg: float) -> Body:
        """The body in a stored box: as seen if it is alone there, and else the usual one."""
        body = body_in(frame, box)
        if body is None or body.area > self.build.clump_area:
            upright = np.pi / 2 * (box[3] > box[2])
            angle = np.radians(heading_deg) if np.isfinite(heading_deg) else upright
            return self.usual.at(np.array([*(centres_xy(box) - 0.5), angle, 0]))
        return body.turned() if np.cos(body.pose[ANGLE] - np.radians(heading_deg)) < 0 else body

    def retrain(self, frame: Foreground, views: np.ndarray, one: Body) -> None:
        """Learn from the features of confidently tracked animals, and from beside one of them."""
        beside = describe_poses(frame, one.pose[None], self.usual, OFF_CENTRE)[0]
        self.detector.learn(views, beside, views[:0])

    def _members(self, frame: Foreground, blob: np.void, whole: Body) -> list[Body]:
        bodies = blob["area"] / self.usual.area
        if blob["area"] < self.build.clump_area or bodies > MOST_IN_A_CLUMP:
            return [whole]
        clump = Clump(frame, blob, self.usual.length * bodies**0.5)
        members = clump.newcomers(None, self.usual, int(CLUMP_PACKING * bodies) + 1)
        if len(members) < 2:
            return [whole]
        apart = clump.refit(members).misfit
        as_one = bodies * clump.refit([self.usual.scaled(bodies**0.5).at(whole.pose)]).misfit
        return members if apart < min(as_one, CLUMP_MISFIT * len(members)) else [whole]
