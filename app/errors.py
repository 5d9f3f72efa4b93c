"""Putting a failure into words for the user."""

import logging

from covey.core.errors import CoveyError


def explain(error: BaseException) -> str:
    """The error's own sentence if it was meant for users. Any other is logged in full too."""
    if isinstance(error, CoveyError):
        return str(error)
    logging.getLogger("covey").error("Unexpected error", exc_info=error)
    return f"Covey met an unexpected problem ({type(error).__name__}: {error})."
