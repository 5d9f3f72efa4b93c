"""The one error that users are meant to read."""


class CoveyError(Exception):
    """A problem that the user can fix, told in one sentence that names the cause."""
