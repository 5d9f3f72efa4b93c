"""Sets of frames, one for each animal or fragment."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from covey.core.project.rows import END

EVERYONE = 0
"""The owner of frames that are meant as a whole."""


def keys_of(owners: ArrayLike, frames: ArrayLike) -> np.ndarray:
    """Numbers that sort by owner and then by frame."""
    return np.asarray(owners, np.int64) << 32 | np.asarray(frames, np.int64)


@dataclass(frozen=True)
class Cover:
    """Immutable. `edges` holds the sorted keys at which a run of frames begins or ends."""

    edges: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def of(cls, runs: np.ndarray) -> "Cover":
        """The union of rows of ``owner, start, stop``."""
        runs = runs[runs[:, 1] < runs[:, 2]]
        starts, stops = (np.sort(keys_of(runs[:, 0], runs[:, n])) for n in (1, 2))
        joined = np.flatnonzero(starts[1:] <= stops[:-1])
        return cls(
            np.column_stack([np.delete(starts, joined + 1), np.delete(stops, joined)]).ravel()
        )

    @classmethod
    def union(cls, *covers: "Cover") -> "Cover":
        return cls.of(np.concatenate([cover.runs for cover in covers]))

    @property
    def runs(self) -> np.ndarray:
        """Rows of ``owner, start, stop``, sorted."""
        starts, stops = self.edges.reshape(-1, 2).T
        return np.column_stack([starts >> 32, starts & END, stops & END])

    def runs_of(self, owner: int, start: int = 0, stop: int = END) -> np.ndarray:
        """One owner's rows of ``start, stop``, cut down to a range."""
        first, last = np.searchsorted(self.edges, keys_of([owner, owner + 1], 0))
        ends = (self.edges[first:last].reshape(-1, 2) & END).clip(start, stop)
        return ends[ends[:, 0] < ends[:, 1]]

    def holds(self, owners: ArrayLike, frames: ArrayLike) -> np.ndarray:
        return np.searchsorted(self.edges, keys_of(owners, frames), "right") % 2 == 1

    def meets(self, owners: ArrayLike, starts: ArrayLike, stops: ArrayLike) -> np.ndarray:
        """Whether any frame of each range is held."""
        first = np.searchsorted(self.edges, keys_of(owners, starts), "right")
        return (first % 2 == 1) | (first < np.searchsorted(self.edges, keys_of(owners, stops)))

    def painted(self, owner: int, start: int, stop: int, on: bool = True) -> "Cover":
        """With a run added, or taken out."""
        if start >= stop:
            return self
        ends = keys_of(owner, [start, stop])
        first, last = self.edges.searchsorted(ends[0]), self.edges.searchsorted(ends[1], "right")
        needed = ends[[first % 2 != on, last % 2 != on]]
        return Cover(np.concatenate([self.edges[:first], needed, self.edges[last:]]))

    def traded(self, first: int, second: int, frame: int) -> "Cover":
        """With two owners' runs exchanged from a frame on."""
        kept = self.painted(first, frame, END, False).painted(second, frame, END, False)
        moved = [
            np.insert(self.runs_of(giver, frame), 0, taker, axis=1)
            for giver, taker in ((first, second), (second, first))
        ]
        return Cover.of(np.concatenate([kept.runs, *moved]))

    def before(self, frame: int) -> "Cover":
        return Cover.of(np.minimum(self.runs, [END, frame, frame]))


def split_spans(spans: np.ndarray, owner_column: int, cuts: np.ndarray) -> np.ndarray:
    """Cut rows of ``fragment, animal, start, stop`` at sorted keys of an owner and a frame."""
    if not len(cuts):
        return spans
    owners = spans[:, owner_column]
    first_cut = np.searchsorted(cuts, keys_of(owners, spans[:, 2]), "right")
    counts = np.searchsorted(cuts, keys_of(owners, spans[:, 3])) - first_cut + 1
    parts = np.repeat(spans, counts, axis=0)
    nth = np.arange(len(parts)) - np.repeat(counts.cumsum() - counts, counts)
    later = np.flatnonzero(nth)
    frames = cuts[(np.repeat(first_cut, counts) + nth - 1)[later]] & END
    parts[later, 2] = parts[later - 1, 3] = frames
    return parts


def nearest_frame(runs: np.ndarray, frame: int) -> int:
    """The frame nearest to a given one that lies in some rows of ``start, stop``."""
    frames = np.clip(frame, runs[:, 0], runs[:, 1] - 1)
    return int(frames[np.abs(frames - frame).argmin()])


def depth(runs: np.ndarray, frame_count: int) -> np.ndarray:
    """How many runs lie on each frame. Their last two columns are ``start, stop``."""
    starts, stops = (
        np.bincount(runs[:, n].clip(0, frame_count), minlength=frame_count + 1) for n in (-2, -1)
    )
    return np.cumsum(starts - stops)[:frame_count]
