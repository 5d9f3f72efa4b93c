"""Frame-exact reading of video files and image folders."""

from pathlib import Path

from covey.core.errors import CoveyError
from covey.core.video.container import VideoFile
from covey.core.video.folder import ImageFolder
from covey.core.video.source import Video

__all__ = ["Video", "open_video"]


def open_video(path: Path | str) -> Video:
    """Open a video file or a folder of images. Each thread needs a reader of its own."""
    path = Path(path)
    if not path.exists():
        raise CoveyError(f"{path} does not exist.")
    return ImageFolder(path) if path.is_dir() else VideoFile(path)
