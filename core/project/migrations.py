"""Bringing a project of an earlier format up to date, one version at a time.

A step spells out the layouts that it reads and writes, so later changes cannot alter it.
"""

import base64
import json
import sqlite3
import struct
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

_PACK_ROW = struct.Struct("<i8dbB").pack
_INTERPOLATED, _DRAWN = 2, 3


def _to_version_2(connection: sqlite3.Connection) -> None:
    """Boxes go into a blob per frame, identities lose their draft, and drawn boxes become runs."""
    kept = connection.execute("SELECT json FROM facts WHERE name = 'earlier_runs'").fetchone()
    for end in ["", *(f"_{number:d}" for number in json.loads(kept[0] if kept else "[]"))]:
        for table in ("boxes", "identities"):
            connection.execute(f"ALTER TABLE {table}{end} RENAME TO old_{table}")
        connection.execute(f"CREATE TABLE boxes{end} (frame INTEGER, bridge INTEGER, rows BLOB)")
        connection.executemany(f"INSERT INTO boxes{end} VALUES (?, ?, ?)", _blobs(connection))
        connection.execute(
            f"""CREATE TABLE identities{end} (fragment INTEGER, start INTEGER, animal INTEGER,
                PRIMARY KEY (fragment, start)) WITHOUT ROWID"""
        )
        connection.execute(
            f"""REPLACE INTO identities{end}
                SELECT fragment, start, animal FROM old_identities ORDER BY settled"""
        )
        for table in ("boxes", "identities"):
            connection.execute(f"DROP TABLE old_{table}")
        connection.execute(f"CREATE INDEX by_frame{end} ON boxes{end} (frame)")
        connection.execute(
            f"""CREATE TABLE near_misses{end} (
                frame INTEGER, x REAL, y REAL, w REAL, h REAL, margin REAL)"""
        )

    drawn: list[dict[str, Any]] = []
    for key, text in connection.execute("SELECT id, json FROM history ORDER BY id").fetchall():
        action = json.loads(text)
        action["edits"] = [new for edit in action["edits"] for new in _edits_2(edit, drawn)]
        connection.execute("UPDATE history SET json = ? WHERE id = ?", [json.dumps(action), key])


def _blobs(connection: sqlite3.Connection) -> Iterator[tuple[int, bool, bytes]]:
    rows = connection.execute(f"SELECT * FROM old_boxes ORDER BY frame, origin = {_INTERPOLATED}")
    for key, group in groupby(rows, lambda row: (row[0], row[-1] == _INTERPOLATED)):
        values = ([float("nan") if v is None else v for v in row[1:]] for row in group)
        yield *key, b"".join(_PACK_ROW(*row, 0) for row in values)


def _edits_2(edit: dict[str, Any], drawn: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """`drawn` follows the boxes drawn so far, which version 1 found by place and not by name."""

    def erased(anchor: dict[str, Any]) -> Iterator[dict[str, Any]]:
        for box in [b for b in drawn if (b["frame"], b["box"]) == (anchor["frame"], anchor["box"])]:
            drawn.remove(box)
            extent = {"start": box["frame"], "stop": box["frame"] + 1}
            yield {"kind": "erase", "animal": box["animal"], "anchors": [], **extent}

    if edit["kind"] == "draw":
        (x, y, w, h), frame = edit["box"], edit["anchor"]["frame"]
        row = _PACK_ROW(0, x, y, w, h, x + w / 2, y + h / 2, float("nan"), 1, _DRAWN, 0)
        replaced = {"kind": "erase", "animal": 0, "start": frame, "stop": frame + 1}
        yield from list(erased(edit["anchor"])) or [replaced | {"anchors": [edit["anchor"]]}]
        drawn.append({"frame": frame, "box": edit["box"], "animal": edit["animal"]})
        rows = base64.urlsafe_b64encode(row).decode()
        yield edit | {"kind": "lay", "start": frame, "rows": rows, "anchors": [edit["anchor"]]}
    elif edit["kind"] == "erase":
        by_hand = [new for anchor in edit["anchors"] for new in erased(anchor)]
        yield from by_hand or [edit | {"animal": 0}]
    else:
        yield edit
    if edit["kind"] == "exchange":
        first, second = edit["animals"]
        for box in drawn:
            if box["frame"] >= edit["frame"]:
                box["animal"] = {first: second, second: first}.get(box["animal"], box["animal"])


STEPS: dict[int, Callable[[sqlite3.Connection], None]] = {1: _to_version_2}
"""By the version that each starts from."""
