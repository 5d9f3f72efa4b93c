"""What the tracker wrote, before any correction.

Boxes belong to fragments, which are unbroken runs of frames. A fragment's animal is looked up by
frame in a small table, so an identity changes without a box being rewritten. The live pass and
the whole-video pass each have their own entries there, and the second can be made again.
"""

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from covey.core.identity.clues import Renaming, Turning
from covey.core.project.database import Database
from covey.core.project.rows import ROW

_STORED = ["frame", "fragment", "box", "centroid", "heading", "confidence", "origin"]
_COLUMNS = "frame, 0, fragment, x, y, w, h, centroid_x, centroid_y, heading, confidence, origin, 0"


class TrackedBoxes:
    """The tracker's side of a project."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._names: np.ndarray | None = None

    def rows(self, start: int, stop: int) -> np.ndarray:
        with self._database.lock:
            rows = self._select("boxes WHERE frame >= ? AND frame < ?", int(start), int(stop))
            if self._names is None:
                self._names = self._read_names(as_tracked=False)
            keys, animals = self._names
        rows["animal"] = animals[
            np.searchsorted(keys, rows["fragment"] << 32 | rows["frame"], "right") - 1
        ]
        return rows[rows["animal"] > 0]

    def spans(self, as_tracked: bool = False) -> np.ndarray:
        """Columns ``fragment, animal, start, stop``; `as_tracked` gives the live pass's."""
        with self._database.lock:
            keys, animals = self._read_names(as_tracked)
            found = self._database.query("SELECT id, stop FROM fragments ORDER BY id")
        ids, ends = np.array(found, int).reshape(-1, 2).T
        fragments, starts = keys >> 32, keys & 0xFFFFFFFF
        stops = ends[np.searchsorted(ids, fragments)]
        renamed = np.flatnonzero(fragments[:-1] == fragments[1:])
        stops[renamed] = starts[renamed + 1]
        return np.column_stack([fragments, animals, starts, stops])[animals > 0]

    def fragment_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last row of every fragment, sorted by fragment."""
        source = "fragments CROSS JOIN boxes ON fragment = id AND frame = {} ORDER BY id"
        return self._select(source.format("start")), self._select(source.format("stop - 1"))

    def reach_px(self, fragment: int, start: int, stop: int) -> float:
        """The longer side of the area that a fragment's centroid covers."""
        return self._database.query(
            """SELECT max(max(centroid_x) - min(centroid_x), max(centroid_y) - min(centroid_y))
               FROM boxes WHERE fragment = ? AND frame >= ? AND frame < ?""",
            [fragment, start, stop],
        )[0][0]

    def last_fragment(self) -> int:
        return self._database.query("SELECT coalesce(max(id), 0) FROM fragments")[0][0]

    def animals(self) -> set[int]:
        return {row[0] for row in self._database.query("SELECT DISTINCT animal FROM identities")}

    def margins(self) -> list[tuple[int, int, float]]:
        """The whole-video pass's decisions as ``(frame, animal, margin)``, closest first."""
        return self._database.query(
            """SELECT start, animal, margin FROM identities
               WHERE margin IS NOT NULL AND animal ORDER BY margin"""
        )

    def add(self, rows: np.ndarray, settled: bool = False) -> None:
        """Store rows. A new fragment takes the animal of its first row."""
        rows = rows[np.argsort(rows["frame"], kind="stable")]
        keys, first, counts = np.unique(rows["fragment"], return_index=True, return_counts=True)
        starts, animals = rows["frame"][first], rows["animal"][first]
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT INTO boxes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                structured_to_unstructured(rows[_STORED], float).tolist(),
            )
            spans = np.column_stack([keys, animals, starts, starts + counts]).tolist()
            for fragment, animal, start, stop in spans:
                grow = "UPDATE fragments SET stop = ? WHERE id = ?"
                if not connection.execute(grow, [stop, fragment]).rowcount:
                    connection.execute(
                        "INSERT INTO fragments VALUES (?, ?, ?)", [fragment, start, stop]
                    )
                    self._name([(fragment, start, animal, None)], settled)

    def rename(self, renamings: list[Renaming]) -> None:
        self._name([(*renaming, None) for renaming in renamings], settled=False)

    def turn(self, turnings: list[Turning]) -> None:
        with self._database.transaction() as connection:
            connection.executemany(
                """UPDATE boxes SET heading = heading + iif(heading < 180, 180, -180)
                   WHERE fragment = ? AND frame >= ? AND frame < ?""",
                turnings,
            )

    def settle(self, decisions: np.ndarray, bridges: list[np.ndarray]) -> None:
        """Replace the whole-video pass's ``fragment, start, animal, margin`` and its bridges."""
        with self._database.transaction():
            self._unsettle()
            decided = [
                (*row[:3], row[3] if np.isfinite(row[3]) else None) for row in decisions.tolist()
            ]
            self._name(decided, settled=True)
            for fragment, rows in enumerate(bridges, self.last_fragment() + 1):
                rows["fragment"] = fragment
                self.add(rows, settled=True)

    def adopt_settled(self) -> None:
        """Make the whole-video pass's identities those that further tracking carries on from."""
        self._database.query("UPDATE OR REPLACE identities SET settled = 0 WHERE settled")

    def forget_cached(self) -> None:
        self._names = None

    def _unsettle(self) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM identities WHERE settled")
            unnamed = "FROM fragments WHERE id NOT IN (SELECT fragment FROM identities)"
            connection.executemany(
                "DELETE FROM boxes WHERE fragment = ? AND frame >= ? AND frame < ?",
                connection.execute(f"SELECT id, start, stop {unnamed}").fetchall(),
            )
            connection.execute(f"DELETE {unnamed}")
            self._names = None

    def drop_from(self, frame: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM boxes WHERE frame >= ?", [frame])
            connection.execute("DELETE FROM identities WHERE start >= ?", [frame])
            connection.execute("DELETE FROM fragments WHERE start >= ?", [frame])
            connection.execute("UPDATE fragments SET stop = ? WHERE stop > ?", [frame, frame])
            self._names = None

    def _select(self, source: str, *values: int) -> np.ndarray:
        found = self._database.query(f"SELECT {_COLUMNS} FROM {source}", values)
        return unstructured_to_structured(np.array(found, float).reshape(-1, 13), ROW)

    def _name(self, names: list[tuple[float | None, ...]], settled: bool) -> None:
        if names:
            with self._database.transaction() as connection:
                connection.executemany(
                    f"REPLACE INTO identities VALUES (?, ?, ?, ?, {settled:d})", names
                )
                self._names = None

    def _read_names(self, as_tracked: bool) -> np.ndarray:
        """Sorted keys of fragment and frame, and the animal from each on."""
        # The whole-video pass has an entry wherever the live one has, and is read last.
        found = self._database.query(
            """SELECT fragment << 32 | start, animal FROM identities
               WHERE settled <= ? ORDER BY fragment, start, settled""",
            [not as_tracked],
        )
        return np.array(list(dict(found).items()), int).reshape(-1, 2).T
