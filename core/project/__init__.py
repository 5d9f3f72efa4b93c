"""A project: the tracker's output and a person's corrections, in one SQLite file."""

from covey.core.project.edits import Example
from covey.core.project.project import PROJECT_SUFFIX, Project
from covey.core.project.rows import ROW, Origin

__all__ = ["PROJECT_SUFFIX", "ROW", "Example", "Origin", "Project"]
