"""HOG, LBP and colour histograms of square windows, from cell maps that the windows share.

A picture is first scaled so that an animal fills `WINDOW_PX`. Windows then start every
`STRIDE_PX`, half a cell, and are named by that grid's ``(row, column)``.
"""

import cv2
import numpy as np
from numba import njit

STRIDE_PX = 4
CELL_PX = 2 * STRIDE_PX
WINDOW_CELLS = 4
WINDOW_PX = WINDOW_CELLS * CELL_PX
WINDOW_STRIDES = WINDOW_PX // STRIDE_PX

ORIENTATIONS, PATTERNS, COLOUR_BINS = 9, 10, 8
# Channels of a cell map.
HOG = 0
LBP = HOG + ORIENTATIONS
COLOUR = LBP + PATTERNS
GREY = COLOUR + 3 * COLOUR_BINS
GREY_SQUARED = GREY + 1
CHANNELS = GREY_SQUARED + 1

BLOCK_LENGTH = 4 * ORIENTATIONS
HOG_LENGTH = (WINDOW_CELLS - 1) ** 2 * BLOCK_LENGTH
HISTOGRAM_LENGTH = GREY - LBP
FEATURE_LENGTH = HOG_LENGTH + 2 * HISTOGRAM_LENGTH
# What makes four cells' patterns, and their three colour histograms, each sum to a half.
_HISTOGRAM_SHARES = np.repeat([1 / 8, 1 / 24], [PATTERNS, 3 * COLOUR_BINS]).astype(np.float32)
# Without a floor, block normalisation blows a blank floor's noise up into texture.
GRADIENT_NOISE_FLOOR = 4.0


def colour_places(luma_power: float = 1, chroma_spread: float = 24) -> np.ndarray:
    """Where each luma and chroma value falls among the bins. Natural colours are pale."""
    level = np.arange(256)
    luma = (level / 255) ** luma_power
    chroma = 0.5 + np.tanh((level - 128) / chroma_spread) / 2
    return (np.stack([luma, chroma, chroma]) * (COLOUR_BINS - 1.001)).astype(np.float32)


def _uniform_patterns() -> np.ndarray:
    """The rotation-invariant uniform class of each 8-bit local binary pattern."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    changes = (bits != np.roll(bits, 1, axis=1)).sum(1)
    return np.where(changes <= 2, bits.sum(1), PATTERNS - 1).astype(np.uint8)


COLOUR_PLACES, _UNIFORM_PATTERNS = colour_places(), _uniform_patterns()


def cell_map(rgb: np.ndarray) -> np.ndarray:
    """Per-pixel means over the cell that starts at each stride: ``(rows, columns, CHANNELS)``."""
    ycc = cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)
    grey = cv2.extractChannel(ycc, 0).astype(np.float32)
    across = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1)
    down = cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    magnitude, degrees = cv2.cartToPolar(across, down, angleInDegrees=True)
    codes = _pattern_codes(cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_CONSTANT))
    quarters = _sum_quarter_cells(ycc, magnitude, degrees, codes, COLOUR_PLACES, _UNIFORM_PATTERNS)
    halves = quarters[:-1] + quarters[1:]
    return (halves[:, :-1] + halves[:, 1:]) / np.float32(CELL_PX**2)


def describe(
    cells: np.ndarray, windows: np.ndarray, noise_floor: float = GRADIENT_NOISE_FLOOR
) -> np.ndarray:
    """Features of the windows at ``(row, column)``, shape ``(n, FEATURE_LENGTH)``.

    HOG with L2-Hys blocks comes first. Then the square roots of the LBP and colour histograms
    follow, of the whole window and of its middle. Each of the three has about unit length.
    """
    features = np.empty((len(windows), FEATURE_LENGTH), np.float32)
    blocks = np.empty((*cells.shape[:2], BLOCK_LENGTH + HISTOGRAM_LENGTH), np.float32)
    windows, is_known = np.ascontiguousarray(windows, np.int64), np.zeros(cells.shape[:2], bool)
    _describe(cells, windows, float(noise_floor), blocks, is_known, features)
    return features


def region_offsets(steps: np.ndarray) -> np.ndarray:
    """The pixels of a region that holds windows at these steps, in strides from its middle."""
    side = WINDOW_PX + 2 * int(np.abs(steps).max()) * STRIDE_PX
    return (np.arange(side) - (side - 1) / 2) / STRIDE_PX


def describe_regions(regions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Features ``(regions, steps, d)`` of windows ``(row, column)`` steps from each middle."""
    count, side = regions.shape[:2]
    if not count:
        return np.empty((0, len(steps), FEATURE_LENGTH), np.float32)
    # The regions are stacked into one tall picture, which gets one cell map.
    cells = cell_map(regions.reshape(-1, side, 3))
    windows = steps + np.abs(steps).max() + np.arange(count)[:, None, None] * (side // STRIDE_PX, 0)
    return describe(cells, windows.reshape(-1, 2)).reshape(count, len(steps), -1)


@njit(cache=True, nogil=True)
def _pattern_codes(padded: np.ndarray) -> np.ndarray:
    """Eight neighbours on a circle of radius 1, the diagonal ones interpolated."""
    far, side = np.float32(0.5), np.float32(np.sqrt(0.5) - 0.5)
    codes = np.empty((padded.shape[0] - 2, padded.shape[1] - 2), np.uint8)
    for y in range(codes.shape[0]):
        above, level, below = padded[y], padded[y + 1], padded[y + 2]
        for x in range(codes.shape[1]):
            centre = level[x + 1]
            north, south = above[x + 1] - centre, below[x + 1] - centre
            west, east = level[x] - centre, level[x + 2] - centre
            codes[y, x] = (
                (east >= 0)
                | (far * (above[x + 2] - centre) + side * (north + east) >= 0) << 1
                | (north >= 0) << 2
                | (far * (above[x] - centre) + side * (north + west) >= 0) << 3
                | (west >= 0) << 4
                | (far * (below[x] - centre) + side * (south + west) >= 0) << 5
                | (south >= 0) << 6
                | (far * (below[x + 2] - centre) + side * (south + east) >= 0) << 7
            )
    return codes


@njit(cache=True, nogil=True)
def _sum_quarter_cells(
    ycc: np.ndarray,
    magnitude: np.ndarray,
    degrees: np.ndarray,
    codes: np.ndarray,
    colour_bins: np.ndarray,
    patterns: np.ndarray,
) -> np.ndarray:
    rows, columns = ycc.shape[0] // STRIDE_PX, ycc.shape[1] // STRIDE_PX
    sums = np.zeros((rows, columns, CHANNELS), np.float32)
    one, per_degree = np.float32(1), np.float32(ORIENTATIONS / 180)
    for y in range(rows * STRIDE_PX):
        row = np.uint32(y // STRIDE_PX)
        for x in range(columns * STRIDE_PX):
            column = np.uint32(x // STRIDE_PX)  # unsigned indices need no test for wrapping round
            orientation = np.uint32(degrees[y, x] * per_degree + np.float32(1e-4)) % ORIENTATIONS
            sums[row, column, np.uint32(HOG + orientation)] += magnitude[y, x]
            sums[row, column, np.uint32(LBP + patterns[codes[y, x]])] += one
            for channel in range(3):
                place = colour_bins[channel, ycc[y, x, channel]]
                lower = np.uint32(place)
                index, upper_share = (
                    COLOUR + channel * COLOUR_BINS + lower,
                    place - np.float32(lower),
                )
                sums[row, column, np.uint32(index)] += one - upper_share
                sums[row, column, np.uint32(index + 1)] += upper_share
            grey = np.float32(ycc[y, x, 0])
            sums[row, column, GREY] += grey
            sums[row, column, GREY_SQUARED] += grey * grey
    return sums


@njit(cache=True, nogil=True, fastmath=True)
def _describe(
    cells: np.ndarray,
    windows: np.ndarray,
    floor: float,
    blocks: np.ndarray,
    is_known: np.ndarray,
    features: np.ndarray,
) -> None:
    """Windows share blocks, so each is worked out when it is first wanted."""
    last = WINDOW_CELLS - 1
    for n in range(len(windows)):
        top, left, out = windows[n, 0], windows[n, 1], features[n]
        whole, middle = out[HOG_LENGTH:-HISTOGRAM_LENGTH], out[-HISTOGRAM_LENGTH:]
        for c in range(HISTOGRAM_LENGTH):
            whole[c] = 0
        for place in range(last**2):
            down, across = place // last, place % last
            y, x = top + 2 * down, left + 2 * across
            block, hog = blocks[y, x], out[place * BLOCK_LENGTH :]
            if not is_known[y, x]:
                _fill_block(cells, y, x, floor, block)
                is_known[y, x] = True
            for i in range(BLOCK_LENGTH):
                hog[i] = block[i]
            if down != 1 and across != 1:  # the four corner blocks tile the window
                for c in range(HISTOGRAM_LENGTH):
                    whole[c] += block[BLOCK_LENGTH + c]
        central = blocks[top + 2, left + 2, BLOCK_LENGTH:]
        for c in range(HISTOGRAM_LENGTH):
            whole[c] = np.sqrt(whole[c] * np.float32(0.25))
        for c in range(HISTOGRAM_LENGTH):
            middle[c] = np.sqrt(central[c])


@njit(fastmath=True)
def _fill_block(cells: np.ndarray, y: int, x: int, floor: float, block: np.ndarray) -> None:
    """Four cells' normalised gradients, and then their mean histograms."""
    _normalise_block(cells, y, x, floor, block[:BLOCK_LENGTH])
    a, b, c, d = cells[y, x], cells[y, x + 2], cells[y + 2, x], cells[y + 2, x + 2]
    for i in range(LBP, GREY):
        block[BLOCK_LENGTH + i - LBP] = (a[i] + b[i] + c[i] + d[i]) * _HISTOGRAM_SHARES[i - LBP]


@njit(fastmath=True)
def _normalise_block(cells: np.ndarray, y: int, x: int, floor: float, block: np.ndarray) -> None:
    energy = np.float32(0)
    for cell in range(4):
        for o in range(ORIENTATIONS):
            value = cells[y + 2 * (cell // 2), x + 2 * (cell % 2), HOG + o]
            block[cell * ORIENTATIONS + o] = value
            energy += value * value
    ceiling, clipped = np.float32(0.2 * np.sqrt(energy)), np.float32(0)
    for i in range(len(block)):
        block[i] = min(block[i], ceiling)
        clipped += block[i] * block[i]
    strength = energy / (energy + floor**2 + 1e-12)
    scale = np.float32(np.sqrt(strength / (clipped + 1e-12)) / (WINDOW_CELLS - 1))
    for i in range(len(block)):
        block[i] *= scale
