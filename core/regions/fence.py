"""Which arena each place in the picture belongs to."""

from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from covey.core.errors import CoveyError
from covey.core.regions.layout import read_layout
from covey.core.regions.shapes import Patch, Region

if TYPE_CHECKING:
    from covey.core.project import Project

NOWHERE = -1


class Fence:
    """Arenas, numbered from 0, less what is ignored. With none drawn, the picture is the one."""

    def __init__(self, regions: tuple[Region, ...], size_wh: tuple[int, int]) -> None:
        drawn = [region for region in regions if region.role == "arena"]
        arenas = [(region, patch) for region in drawn for patch in region.patches()]
        self.regions = regions
        self.names = [
            f"{region.name} {patch.name}" if region.grid and len(drawn) > 1 else patch.name
            for region, patch in arenas
        ] or [""]
        self.counts = [region.animals for region, _ in arenas] or [None]
        """The most animals in each arena, where that was given."""

        labels = np.full(size_wh[::-1], NOWHERE if drawn else 0, np.int32)
        areas = [np.ptp(patch.points_xy, axis=0).prod() for _, patch in arenas]
        for index in np.argsort(areas)[::-1]:  # an arena within another keeps its own ground
            _paint(labels, arenas[index][1], index)
        self._ignored = np.zeros(labels.shape, bool)
        for region in regions:
            for patch in region.patches() if region.role == "ignore" else ():
                _paint(self._ignored, patch, True)
        inside = (labels != NOWHERE) & ~self._ignored
        self._is_empty = not inside.any()
        self._beyond_px, nearest = cv2.distanceTransformWithLabels(
            (~inside).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        self._nearest = np.append(0, labels[inside])[nearest]

    def check_trackable(self, examples_xy: np.ndarray) -> None:
        if self._is_empty:
            raise CoveyError("The arenas and ignored regions leave none of the picture to track.")
        if len(examples_xy) and (self.arena_at(examples_xy) == NOWHERE).all():
            raise CoveyError(
                "No example lies where animals are tracked; draw a box round one that does."
            )

    def nearest(self, points_xy: np.ndarray) -> np.ndarray:
        """The arena that each point is in, or closest to."""
        return self._nearest[self._pixels(points_xy)]

    def arena_at(self, points_xy: np.ndarray, slack_px: float = 0) -> np.ndarray:
        """The arena of each point, or `NOWHERE`. Slack does not reach into what is ignored."""
        at = self._pixels(points_xy)
        within = (self._beyond_px[at] <= slack_px) & ~self._ignored[at]
        return np.where(within, self._nearest[at], NOWHERE)

    def watched(self, slack_px: float) -> np.ndarray:
        """A mask of the pixels that an animal in an arena may cover."""
        return (self._beyond_px <= slack_px).astype(np.uint8)

    def _pixels(self, points_xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pixels = points_xy.astype(int).clip(0, np.array(self._nearest.shape[::-1]) - 1)
        return pixels[..., 1], pixels[..., 0]


@lru_cache(maxsize=1)
def fence_round(regions: tuple[Region, ...], size_wh: tuple[int, int]) -> Fence | None:
    return Fence(regions, size_wh) if regions else None


def fence_of(project: "Project") -> Fence | None:
    """None if no arena or ignored region is drawn."""
    return fence_round(read_layout(project).fenced, project.size_wh)


def _paint(image: np.ndarray, patch: Patch, value: int) -> None:
    low, high = patch.bounds
    (left, top), (right, bottom) = np.clip([low, high + 1], 0, image.shape[::-1]).astype(int)
    part = image[top:bottom, left:right]
    centres = np.indices(part.shape)[::-1].reshape(2, -1).T + np.array([left, top]) + 0.5
    part[patch.contains(centres).reshape(part.shape)] = value
