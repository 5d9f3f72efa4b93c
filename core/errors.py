"""The errors that users are meant to read."""


class CoveyError(Exception):
    """A problem that the user can fix, told in one sentence that names the cause."""


class VideoNotFoundError(CoveyError):
    """A project's video is missing, or another is in its place. `Footage.relocate` mends that."""
