"""Where to point the network on each keyframe."""

import math
from dataclasses import dataclass, replace

import numpy as np

from covey.core.boxes import centres_xy, shared_area

VIEW_PIXELS = 560_000  # the network is poor on much smaller pictures, and slow on larger ones
SMALLEST_BODY_PX = 30  # as the network sees them
MOST_ENLARGEMENT = 3.0
MARGIN_BODIES = 2.5
WIDEST_ASPECT = 3.5
WORTH_CROPPING = 0.6  # of the picture
SWEEP_EVERY_KEYFRAMES = 6
OVERLAP_BODIES = 1.5
HELD_SHARE = 0.8  # of a box, for a view to hold it
MOST_TILES = 9


@dataclass(frozen=True)
class View:
    """A region ``x, y, w, h`` of the picture, and the scale at which the network sees it."""

    region: tuple[int, int, int, int]
    scale: float
    mirrored: bool = False

    def holds(self, boxes: np.ndarray) -> np.ndarray:
        return shared_area(boxes, self.region)[:, 0] > HELD_SHARE * boxes[:, 2:].prod(1)


class Viewfinder:
    """Crops to the known animals, and now and then sweeps the rest for others."""

    def __init__(self, size_wh: tuple[int, int], body_px: float) -> None:
        self._size, self._body_px = np.array(size_wh, float), body_px
        self.whole = self._tiles(np.zeros(2), self._size)

    def around(self, box: np.ndarray, bodies: float) -> View:
        """A close view, so many bodies wide, with a box in it."""
        size = np.minimum(bodies * self._body_px * np.array([1, 0.75]), self._size)
        return self._view(np.clip(centres_xy(box) - size / 2, 0, self._size - size), size)

    def views(self, keyframe: int, known: np.ndarray) -> list[View]:
        """The views for the nth keyframe, given where animals are thought to be.

        Every other keyframe is mirrored, so that the network does not repeat its mistakes.
        """
        return [replace(view, mirrored=bool(keyframe % 2)) for view in self._over(keyframe, known)]

    def _over(self, keyframe: int, known: np.ndarray) -> list[View]:
        if not len(known):
            return self.whole
        margin = MARGIN_BODIES * self._body_px
        near = np.maximum(known[:, :2].min(0) - margin, 0)
        far = np.minimum((known[:, :2] + known[:, 2:]).max(0) + margin, self._size)
        size = np.minimum(np.maximum(far - near, (far - near)[::-1] / WIDEST_ASPECT), self._size)
        if size.prod() > WORTH_CROPPING * self._size.prod() or size.min() <= 0:
            return self.whole
        close = self._tiles(np.clip((near + far - size) / 2, 0, self._size - size), size)
        sweep, due = divmod(keyframe, SWEEP_EVERY_KEYFRAMES)
        # A sweep is too coarse to stand in for the close views: it would miss known animals.
        return close if due else [*close, self.whole[sweep % len(self.whole)]]

    def _tiles(self, corner: np.ndarray, size: np.ndarray) -> list[View]:
        """As few overlapping views of a region as keep the animals large enough."""
        counts, overlap = np.ones(2, int), OVERLAP_BODIES * self._body_px
        while True:
            tile = np.minimum((size + (counts - 1) * overlap) / counts, size)
            if self._view(corner, tile).scale * self._body_px >= SMALLEST_BODY_PX:
                break
            more = counts + np.eye(2, dtype=int)[tile.argmax()]
            if more.prod() > MOST_TILES:
                break
            counts = more
        return [
            self._view(corner + np.array(n) * (tile - overlap), tile) for n in np.ndindex(*counts)
        ]

    def _view(self, corner: np.ndarray, size: np.ndarray) -> View:
        x, y, w, h = (int(value) for value in (*corner, *size))
        return View((x, y, w, h), min(math.sqrt(VIEW_PIXELS / size.prod()), MOST_ENLARGEMENT))
