"""Reading the command line's values as people type them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument

from covey.core.errors import CoveyError

ProjectPath = Annotated[Path, Argument(metavar="P.covey", help="The project.")]
INTERRUPTED = 130  # the exit status after Ctrl+C


def parse_box(text: str) -> tuple[int, list[float]]:
    frame, _, box = text.rpartition(":")
    try:
        x, y, w, h = (float(part) for part in re.split(r"[,\s]+", box.strip("()[] ")))
        return int(frame or 0), [x, y, w, h]
    except ValueError:
        raise CoveyError(f"--box must be X,Y,W,H or FRAME:X,Y,W,H, not {text!r}.") from None


def parse_frames(text: str) -> slice:
    try:
        start, stop = (int(part) if part.strip() else None for part in text.split(":"))
    except ValueError:
        raise CoveyError(f"--frames must be START:STOP, such as 0:500, not {text!r}.") from None
    return slice(start, stop)


def parse_settings(texts: Iterable[str]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for text in texts:
        name, equals, value = (part.strip().lower() for part in text.partition("="))
        if not equals:
            raise CoveyError(f"--set must be NAME=VALUE, such as rho1=0.1, not {text!r}.")
        settings[name.replace("-", "_")] = value
    return settings
