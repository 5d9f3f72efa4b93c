"""The joint assignment of tracks to blobs. A blob may take several tracks, as its size allows."""

import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, Blobs, X, Y
from covey.core.tracking.assignment import match
from covey.core.tracking.body_track import BodyTrack

# Gains, in units of log likelihood.
FOUND_GAIN = 5.0
EXPLAINED_GAIN = 7.0  # for each body's worth of a blob that a track accounts for
SHRUNK_COST = 3.0
REACH_LENGTHS = 1.6
MISSING_SHARE, PIECE_REACH = 0.1, 0.85


def assign_to_blobs(
    tracks: list[BodyTrack], spreads_px: np.ndarray, blobs: Blobs, usual_area: float
) -> dict[int, list[BodyTrack]]:
    """The tracks that belong to each blob, by its row in the table. Lost tracks are left out."""
    if not tracks or not len(blobs.table):
        return {}
    expected = np.array([track.expected() for track in tracks])
    lengths, areas = np.array([(track.body.length, track.body.area) for track in tracks]).T
    reaches = REACH_LENGTHS * lengths + 3 * spreads_px
    distances = _distances(expected, lengths, reaches, blobs.table, blobs.pixels)
    near = np.isfinite(distances)

    # One seat per track that a blob could take, each explaining less than the one before.
    seats = np.minimum(near.sum(0), blobs.table["area"] // areas.min() + 2).astype(int)
    blob_of_seat = np.repeat(np.arange(len(seats)), seats)
    rank = np.arange(seats.sum()) - np.repeat(seats.cumsum() - seats, seats)
    blob_areas = blobs.table["area"][blob_of_seat]
    closest_area = areas[distances.argmin(0)][blob_of_seat]
    explained = np.clip((blob_areas - rank * closest_area) / usual_area * 1.5, 0, 1)
    shrunk = np.maximum(np.log(0.6 * areas[:, None] / blob_areas), 0)
    spreads = (spreads_px + 0.05 * lengths)[:, None]
    surprise = 2.5 * np.log1p((distances[:, blob_of_seat] / spreads) ** 2 / 3)
    gains = FOUND_GAIN + EXPLAINED_GAIN * explained - SHRUNK_COST * shrunk - surprise

    owners: dict[int, list[BodyTrack]] = {}
    for track, seat in match(gains):
        owners.setdefault(int(blob_of_seat[seat]), []).append(tracks[track])
    return owners


def stray_pieces(owners: dict[int, list[BodyTrack]], blobs: Blobs) -> dict[int, int]:
    """The labels of unowned blobs that are the rest of an animal cut in two, with its label."""
    pieces: dict[int, int] = {}
    table = blobs.table
    for index, (track, *others) in owners.items():
        missing = track.body.area - table["area"][index]
        if others or missing < MISSING_SHARE * track.body.area:
            continue
        pose = track.expected()
        dx, dy = (table["pose"][:, :2] - pose[:2]).T
        cos, sin = np.cos(pose[ANGLE]), np.sin(pose[ANGLE])
        within = np.abs(dx * cos + dy * sin) < PIECE_REACH * track.body.length
        within &= np.abs(dy * cos - dx * sin) < PIECE_REACH * track.body.width + 1
        within &= table["area"] < missing + 0.3 * track.body.area
        strays = set(np.flatnonzero(within).tolist()) - owners.keys()
        pieces |= {int(table["label"][n]): int(table["label"][index]) for n in strays}
    return pieces


@njit(cache=True, nogil=True)
def _distances(
    poses: np.ndarray,
    lengths: np.ndarray,
    reaches: np.ndarray,
    table: np.ndarray,
    pixels: np.ndarray,
) -> np.ndarray:
    """How far each body's head, middle and tail are from each blob. Infinite if out of reach."""
    distances = np.full((len(poses), len(table)), np.inf)
    for t in range(len(poses)):
        x, y = poses[t, X], poses[t, Y]
        dx, dy = np.cos(poses[t, ANGLE]) * lengths[t] / 3, np.sin(poses[t, ANGLE]) * lengths[t] / 3
        for b in range(len(table)):
            blob = table[b]
            left, top, width, height = blob.box[0], blob.box[1], blob.box[2], blob.box[3]
            if max(left - x, x - left - width, top - y, y - top - height) > reaches[t]:
                continue
            total = 0.0
            for part in (-1, 0, 1):
                nearest = np.inf
                for i in range(blob.first, blob.first + blob.area, 1 + blob.area // 2000):
                    across, down = pixels[i, 0] - x - part * dx, pixels[i, 1] - y - part * dy
                    nearest = min(nearest, across * across + down * down)
                total += np.sqrt(nearest) / 3
            distances[t, b] = total
    return distances
