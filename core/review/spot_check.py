"""Error rates from a person's answers about boxes, frames and links drawn at random."""

from dataclasses import dataclass
from enum import StrEnum, auto
from hashlib import sha256

import numpy as np
from pydantic import BaseModel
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


class _Verdict(BaseModel):
    subject: Subject
    is_right: bool
    history: str
    """A digest of the corrections that had been made."""


class _Round(BaseModel):
    number: int = 0
    run: list[int] = []
    link_frames: int = 0
    verdicts: list[_Verdict] = []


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
        return f"{share:.1%} ({low:.1%} to {high:.1%}), {self.wrong} of {self.asked}"


class SpotCheck:
    """The answers are kept in the project, and count until it is tracked again."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def next_sample(self) -> Sample:
        """The same one until it is answered, so that an awkward one cannot be passed over."""
        project, present, runs = self._project, self._round(), self._runs()
        if not len(runs):
            raise CoveyError("There are no tracks to check yet.")
        random = np.random.default_rng([present.number, len(present.verdicts)])
        subject = list(Subject)[len(present.verdicts) % len(Subject)]
        if subject is Subject.FRAME:
            first = min(project.frames.start, runs[:, 1].min())
            frame = int(random.integers(first, max(project.next_frame, runs[:, 2].max())))
            return Sample(subject, frame, frame + 1)
        length = min(present.link_frames, _longest_link(runs)) if subject is Subject.LINK else 0
        animal, start = _any_link(runs, length, project.frame_count, random)
        return Sample(subject, start, start + length + 1, (animal,))

    def answer(self, sample: Sample, is_right: bool) -> None:
        present = self._round()
        verdict = _Verdict(subject=sample.subject, is_right=is_right, history=self._history())
        present.verdicts.append(verdict)
        self._store(present)

    def take_back(self) -> None:
        present = self._round()
        del present.verdicts[-1:]
        self._store(present)

    def start_again(self) -> None:
        self._store(_Round(number=self._round().number + 1))

    def rates(self) -> dict[str, Rate]:
        """By what each is the rate of, in the order of `Subject`."""
        present = self._round()
        link_s = present.link_frames / self._project.footage.fps
        span = f"{link_s:.3g} s" if self._project.has_clock else f"{present.link_frames} frames"
        faults = {
            Subject.BOX: "Boxes that are wrong",
            Subject.FRAME: "Frames with a missed animal",
            Subject.LINK: f"Identities that are on another animal {span} later",
        }
        verdicts = {s: [v.is_right for v in present.verdicts if v.subject is s] for s in Subject}
        return {faults[s]: Rate(own.count(False), len(own)) for s, own in verdicts.items()}

    def is_outdated(self) -> bool:
        """Whether the tracks have been edited since any of the answers."""
        return bool({verdict.history for verdict in self._round().verdicts} - {self._history()})

    def _history(self) -> str:
        labels = [action.label for action in self._project.history.done]
        return sha256(ascii(labels).encode()).hexdigest()[:12]

    def _runs(self) -> np.ndarray:
        return Cover.of(self._project.spans()[:, 1:]).runs

    def _round(self) -> _Round:
        """The stored one if it is for this run of the tracker, and else an empty one."""
        project = self._project
        stored = _Round.model_validate(project.database.fact("spot_check") or {})
        retracks = [action.retrack.run for action in project.history.done if action.retrack]
        run = [project.next_frame, int(project.census is not None), *retracks]
        if stored.run == run and stored.verdicts:
            return stored
        wanted = round(LINK_S * project.footage.pace_fps)
        link_frames = min(wanted, MOST_FRAMES - 1, _longest_link(self._runs()))
        return _Round(number=stored.number, run=run, link_frames=link_frames)

    def _store(self, present: _Round) -> None:
        self._project.database.set_fact("spot_check", present.model_dump())


def _longest_link(runs: np.ndarray) -> int:
    return int(np.diff(runs[:, 1:]).max(initial=1)) - 1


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
