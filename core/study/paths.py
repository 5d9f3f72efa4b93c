"""Each animal's path through a project, with the tracker's jitter told from real travel."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from covey.core.project import Origin, Project
from covey.core.regions.fence import NOWHERE, Fence, fence_of
from covey.core.study.jitter import slack_px, towed

PLACE = np.dtype(
    [
        ("frame", np.int32),
        ("xy", np.float32, 2),
        ("neighbour_px", np.float32),  # NaN if it is alone in its arena
        ("interpolated", np.bool_),
        ("verified", np.bool_),
    ]
)
SPEED_WINDOW_S = 0.2
# The recording itself has a gap where a frame lasts this many usual ones, and this long.
PAUSE_FRAMES, PAUSE_S = 5, 1.0
SAMPLED_PER_CHUNK = 500


@dataclass(frozen=True)
class Motion:
    """One entry for each place on a path. A step leads from it to the next frame's."""

    step_px: np.ndarray
    step_s: np.ndarray
    """0 where there is no step, as before a gap."""
    speed_px_per_s: np.ndarray
    """Over a fifth of a second; NaN where there is no step."""
    steady_xy: np.ndarray
    """The position, held still while the animal only jitters."""


class Paths:
    """A project's positions, read once. Seconds are only nominal if the video has no clock."""

    def __init__(self, project: Project) -> None:
        self.times_s, self.fence = project.times_s, fence_of(project)
        self.places: dict[int, np.ndarray] = {}
        """`PLACE` arrays by animal."""
        sizes, parts = [], defaultdict(list)
        for rows in filter(len, project.row_chunks()):
            sizes.append(rows["box"][:: len(rows) // SAMPLED_PER_CHUNK + 1, 2:].max(1))
            order = np.argsort(rows["animal"], kind="stable")
            animals, firsts = np.unique(rows["animal"][order], return_index=True)
            split = np.split(_places(rows, self.fence)[order], firsts[1:])
            for animal, part in zip(animals.tolist(), split, strict=True):
                parts[animal].append(part.copy())
        for animal in sorted(parts):
            self.places[animal] = np.concatenate(parts.pop(animal))
        self.body_px = max(float(np.median(np.concatenate(sizes))), 1) if sizes else 1.0

        stop = (
            project.next_frame if project.next_frame > project.frames.start else project.frames.stop
        )
        ends = [int(end) for places in self.places.values() for end in places["frame"][[0, -1]]]
        self.frames = range(min([project.frames.start, *ends]), max([stop - 1, *ends]) + 1)
        gaps_s = np.diff(self.times_s)
        usual_s = float(np.median(gaps_s)) if len(gaps_s) else 1 / project.footage.fps
        self._leads_on = np.append(gaps_s <= max(PAUSE_FRAMES * usual_s, PAUSE_S), False)
        self.durations_s = np.where(self._leads_on, np.append(gaps_s, 0), usual_s)
        """How long each frame stands for."""
        self._leads_on[np.array(project.camera.cuts(), int) - 1] = False

    def motion(self, animal: int) -> Motion:
        frames, xy = self.places[animal]["frame"], self.places[animal]["xy"].astype(float)
        joined = np.append(np.diff(frames) == 1, False) & self._leads_on[frames]
        filled_in = self.places[animal]["interpolated"]
        measured = joined & ~(filled_in | np.roll(filled_in, -1))
        step_px, steady_xy = towed(xy, joined, slack_px(xy, measured, self.body_px))
        step_s = np.where(joined, self.durations_s[frames], 0)
        times_s = self.times_s[frames]
        first = times_s.searchsorted(times_s - SPEED_WINDOW_S / 2)
        stop = times_s.searchsorted(times_s + SPEED_WINDOW_S / 2, "right")
        so_far = np.vstack([(0, 0), np.column_stack([step_px, step_s]).cumsum(0)])
        near_px, near_s = (so_far[stop] - so_far[first]).T
        speeds = np.divide(near_px, near_s, out=np.full(len(xy), np.nan), where=step_s > 0)
        return Motion(step_px, step_s, speeds, steady_xy)

    @cached_property
    def arenas(self) -> dict[int, str]:
        """By animal, the name of the arena that it spends longest in."""
        return {animal: self._arena_of(animal) for animal in self.places}

    def _arena_of(self, animal: int) -> str:
        if self.fence is None:
            return ""
        arenas = self.fence.arena_at(self.places[animal]["xy"], self.body_px)
        inside = arenas[arenas != NOWHERE]
        return self.fence.names[np.bincount(inside).argmax()] if len(inside) else ""

    @cached_property
    def ignores_arenas(self) -> bool:
        """Whether the tracks go where the present arenas would not have let them."""
        for places in self.places.values() if self.fence else ():
            assert self.fence
            arenas = self.fence.arena_at(places["xy"][~places["interpolated"]], self.body_px)
            if len(arenas) and (arenas.min() == NOWHERE or arenas.min() != arenas.max()):
                return True
        return False


def _places(rows: np.ndarray, fence: Fence | None) -> np.ndarray:
    places = np.empty(len(rows), PLACE)
    places["frame"], places["xy"] = rows["frame"], rows["centroid"]
    places["interpolated"] = rows["origin"] == Origin.INTERPOLATED
    places["verified"], xy = rows["verified"], rows["centroid"].copy()
    arenas = fence.nearest(xy).astype(int) if fence else np.zeros(len(rows), int)
    edges = np.flatnonzero(np.diff(rows["frame"], prepend=-1, append=-1))
    places["neighbour_px"] = _nearest_px(xy, arenas, edges)
    return places


@njit(cache=True, nogil=True)
def _nearest_px(xy: np.ndarray, arenas: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """To the nearest other point on the same frame and in the same arena. Frames end at `edges`."""
    nearest = np.full(len(xy), np.nan)
    for frame in range(len(edges) - 1):
        order = edges[frame] + np.argsort(xy[edges[frame] : edges[frame + 1], 0])
        for rank, one in enumerate(order):
            least = np.inf
            for way, stop in ((-1, -1), (1, len(order))):
                for other_rank in range(rank + way, stop, way):
                    other = order[other_rank]
                    across = (xy[other, 0] - xy[one, 0]) ** 2
                    if across >= least:
                        break
                    if arenas[other] == arenas[one]:
                        least = min(least, across + (xy[other, 1] - xy[one, 1]) ** 2)
            if least < np.inf:
                nearest[one] = np.sqrt(least)
    return nearest
