"""Covey for Python callers. The command line is a thin layer over these functions."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from covey.core.batch.running import track_like
from covey.core.boxes import Box
from covey.core.engine.engine import Engine
from covey.core.errors import CoveyError
from covey.core.evaluation import Scores
from covey.core.evaluation import evaluate_project as evaluate
from covey.core.formats.exporting import export
from covey.core.formats.importing import import_tracks
from covey.core.project import Project, actions
from covey.core.project.locating import default_project_path
from covey.core.regions.layout import Layout, Scale, read_layout, write_layout
from covey.core.regions.shapes import Grid, Region
from covey.core.review import Review
from covey.core.settings import Settings
from covey.core.study.summary import measure
from covey.core.video import Source, open_video

__all__ = [
    "CoveyError",
    "Engine",
    "Grid",
    "Layout",
    "Project",
    "Region",
    "Review",
    "Scale",
    "Scores",
    "actions",
    "evaluate",
    "export",
    "import_tracks",
    "measure",
    "read_layout",
    "set_up",
    "track",
    "track_like",
    "write_layout",
]

DrawnBox = tuple[int, Sequence[float]]
"""A frame number, and ``x, y, w, h``."""


def set_up(
    video: Source,
    boxes: Iterable[DrawnBox],
    *,
    project: Path | str | None = None,
    animals: int | None = None,
    frames: slice = slice(None),
    fps: float | None = None,
    preset: str = "auto",
    settings: Mapping[str, Any] | None = None,
) -> Project:
    """Create a project that is ready to track, by default beside the video.

    `video` may be a list of the files of one recording. `fps` is the rate at which frames were
    really taken. Bad input raises `CoveyError` before any file is made.
    """
    if not isinstance(frames, slice) or frames.step not in (None, 1):
        raise CoveyError(f"frames must be slice(start, stop), not {frames!r}.")
    chosen = Settings.from_preset(preset).changed({"animals": animals, **(settings or {})})
    with open_video(video) as source:
        wanted = range(frames.start or 0, len(source) if frames.stop is None else frames.stop)
        if not 0 <= wanted.start < min(wanted.stop, len(source)):
            raise CoveyError(
                f"Frames {wanted.start}:{wanted.stop} hold none of the video's {len(source)}."
            )
        examples = [
            actions.add_example(int(frame), source.read(frame), Box(*box)) for frame, box in boxes
        ]
        if not examples:
            raise CoveyError("Give at least one box round an animal.")
        place = project or default_project_path(source.path)
        with Project.creating(place, source, chosen) as created:
            created.frames = range(wanted.start, min(wanted.stop, created.frame_count))
            created.footage.capture_fps = fps
            for example in examples:
                created.do(example)
    return created


def track(project: Project) -> Project:
    """Track all that is left of a project. To follow it frame by frame, use `Engine.run`."""
    with Engine(project) as engine:
        for _ in chain(engine.run(), engine.settle()):
            pass
    return project
