"""The joint assignment of tracks to blobs. A blob may take several tracks, as its size allows."""

import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, Blobs, X, Y
from covey.core.tracking.assignment import match
from covey.core.tracking.body_track import BodyTrack

# Gains, in units of log likelihood.
FOUND_GAIN = 5.0
EXPLAINED_GAIN = 7.0  # for each body's worth of a blob that a track accounts for
EXPLAINED_SHARE = 1 / 1.5  # of the usual area; a track that finds so much left gains in full
SHRUNK_COST, SHRUNK_SHARE = 3.0, 0.6
REACH_LENGTHS, REACH_SPREADS, SLACK_LENGTHS = 1.6, 3, 0.05
MISSING_SHARE, PIECE_REACH, MOST_MENDED_AREA = 0.1, 0.85, 1.3


def assign_to_blobs(
    tracks: list[BodyTrack], spreads_px: np.ndarray, blobs: Blobs, usual_area: float
) -> dict[int, list[BodyTrack]]:
    """The tracks that belong to each blob, by its row in the table. Lost tracks are left out."""
    if not tracks or not len(blobs.table):
        return {}
    expected = np.array([track.expected() for track in tracks])
    lengths, areas = np.array([(track.body.length, track.body.area) for track in tracks]).T
    reaches = REACH_LENGTHS * lengths + REACH_SPREADS * spreads_px
    distances = _distances(expected, lengths, reaches, blobs.table, blobs.pixels)
    near, blob_areas = np.isfinite(distances), blobs.table["area"]

    # One seat per track that a blob could take, each explaining less than the one before.
    seats = np.minimum(near.sum(0), blob_areas // areas.min() + 2).astype(int)
    blob_of_seat = np.repeat(np.arange(len(seats)), seats)
    rank = np.arange(len(blob_of_seat)) - (seats.cumsum() - seats)[blob_of_seat]
    left_over = blob_areas[blob_of_seat] - rank * areas[distances.argmin(0)][blob_of_seat]
    explained = np.minimum(np.maximum(left_over / usual_area / EXPLAINED_SHARE, 0), 1)
    t, b = np.nonzero(near)
    shrunk = np.maximum(np.log(SHRUNK_SHARE * areas[t] / blob_areas[b]), 0)
    strays = distances[t, b] / (spreads_px + SLACK_LENGTHS * lengths)[t]
    surprise = 2.5 * np.log1p(strays**2 / 3)  # heavy-tailed, because animals dart
    costs = np.full(near.shape, np.inf)
    costs[t, b] = SHRUNK_COST * shrunk + surprise
    gains = FOUND_GAIN + EXPLAINED_GAIN * explained - costs[:, blob_of_seat]

    owners: dict[int, list[BodyTrack]] = {}
    for track, seat in match(gains):
        owners.setdefault(int(blob_of_seat[seat]), []).append(tracks[track])
    return owners


def stray_pieces(owners: dict[int, list[BodyTrack]], blobs: Blobs) -> dict[int, int]:
    """The labels of unowned blobs that are the rest of an animal cut in two, with its label."""
    table, areas = blobs.table, blobs.table["area"].tolist()
    short = {
        index: track
        for index, (track, *others) in owners.items()
        if not others and areas[index] <= (1 - MISSING_SHARE) * track.body.area
    }
    if not short or len(owners) == len(table):
        return {}
    spare = table[[index not in owners for index in range(len(table))]]
    x, y, angle, _ = np.array([track.expected() for track in short.values()]).T[..., None]
    sizes = [(t.body.length, t.body.width, t.body.area, areas[n]) for n, t in short.items()]
    length, width, area, found = np.array(sizes).T[..., None]
    offsets = (spare["pose"][:, X] - x + 1j * (spare["pose"][:, Y] - y)) * np.exp(-1j * angle)
    within = np.abs(offsets.real) < PIECE_REACH * length
    within &= np.abs(offsets.imag) < PIECE_REACH * width + 1
    within &= spare["area"] + found < MOST_MENDED_AREA * area
    wholes, pieces = np.nonzero(within)
    labels = table["label"][list(short)][wholes]
    return dict(zip(spare["label"][pieces].tolist(), labels.tolist(), strict=True))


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
