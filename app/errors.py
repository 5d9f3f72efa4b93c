"""Putting a failure into words for the user, and into a log for whoever must mend it."""

import logging
import platform
from contextlib import suppress
from importlib.metadata import version
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path

from covey.core.errors import CoveyError

MOST_LOG_BYTES = 1_000_000


def log_path() -> Path:
    return user_log_path("Covey") / "covey.log"


def explain(error: BaseException) -> str:
    """The error's own sentence if it was meant for users. Any other is logged in full too."""
    if isinstance(error, CoveyError):
        return str(error)
    told = f"Covey met an unexpected problem ({type(error).__name__}: {error})."
    with suppress(OSError):
        _log(error)
        told += f" The details are in {log_path()}."
    return told


def _log(error: BaseException) -> None:
    """The file is open only meanwhile, since several Coveys may share it."""
    log_path().parent.mkdir(parents=True, exist_ok=True)
    file = RotatingFileHandler(
        log_path(), "a", MOST_LOG_BYTES, 1, encoding="utf-8", errors="backslashreplace"
    )
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger = logging.getLogger("covey")
    logger.addHandler(file)
    try:
        system = version("covey"), platform.python_version(), platform.platform()
        logger.error("Covey %s, Python %s, %s", *system, exc_info=error)
    finally:
        logger.removeHandler(file)
        file.close()
