"""Which project belongs to a video."""

import hashlib
from contextlib import suppress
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
    for place in reversed(_places(paths[0])[:-1] if paths[0].exists() else []):
        if besides and besides.path.resolve() == place:
            continue
        project = Project.open(place)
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
    return _places(video)[-1]


def _places(video: Path) -> list[Path]:
    """The projects of this video's name, and then the next name free."""
    places = [default_project_path(video)]
    while not is_vacant(places[-1]):
        places.append(places[0].with_stem(f"{places[0].stem}-{len(places) + 1}"))
    return places
