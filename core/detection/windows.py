"""Sliding windows over several scales of one picture."""

import cv2
import numpy as np

from covey.core.detection import rejecters
from covey.core.detection.features import (
    CELL_PX,
    FEATURE_LENGTH,
    STRIDE_PX,
    WINDOW_PX,
    WINDOW_STRIDES,
    cell_map,
    describe,
)

MARGIN_PX = CELL_PX  # lets a window hang over the edge, as animals do


class WindowPyramid:
    """A picture's cell maps at each window size. A window is ``(level, row, column)``."""

    def __init__(self, picture: np.ndarray, sizes_wh: np.ndarray) -> None:
        frame_wh = np.array(picture.shape[1::-1])
        scaled_wh = np.maximum((frame_wh * WINDOW_PX / sizes_wh).round().astype(int), WINDOW_PX)
        self.strides_xy = STRIDE_PX * frame_wh / scaled_wh
        self._pictures = []
        # Averaging the full picture down once is the costly step; the levels then lie close.
        while picture.shape[1] >= 4 * scaled_wh[0, 0] and picture.shape[0] >= 4 * scaled_wh[0, 1]:
            picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        common_wh = np.minimum(picture.shape[1::-1], 3 * scaled_wh[0] // 2)
        picture = cv2.resize(picture, common_wh.tolist(), interpolation=cv2.INTER_AREA)
        for size_wh in scaled_wh.tolist():
            scaled = cv2.resize(picture, size_wh, interpolation=cv2.INTER_AREA)
            margins = (MARGIN_PX, MARGIN_PX, MARGIN_PX, MARGIN_PX)
            self._pictures.append(cv2.copyMakeBorder(scaled, *margins, cv2.BORDER_REPLICATE))
        self._cells = [cell_map(scaled) for scaled in self._pictures]
        self._last_rc = np.array([cells.shape[:2] for cells in self._cells]) - WINDOW_STRIDES + 1

    def boxes(self, windows: np.ndarray) -> np.ndarray:
        """Where windows lie in the source picture. Rows and columns may be fractional."""
        stride = self.strides_xy[windows[..., 0].astype(int)]
        corner = (windows[..., :0:-1] - MARGIN_PX / STRIDE_PX) * stride
        return np.concatenate([corner, stride * WINDOW_STRIDES], axis=-1)

    def nearest(self, centres_xy: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The window of each level that is centred closest to each point."""
        levels = np.clip(levels, 0, len(self._cells) - 1)
        place = centres_xy / self.strides_xy[levels] + MARGIN_PX / STRIDE_PX - WINDOW_STRIDES / 2
        row_column = np.clip(place[..., ::-1].round().astype(int), 0, self._last_rc[levels])
        levels = np.broadcast_to(levels, row_column.shape[:-1])
        return np.concatenate([levels[..., None], row_column], axis=-1)

    def level_of(self, sizes_wh: np.ndarray) -> np.ndarray:
        areas = (self.strides_xy * WINDOW_STRIDES).prod(1)
        return np.abs(np.log(sizes_wh.prod(-1)[..., None] / areas)).argmin(-1)

    def around(self, centres_xy: np.ndarray, levels: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """For each point, the windows at `steps` of ``(level, down, across)`` from it."""
        stepped = np.clip(levels[:, None] + steps[:, 0], 0, len(self._cells) - 1)
        return self.nearest(
            centres_xy[:, None] + steps[:, :0:-1] * self.strides_xy[stepped], stepped
        )

    def random(self, count: int, random: np.random.Generator) -> np.ndarray:
        levels = random.integers(len(self._cells), size=count)
        return np.column_stack([levels, random.integers(self._last_rc[levels] + 1)])

    def describe(self, windows: np.ndarray) -> np.ndarray:
        if (levels := windows[..., 0]).size and levels.min() == levels.max():  # spares a copy
            found = describe(self._cells[levels.min()], windows.reshape(-1, 3)[:, 1:])
            return found.reshape(*levels.shape, -1)
        features = np.empty((*windows.shape[:-1], FEATURE_LENGTH), np.float32)
        for level, cells in enumerate(self._cells):
            here = windows[..., 0] == level
            features[here] = describe(cells, windows[here][:, 1:])
        return features

    def objectness(self, level: int, grey_spread: float, thresholds: np.ndarray) -> np.ndarray:
        edges = rejecters.edge_density(self._pictures[level], grey_spread)
        return rejecters.objectness(self._cells[level], edges, thresholds)

    def survivors(self, grey_spread: float, thresholds: np.ndarray) -> np.ndarray:
        """The windows that pass all three rejecters."""
        found = []
        for level in range(len(self._cells)):
            passed = np.argwhere(
                self.objectness(level, grey_spread, thresholds)[..., 2] >= thresholds[2]
            )
            found.append(np.insert(passed, 0, level, axis=1))
        return np.concatenate(found)
