"""How the camera moved, so that trails and distances can be taken over the ground."""

import numpy as np

from covey.core.project.clues import CameraMove
from covey.core.project.database import Database


class CameraPath:
    """A move for each frame that has one. With a fixed camera there are none."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, moves: list[CameraMove]) -> None:
        rows = [
            (f, zoom.real, zoom.imag, shift.real, shift.imag, cut) for f, zoom, shift, cut in moves
        ]
        with self._database.transaction() as connection:
            connection.executemany("REPLACE INTO camera VALUES (?, ?, ?, ?, ?, ?)", rows)

    def drop_from(self, frame: int) -> None:
        self._database.query("DELETE FROM camera WHERE frame >= ?", [frame])

    @property
    def is_recorded(self) -> bool:
        return bool(self._database.query("SELECT 1 FROM camera LIMIT 1"))

    def cuts(self) -> list[int]:
        """The first frame of every scene but the first."""
        return [
            frame
            for (frame,) in self._database.query(
                "SELECT frame FROM camera WHERE cut ORDER BY frame"
            )
        ]

    def as_seen_on(self, frame: int, frames: np.ndarray, points_xy: np.ndarray) -> np.ndarray:
        """Points from several frames, each put where that piece of ground is on one frame."""
        first, last = int(frames.min(initial=frame)), int(frames.max(initial=frame))
        found = self._database.query(
            "SELECT * FROM camera WHERE frame > ? AND frame <= ? AND NOT cut", [first, last]
        )
        if not found:
            return points_xy
        table = np.array(found)
        zooms, shifts = np.ones(last - first + 1, complex), np.zeros(last - first + 1, complex)
        index = table[:, 0].astype(int) - first
        zooms[index], shifts[index] = table[:, 1:3] @ (1, 1j), table[:, 3:5] @ (1, 1j)
        zooms = np.cumprod(zooms)
        offsets = np.cumsum(shifts / zooms)
        ground = points_xy @ (1, 1j) / zooms[frames - first] - offsets[frames - first]
        seen = (ground + offsets[frame - first]) * zooms[frame - first]
        return np.stack([seen.real, seen.imag], axis=-1)
