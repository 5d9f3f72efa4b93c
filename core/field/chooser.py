"""Choosing, among the network's boxes, those that are like the user's examples.

The network's class scores serve only as a description, to be compared with the examples'. Its
confidence serves only to rank boxes within this footage: it may be sure of no animal at all.
"""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np
from scipy.special import softmax

from covey.core.boxes import as_boxes, boxes_around, centres_xy, clip_boxes, iou, shared_area
from covey.core.detection.candidates import Candidates
from covey.core.detection.detector import Detector
from covey.core.errors import CoveyError
from covey.core.field.colours import colour_bands
from covey.core.field.sizes import towards_neighbours
from covey.core.field.views import View, Viewfinder
from covey.core.identity.sparse import unit
from covey.core.network.detr import Detr, Proposals
from covey.core.project import Example
from covey.core.settings import Settings

# The log of a drawn side over the network's. People leave a little more room round an animal.
USUAL_LOOSENESS = 0.04
TALLER = 0.05  # of the shorter side, for the feet, which the network often loses in the ground
LOOSENESS_RANGE = (-0.1, 0.15)
OFFERED_IOU = 0.5
CLOSE_VIEWS_BODIES = (7, 4)
STATE_WEIGHT = 0.1
COLOUR_WEIGHT = 0.25
CLASS_SOFTENING = 2.0
CREATURES = [1, *range(16, 26), 88]  # COCO's person, its ten animals, and the teddy bear
CREATURE_WEIGHT = 2.0
LIKE_ENOUGH = 0.7
MOST_UNLIKENESS = 1.2
ALIKE, UNLIKE = 0.8, 0.6  # cosines between class descriptions
DUPLICATE_IOU = 0.55
VOTING_IOU = 0.6
VOTING_POWER = 2
FREE_COVER = 0.35  # a box that surer ones cover more than this is likely a piece of them
COVER_COST = 1.1
SIZE_TOLERANCE, SIZE_COST = 0.55, 3.0  # in the log of a side
# The confidence that counts for nothing either way, by the share of free boxes above SURE.
SURE, SURE_SHARES, NEUTRAL_CONFIDENCES = 0.7, (0.2, 0.45), (0.001, 0.25)
RANK_SPAN, LEAST_RANK = 2.5, -0.6  # the log confidence from neutral to a rank of 1
ODDNESS_COST = 3  # in log confidence, when duplicates are sorted out
COVERING_ODDNESS, FREE_ODDNESS = 0.5, 0.2
SURE_COVER_RELIEF = 0.6
NEARER_SIZES = (0.3, 0.4)  # in the log of a side: a trusted box's slack, and the most to gain
OFFERED_SLACK_IOU, MOST_OFFERED = 0.2, 4
ALIKE_STANDING, MOST_ALIKE, MOST_UNLIKE = 0.5, 20, 30  # of the boxes taught from each view
HOPELESS = -1.0
USERS_SCORE = 1.5
STRANGER_SHARES = 0.7, 0.3  # of its own class, and spread over all
CUT_OFF_SHARE = 0.01  # of a view's size


class NothingOfferedError(CoveyError):
    """The network has no box on any example."""

    def __init__(self) -> None:
        super().__init__(
            "The network sees nothing like the drawn box; look in windows or foreground instead."
        )


class Chooser:
    """Runs the network on views of a picture, and scores its boxes."""

    def __init__(
        self,
        network: Detr,
        examples: list[Example],
        pictures: Mapping[int, np.ndarray],
        looked_at: dict[tuple[int, View], Proposals],
    ) -> None:
        """`looked_at` keeps the network's boxes on the examples' frames for the next teaching."""
        self._network, self._examples = network, examples
        animals = [example for example in examples if example.is_animal]
        self._log_sides = np.log([example.box.w * example.box.h for example in animals]) / 2
        self._drawn_log_sides = self._log_sides
        self.body_px = float(np.exp(self._log_sides.mean()))
        height, width = pictures[animals[0].frame].shape[:2]
        self.size_wh = width, height
        self.viewfinder = Viewfinder(self.size_wh, self.body_px)
        self._looked_at = looked_at
        self._taught_views: list[tuple[int, View]] = []
        self._sure_and_free = np.zeros(2)

        offered = [(e, self._offered_for(e, pictures[e.frame])) for e in examples]
        offered = [(example, found) for example, found in offered if len(found.boxes)]
        boxed = [(example, found) for example, found in offered if example.is_animal]
        if not boxed:
            raise NothingOfferedError
        self._kinds = np.array([unit(_classes(found).mean(0)) for _, found in boxed])
        looseness = [np.log(e.box[2:] / found.boxes[0, 2:]).mean() for e, found in boxed]
        self._looseness = np.mean([USUAL_LOOSENESS, *np.clip(looseness, *LOOSENESS_RANGE)])
        self.detector = self._teach(offered, pictures)

    def learner(self) -> Self:
        """A copy that learns from a run, apart from this one."""
        other = copy(self)
        other.detector, other._sure_and_free = self.detector.learner(), self._sure_and_free.copy()
        return other

    def allow_sizes(self, trusted: np.ndarray) -> None:
        """Widen the range of sizes, within reason, for animals nearer than the examples."""
        if len(trusted):
            drawn = self._drawn_log_sides.max()
            slack, most = NEARER_SIZES
            largest = np.clip(np.log(trusted[:, 2:].prod(1).max()) / 2 - slack, drawn, drawn + most)
            self._log_sides = np.append(self._drawn_log_sides, max(largest, self._log_sides[-1]))

    def candidates(
        self, frame: int, picture: np.ndarray, views: list[View], settings: Settings
    ) -> tuple[Candidates, np.ndarray]:
        """The boxes that could be animals, in the user's way of drawing, and their features."""
        found = Proposals.joined([self._propose(frame, picture, view) for view in views])
        features = self._describe(found, picture)
        unlikeness = np.clip(
            LIKE_ENOUGH - self.detector.score(features, settings), 0, MOST_UNLIKENESS
        )
        kept, standing = self._standing(found, unlikeness)
        kept, standing = kept[standing > HOPELESS], standing[standing > HOPELESS]
        votes = (iou(found.boxes[kept], found.boxes) > VOTING_IOU) * _confidence(
            found
        ) ** VOTING_POWER
        boxes = votes @ found.boxes / votes.sum(1, keepdims=True)
        growth = self._looseness + towards_neighbours(boxes, standing, self.size_wh)[:, None]
        sizes = boxes[:, 2:] * np.exp(growth)
        sizes[:, 1] += TALLER * sizes.min(1)
        boxes = boxes_around(centres_xy(boxes), sizes)
        boxes = clip_boxes(boxes, self.size_wh)

        # On their own frame, the user's boxes replace the network's.
        said = [example for example in self._examples if example.frame == frame]
        left = iou(boxes, [example.box for example in said]).max(1, initial=0) < OFFERED_IOU
        drawn = as_boxes([example.box for example in said if example.is_animal])
        scores = np.append(standing[left], np.full(len(drawn), USERS_SCORE))
        return Candidates(np.concatenate([boxes[left], drawn]), scores), features[kept[left]]

    def _propose(self, frame: int, picture: np.ndarray, view: View) -> Proposals:
        """The boxes in a view, but for those that its edge cuts where the picture goes on."""
        if (frame, view) in self._looked_at:
            return self._looked_at[frame, view]
        found = self._network.propose(picture, view.region, view.scale, view.mirrored)
        near, size = np.array(view.region[:2]), np.array(view.region[2:])
        rim = CUT_OFF_SHARE * size.min()
        cut = (found.boxes[:, :2] < near + rim) & (near > 0)
        ends = found.boxes[:, :2] + found.boxes[:, 2:]
        cut |= (ends > near + size - rim) & (near + size < np.array(picture.shape[1::-1]) - 2)
        found = found.take(~cut.any(1) & (found.boxes[:, 2:].min(1) > 2))
        # The latest frame's are kept too, so that trying out settings on it is quick.
        wanted = {frame, *(example.frame for example in self._examples)}
        for key in [key for key in self._looked_at if key[0] not in wanted]:
            del self._looked_at[key]
        self._looked_at[frame, view] = found
        return found

    def _offered_for(self, example: Example, picture: np.ndarray) -> Proposals:
        """The network's boxes on an example, surest first, looking closer until there are some."""
        box = np.array([example.box])
        wide = [view for view in self.viewfinder.whole if view.holds(box)[0]][:1]
        for view in wide + [
            self.viewfinder.around(box[0], bodies) for bodies in CLOSE_VIEWS_BODIES
        ]:
            found = self._propose(example.frame, picture, view)
            self._taught_views.append((example.frame, view))
            overlap = iou(box, found.boxes)[0]
            found = found.take(
                overlap >= max(OFFERED_IOU, overlap.max(initial=0) - OFFERED_SLACK_IOU)
            )
            if len(found.boxes):
                break
        return found.take(np.argsort(-_confidence(found))[:MOST_OFFERED])

    def _teach(
        self, offered: list[tuple[Example, Proposals]], pictures: Mapping[int, np.ndarray]
    ) -> Detector:
        taught: dict[bool, list[np.ndarray]] = {True: [], False: []}
        for example, found in offered:
            taught[example.is_animal].append(self._describe(found, pictures[example.frame]))
        alike, unlike, unlabelled = [], [], []
        for frame, view in dict.fromkeys(self._taught_views):
            found = self._looked_at[frame, view]
            features = self._describe(found, pictures[frame])
            kinship = (_classes(found) @ self._kinds.T).max(1)
            kept, standing = self._standing(found, MOST_UNLIKENESS * (kinship < ALIKE))
            alike.append(features[kept[standing > ALIKE_STANDING]][:MOST_ALIKE])
            # An unlike box of the right size may be an animal that the network has misnamed.
            is_other = (kinship < UNLIKE) & (self._oddness(found.boxes) > 0)
            unlike.append(features[is_other][:MOST_UNLIKE])
            unlabelled.append(features)
        strangers = _strangers(np.concatenate(unlabelled), self._kinds)
        return Detector(taught[True] + alike, [*unlike, strangers], taught[False], unlabelled)

    def _describe(self, found: Proposals, picture: np.ndarray) -> np.ndarray:
        colours = unit(colour_bands(picture, found.boxes))
        parts = [_classes(found), STATE_WEIGHT * unit(found.states), COLOUR_WEIGHT * colours]
        return np.hstack(parts).astype(np.float32)

    def _oddness(self, boxes: np.ndarray) -> np.ndarray:
        sides = np.log(boxes[:, 2:].prod(1)) / 2
        return (
            np.maximum(np.abs(sides[:, None] - self._log_sides).min(1) - SIZE_TOLERANCE, 0)
            * SIZE_COST
        )

    def _standing(self, found: Proposals, unlikeness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The boxes that are no duplicate of a surer one, and how each stands, up to 1."""
        odd = self._oddness(found.boxes) + unlikeness
        confidence, overlap = _confidence(found), iou(found.boxes, found.boxes)
        kept: list[int] = []
        for index in np.argsort(ODDNESS_COST * odd - np.log(confidence)).tolist():
            if odd[index] < 1 - HOPELESS and not (overlap[index, kept] > DUPLICATE_IOU).any():
                kept.append(index)
        boxes, confidence, odd = found.boxes[kept], confidence[kept], odd[kept]
        shared = np.tril(shared_area(boxes, boxes), -1) * (odd < COVERING_ODDNESS)
        areas = boxes[:, 2:].prod(1)
        cover = np.maximum(shared.sum(1) / areas, (shared / areas).max(1, initial=0)).clip(0, 1)

        free = (cover < FREE_COVER) & (odd < FREE_ODDNESS)
        self._sure_and_free += np.sum(confidence[free] > SURE), free.sum()
        sure_share = self._sure_and_free[0] / max(self._sure_and_free[1], 1)
        neutral = np.interp(sure_share, SURE_SHARES, np.log(NEUTRAL_CONFIDENCES))
        rank = np.clip((np.log(confidence) - neutral) / min(-neutral, RANK_SPAN), LEAST_RANK, 1)
        hidden = np.maximum(cover - FREE_COVER, 0) / (1 - FREE_COVER)
        hidden *= 1 - SURE_COVER_RELIEF * confidence
        return np.array(kept, int), rank - COVER_COST * hidden - odd


def _classes(found: Proposals) -> np.ndarray:
    """What the network would call each box if it were anything, as a unit vector.

    It mistakes one creature for another freely, so they share a component.
    """
    shares = softmax(found.logits[:, :-1] / CLASS_SOFTENING, axis=1)
    return _with_kinship(shares)


def _with_kinship(shares: np.ndarray) -> np.ndarray:
    creature = CREATURE_WEIGHT * shares[:, CREATURES].sum(1, keepdims=True)
    return unit(np.hstack([np.sqrt(shares), creature]))


def _confidence(found: Proposals) -> np.ndarray:
    return 1 - softmax(found.logits.astype(float), axis=1)[:, -1] + 1e-9


def _strangers(like: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Samples of every class that the examples are not, since few of those are in view."""
    classes = kinds.shape[1] - 1
    descriptions = _with_kinship(
        STRANGER_SHARES[0] * np.eye(classes) + STRANGER_SHARES[1] / classes
    )
    descriptions = descriptions[(descriptions @ kinds.T).max(1) < UNLIKE][::2]
    strangers = like[np.arange(len(descriptions)) % len(like)].copy()
    strangers[:, : classes + 1] = descriptions
    return strangers
