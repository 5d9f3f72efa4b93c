"""Which project belongs to a video."""

import hashlib
import os
from itertools import count
from pathlib import Path

from platformdirs import user_data_path

from covey.core.project.project import PROJECT_SUFFIX, Project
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
    """Open a project, or the one for a video, which is started if there is none."""
    if path.suffix.lower() == PROJECT_SUFFIX:
        return Project.open(path)
    with open_video(path) as video:
        place = first = default_project_path(path)
        numbers = count(2)
        while place.exists():
            project = Project.open(place)
            if project.video_path == path.resolve() and project.fits(video):
                return project
            project.close()  # it is for another video of the same name
            place = first.with_stem(f"{first.stem}-{next(numbers)}")
        return Project.create(place, video)
