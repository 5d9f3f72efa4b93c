"""What one animal looks like, measured finely enough to tell it from the others."""

import numpy as np
from numba import njit

from covey.core.foreground.body import ALONG, Body
from covey.core.foreground.sampling import body_maps, own_evidence, sample
from covey.core.foreground.scene import Foreground

SHAPE_BINS, COLOUR_BINS, BANDS = 16, 8, 4
SIZES = ("area", "mass", "length", "width")
LOOK_LENGTH = SHAPE_BINS * BANDS + 3 * COLOUR_BINS + len(SIZES)
_ALONG = np.linspace(ALONG[0], ALONG[-1], 2 * SHAPE_BINS)
_ACROSS = np.linspace(-1, 1, 4 * BANDS)
COLOUR_LEVELS = 60  # grey levels that weigh as much as all of the evidence's range
COLOUR_PRIOR = 4  # samples' worth of the whole body's colour in each bin


def look_vectors(frame: Foreground, blobs: np.ndarray, usual: Body) -> np.ndarray:
    """Outline, shading, colour and size of straightened bodies, with left and right averaged.

    The grid is the usual animal's for all of them, so that a larger animal looks larger. The
    heavier end is put first; if neither is, front and back are averaged too.
    """
    count = len(blobs)
    if not count:
        return np.empty((0, LOOK_LENGTH), np.float32)
    along = _ALONG if usual.is_lopsided else _ALONG - _ALONG.mean()
    maps = body_maps(blobs["pose"], blobs["length"], along * usual.length, _ACROSS * usual.width)
    evidence = own_evidence(frame.evidence, frame.blobs, blobs, maps)
    looks, gains = np.zeros((count, LOOK_LENGTH), np.float32), frame.light.at(blobs["pose"])
    _summarise(evidence, sample(frame.picture, maps), gains, not usual.is_lopsided, looks)
    looks[:, -len(SIZES) :] = np.log([blobs[name] for name in SIZES]).T
    return looks


@njit(cache=True, fastmath=True, error_model="numpy")
def _summarise(
    evidence: np.ndarray, colours: np.ndarray, gains: np.ndarray, both_ways: bool, looks: np.ndarray
) -> None:
    """Fill in each look's mean evidence by band and bin, and then its mean colour by bin."""
    rows, columns = evidence.shape[1:]
    for n in range(len(looks)):
        sums = np.zeros((COLOUR_BINS + 1, 4))  # RGB and weight; the last bin is the whole body
        for row in range(rows):
            band = min(row, rows - 1 - row) // 2
            for column in range(columns):
                value = evidence[n, row, column]
                if value == 0:
                    continue
                weight, other = (
                    min(2 * value, 1.0) ** 2,
                    columns - 1 - column if both_ways else column,
                )
                for place in (column, other):
                    looks[n, band * SHAPE_BINS + place // 2] += value / 16
                    part = place * COLOUR_BINS // len(_ALONG)
                    for c in range(3):
                        sums[part, c] += weight / 2 * colours[n, row, column, c]
                    sums[part, 3] += weight / 2
        for part in range(COLOUR_BINS):
            for c in range(4):
                sums[-1, c] += sums[part, c]
        for part in range(COLOUR_BINS):
            for c in range(3):
                prior = COLOUR_PRIOR * sums[-1, c] / (sums[-1, 3] + 1e-6)
                colour = (sums[part, c] + prior) / (sums[part, 3] + COLOUR_PRIOR) / gains[n]
                looks[n, BANDS * SHAPE_BINS + 3 * part + c] = colour / COLOUR_LEVELS
