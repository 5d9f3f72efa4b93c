"""Keeping a second Covey out of a project, where SQLite's own lock is not enough.

A POSIX lock ends when its process closes any handle on the file, and Qt's file dialog on Linux
opens each file that it lists. A lock that belongs to one open handle outlasts that.
"""

import os
import struct
import sys
import weakref
from contextlib import suppress
from pathlib import Path

LOCKED_BYTE = 2**62  # far from the data, and from the bytes that SQLite locks


class Claim:
    """Raises `BlockingIOError` if the file is claimed. The claim ends with its process."""

    def __init__(self, path: Path) -> None:
        self._release: weakref.finalize[..., Claim] | None = None
        if sys.platform == "linux":
            import fcntl

            try:
                handle = os.open(path, os.O_RDWR)
            except OSError:  # then this process cannot harm it
                return
            self._release = weakref.finalize(self, os.close, handle)
            request = struct.pack("hhqqi", fcntl.F_WRLCK, os.SEEK_SET, LOCKED_BYTE, 1, 0)
            try:
                fcntl.fcntl(handle, fcntl.F_OFD_SETLK, request + bytes(4))
            except OSError as error:
                self.release()
                if isinstance(error, BlockingIOError):  # else the disk has no such locks
                    raise

    def release(self) -> None:
        if self._release:
            with suppress(OSError):
                self._release()
