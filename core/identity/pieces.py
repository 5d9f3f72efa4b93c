"""Tracks cut wherever an identity could change hands, and the cost of joining the pieces."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from covey.core.project.clues import Encounter
from covey.core.regions.fence import Fence

# Costs, in units of log likelihood.
DOUBT_SCALE, MOST_DOUBT = 0.8, 12.0  # a fit can slip without motion ever showing it
FORBIDDEN = 1e3
ENTRY_AT_EDGE, ENTRY_ELSEWHERE, ENTRY_WHEN_CLOSED = 1.0, 3.5, 25.0
# Of a return from anywhere, over that of a newcomer. Outdoors, looks are already distrusted.
RETURN_IN_ARENAS, RETURN_OUTDOORS = 5.0, 1.0
WANDER_BODIES_PER_S = 0.8
EDGE_BODIES = 1.0


@dataclass(frozen=True)
class Pieces:
    """Runs of one fragment's frames, sorted by start. Each array has one entry per piece."""

    fragment: np.ndarray
    animal: np.ndarray
    start: np.ndarray
    stop: np.ndarray

    def __len__(self) -> int:
        return len(self.start)

    @classmethod
    def cut(cls, spans: np.ndarray, encounters: list[Encounter]) -> "Pieces":
        """Cut rows of ``fragment, animal, start, stop`` at the encounters."""
        spans = spans[np.lexsort((spans[:, 2], spans[:, 0]))]
        keys = spans[:, 0] << 32 | spans[:, 2]
        cuts = [fragment << 32 | e.frame for e in encounters for fragment in (e.first, e.second)]
        starts = np.union1d(keys, np.array(cuts, int))
        fragment, start = starts >> 32, starts & 0xFFFFFFFF
        parent = spans[np.searchsorted(keys, starts, "right") - 1]
        real = (parent[:, 0] == fragment) & (parent[:, 2] <= start) & (start < parent[:, 3])
        fragment, start, parent = fragment[real], start[real], parent[real]
        following = np.where(np.roll(fragment, -1) == fragment, np.roll(start, -1), -1)
        stop = np.where(following > start, np.minimum(following, parent[:, 3]), parent[:, 3])
        order = np.argsort(start, kind="stable")
        return cls(fragment[order], parent[order, 1], start[order], stop[order])

    def holding(self, fragments: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """The piece of each fragment that has each frame, or -1."""
        keys = self.fragment << 32 | self.start
        order = np.argsort(keys)
        found = order[np.searchsorted(keys[order], fragments << 32 | frames, "right") - 1]
        inside = (self.start[found] <= frames) & (frames < self.stop[found])
        return np.where((self.fragment[found] == fragments) & inside, found, -1)


@dataclass(frozen=True)
class Stage:
    """The scene that the animals move in. Distances are in source pixels."""

    frames: range
    fps: float
    size_wh: tuple[int, int]
    body_px: float
    closed: bool = False
    cuts: tuple[int, ...] = ()
    fixed_until: int = 0
    outdoors: bool = False
    fence: Fence | None = None
    arenas: dict[int, int] = field(default_factory=dict)
    """By fragment, if there is a fence. A fragment starts inside its arena, and stays there."""

    def at_edge(self, points_xy: np.ndarray) -> np.ndarray:
        margin = np.minimum(points_xy, np.array(self.size_wh) - points_xy).min(-1)
        return margin < EDGE_BODIES * self.body_px


class Links:
    """What it costs for one piece to follow another in an identity. None is the video's end."""

    def __init__(
        self, pieces: Pieces, encounters: list[Encounter], ends: dict[int, np.ndarray], stage: Stage
    ) -> None:
        """`ends` has each fragment's first and last centre in the picture, then over the ground."""
        self.stage, self._ends = stage, ends
        self._fragment, self._start, self._stop = (
            column.tolist() for column in (pieces.fragment, pieces.start, pieces.stop)
        )
        self._first_frame = dict(zip(self._fragment[::-1], self._start[::-1], strict=True))
        self._last_frame = dict(zip(self._fragment, self._stop, strict=True))
        self._arena = defaultdict(int, stage.arenas)
        self._crossings = {
            (e.frame, *pair): DOUBT_SCALE * min(e.doubt, MOST_DOUBT) / 2
            for e in encounters
            for pair in ((e.first, e.second), (e.second, e.first))
        }

    def cost(self, before: int | None, after: int | None) -> float:
        if before is None or after is None:
            return self._door(after, 0) + self._door(before, 1)
        leaving, coming = self._fragment[before], self._fragment[after]
        gap = self._start[after] - self._stop[before]
        if gap == 0 and leaving == coming:
            return 0.0
        if self._arena[leaving] != self._arena[coming]:
            return FORBIDDEN
        if gap == 0 and (self._start[after], leaving, coming) in self._crossings:
            return self._crossings[self._start[after], leaving, coming]
        if not (self.closes(before) and self.opens(after)):
            return FORBIDDEN
        stage = self.stage
        if bisect_right(stage.cuts, self._stop[before] - 1) != bisect_right(
            stage.cuts, self._start[after]
        ):
            return FORBIDDEN
        apart = math.dist(self._ends[leaving][3], self._ends[coming][2]) / stage.body_px
        reach = 0.3 + WANDER_BODIES_PER_S * (gap + 1) / stage.fps
        nearby = 2.5 * math.log1p((apart / reach) ** 2 / 3) + 2 * math.log(reach / 0.3)
        if (gap + 1) / stage.fps < 1:
            return nearby
        odds = RETURN_OUTDOORS if stage.outdoors else RETURN_IN_ARENAS
        return min(nearby, self._door(before, 1) + self._door(after, 0) + odds)

    def opens(self, piece: int) -> bool:
        """Whether the piece is its fragment's first."""
        return self._start[piece] == self._first_frame[self._fragment[piece]]

    def closes(self, piece: int) -> bool:
        return self._stop[piece] == self._last_frame[self._fragment[piece]]

    def _door(self, piece: int | None, end: int) -> float:
        """The cost of an identity beginning (`end` 0) or ending (1) with this piece."""
        if piece is None:
            return 0.0
        if not (self.closes(piece) if end else self.opens(piece)):
            return FORBIDDEN
        stage = self.stage
        if stage.closed or (stage.fence and stage.fence.counts[self._arena[self._fragment[piece]]]):
            return ENTRY_WHEN_CLOSED
        if (
            self._stop[piece] == stage.frames.stop
            if end
            else self._start[piece] == stage.frames.start
        ):
            return 0.0
        at_edge = stage.at_edge(self._ends[self._fragment[piece]][end])
        return ENTRY_AT_EDGE if at_edge else ENTRY_ELSEWHERE
