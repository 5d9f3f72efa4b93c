"""The numbers behind the plots, thinned to what a screen or a figure can show."""

from dataclasses import dataclass

import cv2
import numpy as np

from covey.core.study.summary import Summary

MOST_TRAIL_POINTS = 200_000
MOST_SPEED_POINTS = 3000
MAP_CELLS = 120  # along the picture's longer side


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
    times: np.ndarray
    speeds: np.ndarray
    """The animals' mean; NaN where none was seen."""


def chart(summary: Summary, animals: list[int], size_wh: tuple[int, int]) -> Charts:
    paths, units = summary.paths, summary.units
    cell_px = max(size_wh) / MAP_CELLS
    columns, rows = np.ceil(np.array(size_wh) / cell_px).astype(int)
    occupancy, trails = np.zeros(rows * columns), {}
    stride = sum(len(paths.places[animal]) for animal in animals) // MOST_TRAIL_POINTS + 1
    span = len(paths.frames) // MOST_SPEED_POINTS + 1
    times_s = paths.times_s[paths.frames.start : paths.frames.stop : span]
    sums = np.zeros((2, len(times_s)))
    for animal in animals:
        places, motion = paths.places[animal], paths.motion(animal)
        frames, joined = places["frame"], motion.step_s > 0
        cells = (places["xy"] // cell_px).astype(int).clip(0, (columns - 1, rows - 1))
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
        times_s * units.per_s,
        speeds * units.per_px / units.per_s,
    )
