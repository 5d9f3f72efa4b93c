"""Births and deaths by weight (Luo and Kim, section 4)."""

from dataclasses import dataclass

import numpy as np

from covey.core.boxes import as_boxes, centres_xy
from covey.core.project import ROW
from covey.core.tracking.assignment import match

REACH_SIZES = 0.75  # how far a buffered detection may move in a frame, in its own size


def absence_after(absence: float, detected: bool) -> float:
    """A track's weight towards deletion, which happens above τ."""
    return max(absence - 1, 0) if detected else absence + 1


@dataclass
class _Newcomer:
    rows: list[np.void]
    weight: float = 0


class Nursery:
    """Buffers detections that no track explains, until their weight exceeds τ."""

    def __init__(self) -> None:
        self._waiting: list[_Newcomer] = []

    def has_queue(self, tau: float) -> bool:
        """Whether a newcomer has earned a track and found no room."""
        return any(newcomer.weight > tau for newcomer in self._waiting)

    def admit(self, unexplained: np.ndarray, tau: float, room: int | None) -> list[np.ndarray]:
        """Take a frame's spare detections as rows; give the sightings of each new animal."""
        if not (self._waiting or len(unexplained)):
            return []
        last = as_boxes([newcomer.rows[-1]["box"] for newcomer in self._waiting])
        apart = np.linalg.norm(centres_xy(last)[:, None] - centres_xy(unexplained["box"]), axis=2)
        pairs = match(REACH_SIZES - apart / last[:, 2:].max(1, initial=1)[:, None])
        owners = {found: self._waiting[waiting] for waiting, found in pairs}
        for newcomer in self._waiting:
            newcomer.weight -= 1
        seen = []
        for index, row in enumerate(unexplained):
            if index not in owners:
                owners[index] = _Newcomer([], weight=-1)
                self._waiting.append(owners[index])
            newcomer = owners[index]
            newcomer.weight = min(newcomer.weight + 2, tau + 1)
            newcomer.rows = [*newcomer.rows[-4 * int(tau + 1) :], row]
            seen.append(newcomer)
        ready = [newcomer for newcomer in seen if newcomer.weight > tau]
        ready.sort(key=lambda newcomer: -newcomer.rows[-1]["confidence"])
        born = [np.array(newcomer.rows, ROW) for newcomer in ready[:room]]
        for newcomer in ready[: len(born)]:
            newcomer.weight = 0
        self._waiting = [newcomer for newcomer in self._waiting if newcomer.weight > 0]
        return born
