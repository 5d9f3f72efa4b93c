"""Comparing a frame with the floor, pixel by pixel.

Columns are indexed by unsigned numbers, without which these loops do not run as vectors.
"""

import numpy as np
from numba import njit

from covey.core.foreground.distortion import BLACK_LEVEL, compared, interleaved
from covey.core.foreground.lighting import Light, are_usable, between_gains, measure_gains, widened

TILE_ROWS, TILE_COLUMNS = 8, 32


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def distortions_from(picture: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The brightness and the chromaticity distortion of each pixel of an `interleaved` picture."""
    brightness = np.empty((len(picture), picture.shape[1] // 3), np.float32)
    chroma = np.empty_like(brightness)
    for y in range(len(brightness)):
        for x in range(brightness.shape[1]):
            brightness[y, x], chroma[y, x], _ = compared(picture, floor, y, x)
    return brightness, chroma


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def find_evidence(
    picture: np.ndarray,
    floor: np.ndarray,
    gate: np.ndarray,
    cues: np.ndarray,
    outline: np.float32,
    light_step: int,
    scan_step: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The light's gains, each pixel's evidence, and a mask of that above `outline`.

    Evidence is the strongest cue, where a pixel changed by more than its `gate`. `cues` weighs
    being darker, brighter, and of another colour. Only every `scan_step`th row is searched. What
    passes the outline there is followed until it fades to half of that, and all else is left 0.
    """
    gains, (height, width) = measure_gains(picture, floor, light_step), gate.shape
    evidence, mask = np.zeros(gate.shape, np.float32), np.zeros(gate.shape, np.uint8)
    if not are_usable(gains):
        return gains, evidence, mask
    wide, across, faint = widened(gains, width), -(-width // TILE_COLUMNS), outline / np.float32(2)
    is_listed = np.zeros((-(-height // TILE_ROWS), across), np.bool_)
    tiles, listed, done = np.empty(is_listed.size, np.int64), 0, 0
    run = np.empty(width, np.float32)
    for y in range(min(scan_step // 2, height - 1), height, scan_step):
        _fill_run(picture, floor, wide, gate, cues, y, 0, width, run)
        for left in range(0, width, TILE_COLUMNS):
            if _passes(run, left, min(left + TILE_COLUMNS, width), outline):
                listed = _list_tiles(is_listed, tiles, listed, (y, y), (left, left))
    while done < listed:
        top, left = tiles[done] // across * TILE_ROWS, tiles[done] % across * TILE_COLUMNS
        right, done = min(left + TILE_COLUMNS, width), done + 1
        for y in range(top, min(top + TILE_ROWS, height)):
            _fill_run(picture, floor, wide, gate, cues, y, left, right, run)
            for x in range(np.uint64(left), np.uint64(right)):
                evidence[y, x], mask[y, x] = run[x], run[x] > outline
            if _passes(run, left, right, faint):
                first = max(left - 1, 0) if run[left] > faint else left
                last = min(right, width - 1) if run[right - 1] > faint else left
                rows = max(y - 1, 0), min(y + 1, height - 1)
                listed = _list_tiles(is_listed, tiles, listed, rows, (first, last))
    return gains, evidence, mask


@njit(fastmath=True)
def _passes(run: np.ndarray, left: int, right: int, level: np.float32) -> bool:
    passes = False
    for x in range(np.uint64(left), np.uint64(right)):
        passes |= run[x] > level
    return passes


@njit
def _list_tiles(
    is_listed: np.ndarray, tiles: np.ndarray, listed: int, ys: tuple[int, int], xs: tuple[int, int]
) -> int:
    """Add the tiles that hold these pixels, from the first to the last. Gives the new count."""
    for row in range(ys[0] // TILE_ROWS, ys[1] // TILE_ROWS + 1):
        for column in range(xs[0] // TILE_COLUMNS, xs[1] // TILE_COLUMNS + 1):
            if not is_listed[row, column]:
                is_listed[row, column], tiles[listed] = True, row * is_listed.shape[1] + column
                listed += 1
    return listed


@njit(fastmath=True, error_model="numpy")
def _fill_run(
    picture: np.ndarray,
    floor: np.ndarray,
    gains: np.ndarray,
    gate: np.ndarray,
    cues: np.ndarray,
    y: int,
    left: int,
    right: int,
    run: np.ndarray,
) -> None:
    per_darker, per_brighter, per_chroma = cues[0], cues[1], cues[2]
    upper, lower, down = between_gains(y, len(gate), len(gains))
    for x in range(np.uint64(left), np.uint64(right)):
        brightness, chroma, level = compared(picture, floor, y, x)
        gain = gains[upper, x] + down * (gains[lower, x] - gains[upper, x])
        change = brightness / gain - np.float32(1)
        levels = change * level
        value = max(-change * per_darker, levels * per_brighter, chroma * per_chroma)
        clear = max(abs(levels), np.float32(2) * chroma) > gate[y, x]
        run[x] = value if clear else np.float32(0)


def blend_relit(
    picture: np.ndarray, light: Light, mask: np.ndarray, rate: float, floor: np.ndarray
) -> None:
    """Move a floor of floats, in place, towards the picture as it would be without the light."""
    _blend(interleaved(picture), light.gains, mask, np.float32(rate), interleaved(floor))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _blend(
    picture: np.ndarray, gains: np.ndarray, mask: np.ndarray, rate: np.float32, floor: np.ndarray
) -> None:
    height, width = mask.shape
    wide = widened(gains, width)
    shares, scales = np.empty(3 * width, np.float32), np.empty(3 * width, np.float32)
    for y in range(height):
        upper, lower, down = between_gains(y, height, len(gains))
        for x in range(width):
            share = rate * np.float32(mask[y, x])
            scale = np.float32(1) / (wide[upper, x] + down * (wide[lower, x] - wide[upper, x]))
            for c in range(3):
                shares[3 * x + c], scales[3 * x + c] = share, scale
        for n in range(3 * width):
            relit = (np.float32(picture[y, n]) + BLACK_LEVEL) * scales[n] - BLACK_LEVEL
            floor[y, n] += shares[n] * (max(relit, np.float32(0)) - floor[y, n])
