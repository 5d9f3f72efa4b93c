"""What the engine asks of a tracking method."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Protocol

import numpy as np

from covey.core.settings import Settings
from covey.core.tracking.results import FrameResult


@dataclass(frozen=True)
class Numbering:
    """Where a tracker gets unused numbers for new animals and new fragments."""

    animals: Iterator[int]
    fragments: Iterator[int]

    @classmethod
    def above(cls, animal: int = 0) -> "Numbering":
        return cls(count(animal + 1), count(1))


class Tracker(Protocol):
    """Follows animals through consecutive frames."""

    def take_over(self, picture: np.ndarray, rows: np.ndarray, settings: Settings) -> None:
        """Start from the boxes on the frame before the next `step`."""

    def step(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult: ...


class Method(Protocol):
    """A way of tracking, taught by the examples."""

    summary: str
    """How it finds animals, in plain words."""

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        """Everything like the examples on one frame, with no history."""

    def tracker(self, numbering: Numbering, explain: bool = False) -> Tracker:
        """A new tracker. One made to `explain` a frame shows all it can, and teaches nothing."""
