"""Tracks to and from other tools' formats, one module each."""

from covey.core.formats.destination import check_destination
from covey.core.formats.exporting import FORMATS, export
from covey.core.formats.importing import import_tracks

__all__ = ["FORMATS", "check_destination", "export", "import_tracks"]
