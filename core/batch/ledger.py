"""What a batch's folder remembers of each video, so that nothing finished is opened again."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from pydantic import BaseModel, ValidationError

from covey.core import PROJECT_SUFFIX
from covey.core.video import files_of

FOLDER, SETUP = ".batch", "set-up"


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
    video_bytes: int = 0
    outcome: Outcome | None = None
    bin_s: float | None = None


def size_bytes(video: Path) -> int:
    try:
        files = list(video.iterdir()) if video.is_dir() else files_of(video)
        return max(sum(file.stat().st_size for file in files), 1)
    except OSError:
        return 1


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
        note.video_bytes = size_bytes(self.video) if self.video.exists() else self.noted_bytes()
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

    def noted_bytes(self) -> int:
        """The video's size when it was last seen."""
        note = _read(self._file(".json"))
        return note.video_bytes if note else 0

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


def note_setup(out: Path, setup: Path, bin_s: float | None) -> None:
    note = _Note(places=_places(setup, out), bin_s=bin_s)
    (out / FOLDER / SETUP).write_text(note.model_dump_json(), "utf-8")


def last_bin_s(out: Path) -> float | None:
    note = _read(out / FOLDER / SETUP)
    return note.bin_s if note else None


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
