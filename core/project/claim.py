"""Keeping a second Covey out of a project, where SQLite's own lock is not enough.

A POSIX lock ends when its process closes any handle on the file, and Qt's file dialog on Linux
opens each file that it lists. A lock that belongs to one open handle outlasts that.
"""

import os
import struct
import sys
import weakref
from collections.abc import Callable
from pathlib import Path

LOCKED_BYTE = 2**62  # far from the data, and from the bytes that SQLite locks

_claimed_here: set[tuple[int, int]] = set()


class Claim:
    """Raises `BlockingIOError` if the file is claimed. The claim ends with its process."""

    def __init__(self, path: Path) -> None:
        self.release: Callable[[], object] = lambda: None
        if sys.platform == "linux" and os.access(path, os.R_OK | os.W_OK):
            import fcntl

            file = path.stat().st_dev, path.stat().st_ino
            if file in _claimed_here:  # to try the lock would take a handle, and end SQLite's
                raise BlockingIOError
            handle = os.open(path, os.O_RDWR)
            _claimed_here.add(file)
            self.release = weakref.finalize(self, _release, handle, file)
            request = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, LOCKED_BYTE, 1, 0)
            try:
                fcntl.fcntl(handle, fcntl.F_OFD_SETLK, request)
            except OSError as error:
                self.release()
                if isinstance(error, BlockingIOError):  # else the disk has no such locks
                    raise


def _release(handle: int, file: tuple[int, int]) -> None:
    _claimed_here.discard(file)
    os.close(handle)
