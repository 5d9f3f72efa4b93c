"""Which identity a newly found animal gets: that of one who went missing, or a new one."""

import math

import numpy as np

from covey.core.identity.recogniser import Recogniser
from covey.core.settings import Settings
from covey.core.tracking.tracker import Numbering

SURE_SUPPORT = 0.8
JUST_LOST_S = 1.0
JUST_LOST_BODIES = 1.5
MOST_REMEMBERED = 200


class Roster:
    """The animals that are out of sight, with where and when each was last seen."""

    def __init__(
        self, numbering: Numbering, recogniser: Recogniser, body_px: float, fps: float
    ) -> None:
        self._numbering, self._recogniser = numbering, recogniser
        self._body_px, self._fps = body_px, fps
        self._absent: dict[int, tuple[int, np.ndarray]] = {}

    def lose(self, animal: int, frame: int, centre_xy: np.ndarray) -> None:
        self._absent[animal] = frame, centre_xy
        if len(self._absent) > MOST_REMEMBERED:
            del self._absent[next(iter(self._absent))]

    def lose_all(self, last_rows: np.ndarray) -> None:
        for row in last_rows:
            self.lose(int(row["animal"]), int(row["frame"]), row["centroid"])

    def forget(self) -> None:
        self._absent.clear()

    def name(
        self, sightings: np.ndarray, look: np.ndarray | None, present: list[int], settings: Settings
    ) -> np.ndarray:
        """A newcomer's rows with its identity, and without any from before that one was lost."""
        animal = self._returning(sightings[0], look, present, settings)
        if animal is None:
            sightings["animal"] = self._numbering.new_animal(sightings[-1])
            return sightings
        sightings["animal"] = animal
        last_seen = self._absent.pop(animal)[0]
        return sightings[sightings["frame"] > min(last_seen, sightings["frame"][-1] - 1)]

    def _returning(
        self, first: np.void, look: np.ndarray | None, present: list[int], settings: Settings
    ) -> int | None:
        if not self._absent:
            return None
        absent = list(self._absent)
        bodies = (
            np.array([math.dist(first["centroid"], xy) for _, xy in self._absent.values()])
            / self._body_px
        )
        seconds = (
            first["frame"] - np.array([frame for frame, _ in self._absent.values()])
        ) / self._fps
        support = np.zeros(len(absent))
        verdict = None if look is None else self._recogniser.who(look, absent + present, settings)
        if verdict and not verdict.novel:
            support = np.array([verdict.support[verdict.classes == a].sum() for a in absent])
        nearness = np.exp(-bodies / (1 + np.maximum(seconds, 0)))
        merit = support + settings.position_weight * nearness
        all_known = settings.animals is not None and len(absent) + len(present) >= settings.animals
        just_lost = (seconds < JUST_LOST_S) & (bodies < JUST_LOST_BODIES)
        eligible = all_known | just_lost | (support > SURE_SUPPORT)
        return absent[int(np.argmax(np.where(eligible, merit, -1)))] if eligible.any() else None
