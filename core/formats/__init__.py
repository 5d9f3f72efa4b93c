"""Tracks to and from other tools' formats, one module each.

The names here load on first use, so that a module in `FORMATS` can itself import `cells`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from covey.core.formats.destination import check_destination
    from covey.core.formats.exporting import FORMATS, export
    from covey.core.formats.importing import import_tracks

__all__ = ["FORMATS", "check_destination", "export", "import_tracks"]
_MODULES = {
    "FORMATS": "exporting",
    "export": "exporting",
    "check_destination": "destination",
    "import_tracks": "importing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
