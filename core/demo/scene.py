"""The demo's pictures and their truth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covey.core.boxes import boxes_around
from covey.core.demo import painting
from covey.core.demo.walks import walk
from covey.core.project import Origin
from covey.core.project.rows import make_rows

LEAVES = ((0.52, 0.47, 0.5), (0.13, 0.8, -0.7))  # x and y as shares of the picture, and angle
LEAF_BODIES = 4.2
HIDDEN_SHARE = 0.25


@dataclass(frozen=True)
class DemoScene:
    """Beetles that turn, rest, cross and pass under leaves. The same numbers give the same film."""

    animals: int = 12
    frames: int = 500
    fps: float = 25
    size_wh: tuple[int, int] = (960, 600)
    body_px: float = 40
    leaves: bool = True
    seed: int = 4

    @cached_property
    def poses(self) -> np.ndarray:
        return walk(self.animals, self.frames, self.fps, self.size_wh, self.body_px, self.seed)

    @cached_property
    def _beetles(self) -> list[painting.Beetle]:
        random = np.random.default_rng(self.seed)
        lengths = self.body_px * random.uniform(0.9, 1.1, self.animals)
        return [painting.paint_beetle(length, random) for length in lengths]

    @cached_property
    def _scenery(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The floor with its leaves, and the rows and columns that those cover."""
        random = np.random.default_rng(self.seed)
        floor = painting.paint_floor(self.size_wh, random)
        cover = np.zeros_like(floor)
        for x, y, angle in LEAVES if self.leaves else ():
            leaf = painting.paint_leaf(LEAF_BODIES * self.body_px, random)
            for layer in (floor, cover):
                painting.stamp(layer, leaf, x * self.size_wh[0], y * self.size_wh[1], angle)
        rows, columns = np.nonzero(cover[..., 1] > 100)
        return floor, rows, columns

    def picture(self, frame: int) -> np.ndarray:
        floor, rows, columns = self._scenery
        picture = floor.copy()
        for beetle, (x, y, heading, walked) in zip(self._beetles, self.poses[frame], strict=True):
            phase = int(walked / self.body_px * 2 * painting.GAIT_PHASES) % painting.GAIT_PHASES
            painting.stamp(picture, beetle.sprites[phase], x, y, heading)
        picture[rows, columns] = floor[rows, columns]
        return picture

    def truth(self) -> np.ndarray:
        """A row per animal and frame, with confidence 0 where a leaf hides part of it."""
        centres, headings = self.poses[..., :2].reshape(-1, 2), self.poses[..., 2].ravel()
        length, width = np.tile(
            [(b.length_px, b.width_px) for b in self._beetles], (self.frames, 1)
        ).T
        cos, sin = np.cos(headings), np.sin(headings)
        sizes = np.hypot([length * cos, length * sin], [width * sin, width * cos]).T
        frames, animals = np.indices((self.frames, self.animals)).reshape(2, -1)
        rows = make_rows(frames, animals + 1, boxes_around(centres, sizes), Origin.DRAWN)
        rows["heading"] = np.degrees(headings) % 360

        covered = np.zeros(self.size_wh[::-1], bool)
        covered[self._scenery[1:]] = True
        spine = np.linspace(-0.45, 0.45, 8)[:, None] * length
        x, y = (centres[:, 0] + spine * cos).astype(int), (centres[:, 1] + spine * sin).astype(int)
        rows["confidence"] = covered[y, x].mean(0) < HIDDEN_SHARE
        return rows
