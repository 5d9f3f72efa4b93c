"""Which files make one recording, and in what order."""

import re
from collections.abc import Iterable
from pathlib import Path

from natsort import natsorted, ns

# Up to HERO5: GOPR0042, GP010042, GP020042. Since: GH010042, GH020042, or GX for HEVC.
_GOPRO = re.compile(r"G(?:OPR|(?P<kind>[PHX])(?P<chapter>\d\d))(?P<take>\d{4})\.MP4", re.IGNORECASE)


def _take_and_chapter(path: Path) -> tuple[str, int]:
    if not (name := _GOPRO.fullmatch(path.name)):
        return path.name, 0
    return f"G{name['take']}{(name['kind'] or 'P').upper()}", int(name["chapter"] or 0)


def in_recording_order(paths: Iterable[Path]) -> list[Path]:
    """As people count, so part2 before part10, and with each GoPro take's chapters together."""
    return natsorted(paths, lambda p: (str(p.parent), *_take_and_chapter(p)), alg=ns.IGNORECASE)


def as_meant(paths: list[Path]) -> list[Path]:
    """The order as typed, unless that is merely the alphabetical one that a wildcard gives."""
    names = [str(path) for path in paths]
    is_alphabetical = names in (sorted(names), sorted(names, key=str.casefold))
    return in_recording_order(paths) if is_alphabetical else paths


def chapters_of(path: Path) -> list[Path]:
    """The unbroken run of GoPro chapters that a file is in, or else the file alone."""
    if not (_GOPRO.fullmatch(path.name) and path.is_file()):
        return [path]
    take, own = _take_and_chapter(path)
    beside = ((file, *_take_and_chapter(file)) for file in path.parent.iterdir())
    chapters = {chapter: file for file, other, chapter in beside if other == take} | {own: path}
    first = last = own
    while first - 1 in chapters:
        first -= 1
    while last + 1 in chapters:
        last += 1
    return [chapters[number] for number in range(first, last + 1)]
