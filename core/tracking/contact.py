"""Keeping each animal's own pose while several share one blob.

Shape and motion place the bodies. As animals meet, and in a close call, the multi-task trackers
then nudge each towards its best window (Eq. 12) and have their say in which body is whose.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from covey.core.foreground.body import Body
from covey.core.foreground.fitting import Clump, Fit
from covey.core.foreground.posing import surprise
from covey.core.identity.pieces import MOST_DOUBT
from covey.core.project.clues import Encounter
from covey.core.tracking.body_track import BodyTrack

RESPONSE_WEIGHT = 2.0  # log likelihood per unit of a tracker's response
POOR_MISFIT = 0.15  # per body; above it, more starting poses are tried
MOST_RESTARTS = 3
# A misfit that no restart could mend is excused on the next frames, a little less on each.
EXCUSED_GROWTH, EXCUSE_KEPT = 1.15, 0.98
BURIED_NEED = 0.12  # a body that adds less than this is hidden under another, or is not there
SPARE_SHARE = 0.2
PLUMP_FILL, LARGEST_SINGLE, LARGEST_TRAVELLER = 0.8, 2.1, 1.7
TOUCHING_LENGTHS = 1.0


@dataclass(frozen=True)
class Contact:
    """The tracks in one blob, and a body fitted for each."""

    blob: np.void
    tracks: list[BodyTrack]
    spreads: np.ndarray
    fit: Fit
    newcomers: list[Body]

    @cached_property
    def surprises(self) -> np.ndarray:
        """How unlikely each track's move to each body is."""
        found = []
        for track, spread in zip(self.tracks, self.spreads, strict=True):
            expected = track.expected()
            for body in self.fit.bodies:
                found.append(surprise(track.oriented(body.pose, body.taper), expected, spread))
        return np.array(found).reshape(len(self.tracks), -1)

    @property
    def needs_trackers(self) -> bool:
        """Whether the animals have only just met, or motion leaves a doubt which is which."""
        if any(track.alone_frames for track in self.tracks):
            return True
        costs, pairs = self.surprises.tolist(), combinations(range(len(self.tracks)), 2)
        return any(_swap_cost(costs, a, b) < MOST_DOUBT for a, b in pairs)

    def settle(self, responses: np.ndarray, nudges_xy: np.ndarray, outline: float) -> np.ndarray:
        """Move each track to its body. Gives what each would have cost as each other's.

        `responses` has each track's tracker's response to each body.
        """
        costs = self.surprises - RESPONSE_WEIGHT * responses
        order = linear_sum_assignment(costs)[1]
        for own, (track, index) in enumerate(zip(self.tracks, order, strict=True)):
            fitted = self.fit.bodies[index]
            pose = fitted.pose if index == own else track.oriented(fitted.pose, fitted.taper)
            body = track.body.at(pose + np.append(nudges_xy[index], (0, 0)))
            track.move(body.pose, _within(body.box(outline), self.blob["box"]), alone=False)
        self.fit.needed[:] = self.fit.needed[order]
        return costs[:, order]

    def note_buried(self, usual_area: float) -> None:
        """Mark the tracks that add nothing, and the youngest if the blob is an animal short."""
        buried = self.fit.needed < BURIED_NEED
        by_age = np.argsort([track.age_frames for track in self.tracks])
        elders = sum(max(self.tracks[n].body.area, 0.8 * usual_area) for n in by_age[1:])
        if not buried.any() and self.blob["area"] < elders + SPARE_SHARE * usual_area:
            buried[by_age[0]] = True
        # Two that were never seen apart, and have no waist or travel as one, are one large animal.
        youngest, bodies = self.tracks[by_age[0]], self.blob["area"] / usual_area
        plump = self.blob["mass"] > PLUMP_FILL * self.blob["length"] * self.blob["width"]
        if len(self.tracks) == 2 and not (youngest.views or buried.any()):
            travels = youngest.has_moved and bodies < LARGEST_TRAVELLER
            buried[by_age[0]] = travels or (plump and bodies < LARGEST_SINGLE)
        for track, hidden in zip(self.tracks, buried.tolist(), strict=True):
            track.note_buried(hidden)

    def encounters(self, frame: int, costs: np.ndarray) -> list[Encounter]:
        """The pairs that are close enough to have been mixed up, given `settle`'s costs."""
        table = costs.tolist()
        return [
            Encounter(frame, one.fragment, two.fragment, _swap_cost(table, a, b))
            for (a, one), (b, two) in combinations(enumerate(self.tracks), 2)
            if math.dist(one.body.pose[:2], two.body.pose[:2]) < TOUCHING_LENGTHS * one.body.length
        ]


def place_bodies(clump: Clump, tracks: list[BodyTrack], spreads: np.ndarray) -> Fit:
    """The best fit from several starts: as expected, as last seen, and one sent elsewhere."""
    expected = np.array([track.expected() for track in tracks])
    start = [track.body.at(pose) for track, pose in zip(tracks, expected, strict=True)]
    best = clump.fit(start, expected, spreads)
    excused = sum(track.excused_misfit for track in tracks)
    if best.misfit <= max(POOR_MISFIT * len(tracks), excused):
        still_needed = EXCUSED_GROWTH * best.misfit / len(tracks)
        for track in tracks:
            track.excused_misfit = min(EXCUSE_KEPT * track.excused_misfit, still_needed)
        return best
    for index in [None, *np.argsort(best.needed)[:MOST_RESTARTS]]:
        if best.misfit > POOR_MISFIT * len(tracks):
            start = [t.body for t in tracks] if index is None else clump.replaced(best, index)
            best = min(best, clump.fit(start, expected, spreads), key=lambda fit: fit.misfit)
    for track in tracks:
        track.excused_misfit = EXCUSED_GROWTH * best.misfit / len(tracks)
    return best


def _swap_cost(costs: list[list[float]], a: int, b: int) -> float:
    return costs[a][b] + costs[b][a] - costs[a][a] - costs[b][b]


def _within(box: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """A fitted box cut down to its blob's, unless little would be left."""
    near, far = np.maximum(box[:2], limit[:2]), np.minimum(box[:2] + box[2:], limit[:2] + limit[2:])
    return np.concatenate([near, far - near]) if np.all(far - near > box[2:] / 3) else box
