"""Frames that were wiped from a file without timestamps, whose loss would shift later times.

Their bytes still take up room, which gives their number roughly. Where keyframes come at a steady
interval, the place of the next one makes it exact.
"""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

BLANKS = bytes(512), b"\xff" * 512  # a sector that was lost, or a page of flash that was erased
NEIGHBOURS = 50  # on either side, to learn how large a frame is there
STEADY_SHARE = 0.8
CHUNK_HEADER = struct.Struct("<4sI")
MOST_SEARCHED_BYTES = 2**26


def lost_before(path: Path, positions: np.ndarray, is_key: np.ndarray, is_avi: bool) -> np.ndarray:
    """For each packet of a raw stream or an AVI file, how many frames were wiped just before it."""
    lost, spans = np.zeros(len(positions), np.int64), np.diff(positions)
    if len(spans) < 2 or positions[0] < 0 or (spans <= 0).any():
        return lost
    is_wiped = _breaks_chain if is_avi else _holds_blank
    with path.open("rb") as file:
        stretches = zip(positions.tolist(), positions[1:].tolist(), strict=False)
        wiped = np.array([is_wiped(file, start, stop) for start, stop in stretches])
    if wiped.mean() > 1 - STEADY_SHARE:  # padding, or pictures that are flat
        return lost
    keys = np.flatnonzero(is_key)
    interval = _steady_interval(keys)
    for packet in np.flatnonzero(wiped).tolist():
        near = np.arange(max(packet - NEIGHBOURS, 0), min(packet + NEIGHBOURS, len(spans)))
        near = near[~wiped[near]]
        if not len(near):
            continue
        kinds = (near[is_key[near] == kind] for kind in (False, True))
        plain_bytes, key_bytes = (spans[kind if len(kind) else near].mean() for kind in kinds)
        spare = spans[packet] - (key_bytes if is_key[packet] else plain_bytes)
        group = keys.searchsorted(packet, "right")
        if interval and 0 < group < len(keys) and wiped[keys[group - 1] : keys[group]].sum() == 1:
            length = keys[group] - keys[group - 1]
            counts = np.arange(-length % interval, spare / plain_bytes + 2 * interval, interval)
            lost_keys = (length + counts) / interval - 1
            wanted_bytes = counts * plain_bytes + lost_keys * (key_bytes - plain_bytes)
            lost[packet + 1] = counts[abs(wanted_bytes - spare).argmin()]
        else:
            lost[packet + 1] = max(round(spare / spans[near].mean()), 0)
    return lost


def _steady_interval(keys: np.ndarray) -> int:
    """Frames from one keyframe to the next, or 0 if that varies."""
    steps = np.diff(keys)
    usual = int(np.median(steps)) if len(steps) > 2 else 0
    return usual if usual and (steps == usual).mean() >= STEADY_SHARE else 0


def _holds_blank(file: BinaryIO, start: int, stop: int) -> bool:
    file.seek(start)
    data = file.read(min(stop - start, MOST_SEARCHED_BYTES))
    return any(blank in data for blank in BLANKS)


def _breaks_chain(file: BinaryIO, start: int, stop: int) -> bool:
    """Whether the lengths of the chunks fail to lead from one picture to the next."""
    while start < stop:
        file.seek(start - CHUNK_HEADER.size)
        name, length = CHUNK_HEADER.unpack(file.read(CHUNK_HEADER.size))
        if not name.strip().isalnum():
            return True
        start += CHUNK_HEADER.size + (4 if name in (b"RIFF", b"LIST") else length + length % 2)
    return start != stop
