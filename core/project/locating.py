"""Which project belongs to a video."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_data_path

from covey.core import PROJECT_SUFFIX
from covey.core.project.project import Project
from covey.core.video import open_video


def default_project_path(video: Path) -> Path:
    """Beside the video or, where that folder is read-only, among the user's own files."""
    video = video.resolve()
    name = (video.name if video.is_dir() else video.stem) + PROJECT_SUFFIX
    if video.with_name(name).exists() or os.access(video.parent, os.W_OK):
        return video.with_name(name)
    folder = (
        user_data_path("Covey") / "projects" / hashlib.sha256(bytes(video.parent)).hexdigest()[:8]
    )
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def open_or_create(path: Path) -> Project:
    """Open a project, or the latest one for a video, which is started if there is none."""
    if path.suffix.lower() == PROJECT_SUFFIX:
        return Project.open(path)
    with open_video(path) as video:
        *taken, free = _places(path)
        for place in reversed(taken):
            project = Project.open(place)
            if project.video_path == path.resolve() and project.footage.fits(video):
                return project
            project.close()  # it is for another video of the same name
        return Project.create(free, video)


def create_another(path: Path) -> Project:
    """A new project for a video, beside any that it has."""
    with open_video(path) as video:
        return Project.create(_places(path)[-1], video)


def _places(video: Path) -> list[Path]:
    """The projects of this video's name, and then the next name free."""
    places = [default_project_path(video)]
    while places[-1].exists():
        places.append(places[0].with_stem(f"{places[0].stem}-{len(places) + 1}"))
    return places
