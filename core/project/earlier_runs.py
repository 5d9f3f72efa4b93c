"""Tracking that a re-track replaced, kept for undo and so that numbers carry over."""

import numpy as np

from covey.core.boxes import iou
from covey.core.project.database import Database
from covey.core.project.rows import Origin

MOST_KEPT = 5
NAMESAKE_IOU = 0.3
# The rows of each table that tracking from a frame on can change.
AFFECTED = {
    "boxes": f"frame >= :frame OR origin = {Origin.INTERPOLATED:d}",
    "camera": "frame >= :frame",
    "settings": "frame >= :frame",
    "looks": "stop > :frame",
    "encounters": "frame >= :frame",
    "fragments": "true",
    "identities": "true",
    "facts": "name IN ('next_frame', 'census', 'fixed_until')",
}


class EarlierRuns:
    """Each is a set of tables whose names end in its number."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def _numbers(self) -> list[int]:
        return self._database.fact("earlier_runs") or []

    def keep(self, frame: int) -> int:
        """Copy what is tracked from a frame on, and give the copy's number."""
        with self._database.transaction():
            number = max(self._numbers, default=0) + 1
            self._copy(number, frame)
            for old in self._numbers[: 1 - MOST_KEPT]:
                self._drop(old)
            self._database.set_fact("earlier_runs", [*self._numbers[1 - MOST_KEPT :], number])
        return number

    def exchange(self, number: int, frame: int) -> None:
        """Put a copy back, and keep in its place what it replaces."""
        if number not in self._numbers:
            return
        with self._database.transaction() as connection:
            for table in AFFECTED:
                connection.execute(f"ALTER TABLE {table}_{number} RENAME TO {table}_0")
            connection.execute(f"DROP INDEX by_frame_{number}")
            self._copy(number, frame)
            for table, affected in AFFECTED.items():
                connection.execute(f"DELETE FROM {table} WHERE {affected}", {"frame": frame})
                connection.execute(f"REPLACE INTO {table} SELECT * FROM {table}_0")
            self._drop(0)

    def animals(self) -> set[int]:
        """The identities of the latest copy."""
        found = [
            self._database.query(f"SELECT DISTINCT animal FROM identities_{n}")
            for n in self._numbers[-1:]
        ]
        return {row[0] for rows in found for row in rows}

    def namesake(self, frame: int, box: np.ndarray) -> int | None:
        """Who was at this place in the latest copy."""
        for number in self._numbers[-1:]:
            found = self._database.query(
                f"""SELECT x, y, w, h, (
                        SELECT animal FROM identities_{number}
                        WHERE fragment = kept.fragment AND start <= kept.frame
                        ORDER BY start DESC, settled DESC LIMIT 1)
                    FROM boxes_{number} AS kept WHERE frame = ?""",
                [frame],
            )
            overlap = iou(box, [row[:4] for row in found])[0]
            if overlap.max(initial=0) > NAMESAKE_IOU:
                return found[int(overlap.argmax())][4] or None
        return None

    def _copy(self, number: int, frame: int) -> None:
        with self._database.transaction() as connection:
            for table, affected in AFFECTED.items():
                copy = f"CREATE TABLE {table}_{number} AS SELECT * FROM {table} WHERE {affected}"
                connection.execute(copy, {"frame": frame})
            connection.execute(f"CREATE INDEX by_frame_{number} ON boxes_{number} (frame)")

    def _drop(self, number: int) -> None:
        for table in AFFECTED:
            self._database.query(f"DROP TABLE {table}_{number}")
