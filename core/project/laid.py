"""The boxes that a person made, which stand in for the tracker's."""

from dataclasses import dataclass, field

import numpy as np

from covey.core.project.cover import Cover
from covey.core.project.rows import END, NO_ROWS, ROW, between

PERSONS_FRAGMENT = -1


@dataclass(frozen=True)
class Laid:
    """Immutable. Each animal's rows are in time order."""

    by_animal: dict[int, np.ndarray] = field(default_factory=dict)
    cover: Cover = field(default_factory=Cover)

    def rows(self, start: int, stop: int) -> list[np.ndarray]:
        return [between(rows, start, stop) for rows in self.by_animal.values()]

    @property
    def spans(self) -> np.ndarray:
        return np.insert(self.cover.runs, 0, PERSONS_FRAGMENT, axis=1)

    def replaced(self, animal: int, start: int, stop: int, rows: np.ndarray = NO_ROWS) -> "Laid":
        """With an animal's boxes on these frames replaced by one for each frame, or by none."""
        return Laid(
            self.by_animal | {animal: self._spliced(animal, start, stop, rows)},
            self.cover.painted(animal, start, stop, on=len(rows) > 0),
        )

    def traded(self, first: int, second: int, frame: int) -> "Laid":
        if not self.by_animal.keys() & {first, second}:
            return self
        changed = {
            taker: self._spliced(
                taker, frame, END, between(self.by_animal.get(giver, NO_ROWS), frame, END)
            )
            for giver, taker in ((first, second), (second, first))
        }
        return Laid(self.by_animal | changed, self.cover.traded(first, second, frame))

    def _spliced(self, animal: int, start: int, stop: int, rows: np.ndarray) -> np.ndarray:
        own = self.by_animal.get(animal, NO_ROWS)
        spliced = np.concatenate([between(own, 0, start), rows, between(own, stop, END)], dtype=ROW)
        spliced["animal"], spliced["fragment"] = animal, PERSONS_FRAGMENT
        return spliced
