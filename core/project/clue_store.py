"""The clues that the whole-video pass and the review decide from."""

import numpy as np

from covey.core.project.clues import Clues, Encounter
from covey.core.project.database import Database

STORED_FLOAT = "<f2"


class ClueStore:
    """Kept in the project, so that identities can be settled again without the video."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, clues: Clues) -> None:
        looks = [(*look[:3], look.vector.astype(STORED_FLOAT).tobytes()) for look in clues.looks]
        with self._database.transaction() as connection:
            connection.executemany("INSERT INTO looks VALUES (?, ?, ?, ?)", looks)
            connection.executemany("INSERT INTO encounters VALUES (?, ?, ?, ?)", clues.encounters)
            connection.executemany(
                "INSERT INTO near_misses VALUES (?, ?, ?, ?, ?, ?)", clues.near_misses
            )

    def looks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Every look's fragment, start, stop and vector, in time order."""
        found = self._database.query("SELECT * FROM looks ORDER BY start")
        # Looks from before a change of method cannot be compared with those after it.
        found = [row for row in found if len(row[3]) == len(found[-1][3])]
        fragments, starts, stops = np.array([row[:3] for row in found], int).reshape(-1, 3).T
        vectors = np.frombuffer(b"".join(row[3] for row in found), STORED_FLOAT)
        return fragments, starts, stops, vectors.reshape(len(found), -1 if found else 0)

    def encounters(self) -> list[Encounter]:
        return [Encounter(*row) for row in self._database.query("SELECT * FROM encounters")]

    def near_misses(self) -> np.ndarray:
        """Rows of ``frame, x, y, w, h, margin``, in time order."""
        found = self._database.query("SELECT * FROM near_misses ORDER BY frame")
        return np.array(found, float).reshape(-1, 6)

    def drop_from(self, frame: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM looks WHERE stop > ?", [frame])
            for table in ("encounters", "near_misses"):
                connection.execute(f"DELETE FROM {table} WHERE frame >= ?", [frame])
