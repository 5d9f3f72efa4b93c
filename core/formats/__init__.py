"""Export formats, one module each."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from covey.core.errors import CoveyError
from covey.core.formats.mot import write_mot
from covey.core.formats.table import write_csv
from covey.core.project import PROJECT_SUFFIX, Project

TRUTH_LINE = re.compile(
    rb"(?:[-\d.]+, ?){8}[-\d.]+\r?\n"
)  # ground truth has nine columns; results ten


@dataclass(frozen=True)
class Format:
    """A way to write a project's tracks."""

    title: str
    suffix: str
    write: Callable[[Project, TextIO], None]


FORMATS = {
    "csv": Format("Table (CSV)", ".csv", write_csv),
    "mot": Format("MOTChallenge", ".txt", write_mot),
}


def export(project: Project, format: str, out: Path | str) -> None:
    """Write the tracks to a file, which appears whole or not at all."""
    if format.lower() not in FORMATS:
        raise CoveyError(f"There is no format {format!r}; choose from {', '.join(FORMATS)}.")
    out = Path(out)
    check_destination(out, *project.footage.paths, project.path)
    partial = out.with_name(f".{out.name}.{os.getpid()}.part")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            FORMATS[format.lower()].write(project, file)
        partial.replace(out)
    except OSError as error:
        raise CoveyError(f"{out} cannot be written: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def check_destination(out: Path, *in_use: Path) -> None:
    """Refuse a place where an export cannot go, or would destroy a video or a project."""
    if not out.parent.is_dir():
        raise CoveyError(f"{out} cannot be written: the folder {out.parent} does not exist.")
    if out.is_dir():
        raise CoveyError(f"{out} is a folder; name a file to write.")
    if out.suffix.lower() == PROJECT_SUFFIX or out.resolve() in [p.resolve() for p in in_use]:
        raise CoveyError(f"Exporting to {out} would replace a video or a project.")
    if out.is_file():
        with out.open("rb") as existing:
            start = existing.read(4096)
        if b"\0" in start or TRUTH_LINE.match(start):
            raise CoveyError(f"{out} exists and is not an earlier export; choose another name.")
