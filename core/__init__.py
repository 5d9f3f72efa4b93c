"""The engine. It imports no Qt; `covey.core.api` is the way in for Python callers."""

from collections.abc import Callable
from pathlib import Path

from covey.core.errors import CoveyError

PROJECT_SUFFIX = ".covey"
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".wmv", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg"),
    *(".webm", ".h264", ".hevc", ".mjpeg"),
)

Progress = Callable[[float], None]
"""Told the share done, from 0 to 1. It cancels by raising."""


def check_project_name(path: Path) -> None:
    if path.suffix.lower() != PROJECT_SUFFIX:
        raise CoveyError(f"A project's name must end in {PROJECT_SUFFIX}, and {path} does not.")
