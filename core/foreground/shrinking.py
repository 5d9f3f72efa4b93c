"""Averaging pictures down by a whole factor."""

import cv2
import numpy as np
from numba import njit

from covey.core.foreground.distortion import interleaved

LARGEST_SUMMED_FACTOR = 16  # a block's sum fits in 16 bits


def shrunk(picture: np.ndarray, factor: int) -> np.ndarray:
    """The mean of each block of bytes. Rows and columns that fill no block are dropped."""
    if factor == 1:
        return picture
    height, width = (max(side // factor, 1) for side in picture.shape[:2])
    # OpenCV is as quick only at halving.
    if picture.ndim == 3 and 2 < factor <= min(LARGEST_SUMMED_FACTOR, *picture.shape[:2]):
        small = np.empty((height, width, 3), np.uint8)
        _average(interleaved(picture), factor, interleaved(small))
        return small
    whole = picture[: height * factor, : width * factor]
    return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)


@njit(cache=True, nogil=True, fastmath=True)
def _average(rows: np.ndarray, factor: int, small: np.ndarray) -> None:
    """Sums are taken at every pixel, not only where wanted, so that they run as vectors."""
    length, share = small.shape[1] * factor, np.float32(1 / factor**2)
    columns, blocks = np.zeros(length + 3 * factor, np.uint16), np.empty(length, np.uint16)
    for y in range(len(small)):
        for x in range(length):
            columns[x] = blocks[x] = 0
        for down in range(factor):
            row = rows[y * factor + down]
            for x in range(length):
                columns[x] += row[x]
        for across in range(factor):
            shifted = columns[3 * across :]
            for x in range(length):
                blocks[x] += shifted[x]
        means, out = columns.view(np.uint8), small[y]
        for x in range(length):
            means[x] = np.int32(np.float32(blocks[x]) * share + np.float32(0.5))
        for x in range(len(out) // 3):
            for c in range(3):
                out[3 * x + c] = means[np.uint64(3 * factor * x + c)]
