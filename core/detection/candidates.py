"""Scored boxes."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit


@dataclass(frozen=True)
class Candidates:
    """Boxes ``(n, 4)`` with the detector's score for each: near +1 is an animal, near -1 not."""

    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))

    def __len__(self) -> int:
        return len(self.scores)

    def take(self, which: np.ndarray) -> "Candidates":
        return Candidates(self.boxes[which], self.scores[which])

    def above(self, score: float) -> "Candidates":
        return self.take(self.scores > score)


def confidence(scores: np.ndarray) -> np.ndarray:
    """Scores squeezed into 0 to 1. It orders boxes; it is not a calibrated probability."""
    return expit(3 * scores)
