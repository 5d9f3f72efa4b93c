"""What a batch's folder remembers of each video, so that nothing finished is opened again."""

import csv
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from pydantic import BaseModel, ValidationError

from covey.core import PROJECT_SUFFIX
from covey.core.formats.cells import guarded
from covey.core.formats.destination import check_destination, staged
from covey.core.video import files_of

FOLDER, SETUP = ".batch", "set-up"
SUMMARY, BY_TIME, REVIEW = "summary.csv", "summary_by_time.csv", "review.csv"


class Outcome(BaseModel):
    """How a video came out."""

    error: str = ""
    tracks: int = 0
    frames: int = 0
    need: float = 0
    """How much review it needs: 0 for none, and about 1 for each plain fault."""
    reasons: list[str] = []


class _Note(BaseModel):
    places: list[str]
    """A file's path from the batch's folder, and in full."""
    stamp: str = ""
    outcome: Outcome | None = None


def journal_of(project: Path) -> Path:
    return project.with_name(f"{project.name}-wal")


@dataclass(frozen=True)
class Entry:
    """A video, its project, and the batch's files about them."""

    video: Path
    project: Path

    def _file(self, ending: str) -> Path:
        return self.project.parent / FOLDER / f"{self.project.stem}{ending}"

    def rows_file(self, binned: bool) -> Path:
        return self._file(".bins" if binned else ".rows")

    @contextmanager
    def writing_rows(self, binned: bool) -> Iterator[TextIO]:
        with self.rows_file(binned).open("w", encoding="utf-8", newline="") as file:
            yield file

    def tell_progress(self, done: int, frames: int) -> None:
        with suppress(OSError):
            self._file(".progress").write_text(f"{done} {frames} ")

    def progress(self) -> tuple[int, int] | None:
        """Frames done and in all, if tracking has begun and the file is not in mid-write."""
        with suppress(OSError, ValueError):
            done, frames, _ = self._file(".progress").read_text().split(" ")
            return int(done), int(frames)
        return None

    def note(self, setup: str = "", outcome: Outcome | None = None) -> None:
        """Claim the project's name, and keep an outcome for as long as nothing changes."""
        places, partial = _places(self.video, self.project.parent), self._file(".part")
        note = _Note(places=places, stamp=self._stamp(setup), outcome=outcome)
        partial.write_text(note.model_dump_json(), "utf-8")
        partial.replace(self._file(".json"))
        with suppress(OSError):
            self._file(".progress").unlink()

    def kept_outcome(self, setup: str) -> Outcome | None:
        note = _read(self._file(".json"))
        current = note and note.stamp == self._stamp(setup) and self.rows_file(False).exists()
        return (
            note.outcome if note and current and note.outcome and not note.outcome.error else None
        )

    def last_outcome(self) -> Outcome | None:
        """As the last batch left it, whatever has changed since."""
        note = _read(self._file(".json"))
        return note.outcome if note else None

    def _stamp(self, setup: str) -> str:
        files = [
            path
            for path in (*files_of(self.video), self.project, journal_of(self.project))
            if path.exists()
        ]
        return f"{setup} {[(s.st_size, s.st_mtime_ns) for s in map(Path.stat, files)]}"


def entries_in(out: Path) -> list[Entry]:
    """The videos that batches have been given, found again if the study has been moved."""
    entries = []
    for file in sorted((out / FOLDER).glob("*.json")):
        if note := _read(file):
            entries.append(Entry(_found(note, out), out / f"{file.stem}{PROJECT_SUFFIX}"))
    return entries


def note_setup(out: Path, setup: Path) -> None:
    (out / FOLDER / SETUP).write_text(_Note(places=_places(setup, out)).model_dump_json(), "utf-8")


def setup_of(out: Path) -> Path | None:
    """The set-up of the last batch that wrote to a folder."""
    note = _read(out / FOLDER / SETUP)
    return _found(note, out) if note else None


def _places(file: Path, out: Path) -> list[str]:
    return [os.path.relpath(file, out), str(file)] if file.drive == out.drive else [str(file)]


def _found(note: _Note, out: Path) -> Path:
    places = [(out / place).resolve() for place in note.places]
    return next((place for place in places if place.exists()), places[-1])


def in_progress(out: Path, entries: Iterable[Entry]) -> list[Entry]:
    """Those that have told of progress. One listing is kinder to a shared disk than many reads."""
    stems = {file.stem for file in (out / FOLDER).glob("*.progress")}
    return [entry for entry in entries if entry.project.stem in stems]


def _read(file: Path) -> _Note | None:
    with suppress(OSError, ValidationError):
        return _Note.model_validate_json(file.read_bytes())
    return None


def ranked(entries: list[Entry], outcomes: dict[Entry, Outcome]) -> list[tuple[Entry, Outcome]]:
    """Those that are done: failures, and then the ones that need most review."""
    done = [(entry, outcomes[entry]) for entry in entries if entry in outcomes]
    return sorted(done, key=lambda each: (not each[1].error, -each[1].need))


def video_names(entries: list[Entry]) -> dict[Entry, str]:
    """Each video's path from the folder that holds them all."""
    try:
        root = os.path.commonpath([entry.video.parent for entry in entries])
    except ValueError:  # they are on several drives, or there are none
        return {entry: entry.video.as_posix() for entry in entries}
    return {entry: entry.video.relative_to(root).as_posix() for entry in entries}


def check_tables(out: Path) -> None:
    for name in (SUMMARY, BY_TIME, REVIEW):
        check_destination(out / name)


def write_tables(
    out: Path, ranked: list[tuple[Entry, Outcome]], names: dict[Entry, str], binned: bool
) -> None:
    good = {entry for entry, outcome in ranked if not outcome.error}
    in_order = {entry: name for entry, name in names.items() if entry in good}
    _join(out / SUMMARY, in_order, binned=False)
    if binned:
        _join(out / BY_TIME, in_order, binned=True)
    elif (out / BY_TIME).exists():  # it would be out of date
        check_destination(out / BY_TIME)
        (out / BY_TIME).unlink()
    lines: list[list[object]] = [["video", "project", "need", "tracks", "reasons"]]
    for entry, outcome in ranked:
        numbers = ["", ""] if outcome.error else [outcome.need, outcome.tracks]
        project = entry.project.name if entry.project.exists() else ""
        reasons = f"failed: {outcome.error}" if outcome.error else "; ".join(outcome.reasons)
        lines.append([guarded(names[entry]), guarded(project), *numbers, guarded(reasons)])
    with _table(out / REVIEW, str(lines).isascii()) as file:
        csv.writer(file, lineterminator="\n").writerows(lines)


def _join(table: Path, names: dict[Entry, str], binned: bool) -> None:
    """Videos may differ in their units and zones, so the columns are those of any."""
    columns, is_ascii = dict.fromkeys(["video", "id"]), "".join(names.values()).isascii()
    for entry in names:
        with entry.rows_file(binned).open(encoding="utf-8", newline="") as file:
            columns |= dict.fromkeys(header := next(csv.reader(file)))
            is_ascii &= "".join(header).isascii() and all(map(str.isascii, file))
    columns.setdefault("distance_px")
    with _table(table, is_ascii) as joined:
        writer = csv.DictWriter(joined, sorted(columns, key="note".__eq__), lineterminator="\n")
        writer.writeheader()
        for entry, name in names.items():
            with entry.rows_file(binned).open(encoding="utf-8", newline="") as file:
                writer.writerows(row | {"video": guarded(name)} for row in csv.DictReader(file))


@contextmanager
def _table(path: Path, is_ascii: bool) -> Iterator[TextIO]:
    encoding = "utf-8" if is_ascii else "utf-8-sig"  # or Excel garbles accents
    with staged(path, ".csv") as partial, partial.open("w", encoding=encoding, newline="") as file:
        yield file
