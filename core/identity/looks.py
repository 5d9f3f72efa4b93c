"""What one animal looks like, measured finely enough to tell it from the others."""

import numpy as np

from covey.core.foreground.blobs import body_maps, sample
from covey.core.foreground.body import ALONG, Body
from covey.core.foreground.scene import Foreground

SHAPE_BINS, COLOUR_BINS, BANDS = 16, 8, 4
SIZES = ("area", "mass", "length", "width")
LOOK_LENGTH = SHAPE_BINS * BANDS + 3 * COLOUR_BINS + len(SIZES)
_ALONG = np.linspace(ALONG[0], ALONG[-1], 2 * SHAPE_BINS)
_ACROSS = np.linspace(-1, 1, 4 * BANDS)
COLOUR_LEVELS = 60  # grey levels that weigh as much as all of the evidence's range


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
    owners = sample(frame.blobs.labels, maps, nearest=True)
    evidence = sample(frame.evidence, maps) * (
        (owners == blobs["label"][:, None, None]) | (owners == 0)
    )
    folded = evidence[:, : 2 * BANDS] + evidence[:, : 2 * BANDS - 1 : -1]
    shape = folded.reshape(count, BANDS, 2, SHAPE_BINS, 2).sum((2, 4)) / 8

    inside = np.minimum(2 * evidence, 1)[..., None] ** 2
    colours = sample(frame.picture, maps) * inside / sample(frame.gain, maps).clip(0.1)[..., None]
    totals = colours.sum(1).reshape(count, COLOUR_BINS, -1, 3).sum(2)
    weights = inside.sum(1).reshape(count, COLOUR_BINS, -1, 1).sum(2)
    overall = totals.sum(1, keepdims=True) / (weights.sum(1, keepdims=True) + 1e-6)
    colour = (totals + 4 * overall) / (weights + 4) / COLOUR_LEVELS

    if not usual.is_lopsided:
        shape, colour = (shape + shape[:, :, ::-1]) / 2, (colour + colour[:, ::-1]) / 2

    sizes = np.log([blobs[name] for name in SIZES]).T
    return np.hstack([shape.reshape(count, -1), colour.reshape(count, -1), sizes]).astype(
        np.float32
    )
