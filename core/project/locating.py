"""Which project belongs to a video."""

import glob
import hashlib
from contextlib import suppress
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from covey.core import PROJECT_SUFFIX, Progress
from covey.core.errors import CoveyError
from covey.core.project.database import is_vacant, takes_files
from covey.core.project.project import Project
from covey.core.video import Source, files_of, open_video


def default_project_path(video: Path) -> Path:
    """Beside the video or, where that folder is read-only, among the user's own files."""
    video = video.resolve()
    name = (video.name if video.is_dir() else video.stem) + PROJECT_SUFFIX
    if video.with_name(name).exists() or takes_files(video.parent):
        return video.with_name(name)
    folder = (
        user_data_path("Covey") / "projects" / hashlib.sha256(bytes(video.parent)).hexdigest()[:8]
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def open_or_create(
    source: Source, progress: Progress | None = None, besides: Project | None = None
) -> Project:
    """Open a project, or the latest one for a recording, which is started if there is none.

    `besides` is a project that this program has open, and knows to be another recording's.
    """
    paths = files_of(source)
    if len(paths) == 1 and paths[0].suffix.lower() == PROJECT_SUFFIX:
        return Project.open(paths[0])
    for place in reversed(_projects_named_for(paths[0]) if paths[0].exists() else []):
        if besides and besides.path.resolve() == place:
            continue
        try:
            project = Project.open(place)
        except CoveyError:
            if _suits_a_neighbour(place, paths[0]):
                continue
            raise
        if project.footage.paths == [path.resolve() for path in paths]:
            with suppress(CoveyError):
                project.footage.open_at(paths).close()
                return project
        project.close()
    return create_another(paths, progress)


def create_another(source: Source, progress: Progress | None = None) -> Project:
    """A new project for a recording, beside any that it has."""
    with open_video(source, progress=progress) as video:
        return Project.create(vacant_place(video.path), video)


def vacant_place(video: Path) -> Path:
    """A name that comes after those of all the video's projects."""
    first = default_project_path(video)
    taken = [place for place in _projects_named_for(video) if not _suits_a_neighbour(place, video)]
    number = _number(taken[-1], first) + 1 if taken else 1
    places = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(number))
    return next(p for p in places if is_vacant(p) and not _suits_a_neighbour(p, video))


def _projects_named_for(video: Path) -> list[Path]:
    """Oldest first."""
    first = default_project_path(video)
    numbered = first.parent.glob(f"{glob.escape(first.stem)}-*{PROJECT_SUFFIX}")
    found = sorted((_number(place, first), place) for place in (first, *numbered))
    return [place for number, place in found if number and not is_vacant(place)]


def _suits_a_neighbour(place: Path, video: Path) -> bool:
    """As `trial-2.covey` does, if there is a `trial-2.mp4` beside `trial.mp4`."""
    neighbour = video.resolve().with_name(place.stem + video.suffix * video.is_file())
    return neighbour != video.resolve() and neighbour.exists()


def _number(place: Path, first: Path) -> int:
    ending = place.stem.removeprefix(first.stem)[1:]
    return 1 if place == first else int(ending) if ending.isdecimal() else 0
