"""The numbers behind the plots, thinned to what a screen or a figure can show."""

from dataclasses import dataclass

import cv2
import numpy as np

from covey.core.boxes import Box
from covey.core.study.summary import Summary

MOST_TRAIL_POINTS = 200_000
MOST_SPEED_POINTS = 3000
MAP_CELLS = 120  # along the map's longer side
MARGIN_BODIES, SMALLEST_CELL_BODIES = 2.0, 0.2


@dataclass(frozen=True)
class Trail:
    """Places in pixels, with their frames and whether each leads on to the next."""

    frames: np.ndarray
    xy: np.ndarray
    joined: np.ndarray


@dataclass(frozen=True)
class Charts:
    """For some animals, in the summary's units unless named otherwise."""

    trails: dict[int, Trail]
    occupancy: np.ndarray
    """The time spent in each cell of a map, summed over the animals."""
    cell_px: float
    map_box: Box
    """The part of the picture that the map covers: where these animals go."""
    times: np.ndarray
    speeds: np.ndarray
    """The animals' mean; NaN where none was seen."""


def chart(summary: Summary, animals: list[int], size_wh: tuple[int, int]) -> Charts:
    paths, units = summary.paths, summary.units
    corner, extent = _visited(summary, animals, size_wh)
    cell_px = max(float(extent.max()) / MAP_CELLS, SMALLEST_CELL_BODIES * paths.body_px)
    columns, rows = np.ceil(extent / cell_px).astype(int).clip(1).tolist()
    occupancy, trails = np.zeros(rows * columns), {}
    stride = sum(len(paths.places[animal]) for animal in animals) // MOST_TRAIL_POINTS + 1
    span = len(paths.frames) // MOST_SPEED_POINTS + 1
    times_s = paths.times_s[paths.frames.start : paths.frames.stop : span]
    sums = np.zeros((2, len(times_s)))
    for animal in animals:
        places, motion = paths.places[animal], paths.motion(animal)
        frames, joined = places["frame"], motion.step_s > 0
        cells = ((places["xy"] - corner) / cell_px).astype(int).clip(0, (columns - 1, rows - 1))
        occupancy += np.bincount(cells @ (1, columns), paths.durations_s[frames], len(occupancy))
        kept = ~joined | ~np.roll(joined, 1) | (np.arange(len(frames)) % stride == 0)
        trails[animal] = Trail(frames[kept], places["xy"][kept], joined[kept])
        bins = (frames[joined] - paths.frames.start) // span
        sums += [np.bincount(bins, w, len(times_s)) for w in (motion.speed_px_per_s[joined], None)]
    speeds = np.divide(sums[0], sums[1], out=np.full(len(times_s), np.nan), where=sums[1] > 0)
    return Charts(
        trails,
        cv2.GaussianBlur(occupancy.reshape(rows, columns), (0, 0), 1) * units.per_s,
        cell_px,
        Box(float(corner[0]), float(corner[1]), columns * cell_px, rows * cell_px),
        times_s * units.per_s,
        speeds * units.per_px / units.per_s,
    )


def _visited(
    summary: Summary, animals: list[int], size_wh: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The corner and size of a box round the animals' paths, within the picture."""
    paths = [summary.paths.places[animal]["xy"].T for animal in animals]
    ends = np.array([(f(x), f(y)) for x, y in paths for f in (np.min, np.max)] or [(0, 0), size_wh])
    margin_px = MARGIN_BODIES * summary.paths.body_px
    low, high = np.clip([ends.min(0) - margin_px, ends.max(0) + margin_px], 0, size_wh)
    return low, high - low
