"""A project: the tracker's output and a person's corrections, in one SQLite file."""

from covey.core import PROJECT_SUFFIX
from covey.core.project.edits import Example, Naming
from covey.core.project.project import Project
from covey.core.project.rows import ROW, Origin

__all__ = ["PROJECT_SUFFIX", "ROW", "Example", "Naming", "Origin", "Project"]
