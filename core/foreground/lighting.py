"""Changes of light that are broader than any animal."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from covey.core.foreground.distortion import compared, interleaved
from covey.core.foreground.ranking import sort_columns

SPAN_BODIES = 4
# The median over a span is taken in two steps: of so many samples a side, then so many blocks.
BLOCK_SAMPLES, SPAN_BLOCKS = 3, 5
MOST_SAMPLES_ACROSS = 100
LEAST_GAIN, MOST_GAIN = 0.25, 4.0
GAIN_STEPS = 8192  # whole numbers sort faster
UNUSABLE_GAIN = 3  # a frame this much darker or brighter than usual shows nothing


def sample_step(shape: tuple[int, ...], body_px: float) -> int:
    """How many pixels apart to sample a picture's brightness."""
    wanted = round(SPAN_BODIES * body_px / (BLOCK_SAMPLES * SPAN_BLOCKS))
    return min(max(wanted, max(shape[:2]) // MOST_SAMPLES_ACROSS, 1), *shape[:2])


@dataclass(frozen=True)
class Light:
    """The light's `gains`, as a small image to be stretched over a picture of `shape`."""

    gains: np.ndarray
    shape: tuple[int, ...]

    @classmethod
    def between(cls, picture: np.ndarray, usual: np.ndarray, body_px: float) -> "Light":
        """What turns the usual picture into this one."""
        step = sample_step(picture.shape, body_px)
        return cls(measure_gains(interleaved(picture), interleaved(usual), step), picture.shape[:2])

    @property
    def is_usable(self) -> bool:
        return are_usable(self.gains)

    def stretched(self) -> np.ndarray:
        """The gain at each pixel."""
        return cv2.resize(self.gains, self.shape[::-1])

    def at(self, poses: np.ndarray) -> np.ndarray:
        """The gain at each body, over which it hardly varies."""
        if not len(poses):
            return np.empty(0, np.float32)
        places = (poses[None, :, :2] + 0.5) * self.gains.shape[::-1] / self.shape[::-1] - 0.5
        border = cv2.BORDER_REPLICATE
        return cv2.remap(
            self.gains, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=border
        )[0]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def measure_gains(picture: np.ndarray, usual: np.ndarray, step: int) -> np.ndarray:
    """The median brightness ratio round each place, over a span that animals do not fill."""
    down, across = len(picture) // step, picture.shape[1] // 3 // step
    rows, columns = -(-down // BLOCK_SAMPLES), -(-across // BLOCK_SAMPLES)
    samples = np.empty((BLOCK_SAMPLES**2, rows * columns), np.uint16)
    for row in range(rows * BLOCK_SAMPLES):
        y = min(row, down - 1) * step + step // 2
        for column in range(columns * BLOCK_SAMPLES):
            x = min(column, across - 1) * step + step // 2
            place = row % BLOCK_SAMPLES * BLOCK_SAMPLES + column % BLOCK_SAMPLES
            block = row // BLOCK_SAMPLES * columns + column // BLOCK_SAMPLES
            ratio = compared(picture, usual, y, x)[0]
            samples[place, block] = np.int32(min(max(ratio, LEAST_GAIN), MOST_GAIN) * GAIN_STEPS)
    sort_columns(samples)
    spans, middle = np.empty((SPAN_BLOCKS**2, rows * columns), np.uint16), len(samples) // 2
    for place in range(len(spans)):
        for row in range(rows):
            y = _mirrored(row + place // SPAN_BLOCKS - SPAN_BLOCKS // 2, rows)
            for column in range(columns):
                x = _mirrored(column + place % SPAN_BLOCKS - SPAN_BLOCKS // 2, columns)
                spans[place, row * columns + column] = samples[middle, y * columns + x]
    sort_columns(spans)
    gains = np.empty((rows, columns), np.float32)
    for block in range(gains.size):
        gains[block // columns, block % columns] = spans[len(spans) // 2, block] / GAIN_STEPS
    return gains


@njit(inline="always")
def _mirrored(index: int, count: int) -> int:
    """Repeating the edge instead would let an animal there outvote the floor."""
    return max(count - 1 - abs(count - 1 - abs(index)), 0)


@njit(cache=True, fastmath=True)
def are_usable(gains: np.ndarray) -> bool:
    return 1 / UNUSABLE_GAIN < gains.mean() < UNUSABLE_GAIN


@njit(inline="always", error_model="numpy")
def between_gains(pixel: int, pixels: int, gains: int) -> tuple[int, int, np.float32]:
    """The gains on either side of a pixel, and how near it is to the second."""
    place = max((pixel + 0.5) * gains / pixels - 0.5, 0.0)
    return int(place), min(int(place) + 1, gains - 1), np.float32(place - int(place))


@njit(fastmath=True, error_model="numpy")
def widened(gains: np.ndarray, width: int) -> np.ndarray:
    """The gains in each of a picture's columns."""
    wide = np.empty((len(gains), width), np.float32)
    for x in range(width):
        left, right, share = between_gains(x, width, gains.shape[1])
        for row in range(len(gains)):
            wide[row, x] = gains[row, left] + share * (gains[row, right] - gains[row, left])
    return wide
