"""What the tracker wrote, before any correction.

Boxes belong to fragments, which are unbroken runs of frames. A fragment's animal is looked up by
frame in a small table, so an identity changes without a box being rewritten.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from covey.core.project.clues import Turning
from covey.core.project.cover import keys_of
from covey.core.project.database import Database
from covey.core.project.rows import END, NO_ROWS, pack, unpack

CHUNK_FRAMES = 1000


class TrackedBoxes:
    """The tracker's side of a project or, to read only, that of the tables with an `ending`."""

    def __init__(self, database: Database, ending: str = "") -> None:
        self._database, self._ending = database, ending

    def rows(self, start: int, stop: int) -> np.ndarray:
        """In time order."""
        rows = self._named(start, stop)
        return rows if rows["animal"].all() else rows[rows["animal"] > 0]

    def dropped_rows(self, frame: int) -> np.ndarray:
        """Those that the whole-video pass took for false alarms."""
        rows = self._named(frame, frame + 1)
        return rows[rows["animal"] == 0]

    def spans(self) -> np.ndarray:
        """Columns ``fragment, animal, start, stop``. It is the same array until they change."""
        with self._database.lock:
            return self._spans

    def fragment_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last row of every fragment, sorted by fragment."""
        fragments, starts, stops = self._extents.T
        ends = [keys_of(fragments, starts), keys_of(fragments, stops - 1)]
        frames, wanted, found = np.union1d(starts, stops - 1), np.union1d(*ends), [NO_ROWS]
        for some in np.split(frames, range(CHUNK_FRAMES, len(frames), CHUNK_FRAMES)):
            rows = self._select(f"frame IN ({','.join(map(str, some.tolist()))})")
            keys = keys_of(rows["fragment"], rows["frame"])
            found.append(rows[wanted[np.searchsorted(wanted, keys, "right") - 1] == keys])
        rows = np.concatenate(found)
        keys = keys_of(rows["fragment"], rows["frame"])
        order = np.argsort(keys)
        first, last = (rows[order[np.searchsorted(keys[order], end)]] for end in ends)
        return first, last

    def reach_px(self, fragment: int, start: int, stop: int) -> float:
        """The longer side of the area that a fragment's centroid covers."""
        places = []
        for first in range(start, stop, CHUNK_FRAMES):
            rows = self._read(first, min(first + CHUNK_FRAMES, stop))
            places.append(rows["centroid"][rows["fragment"] == fragment])
        return float(np.ptp(np.concatenate(places), axis=0).max())

    def last_fragment(self) -> int:
        return self._database.query("SELECT coalesce(max(id), 0) FROM fragments")[0][0]

    def animals(self) -> set[int]:
        with self._database.lock:
            return set(np.unique(self._names[1]).tolist()) - {0}

    def add(self, rows: np.ndarray, are_bridges: bool = False) -> None:
        """Store rows. A new fragment takes the animal of its first row."""
        order = np.argsort(rows["frame"], kind="stable")
        frames, firsts = np.unique(rows["frame"][order], return_index=True)
        keys, first, counts = np.unique(
            rows["fragment"][order], return_index=True, return_counts=True
        )
        starts, animals = rows["frame"][order[first]], rows["animal"][order[first]]
        blobs = (pack(rows[some]) for some in np.split(order, firsts[1:]))
        with self._database.transaction() as connection:
            connection.executemany(
                f"INSERT INTO boxes VALUES (?, {are_bridges:d}, ?)",
                zip(frames.tolist(), blobs, strict=False),
            )
            spans = np.column_stack([keys, animals, starts, starts + counts]).tolist()
            for fragment, animal, start, stop in spans:
                grow = "UPDATE fragments SET stop = ? WHERE id = ?"
                if not connection.execute(grow, [stop, fragment]).rowcount:
                    connection.execute(
                        "INSERT INTO fragments VALUES (?, ?, ?)", [fragment, start, stop]
                    )
                    self.name([(fragment, start, animal)])
            self.forget_cached(names=False)

    def name(self, names: Sequence[Sequence[int]]) -> None:
        """Store rows of ``fragment, start, animal``. Animal 0 is none."""
        if names:
            with self._database.transaction() as connection:
                connection.executemany("REPLACE INTO identities VALUES (?, ?, ?)", names)
                self.forget_cached()

    def turn(self, turnings: list[Turning]) -> None:
        with self._database.transaction() as connection:
            for fragment, start, stop in turnings:
                for key, blob in connection.execute(
                    "SELECT rowid, rows FROM boxes WHERE frame >= ? AND frame < ?", [start, stop]
                ).fetchall():
                    rows = unpack([0], [blob])
                    own = rows["fragment"] == fragment
                    rows["heading"][own] = (rows["heading"][own] + 180) % 360
                    update = "UPDATE boxes SET rows = ? WHERE rowid = ?"
                    connection.execute(update, [pack(rows), key])

    def drop_from(self, frame: int) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM boxes WHERE frame >= ?", [frame])
            connection.execute("DELETE FROM identities WHERE start >= ?", [frame])
            connection.execute("DELETE FROM fragments WHERE start >= ?", [frame])
            connection.execute("UPDATE fragments SET stop = ? WHERE stop > ?", [frame, frame])
            self.forget_cached()

    def forget_cached(self, names: bool = True) -> None:
        for name in ["_spans", *["_names"] * names]:
            vars(self).pop(name, None)

    def _named(self, start: int, stop: int) -> np.ndarray:
        with self._database.lock:
            rows, (keys, animals) = self._read(start, stop), self._names
        named = np.searchsorted(keys, keys_of(rows["fragment"], rows["frame"]), "right") - 1
        rows["animal"] = animals[named]
        return rows

    def _read(self, start: int, stop: int) -> np.ndarray:
        return self._select("frame >= ? AND frame < ?", int(start), int(stop))

    def _select(self, condition: str, *values: int) -> np.ndarray:
        found = self._database.query(
            f"SELECT frame, rows FROM boxes{self._ending} WHERE {condition} ORDER BY frame", values
        )
        return unpack([frame for frame, _ in found], [blob for _, blob in found])

    @property
    def _extents(self) -> np.ndarray:
        found = self._database.query("SELECT id, start, stop FROM fragments ORDER BY id")
        return np.array(found, np.int64).reshape(-1, 3)

    @cached_property
    def _names(self) -> np.ndarray:
        """Sorted keys of fragment and frame, and the animal from each on."""
        found = self._database.query(
            f"SELECT fragment << 32 | start, animal FROM identities{self._ending} ORDER BY 1"
        )
        keys, animals = np.array(found, np.int64).reshape(-1, 2).T
        is_news = (np.diff(keys >> 32, prepend=-1) != 0) | (np.diff(animals, prepend=-1) != 0)
        return np.array([keys[is_news], animals[is_news]])

    @cached_property
    def _spans(self) -> np.ndarray:
        (keys, animals), (ids, _, ends) = self._names, self._extents.T
        fragments, starts = keys >> 32, keys & END
        stops = ends[np.searchsorted(ids, fragments)]
        renamed = np.flatnonzero(fragments[:-1] == fragments[1:])
        stops[renamed] = starts[renamed + 1]
        spans = np.column_stack([fragments, animals, starts, stops])
        return spans[(animals > 0) & (starts < stops)]
