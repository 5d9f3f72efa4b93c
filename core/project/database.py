"""The SQLite file: its schema, its lock and its transactions."""

import json
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from covey.core.errors import CoveyError
from covey.core.project import migrations
from covey.core.project.claim import Claim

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
CAUSES = {
    "SQLITE_BUSY": "is open in another Covey; close it there first",
    "SQLITE_NOTADB": "is not a Covey project",
    "SQLITE_CORRUPT": "is damaged; use a copy of it, if you have one",
    "SQLITE_CANTOPEN": "cannot be opened or created; check that its folder exists and is writable",
    "SQLITE_READONLY": "is read-only; copy it to a folder of your own to change it",
    "SQLITE_FULL": "cannot be saved because the disk is full. Earlier work is safe; "
    "free some space, then carry on",
    "SQLITE_IOERR": "cannot be read or saved: the disk may be full or disconnected. "
    "Earlier work is safe; check the disk, then carry on",
}


def is_vacant(path: Path) -> bool:
    """Whether nothing is there, but perhaps what a kill left of a project that was being made."""
    if path.with_name(path.name + "-journal").exists() and path.is_file():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0)) as connection:
            connection.execute("PRAGMA user_version")  # takes back a commit that was cut short
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def takes_files(folder: Path) -> bool:
    """Only a trial tells: on Windows, `os.access` says yes to every folder."""
    trial = folder / f".covey-{uuid4().hex[:8]}.part"
    try:
        trial.touch(exist_ok=False)
        trial.unlink()
    except OSError:
        return False
    return True


class Database:
    """One connection, shared between threads, that locks other programs out while open.

    A `new` one gets its schema in its first transaction, so it appears whole or not at all.
    """

    def __init__(self, path: Path, *, new: bool) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.on_rollback: Callable[[], None] = lambda: None
        """Is called after a failed transaction, so that memory can be set back as the file was."""
        self._place, self._is_unborn = path.absolute(), new
        if new and not is_vacant(path):
            raise self._taken()
        if not new:
            self._refuse_without_touching()
        with self._explained():
            self._connection = sqlite3.connect(
                self._place, timeout=0.2, isolation_level=None, check_same_thread=False
            )
        try:
            self._claim = Claim(self._place)
        except BlockingIOError:
            self._connection.close()
            raise CoveyError(f"{path} {CAUSES['SQLITE_BUSY']}.") from None
        try:
            self.query("PRAGMA locking_mode = EXCLUSIVE")
            if not new:
                self._prepare()
        except CoveyError:
            self._let_go()
            raise

    def _let_go(self) -> None:
        self._connection.close()
        self._claim.release()

    def _taken(self) -> CoveyError:
        return CoveyError(f"{self.path} already exists; carry on with it, or choose another name.")

    def _refuse_without_touching(self) -> None:
        """An ordinary connection would fold another program's journal into its file."""
        if is_vacant(self.path):
            raise CoveyError(f"{self.path} is empty; start again from the video.")
        # SQLite takes the server of a Windows share only as part of the path.
        address = re.sub("^file://(?!/)", "file:////", self._place.as_uri()) + "?immutable=1"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
            self._version(connection)

    def _version(self, connection: sqlite3.Connection) -> int:
        if connection.execute("PRAGMA application_id").fetchall() != [(APPLICATION_ID,)]:
            raise CoveyError(f"{self.path} is not a Covey project.")
        [(version,)] = connection.execute("PRAGMA user_version").fetchall()
        if version > FORMAT_VERSION:
            raise CoveyError(f"{self.path} was saved by a newer Covey; update Covey to open it.")
        return int(version)

    def _prepare(self) -> None:
        with self._explained():
            if self._version(self._connection) < FORMAT_VERSION:
                self._migrate()
        self._start_log()

    def _start_log(self) -> None:
        with self._explained():
            try:
                self._connection.execute("PRAGMA journal_mode = WAL").fetchall()
            except sqlite3.OperationalError as error:
                # On a read-only or full disk, a project can still be viewed and exported.
                if error.sqlite_errorname == "SQLITE_BUSY":
                    raise

    def _migrate(self) -> None:
        if not (os.access(self.path, os.W_OK) and takes_files(self.path.parent)):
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
    def transaction(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """All of the block's writes or none. An inner transaction joins the outer one.

        What is `durable` outlasts a power cut, at the cost of waiting for the disk.
        """
        with self.lock, self._explained():
            if self._connection.in_transaction:
                yield self._connection
                return
            if not self._place.exists():
                raise CoveyError(
                    f"{self.path} has been moved or deleted, so nothing more can be saved; "
                    "put it back, or open it from its new place."
                )
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._birth() if self._is_unborn else self._watched(), self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                if self._is_unborn:
                    self._lay_schema()
                yield self._connection

    @contextmanager
    def _watched(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            with suppress(CoveyError):
                self.on_rollback()
            raise

    def _lay_schema(self) -> None:
        if self.query("SELECT 1 FROM sqlite_master"):  # another Covey got there first
            raise self._taken()
        for statement in SCHEMA:
            self._connection.execute(statement)

    @contextmanager
    def _birth(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._let_go()
            is_anothers = getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
            if not is_anothers and is_vacant(self._place):
                self._place.unlink(missing_ok=True)
            raise
        self._is_unborn = False
        self._start_log()

    @property
    def writes(self) -> int:
        """A count that rises with every write, and is far quicker to ask for than any fact."""
        return self._connection.total_changes

    def fact(self, name: str) -> Any:
        found = self.query("SELECT json FROM facts WHERE name = ?", [name])
        return json.loads(found[0][0]) if found else None

    def set_fact(self, name: str, value: Any) -> None:
        with self.transaction() as connection:
            connection.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def close(self) -> None:
        with self.lock:
            # Leaving WAL mode lets the closed file be opened from a read-only folder.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA journal_mode = DELETE")
            self._let_go()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            cause = CAUSES.get(kind, f"cannot be used: {error}")
            raise CoveyError(f"{self.path} {cause}.") from error
