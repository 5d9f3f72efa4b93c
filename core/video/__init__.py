"""Frame-exact reading of video files, image folders and TIFF stacks."""

import os
from collections.abc import Sequence
from pathlib import Path

from covey.core import Progress
from covey.core.errors import CoveyError
from covey.core.video.chapters import chapters_of
from covey.core.video.container import VideoFile
from covey.core.video.folder import ImageFolder, images_in
from covey.core.video.index import FrameIndex
from covey.core.video.joined import JoinedVideo
from covey.core.video.source import Video
from covey.core.video.stack import TIFF_SUFFIXES, TiffStack, is_stack

__all__ = ["Source", "Video", "files_of", "open_video"]

Source = Path | str | Sequence[Path | str]
"""One file or folder, or the files of one recording in order."""


def files_of(source: Source) -> list[Path]:
    """What a source stands for. A lone GoPro chapter brings the others; a list is kept as it is."""
    if isinstance(source, str | os.PathLike):
        return chapters_of(Path(source))
    return [Path(path) for path in source]


def open_video(
    source: Source, indexes: Sequence[FrameIndex | None] = (), progress: Progress | None = None
) -> Video:
    """Open a recording. Each thread needs a reader of its own.

    `indexes` from an earlier opening save reading the files through again. `progress` is told
    how far that reading has come.
    """
    paths = files_of(source)
    if not paths:
        raise CoveyError("Name at least one video.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise CoveyError("The same file is named twice in one recording.")
    known = indexes if len(indexes) == len(paths) else [None] * len(paths)
    report = progress or (lambda _: None)

    def part(number: int) -> Video:
        return _open_one(
            paths[number], known[number], lambda share: report((number + share) / len(paths))
        )

    return part(0) if len(paths) == 1 else JoinedVideo(map(part, range(len(paths))))


def _open_one(path: Path, index: FrameIndex | None, progress: Progress) -> Video:
    if not path.exists():
        raise CoveyError(f"{path} does not exist.")
    if path.is_dir():
        images = images_in(path)
        if is_stack(images[0]):
            return JoinedVideo(map(TiffStack, images), folder=path)
        return ImageFolder(path, images)
    if not path.is_file():
        raise CoveyError(f"{path} is not a file or a folder.")
    return (
        TiffStack(path)
        if path.suffix.lower() in TIFF_SUFFIXES
        else VideoFile(path, index, progress)
    )
