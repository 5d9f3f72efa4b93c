"""What each animal did, over the whole video or in bins of time."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.regions.layout import Layout, column_name
from covey.core.study.paths import Paths

MOST_ROWS = 5_000_000


@dataclass(frozen=True)
class Units:
    """Pixels until there is a scale, and frames where the video has no clock."""

    length: str
    per_px: float
    time: str
    per_s: float

    @classmethod
    def of(cls, project: Project, layout: Layout) -> Self:
        length = (layout.scale.unit, layout.scale.per_px) if layout.scale else ("px", 1.0)
        return cls(*length, *(("s", 1.0) if project.has_clock else ("frames", project.footage.fps)))

    @property
    def speed(self) -> str:
        return f"{self.length}_per_{'s' if self.time == 's' else 'frame'}"


class Measures:
    """Columns of numbers with an entry for each bin. NaN stands for what was not observed."""

    def __init__(
        self, paths: Paths, layout: Layout, units: Units, bin_length: float | None
    ) -> None:
        """`bin_length` is in the units' time. With None, the whole video is one bin."""
        self._paths, self._layout, self._units = paths, layout, units
        last = paths.frames.stop - 1
        self._clock = (paths.times_s - paths.times_s[paths.frames.start]) * units.per_s
        whole = self._clock[last] + paths.durations_s[last] * units.per_s
        length = whole if bin_length is None else bin_length
        if not (math.isfinite(length) and length > 0):
            raise CoveyError(f"A time bin must be longer than 0, not {length:g}.")
        if length < 0.999 * whole / len(paths.frames):
            raise CoveyError(f"A time bin of {length:g} {units.time} is shorter than a frame.")
        # Timestamps are stored to a microsecond, so a frame may fall just short of its bin.
        self._bins = ((self._clock + 2e-6 * units.per_s) // length).astype(int)
        self._count = self._bins[last] + 1
        if self._count * len(paths.places) > MOST_ROWS:
            raise CoveyError(f"That would make over {MOST_ROWS:,} rows; choose longer time bins.")
        firsts = self._bins[: last + 1].searchsorted(np.arange(self._count))
        self._starts = np.arange(self._count) * length
        self._ends = np.minimum(self._starts + length, whole)
        # A frame counts whole in the bin that it starts in.
        self._spans_s = np.diff(np.append(self._clock[firsts], whole)) / units.per_s

    def columns(self) -> list[str]:
        u = self._units
        names = [f"start_{u.time}", f"end_{u.time}", f"observed_{u.time}", "distance_px"]
        names += [f"distance_{u.length}"] * (u.length != "px")
        names += [f"mean_speed_{u.speed}", f"moving_{u.time}", f"speed_when_moving_{u.speed}"]
        names += [f"nearest_neighbour_{u.length}"]
        names += ["missing_share", "interpolated_share", "verified_share"]
        for zone in self._layout.having("zone"):
            stem = f"zone_{column_name(zone.name)}"
            names += [f"{stem}_time_{u.time}", f"{stem}_entries", f"{stem}_latency_{u.time}"]
        return names

    def of(self, animal: int) -> dict[str, np.ndarray]:
        paths, u = self._paths, self._units
        places, motion = paths.places[animal], paths.motion(animal)
        bins, lasts_s = self._bins[places["frame"]], paths.durations_s[places["frame"]]

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(bins, values, self._count)

        seen_s, stepped_s = total(lasts_s), total(motion.step_s)
        if_seen, if_stepped = (np.where(time > 0, 1, np.nan) for time in (seen_s, stepped_s))
        moving = motion.speed_px_per_s > self._layout.moving_bodies_per_s * paths.body_px
        distance_px, moving_s = total(motion.step_px) * if_stepped, total(motion.step_s * moving)
        company_s = lasts_s * np.isfinite(places["neighbour_px"])
        apart_px = _ratio(
            total(np.nan_to_num(places["neighbour_px"]) * company_s), total(company_s)
        )

        values = [self._starts, self._ends, seen_s * u.per_s, distance_px]
        values += [distance_px * u.per_px] * (u.length != "px")
        values += [
            _ratio(distance_px, stepped_s) * u.per_px / u.per_s,
            moving_s * u.per_s * if_stepped,
            _ratio(total(motion.step_px * moving), moving_s) * u.per_px / u.per_s,
            apart_px * u.per_px,
            1 - np.nan_to_num(_ratio(seen_s, self._spans_s)).clip(0, 1),
            _ratio(total(lasts_s * places["interpolated"]), self._spans_s),
            _ratio(total(lasts_s * places["verified"]), self._spans_s),
        ]
        for zone in self._layout.having("zone"):
            inside = zone.contains(motion.steady_xy)
            entered = inside & ~np.append(False, inside[:-1])
            first = np.full(self._count, np.nan)
            visited, index = np.unique(bins[inside], return_index=True)
            first[visited] = self._clock[places["frame"][inside][index]]
            values += [
                total(lasts_s * inside) * u.per_s * if_seen,
                total(entered) * if_seen,
                np.maximum(first - self._starts, 0),
            ]
        return dict(zip(self.columns(), values, strict=True))


def _ratio(amount: np.ndarray, over: np.ndarray) -> np.ndarray:
    return np.divide(amount, over, out=np.full(len(amount), np.nan), where=over > 0)
