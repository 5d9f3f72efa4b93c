"""Putting an export in its place: whole or not at all, and never over other work.

A file's looks cannot tell an export from a person's edited copy of it. So each export leaves a
receipt, named by a hash of its contents, and only what has a receipt is ever replaced.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_data_path

from covey.core.errors import CoveyError
from covey.core.project import PROJECT_SUFFIX

FILE_MANAGER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_destination(out: Path, *in_use: Path, is_folder: bool = False) -> None:
    """Refuse a place where an export cannot go, or would destroy anything but an export."""
    with _explained(out):
        if not out.parent.is_dir():
            raise CoveyError(f"{out} cannot be written: the folder {out.parent} does not exist.")
        place = Path(os.path.realpath(out))
        holds_work = any(path.resolve().is_relative_to(place) for path in in_use)
        if holds_work or place.suffix.lower() == PROJECT_SUFFIX:
            raise CoveyError(f"Exporting to {out} would replace a video or a project.")
        if place.is_dir() and not is_folder:
            raise CoveyError(f"{out} is a folder; name a file to write.")
        if place.is_dir() and place.samefile("."):
            raise CoveyError(f"{place} is the current folder; name a new folder to create.")
        if os.path.lexists(place) and not _is_replaceable(place):
            raise CoveyError(
                f"{out} exists and is not an earlier export, or has been changed since; "
                "choose another name, or delete it first."
            )


def is_export(path: Path) -> bool:
    """Whether Covey wrote this on this computer, and it is unchanged."""
    return all(receipt.exists() for receipt in _receipts(path))


@contextmanager
def staged(out: Path, suffix: str, *in_use: Path) -> Iterator[Path]:
    """Where to create a file or, without a suffix, a folder. It becomes `out` if all goes well."""
    check_destination(out, *in_use, is_folder=not suffix)
    place = out.resolve()
    with _explained(out), _scratch_folder(place.parent) as stage:
        partial, earlier = stage / f"export{suffix}", stage / "earlier"
        yield partial
        if partial.is_file():
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
        receipts = list(_receipts(partial))
        # A long export leaves time for something else to appear there.
        check_destination(out, *in_use, is_folder=not suffix)
        try:
            if place.exists() and partial.is_dir():
                place.rename(earlier)
            partial.replace(place)
        finally:
            if earlier.exists() and not place.exists():
                earlier.rename(place)
    with suppress(OSError):  # without its receipts the export is merely never replaced
        for receipt in receipts:
            receipt.parent.mkdir(parents=True, exist_ok=True)
            receipt.touch()


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """On Windows, what leaves one of `tempfile`'s folders stays unreadable to colleagues."""
    folder = parent / f".covey-{uuid4().hex[:8]}.part"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        may_be_open = isinstance(error, PermissionError) and os.name == "nt"
        advice = " If it is open in another program, close it." * may_be_open
        raise CoveyError(f"{out} cannot be written: {error.strerror or error}.{advice}") from None


def _is_replaceable(place: Path) -> bool:
    if not (place.is_file() or place.is_dir()):
        return False
    is_empty = not (_kept(place.iterdir()) if place.is_dir() else place.stat().st_size)
    return is_empty or is_export(place)


def _receipts(path: Path) -> Iterator[Path]:
    """One for the outline, which spares reading a stranger's gigabytes, and one for the rest."""
    for describe in (_outline, _contents):
        digest = hashlib.sha256(ascii(describe(path)).encode()).hexdigest()[:32]
        yield user_data_path("Covey") / "exports" / digest


def _outline(path: Path) -> object:
    return [inner.name for inner in _kept(path.iterdir())] if path.is_dir() else path.stat().st_size


def _contents(path: Path) -> object:
    if path.is_dir():
        return [(inner.name, _contents(inner)) for inner in _kept(path.iterdir())]
    if path.suffix == ".jpg" or not path.is_file():
        return path.lstat().st_size
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _kept(paths: Iterable[Path]) -> list[Path]:
    return sorted(p for p in paths if p.name not in FILE_MANAGER_LITTER and p.name[:2] != "._")
