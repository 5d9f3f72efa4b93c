"""Comparing rows to the last bit."""

from numpy.lib.recfunctions import repack_fields


def exact(rows):
    """Every field's bytes, without the padding after them, which holds whatever was in memory."""
    return repack_fields(rows).tobytes()
