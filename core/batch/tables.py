"""The tables that a batch writes for all its videos."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TextIO

from covey.core.batch.ledger import Entry, Outcome, journal_of
from covey.core.cells import guarded
from covey.core.formats.destination import check_destination, staged

SUMMARY, BY_TIME, REVIEW = "summary.csv", "summary_by_time.csv", "review.csv"
NO_TRACKS = "No animal was tracked."
NOT_UPDATED = "Measured earlier: its project was open this time."


def check_tables(out: Path) -> None:
    for name in (SUMMARY, BY_TIME, REVIEW):
        check_destination(out / name)


def write_tables(
    out: Path, ranked: list[tuple[Entry, Outcome]], names: dict[Entry, str], binned: bool
) -> None:
    """A result that could not be read for being open keeps its last rows, and says so."""
    notes = {
        entry: NOT_UPDATED * bool(outcome.error)
        for entry, outcome in ranked
        if not outcome.error or journal_of(entry.project).exists()
    }
    for table, bins in ((SUMMARY, False), (BY_TIME, True))[: 1 + binned]:
        have_rows = {
            e: name for e, name in names.items() if e in notes and e.rows_file(bins).exists()
        }
        _join(out / table, have_rows, notes, bins)
    lines: list[list[object]] = [["video", "project", "need", "tracks", "reasons"]]
    for entry, outcome in ranked:
        numbers = ["", ""] if outcome.error else [outcome.need, outcome.tracks]
        project = entry.project.name if entry.project.exists() else ""
        reasons = f"failed: {outcome.error}" if outcome.error else "; ".join(outcome.reasons)
        lines.append([guarded(names[entry]), guarded(project), *numbers, guarded(reasons)])
    with _table(out / REVIEW, str(lines).isascii()) as file:
        csv.writer(file, lineterminator="\n").writerows(lines)


def _join(table: Path, names: dict[Entry, str], notes: dict[Entry, str], binned: bool) -> None:
    """Videos may differ in their units and zones, so the columns are those of any."""
    columns, is_ascii = dict.fromkeys(["video", "id"]), "".join(names.values()).isascii()
    for entry in names:
        with entry.rows_file(binned).open(encoding="utf-8", newline="") as file:
            columns |= dict.fromkeys(header := next(csv.reader(file)))
            is_ascii &= "".join(header).isascii() and all(map(str.isascii, file))
    columns |= dict.fromkeys(["distance_px", "note"])
    with _table(table, is_ascii) as joined:
        writer = csv.DictWriter(joined, sorted(columns, key="note".__eq__), lineterminator="\n")
        writer.writeheader()
        for entry, name in names.items():
            with entry.rows_file(binned).open(encoding="utf-8", newline="") as file:
                rows = csv.DictReader(file)
                for row in chain([next(rows, {"note": NO_TRACKS})], rows):
                    note = f"{row['note']} {notes[entry]}".strip()
                    writer.writerow(row | {"video": guarded(name), "note": note})


@contextmanager
def _table(path: Path, is_ascii: bool) -> Iterator[TextIO]:
    encoding = "utf-8" if is_ascii else "utf-8-sig"  # or Excel garbles accents
    with staged(path, ".csv") as partial, partial.open("w", encoding=encoding, newline="") as file:
        yield file
