"""What the engine asks of a tracking method."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import count
from typing import Protocol, runtime_checkable

import numpy as np

from covey.core.project.clues import Clues
from covey.core.settings import Settings
from covey.core.tracking.results import FrameResult


@dataclass(frozen=True)
class Numbering:
    """Where a tracker gets unused numbers for new animals and new fragments."""

    new_animal: Callable[[np.void], int]
    """Takes the row of a sighting."""
    fragments: Iterator[int]

    def fragment_after(self, row: np.void) -> int:
        """The fragment that carries on from a stored row: its own, unless a person drew it."""
        return int(row["fragment"]) if row["fragment"] > 0 else next(self.fragments)

    @classmethod
    def above(cls, rows: np.ndarray) -> "Numbering":
        animals = count(int(rows["animal"].max()) + 1)
        return cls(lambda _: next(animals), count(max(rows["fragment"].max(), 0) + 1))


class Tracker(Protocol):
    """Follows animals through consecutive frames."""

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        """Start from the frame before the next `step`, and the last rows of animals not on it."""

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        """Advance a frame. To `explain` is to solve every animal's tracker, needed or not."""

    def flush(self) -> Clues:
        """Clues not yet handed over, for when tracking stops."""


@runtime_checkable
class Foreseeing(Protocol):
    """A tracker that can start on a picture early."""

    def foresee(self, frame: int, picture: np.ndarray, helper: Executor) -> None:
        """Be told of a frame, a few steps before its own."""


class Method(Protocol):
    """A way of tracking, taught by the examples."""

    summary: str
    """How it finds animals, in plain words."""

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        """Everything like the examples on one frame, with no history."""

    def tracker(self, numbering: Numbering) -> Tracker:
        """A new tracker. What it learns as it goes is its own."""
