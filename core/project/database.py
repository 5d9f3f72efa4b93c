"""The SQLite file: its schema, its lock and its transactions."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from covey.core.errors import CoveyError
from covey.core.project import migrations

APPLICATION_ID = int.from_bytes(b"COVY")
FORMAT_VERSION = 2

SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE settings (frame INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE history (id INTEGER PRIMARY KEY, json TEXT NOT NULL, undone INTEGER NOT NULL)",
    "CREATE TABLE fragments (id INTEGER PRIMARY KEY, start INTEGER, stop INTEGER)",
    """CREATE TABLE identities (
        fragment INTEGER, start INTEGER, animal INTEGER,
        PRIMARY KEY (fragment, start)) WITHOUT ROWID""",
    "CREATE TABLE looks (fragment INTEGER, start INTEGER, stop INTEGER, vector BLOB)",
    "CREATE TABLE encounters (frame INTEGER, first INTEGER, second INTEGER, doubt REAL)",
    "CREATE TABLE near_misses (frame INTEGER, x REAL, y REAL, w REAL, h REAL, margin REAL)",
    """CREATE TABLE camera (
        frame INTEGER PRIMARY KEY, zoom_cos REAL, zoom_sin REAL, x REAL, y REAL, cut INTEGER)""",
    "CREATE TABLE boxes (frame INTEGER, bridge INTEGER, rows BLOB)",
    "CREATE INDEX by_frame ON boxes (frame)",
)


class Database:
    """One connection, shared between threads, that locks other programs out while open."""

    def __init__(self, path: Path, *, new: bool) -> None:
        self.path = path
        self.lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                path, timeout=0.2, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare(new)
        except CoveyError:
            self._connection.close()
            raise

    def _prepare(self, new: bool) -> None:
        self.query("PRAGMA locking_mode = EXCLUSIVE")
        if new:
            with self.transaction() as connection:
                for statement in SCHEMA:
                    connection.execute(statement)
        elif self.query("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise CoveyError(f"{self.path} is not a Covey project.")
        elif self.query("PRAGMA user_version")[0][0] > FORMAT_VERSION:
            raise CoveyError(f"{self.path} was saved by a newer Covey; update Covey to open it.")
        elif self.query("PRAGMA user_version")[0][0] < FORMAT_VERSION:
            self._migrate()
        with suppress(CoveyError):  # a read-only project can still be viewed and exported
            self.query("PRAGMA journal_mode = WAL")
        self.query("PRAGMA synchronous = NORMAL")

    def _migrate(self) -> None:
        if not (os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)):
            with closing(self._connection) as original:  # so read an updated copy instead
                self._connection = sqlite3.connect(
                    "", isolation_level=None, check_same_thread=False
                )
                original.backup(self._connection)
        with self.transaction() as connection:
            for version in range(self.query("PRAGMA user_version")[0][0], FORMAT_VERSION):
                if version not in migrations.STEPS:
                    raise CoveyError(f"{self.path} is not a Covey project.")
                migrations.STEPS[version](connection)
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.query(f"PRAGMA query_only = {not self.query('PRAGMA database_list')[0][2]:d}")

    def query(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self.lock, self._explained():
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's writes or none. An inner transaction joins the outer one."""
        with self.lock, self._explained():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection

    def fact(self, name: str) -> Any:
        found = self.query("SELECT json FROM facts WHERE name = ?", [name])
        return json.loads(found[0][0]) if found else None

    def set_fact(self, name: str, value: Any) -> None:
        self.query("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def close(self) -> None:
        with self.lock:
            # Leaving WAL mode lets the closed file be opened from a read-only folder.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA journal_mode = DELETE")
            self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            causes = {
                "SQLITE_BUSY": "is open in another Covey; close it there first",
                "SQLITE_NOTADB": "is not a Covey project",
            }
            cause = causes.get(getattr(error, "sqlite_errorname", ""), f"cannot be used: {error}")
            raise CoveyError(f"{self.path} {cause}.") from error
