"""Which videos a batch is given, and a project's name for each."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from natsort import natsorted

from covey.core import PROJECT_SUFFIX, VIDEO_SUFFIXES
from covey.core.batch.job import Given, looked_into
from covey.core.batch.ledger import Entry, entries_in, journal_of, size_bytes
from covey.core.errors import CoveyError
from covey.core.formats.destination import is_export
from covey.core.project import Project
from covey.core.video import files_of
from covey.core.video.folder import IMAGE_SUFFIXES
from covey.core.video.stack import is_stack

LONGEST_STEM = 60


def videos_among(paths: Iterable[Path | str]) -> list[Path]:
    """Each recording once, by its first file. A folder stands for those under it."""
    videos: list[Path] = []
    for path in (Path(path).resolve() for path in paths):
        if path.suffix.lower() != PROJECT_SUFFIX:  # a wildcard catches projects too
            videos += _recordings_in(path) or [path]
    return list(dict.fromkeys(files_of(video)[0].resolve() for video in videos))


def _recordings_in(folder: Path) -> list[Path]:
    """The videos under a folder; or failing that, the folders of images."""
    found = folder.rglob("*") if folder.is_dir() else ()
    files = [f for f in found if not any(p[0] == "." for p in f.relative_to(folder).parts)]
    # One that Covey exported, with boxes painted on it, is no trial.
    videos = [
        file for file in files if file.suffix.lower() in VIDEO_SUFFIXES and not is_export(file)
    ]
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    samples = {image.parent: image for image in images}
    of_stacks = {parent for parent, image in samples.items() if is_stack(image)}
    videos += [image for image in images if image.parent in of_stacks]
    of_images = set(samples)
    return natsorted(videos or ({folder} & of_images) or of_images, str)


def enter(videos: list[Path], out: Path) -> list[Entry]:
    """The entries of these videos, and of any others that have a project in the folder."""
    known = {entry.video: entry for entry in entries_in(out)}
    known = _with_moved(known, [video for video in videos if video not in known])
    claimed = {entry.project.name.casefold() for entry in known.values()}
    present = {path.name.casefold() for path in out.iterdir()}
    for video in videos:
        for name in _names(video) if video not in known else ():
            if name.casefold() in claimed:
                continue
            if name.casefold() not in present or _is_made_for(out / name, video):
                known[video] = Entry(video, out / name)
                known[video].note()
                claimed.add(name.casefold())
                break
    wanted = set(videos)
    entries = [entry for entry in known.values() if entry.video in wanted or entry.project.exists()]
    return natsorted(entries, lambda entry: entry.video.as_posix())


def _with_moved(known: dict[Path, Entry], newcomers: list[Path]) -> dict[Path, Entry]:
    """Give an entry whose video has gone the newcomer that is that video, by its contents."""
    for lost in [entry for entry in known.values() if not entry.video.exists()]:
        size = lost.noted_bytes()
        for video in sorted(newcomers, key=lambda video: video.name != lost.video.name):
            if size_bytes(video) == size and _relocated(lost.project, video):
                newcomers.remove(video)
                del known[lost.video]
                known[video] = Entry(video, lost.project)
                known[video].note()
                break
    return known


def _relocated(path: Path, video: Path) -> bool:
    with suppress(CoveyError), Project.open(path) as project:
        project.footage.relocate(files_of(video))
        return True
    return False


def _names(video: Path) -> Iterator[str]:
    stem = (video.name if video.is_dir() else video.stem)[:LONGEST_STEM]
    yield f"{stem}{PROJECT_SUFFIX}"
    stem = f"{stem}-{video.parent.name[:LONGEST_STEM]}"
    yield f"{stem}{PROJECT_SUFFIX}"
    yield from (f"{stem}-{number}{PROJECT_SUFFIX}" for number in count(2))


def _is_made_for(path: Path, video: Path) -> bool:
    """Whether a batch made this project, whose notes have since been lost, for this video."""
    if not journal_of(path).exists():
        with suppress(CoveyError, OSError), looked_into(path) as project:
            return bool(Given.of(project)) and project.video_path == video
    return False
