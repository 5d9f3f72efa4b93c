"""The identities of each arena, and which of a tracker's animals holds each."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

MERIT_FRAMES = 100
MOVED_MERIT = 0.5
CLEARLY_BETTER = 0.2


@dataclass(eq=False)
class Claimant:
    """One of the tracker's animals, and how surely it is one."""

    first_xy: list[float]
    last_frame: int = 0
    sightings: int = 0
    confidence: float = 0
    has_moved: bool = False
    was_refused: bool = False
    seats: dict[int, "Seat"] = field(default_factory=dict)
    """The last that it held in each arena."""

    @property
    def merit(self) -> float:
        return self.confidence + MOVED_MERIT * self.has_moved

    def see(self, frame: int, xy: list[float], confidence: float, body_px: float) -> None:
        self.last_frame, self.sightings = frame, self.sightings + 1
        self.confidence += (confidence - self.confidence) / min(self.sightings, MERIT_FRAMES)
        self.has_moved = self.has_moved or math.dist(xy, self.first_xy) > body_px


@dataclass(eq=False)
class Seat:
    """An identity, which belongs to one arena for good."""

    animal: int
    arena: int
    holder: Claimant
    last_frame: int
    last_xy: list[float]
    is_contested: bool = False
    """Its holder must ask for it again on the next frame, after those with more merit."""


class Seating:
    """Hands out identities, never more in an arena than it holds animals."""

    def __init__(self, counts: list[int | None], new_animal: Callable[[np.void], int]) -> None:
        self._counts, self._new_animal = counts, new_animal
        self._seats: dict[int, list[Seat]] = defaultdict(list)

    def add(self, row: np.void, animal: int, arena: int, holder: Claimant) -> Seat:
        seat = Seat(animal, arena, holder, int(row["frame"]), row["centroid"].tolist())
        self._seats[arena].append(seat)
        holder.seats[arena] = seat
        return seat

    def rewind(self, frame: int) -> None:
        """Free every seat from a frame on."""
        for seats in self._seats.values():
            for seat in seats:
                seat.last_frame = min(seat.last_frame, frame - 1)

    def claim(self, row: np.void, arena: int, who: Claimant, total: int | None) -> Seat | None:
        """The identity for a sighting that carries on no track, or None if there is no room."""
        frame, seats = int(row["frame"]), self._seats[arena]
        most = self._counts[arena] or total or math.inf
        rivals = [seat for seat in seats if seat.last_frame >= frame]
        if total and len(rivals) < most:
            everyone = [s for each in self._seats.values() for s in each if s.last_frame >= frame]
            if len(everyone) >= total:
                return self._refuse(who, everyone)
        if len(rivals) >= most:
            return self._refuse(who, rivals)
        seat = who.seats.get(arena)
        if seat is None or seat.last_frame >= frame or seat.holder is not who:
            if len(seats) < most:
                return self.add(row, self._new_animal(row), arena, who)
            # A speck that was there all along is not the animal that has just gone out of sight.
            least = who.merit + CLEARLY_BETTER if who.was_refused else math.inf
            free = [s for s in seats if s.last_frame < frame and s.holder.merit <= least]
            seat = min(free, key=lambda s: math.dist(s.last_xy, row["centroid"]), default=None)
        if seat:
            seat.holder, seat.is_contested, who.was_refused = who, False, False
            who.seats[arena] = seat
        return seat

    def _refuse(self, who: Claimant, rivals: list[Seat]) -> Seat | None:
        weakest = min(rivals, key=lambda seat: seat.holder.merit)
        weakest.is_contested |= who.merit > weakest.holder.merit + CLEARLY_BETTER
        who.was_refused = True
        return None
