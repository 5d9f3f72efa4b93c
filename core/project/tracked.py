"""What the tracker wrote, before any correction.

Boxes belong to fragments, which are unbroken runs of frames, and fragments belong to animals.
So an identity changes without a box being rewritten.
"""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from covey.core.project.database import Database
from covey.core.project.rows import ROW

_STORED = ["frame", "fragment", "box", "centroid", "heading", "confidence", "origin"]


class TrackedBoxes:
    """The tracker's side of a project."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def rows(self, start: int, stop: int) -> np.ndarray:
        found = self._database.query(
            """SELECT frame, animal, fragment, x, y, w, h, centroid_x, centroid_y,
                      heading, confidence, origin, 0
               FROM boxes JOIN fragments ON fragments.id = fragment
               WHERE frame >= ? AND frame < ? ORDER BY frame""",
            [int(start), int(stop)],
        )
        return unstructured_to_structured(np.array(found, float).reshape(-1, 13), ROW)

    def fragments(self) -> np.ndarray:
        """Columns ``fragment, animal, start, stop``."""
        found = self._database.query("SELECT id, animal, start, stop FROM fragments")
        return np.array(found, int).reshape(-1, 4)

    def last_fragment(self) -> int:
        return self._database.query("SELECT coalesce(max(id), 0) FROM fragments")[0][0]

    def animals(self) -> set[int]:
        return {row[0] for row in self._database.query("SELECT DISTINCT animal FROM fragments")}

    def add(self, rows: np.ndarray) -> None:
        spans = rows[["fragment", "animal", "frame"]].tolist()
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                structured_to_unstructured(rows[_STORED], float).tolist(),
            )
            connection.executemany(
                """INSERT INTO fragments (id, animal, start, stop)
                   VALUES (:id, :animal, :frame, :frame + 1) ON CONFLICT DO UPDATE
                   SET start = min(start, :frame), stop = max(stop, :frame + 1)""",
                ({"id": key, "animal": animal, "frame": frame} for key, animal, frame in spans),
            )

    def drop_from(self, frame: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM boxes WHERE frame >= ?", [frame])
            connection.execute("DELETE FROM fragments WHERE start >= ?", [frame])
            connection.execute("UPDATE fragments SET stop = ? WHERE stop > ?", [frame, frame])
