"""Where to look for a project's video."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from covey.core.project.database import Database


class Places:
    """For each file of the recording: relative to the project, its full path, and its bare name."""

    def __init__(self, database: Database, of_one_file: list[str] | None) -> None:
        self._database = database
        self._folder = database.path.resolve().parent
        self._names: list[list[str]] = database.fact("video_places") or [of_one_file or []]

    def remember(self, paths: list[Path]) -> None:
        names = [self._names_of(path.resolve()) for path in paths]
        if names != self._names:
            self._names = names
            self._database.set_fact("video_places", names)

    def _names_of(self, path: Path) -> list[str]:
        names = [str(path), path.name]
        if path.drive == self._folder.drive:  # forward slashes are understood everywhere
            names.insert(0, Path(os.path.relpath(path, self._folder)).as_posix())
        return names

    def likeliest(self) -> list[Path]:
        """The first place that exists, for each file; else where it was last."""
        return [next(self._existing(names), self._folder / names[-2]) for names in self._names]

    def candidates(self, file_bytes: list[int | None]) -> Iterator[list[Path]]:
        """Sets of files that may be the recording, likeliest first.

        After the known places come files beside the project that have the right size.
        """
        known = [list(dict.fromkeys(self._existing(names))) for names in self._names]
        yield from _in_step(known)
        if len(file_bytes) == len(known):
            renamed = [self._beside(size) for size in file_bytes]
            yield from _in_step([new or old for new, old in zip(renamed, known, strict=True)])

    def _existing(self, names: list[str]) -> Iterator[Path]:
        # Unlike Path.exists, this takes a folder that may not be entered for an absent one.
        places = (self._folder / name for name in names)
        return (place.resolve() for place in places if os.path.exists(place))  # noqa: PTH110

    def _beside(self, file_bytes: int | None) -> list[Path]:
        with suppress(OSError):
            files = sorted(self._folder.iterdir()) if file_bytes else []
            return [file for file in files if file.is_file() and file.stat().st_size == file_bytes]
        return []


def _in_step(choices: list[list[Path]]) -> Iterator[list[Path]]:
    """Every file's first choice, then every file's second, and so on."""
    if all(choices):
        for rank in range(max(map(len, choices))):
            yield [paths[min(rank, len(paths) - 1)] for paths in choices]
