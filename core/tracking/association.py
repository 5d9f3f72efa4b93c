"""The joint assignment of tracks to blobs. A blob may take several tracks, as its size allows."""

import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, Blobs, X, Y
from covey.core.foreground.posing import stray_surprise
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
    lengths = np.array([track.body.length for track in tracks], float)
    areas = np.array([track.body.area for track in tracks], float)
    reaches = REACH_LENGTHS * lengths + REACH_SPREADS * spreads_px
    distances = _distances(expected, lengths, reaches, blobs.table, blobs.pixels)
    scales = spreads_px + SLACK_LENGTHS * lengths
    gains, blob_of_seat = _seat_gains(distances, scales, areas, blobs.table, float(usual_area))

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


@njit(cache=True, error_model="numpy")
def _seat_gains(
    distances: np.ndarray,
    scales: np.ndarray,
    areas: np.ndarray,
    table: np.ndarray,
    usual_area: float,
) -> tuple[np.ndarray, np.ndarray]:
    """What each track gains in each seat, and each seat's blob.

    A blob has a seat for each track that it could take, each explaining less than the one before.
    """
    seats, nearest = np.zeros(len(table), np.int64), np.zeros(len(table), np.int64)
    for t in range(len(distances)):
        for b in range(len(table)):
            if distances[t, b] < np.inf:
                seats[b] += 1
                if distances[t, b] < distances[nearest[b], b]:
                    nearest[b] = t
    least_area, total = areas.min(), 0
    for b in range(len(table)):
        seats[b] = min(seats[b], int(table[b].area / least_area) + 2)
        total += seats[b]
    gains, blob_of_seat, seat = np.zeros((len(distances), total)), np.empty(total, np.int64), 0
    for b in range(len(table)):
        area = table[b].area
        for rank in range(seats[b]):
            left_over = (area - rank * areas[nearest[b]]) / usual_area / EXPLAINED_SHARE
            gain = FOUND_GAIN + EXPLAINED_GAIN * min(max(left_over, 0.0), 1.0)
            for t in range(len(distances)):
                if distances[t, b] < np.inf:
                    shrunk = max(np.log(SHRUNK_SHARE * areas[t] / area), 0.0)
                    strayed = stray_surprise((distances[t, b] / scales[t]) ** 2)
                    gains[t, seat] = gain - SHRUNK_COST * shrunk - strayed
            blob_of_seat[seat], seat = b, seat + 1
    return gains, blob_of_seat


@njit(cache=True, fastmath={"reassoc", "nnan", "nsz"})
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
        x, y, angle = np.float32(poses[t, X]), np.float32(poses[t, Y]), poses[t, ANGLE]
        dx = np.float32(np.cos(angle) * lengths[t] / 3)
        dy = np.float32(np.sin(angle) * lengths[t] / 3)
        for b in range(len(table)):
            blob = table[b]
            left, top, width, height = blob.box[0], blob.box[1], blob.box[2], blob.box[3]
            if max(left - x, x - left - width, top - y, y - top - height) > reaches[t]:
                continue
            head = middle = tail = np.float32(1e18)
            own = pixels[blob.first : blob.first + blob.area].reshape(-1)
            for i in range(blob.area):
                across, down = np.float32(own[2 * i]) - x, np.float32(own[2 * i + 1]) - y
                head = min(head, (across - dx) * (across - dx) + (down - dy) * (down - dy))
                middle = min(middle, across * across + down * down)
                tail = min(tail, (across + dx) * (across + dx) + (down + dy) * (down + dy))
            distances[t, b] = (np.sqrt(head) + np.sqrt(middle) + np.sqrt(tail)) / 3
    return distances
