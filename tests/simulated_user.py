"""A user who sees the truth, and acts only through the edits that the window offers."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from covey.core.boxes import Box, iou
from covey.core.errors import CoveyError
from covey.core.evaluation import MATCH, compare, evaluate
from covey.core.following import Follower, Pursuit
from covey.core.project import actions
from covey.core.project.rows import END
from covey.core.review import Answer, Review

LEAST_GAIN = 0.002  # of all true boxes; a smaller fault is not worth leaving a question for
FOLLOWING_YIELD, SPOILING_RISK = 0.7, 0.4  # what one learns to expect of a drawn box


@dataclass(frozen=True)
class Fix:
    gain: float
    kind: str
    animals: tuple
    start: int
    stop: int
    true_id: int = 0
    frame: int = 0


class Faults:
    """How the tracks differ from the truth, under the best pairing of identities."""

    def __init__(self, rows, truth, body_px, frame_count):
        self.truth = truth
        self.true_ids = np.unique(truth["animal"]).tolist()
        self.animals = [*np.unique(rows["animal"]).tolist(), None]  # None is a new animal
        self.hit = np.zeros((len(self.true_ids), len(self.animals), frame_count), bool)
        self.there = np.zeros((len(self.true_ids), frame_count), bool)
        self.boxed = np.zeros((len(self.animals), frame_count), bool)
        for frame in compare(rows, truth, body_px):
            pairs = np.ix_(frame.true_ids, frame.found_ids)
            self.hit[(*pairs, frame.number)] = frame.similarity >= MATCH
            self.there[frame.true_ids, frame.number] = True
            self.boxed[frame.found_ids, frame.number] = True
        self.together = self.hit.sum(2)
        paired = zip(*linear_sum_assignment(-self.together), strict=True)
        self.found_of = {t: f for t, f in paired if self.together[t, f]}
        self.true_of = {f: t for t, f in self.found_of.items()}

    @property
    def idf1(self):
        right = sum(self.together[pair] for pair in self.found_of.items())
        return 200 * right / (self.there.sum() + self.boxed.sum())

    def fixes(self):
        fixes = *self._swaps(), *self._redrawings(), *self._deletions()
        return [fix for fix in fixes if fix.gain > 0]

    def _right(self, owner, found):
        """Where one track's boxes would be right under another's identity."""
        true = self.true_of.get(owner)
        return np.zeros(self.hit.shape[2], int) if true is None else self.hit[true, found] * 1

    def _swaps(self):
        for true, other in zip(*np.nonzero(self.together), strict=True):
            own = self.found_of.get(true, -1)
            if own != other:
                gains = self.hit[true, other] * 1 - self.hit[true, own]
                gains += self._right(other, own) - self._right(other, other)
                gain, start, stop = best_stretch(gains)
                stop = stop if gains[stop:].any() else END
                hits = self.together[:, other]
                is_piece = other not in self.true_of and own >= 0 and gain > 0.8 * hits.sum()
                kind = "merge" if is_piece else "swap"
                yield Fix(2 * gain, kind, (self.animals[other], self.animals[own]), start, stop)

    def _redrawings(self):
        for true, true_id in enumerate(self.true_ids):
            own = self.found_of.get(true, -1)
            wrong = self.there[true] & ~self.hit[true, own]
            gains = wrong * (1.0 + self.boxed[own]) - SPOILING_RISK * ~wrong
            gains[~self.there[true]] = -len(gains)
            for gain, start, stop in stretches(gains):
                _, first, last = best_stretch(np.where(wrong[start:stop], 1, -len(gains)))
                frame, gain = start + (first + last) // 2, FOLLOWING_YIELD * gain
                yield Fix(gain, "draw", (self.animals[own],), start, stop, true_id, frame)

    def _deletions(self):
        is_right = np.array([self.hit[t, self.found_of.get(t, -1)] for t in range(len(self.hit))])
        for found, animal in enumerate(self.animals[:-1]):
            true = self.true_of.get(found)
            wanted = np.zeros_like(self.boxed[found]) if true is None else self.there[true]
            # A box on an animal that has no other is to be renamed, not deleted.
            needed = (self.hit[:, found] & ~is_right).any(0)
            gains = (
                (self.boxed[found] & ~wanted & ~needed) - 1.0 * needed - self._right(found, found)
            )
            for gain, start, stop in stretches(gains):
                yield Fix(gain, "delete", (animal,), start, stop)

    def true_box(self, true_id, frame):
        here = self.truth[(self.truth["frame"] == frame) & (self.truth["animal"] == true_id)]
        return Box(*here["box"][0].tolist()) if len(here) else None


def best_stretch(gains):
    sums = np.append(0, np.cumsum(gains))
    stop = int((sums - np.minimum.accumulate(sums)).argmax())
    start = stop - int(sums[: stop + 1][::-1].argmin())
    return float(sums[stop] - sums[start]), start, stop


def stretches(gains):
    gains = gains.astype(float)
    while (found := best_stretch(gains))[0] > 0:
        yield found
        gains[found[1] : found[2]] = -len(gains)


class SimulatedUser:
    """Goes through the review list in order, and then mends the largest fault that is left."""

    def __init__(self, project, truth, body_px=None):
        self.project, self.truth, self.body_px = project, truth, body_px
        self.review, self.follower = Review(project), Follower(project)
        self.counts, self._tried, self._reviewing = Counter(), set(), True
        self.ranges_chosen = 0
        """Choosing frames on the timeline, like selecting an animal, is not an action."""
        self._look()

    def scores(self):
        return evaluate(self.project.rows(), self.truth, self.body_px)

    def act(self):
        """One action. False if there is nothing left to try."""
        faults = self.faults
        fixes = [fix for fix in faults.fixes() if fix not in self._tried]
        doubts = self.review.doubts() if self._reviewing else []
        self._reviewing = bool(doubts)
        if doubts:
            least = LEAST_GAIN * len(self.truth)
            fixes = [f for f in fixes if f.gain >= least and shows(doubts[0], f, faults)]
        if fixes:
            self.last = fix = max(fixes, key=lambda fix: fix.gain)
            self._tried.add(fix)
            self.project.do(self._action(fix, faults, doubts[0] if doubts else None))
            self.counts[fix.kind] += 1
            self.ranges_chosen += fix.kind != "merge" and fix.stop != END
        elif doubts:
            self.last = doubts[0].kind
            answer = Answer.NOT_AN_ANIMAL if doubts[0].box else Answer.SAME
            self.project.do(self.review.answer(doubts[0], answer))
            self.counts["answer"] += 1
        self._look()
        return bool(fixes or doubts)

    def _look(self):
        self.faults = Faults(
            self.project.rows(), self.truth, self.body_px, self.project.frame_count
        )

    def _action(self, fix, faults, doubt):
        project, animal = self.project, fix.animals[0]
        if fix.kind == "merge":
            with suppress(CoveyError):  # both are in view for long, so swap instead
                return actions.merge(project, *fix.animals)
        if fix.kind == "delete":
            return actions.delete(project, animal, fix.start, fix.stop)
        if fix.kind == "draw":
            box = faults.true_box(fix.true_id, fix.frame)
            pursuit = Pursuit(project, fix.frame, animal, box, range(fix.start, fix.stop))
            self.follower.run(pursuit)
            return pursuit.action()
        if doubt and fix.stop == END and doubt.start <= fix.start < doubt.stop and all(fix.animals):
            return self.review.answer(doubt, Answer.SWAPPED, fix.animals, fix.start)
        return actions.swap(project, fix.start, *fix.animals, fix.stop)


def shows(doubt, fix, faults):
    """Whether someone who looks at a doubt sees the fault that a fix mends."""
    if fix.start > doubt.stop or fix.stop < doubt.start:
        return False
    if doubt.box:
        box = faults.true_box(fix.true_id, doubt.frame)
        return box is not None and iou(box, doubt.box)[0, 0] > MATCH / 2
    return not doubt.animals or bool({*doubt.animals} & {*fix.animals})
