"""Error rates from a person's answers about boxes, frames and links drawn at random."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

import numpy as np
from scipy.special import betaincinv

from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.project.cover import Cover, depth
from covey.core.review.doubt import MOST_FRAMES

LINK_S = 3.0
CONFIDENCE = 0.95


class Subject(StrEnum):
    """What a sample is of."""

    BOX = auto()
    FRAME = auto()
    LINK = auto()

    @property
    def fault(self) -> str:
        return {
            Subject.BOX: "Boxes that are wrong",
            Subject.FRAME: "Frames with a missed animal",
            Subject.LINK: f"Identities lost within {LINK_S:g} s",
        }[self]


@dataclass(frozen=True)
class Sample:
    """Something to look at, on the frames from `start` up to `stop`."""

    subject: Subject
    start: int
    stop: int
    animals: tuple[int, ...] = ()

    @property
    def question(self) -> str:
        if self.subject is Subject.FRAME:
            return "Does every animal on this frame have a box?"
        if self.subject is Subject.BOX:
            return f"Does box {self.animals[0]} fit one animal?"
        return f"Is {self.animals[0]} the same animal at the end as at the start?"


@dataclass(frozen=True)
class Rate:
    """How many of the samples of one subject were wrong."""

    wrong: int
    asked: int

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, which errs on the wide side."""
        tail, wrong, right = (1 - CONFIDENCE) / 2, self.wrong, self.asked - self.wrong
        low = betaincinv(wrong, right + 1, tail) if wrong else 0
        return float(low), float(betaincinv(wrong + 1, right, 1 - tail) if right else 1)

    def __str__(self) -> str:
        if not self.asked:
            return "not checked"
        low, high = self.interval
        share = self.wrong / self.asked
        return f"{share:.0%} ({low:.1%} to {high:.1%}), {self.wrong} of {self.asked}"


class SpotCheck:
    """The answers are kept in the project, and count until it is tracked again."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def next_sample(self) -> Sample:
        """The same one until it is answered, so that an awkward one cannot be passed over."""
        project, answers = self._project, self._answers()
        runs = Cover.of(project.spans()[:, 1:]).runs
        if not len(runs):
            raise CoveyError("There are no tracks to check yet.")
        random = np.random.default_rng([self._stored().get("round", 0), len(answers)])
        subject = list(Subject)[len(answers) % len(Subject)]
        if subject is Subject.FRAME:
            first = min(project.frames.start, runs[:, 1].min())
            frame = int(random.integers(first, max(project.next_frame, runs[:, 2].max())))
            return Sample(subject, frame, frame + 1)
        length = 0
        if subject is Subject.LINK:
            longest = int(np.diff(runs[:, 1:]).max()) - 1
            length = min(round(LINK_S * project.footage.pace_fps), MOST_FRAMES - 1, longest)
        animal, start = _any_link(runs, length, project.frame_count, random)
        return Sample(subject, start, start + length + 1, (animal,))

    def answer(self, sample: Sample, is_right: bool) -> None:
        steps = len(self._project.history.done)
        self._store([*self._answers(), [sample.subject, is_right, steps]])

    def take_back(self) -> None:
        self._store(self._answers()[:-1])

    def start_again(self) -> None:
        self._project.database.set_fact("spot_check", {"round": self._stored().get("round", 0) + 1})

    def rates(self) -> dict[Subject, Rate]:
        answers = self._answers()
        verdicts = {s: [right for kind, right, _ in answers if kind == s] for s in Subject}
        return {subject: Rate(own.count(False), len(own)) for subject, own in verdicts.items()}

    def changes_since(self) -> int:
        """How many corrections have been made or undone since the first answer."""
        answers = self._answers()
        return abs(len(self._project.history.done) - answers[0][2]) if answers else 0

    def _run(self) -> list[int]:
        retracks = [action.retrack for action in self._project.history.done]
        return [self._project.next_frame, *(retrack.run for retrack in retracks if retrack)]

    def _stored(self) -> dict[str, Any]:
        return self._project.database.fact("spot_check") or {}

    def _answers(self) -> list[list[Any]]:
        stored = self._stored()
        return stored["answers"] if stored.get("run") == self._run() else []

    def _store(self, answers: list[list[Any]]) -> None:
        stored = self._stored() | {"run": self._run(), "answers": answers}
        self._project.database.set_fact("spot_check", stored)


def _any_link(
    runs: np.ndarray, length: int, frame_count: int, random: np.random.Generator
) -> tuple[int, int]:
    """An animal and a frame, evenly among the boxes that have another `length` frames on."""
    animals, firsts = np.unique(runs[:, 0], return_index=True)

    def linked(own: np.ndarray) -> np.ndarray:
        start = int(own[0, 1])
        boxed = depth(own[:, 1:] - start, min(own[-1, 2], frame_count) - start) > 0
        return start + np.flatnonzero(boxed[: max(len(boxed) - length, 0)] & boxed[length:])

    tracks = np.split(runs, firsts[1:])
    counts = np.array([len(linked(own)) for own in tracks])
    chosen = random.choice(len(tracks), p=counts / counts.sum())
    return int(animals[chosen]), int(random.choice(linked(tracks[chosen])))
