"""The list of doubts, and what an answer to one does."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from covey.core.errors import CoveyError
from covey.core.identity.evidence import Evidence
from covey.core.project import Project, actions
from covey.core.project.cover import EVERYONE
from covey.core.project.draft import Draft
from covey.core.project.edits import Action, Mark, State
from covey.core.review import breaks, headcount
from covey.core.review.calls import Calls
from covey.core.review.contacts import contact_doubts, knots_of
from covey.core.review.doubt import Doubt, Kind
from covey.core.review.scan import Scan
from covey.core.review.situation import Situation


class Answer(Enum):
    """What a person saw."""

    SAME = auto()
    """The tracks are right as they are."""
    SWAPPED = auto()
    NOT_AN_ANIMAL = auto()


@dataclass(frozen=True)
class _Groundwork:
    evidence: Evidence
    scan: Scan
    knots: np.ndarray
    calls: Calls
    missed: list[Doubt]


class Review:
    """Use it from one thread at a time. The first list after the tracker has run takes longest."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._groundwork: _Groundwork | None = None

    def doubts(self) -> list[Doubt]:
        """Those still open, the weightiest first."""
        ground = self._ground()
        if ground is None:
            return []
        now = Situation(self._project, ground.evidence, ground.scan, ground.calls)
        false = list(headcount.false_track_doubts(now))
        suspects = {doubt.animals[0] for doubt in false}
        ends = list(breaks.break_doubts(now, suspects))
        explained = {doubt.frame + (doubt.kind is Kind.DEATH) for doubt in ends}
        doubts = [
            *contact_doubts(now, ground.knots),
            *(doubt for doubt in ends if doubt.animals[0] not in suspects or doubt.other),
            *breaks.jump_doubts(now),
            *false,
            *headcount.still_missed(now, ground.missed),
            *headcount.count_doubts(now, explained),
        ]
        return sorted(doubts, key=lambda doubt: (-doubt.weight, doubt.start))

    def answer(
        self, doubt: Doubt, answer: Answer, chosen: tuple[int, ...] = (), frame: int | None = None
    ) -> Action:
        """The action for an answer, with the further swaps that then follow from the looks.

        `chosen` says which animals are meant, and `frame` where they swapped, if not the likeliest.
        """
        project, animals = self._project, chosen or doubt.animals
        if answer is Answer.NOT_AN_ANIMAL:
            return self._denial(doubt, animals)
        draft = project.draft()
        if answer is Answer.SAME:
            _vouch(draft, doubt, doubt.animals or (EVERYONE,))
            return draft.action("Answer: right as it is", doubt.frame)
        if not animals:
            raise CoveyError("Click the two animals that swapped, the second with Shift.")
        first, second = animals[0], chosen[1] if len(chosen) > 1 else doubt.other
        second = doubt.animals[0] if second == first else second
        if second is None and doubt.kind not in (Kind.GAP, Kind.JUMP):
            raise CoveyError(f"Shift-click the animal that {first} really is, then swap.")
        frame = doubt.frame if frame is None else frame
        is_new = second is None
        second = draft.new_animal() if second is None else second
        draft.exchange(frame, first, second)
        _vouch(
            draft, doubt, (first, second) if doubt.kind in (Kind.IDENTITY, Kind.JUMP) else (second,)
        )
        ground = self._ground()
        more = ground.calls.infer(draft, [first, second]) if ground else 0
        label = f"Answer: {first} is {'a new animal, ' * is_new}{second} from frame {frame} on"
        return draft.action(label + f", and {more} more swaps follow" * bool(more), frame)

    def _denial(self, doubt: Doubt, animals: tuple[int, ...]) -> Action:
        if doubt.box:
            return actions.deny(self._project, doubt.frame, doubt.box)
        if not animals:
            raise CoveyError("Click the box that is not an animal first.")
        return actions.deny_track(self._project, animals[0], doubt.frame)

    def _ground(self) -> _Groundwork | None:
        project, spans = self._project, self._project.tracked.spans()
        if not len(spans):
            return None
        if self._groundwork is None or self._groundwork.evidence.tracked_spans is not spans:
            fps = project.footage.pace_fps
            evidence, scan = Evidence(project, fps), Scan.of(project)
            knots = knots_of(scan.contacts, fps)
            missed = headcount.lingering_near_misses(project.clues.near_misses(), fps)
            self._groundwork = _Groundwork(evidence, scan, knots, Calls(evidence), missed)
        return self._groundwork


def _vouch(draft: Draft, doubt: Doubt, animals: tuple[int, ...]) -> None:
    """Close a doubt for some animals, each of which is one and the same throughout it."""
    for animal in animals:
        start, stop = doubt.start, doubt.stop
        draft.add(Mark(state=State.REVIEWED, animal=animal, start=start, stop=stop))
        if len(runs := draft.presence(animal).runs_of(animal, start, stop)):
            draft.mark(State.LINKED, animal, int(runs[0, 0]), int(runs[-1, 1]))
