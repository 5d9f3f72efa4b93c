"""The colours of the animal in a box, band by band, as Lu et al. stack them."""

import cv2
import numpy as np
from numba import njit

from covey.core.detection.features import COLOUR_BINS, colour_places

BANDS = 3
ROWS_PER_BAND, COLUMNS = 6, 10
INNER_WIDTH, INNER_HEIGHT = 0.6, 0.85  # the rest is mostly background
BESIDE = (-0.75, -0.62, 0.62, 0.75)  # in widths from the middle
# A colour that is also found beside the box is likely the ground's, and counts for less.
ALIKE_LUMA, ALIKE_CHROMA, GROUND_SHARE, LEAST_WEIGHT = 20.0, 8.0, 0.1, 0.05
# Coats are often dark and dull, so the bins are finest there.
PLACES = colour_places(luma_power=0.5, chroma_spread=14)


def colour_bands(picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Square roots of luma and chroma histograms, from the top band of each box down."""
    if not len(boxes):
        return np.empty((0, BANDS * 3 * COLOUR_BINS), np.float32)
    down = (np.arange(BANDS * ROWS_PER_BAND) + 0.5) / (BANDS * ROWS_PER_BAND) - 0.5
    across = np.append(INNER_WIDTH * ((np.arange(COLUMNS) + 0.5) / COLUMNS - 0.5), BESIDE)
    x = boxes[:, :1] + boxes[:, 2:3] * (0.5 + across)
    y = boxes[:, 1:2] + boxes[:, 3:] * (0.5 + INNER_HEIGHT * down)
    rows, columns = (
        v.astype(int).clip(0, side - 1) for v, side in zip((y, x), picture.shape, strict=False)
    )
    rgb = picture[rows[:, :, None], columns[:, None]].reshape(-1, 1, 3)
    ycc = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).reshape(-1, ROWS_PER_BAND, len(across), 3)
    inside, beside = (part.reshape(len(ycc), -1, 3) for part in np.split(ycc, [COLUMNS], axis=2))
    return np.sqrt(_histograms(inside, beside, PLACES) / (3 * BANDS)).reshape(len(boxes), -1)


@njit(cache=True, fastmath=True, error_model="numpy")
def _histograms(inside: np.ndarray, beside: np.ndarray, places: np.ndarray) -> np.ndarray:
    found = np.zeros((len(inside), 3, COLOUR_BINS), np.float32)
    for band in range(len(inside)):
        total = 0.0
        for n in range(inside.shape[1]):
            ground = 0.0
            for other in range(beside.shape[1]):
                apart = 0.0
                for channel, alike in enumerate((ALIKE_LUMA, ALIKE_CHROMA, ALIKE_CHROMA)):
                    change = float(inside[band, n, channel]) - float(beside[band, other, channel])
                    apart += (change / alike) ** 2
                ground += max(1 - apart / 3, 0.0) ** 2 / beside.shape[1]
            weight = 1 / (1 + (ground / GROUND_SHARE) ** 2) + LEAST_WEIGHT
            total += weight
            for channel in range(3):
                lower, upper_share = divmod(places[channel, inside[band, n, channel]], 1)
                found[band, channel, int(lower)] += weight * (1 - upper_share)
                found[band, channel, int(lower) + 1] += weight * upper_share
        for index in np.ndindex(3, COLOUR_BINS):
            found[band][index] /= total
    return found
