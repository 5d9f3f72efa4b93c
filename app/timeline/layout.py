"""Where frames and animals lie on the timeline."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np

GUTTER_PX, MARGIN_PX, RULER_PX = 34, 8, 26
TALLEST_LANE_PX = 16
Frames = TypeVar("Frames", float, np.ndarray)


@dataclass(frozen=True)
class Axis:
    """The frames from `start` up to `stop`, across a widget of some width."""

    start: float
    stop: float
    width_px: int

    @property
    def frame_px(self) -> float:
        return max(self.width_px - GUTTER_PX - MARGIN_PX, 1) / (self.stop - self.start)

    def x_at(self, frames: Frames) -> Frames:
        return GUTTER_PX + (frames - self.start) * self.frame_px

    def frame_at(self, x: float) -> float:
        return self.start + (x - GUTTER_PX) / self.frame_px


@dataclass(frozen=True)
class Lanes:
    """`edges` holds the top of each animal's lane, and then the bottom of the last."""

    animals: np.ndarray
    edges: np.ndarray

    @classmethod
    def fitted(cls, animals: np.ndarray, selected: list[int], height_px: int) -> "Lanes":
        """However many there are, the selected animals' lanes are tall enough to read."""
        is_selected = np.isin(animals, selected)
        room = height_px - RULER_PX - 2 - TALLEST_LANE_PX * is_selected.sum()
        usual = np.clip(room / max((~is_selected).sum(), 1), 0, TALLEST_LANE_PX)
        heights = np.where(is_selected, TALLEST_LANE_PX, usual)
        return cls(animals, RULER_PX + 1 + np.append(0, heights.cumsum()))

    def labelled(self, selected: list[int], label_px: int) -> dict[int, float]:
        """The height of each number that there is room for, those of the selected for certain."""
        heights = (self.edges[:-1] + 0.4 * np.diff(self.edges)).tolist()
        wanted = dict(zip(self.animals.tolist(), heights, strict=True))
        chosen = {animal: wanted[animal] for animal in selected if animal in wanted}
        for animal, y in wanted.items():
            if all(abs(y - other) >= label_px for other in chosen.values()):
                chosen[animal] = y
        return chosen

    def animal_at(self, y: float) -> int | None:
        lane = np.searchsorted(self.edges, y, "right") - 1
        return int(self.animals[lane]) if 0 <= lane < len(self.animals) else None
