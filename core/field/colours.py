"""The colours in a box, band by band, as Lu et al. stack them."""

import cv2
import numpy as np

from covey.core.detection.features import COLOUR_BINS, COLOUR_PLACES

BANDS = 3
ROWS_PER_BAND, COLUMNS = 6, 10
INNER_WIDTH, INNER_HEIGHT = 0.6, 0.85  # the rest is mostly background


def colour_bands(picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Square roots of luma and chroma histograms, from the top band of each box down."""
    down = (np.arange(BANDS * ROWS_PER_BAND) + 0.5) / (BANDS * ROWS_PER_BAND) - 0.5
    across = (np.arange(COLUMNS) + 0.5) / COLUMNS - 0.5
    x = boxes[:, :1] + boxes[:, 2:3] * (0.5 + INNER_WIDTH * across)
    y = boxes[:, 1:2] + boxes[:, 3:] * (0.5 + INNER_HEIGHT * down)
    rows, columns = (
        v.astype(int).clip(0, side - 1) for v, side in zip((y, x), picture.shape, strict=False)
    )
    rgb = picture[rows[:, :, None], columns[:, None]].reshape(-1, 1, 3)
    if not len(boxes):
        return np.empty((0, BANDS * 3 * COLOUR_BINS), np.float32)
    ycc = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).reshape(len(boxes), BANDS, -1, 3)
    places = COLOUR_PLACES[np.arange(3), ycc]
    votes = np.maximum(1 - np.abs(places[..., None] - np.arange(COLOUR_BINS, dtype=np.float32)), 0)
    return np.sqrt(votes.mean(2) / (3 * BANDS)).reshape(len(boxes), -1)
