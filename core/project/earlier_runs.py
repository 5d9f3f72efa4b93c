"""Tracking that a re-track replaced, kept for undo and so that numbers carry over."""

import numpy as np

from covey.core.boxes import iou
from covey.core.errors import CoveyError
from covey.core.project.database import Database
from covey.core.project.tracked import TrackedBoxes

MOST_KEPT = 5
NAMESAKE_IOU = 0.3
# The rows of each table that tracking from a frame on can change.
AFFECTED = {
    "boxes": "frame >= :frame OR bridge",
    "camera": "frame >= :frame",
    "settings": "frame >= :frame",
    "looks": "stop > :frame",
    "encounters": "frame >= :frame",
    "near_misses": "frame >= :frame",
    "fragments": "true",
    "identities": "true",
    "facts": "name IN ('next_frame', 'census', 'fixed_until')",
}


class EarlierRuns:
    """Each is a set of tables whose names end in its number."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._latest: TrackedBoxes | None = None

    @property
    def _numbers(self) -> list[int]:
        return self._database.fact("earlier_runs") or []

    def keep(self, frame: int) -> int:
        """Copy what is tracked from a frame on, and give the copy's number."""
        with self._database.transaction():
            number, self._latest = max(self._numbers, default=0) + 1, None
            self._copy(number, frame)
            for old in self._numbers[: 1 - MOST_KEPT]:
                self._drop(old)
            self._database.set_fact("earlier_runs", [*self._numbers[1 - MOST_KEPT :], number])
        return number

    def exchange(self, number: int, frame: int) -> None:
        """Put a copy back, and keep in its place what it replaces."""
        if number not in self._numbers:
            raise CoveyError(f"Only the last {MOST_KEPT} re-tracks can be undone.")
        with self._database.transaction() as connection:
            for table in AFFECTED:
                connection.execute(f"ALTER TABLE {table}_{number} RENAME TO {table}_0")
            connection.execute(f"DROP INDEX by_frame_{number}")
            self._copy(number, frame)
            for table, affected in AFFECTED.items():
                connection.execute(f"DELETE FROM {table} WHERE {affected}", {"frame": frame})
                connection.execute(f"REPLACE INTO {table} SELECT * FROM {table}_0")
            self._drop(0)
            self._latest = None

    def animals(self) -> set[int]:
        """The identities of the latest copy."""
        return self._read_latest().animals() if self._numbers else set()

    def namesake(self, frame: int, box: np.ndarray) -> int | None:
        """Who was at this place in the latest copy."""
        if not self._numbers:
            return None
        rows = self._read_latest().rows(frame, frame + 1)
        overlap = iou(box, rows["box"])[0]
        found = overlap.max(initial=0) > NAMESAKE_IOU
        return int(rows["animal"][overlap.argmax()]) if found else None

    def _read_latest(self) -> TrackedBoxes:
        self._latest = self._latest or TrackedBoxes(self._database, f"_{self._numbers[-1]:d}")
        return self._latest

    def _copy(self, number: int, frame: int) -> None:
        with self._database.transaction() as connection:
            for table, affected in AFFECTED.items():
                copy = f"CREATE TABLE {table}_{number} AS SELECT * FROM {table} WHERE {affected}"
                connection.execute(copy, {"frame": frame})
            connection.execute(f"CREATE INDEX by_frame_{number} ON boxes_{number} (frame)")

    def _drop(self, number: int) -> None:
        for table in AFFECTED:
            self._database.query(f"DROP TABLE {table}_{number}")
