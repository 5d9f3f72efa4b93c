"""The passes over every pixel of a frame. Each reads the picture once."""

import numpy as np
from numba import njit

from covey.core.foreground.distortion import BLACK_LEVEL, Triple, distortion
from covey.core.foreground.lighting import Light

THIRD = np.float32(1 / 3)


def sampled_distortions(picture: np.ndarray, floor: np.ndarray, step: int = 1) -> np.ndarray:
    """Two planes: the brightness and the chromaticity distortion of every nth pixel."""
    out = np.empty((2, len(picture) // step, picture.shape[1] // step), np.float32)
    _sample(_flat(picture), _flat(floor), step, out)
    return out


def evidence_of(
    picture: np.ndarray, floor: np.ndarray, light: Light, gate: np.ndarray, cues: np.ndarray
) -> np.ndarray:
    """The strongest cue at each pixel that has changed by more than its `gate`.

    `cues` weighs being darker, brighter, and of another colour.
    """
    evidence, gains = np.empty_like(gate), light.stretched(len(light.gains))
    _fill_evidence(_flat(picture), _flat(floor), gains, gate, cues, evidence)
    return evidence


def blend_relit(
    picture: np.ndarray, light: Light, mask: np.ndarray, rate: float, floor: np.ndarray
) -> None:
    """Move a floor of floats, in place, towards the picture as it would be without the light."""
    gains = light.stretched(len(light.gains))
    _blend(_flat(picture), gains, mask, np.float32(rate), _flat(floor))


@njit(inline="always")
def _compared(seen: np.ndarray, floor: np.ndarray, x: int) -> Triple:
    """A pixel's two distortions and the floor's level, from rows of interleaved channels."""
    red, green, blue = (
        np.float32(floor[3 * x]),
        np.float32(floor[3 * x + 1]),
        np.float32(floor[3 * x + 2]),
    )
    colour = np.float32(seen[3 * x]), np.float32(seen[3 * x + 1]), np.float32(seen[3 * x + 2])
    brightness, chroma = distortion(colour, (red, green, blue), (THIRD, THIRD, THIRD))
    return brightness, chroma, (red + green + blue) * THIRD + BLACK_LEVEL


@njit(inline="always")
def _rows_round(
    gains: np.ndarray, y: int, height: int
) -> tuple[np.ndarray, np.ndarray, np.float32]:
    """The gains above and below a row of the picture, and how near it is to the lower."""
    place = max((y + 0.5) * len(gains) / height - 0.5, 0.0)
    return gains[int(place)], gains[min(int(place) + 1, len(gains) - 1)], np.float32(place % 1)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sample(picture: np.ndarray, floor: np.ndarray, step: int, out: np.ndarray) -> None:
    for row in range(out.shape[1]):
        seen, expected = picture[row * step + step // 2], floor[row * step + step // 2]
        for column in range(out.shape[2]):
            brightness, chroma, _ = _compared(seen, expected, column * step + step // 2)
            out[0, row, column], out[1, row, column] = brightness, chroma


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _fill_evidence(
    picture: np.ndarray,
    floor: np.ndarray,
    gains: np.ndarray,
    gate: np.ndarray,
    cues: np.ndarray,
    evidence: np.ndarray,
) -> None:
    per_darker, per_brighter, per_chroma = cues[0], cues[1], cues[2]
    for y in range(len(gate)):
        upper, lower, down = _rows_round(gains, y, len(gate))
        seen, expected, least, out = picture[y], floor[y], gate[y], evidence[y]
        for x in range(gate.shape[1]):
            brightness, chroma, level = _compared(seen, expected, x)
            change = brightness / (upper[x] + down * (lower[x] - upper[x])) - np.float32(1)
            levels = change * level
            value = max(-change * per_darker, levels * per_brighter, chroma * per_chroma)
            clear = max(abs(levels), np.float32(2) * chroma) > least[x]
            out[x] = value if clear else np.float32(0)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _blend(
    picture: np.ndarray, gains: np.ndarray, mask: np.ndarray, rate: np.float32, floor: np.ndarray
) -> None:
    for y in range(len(mask)):
        upper, lower, down = _rows_round(gains, y, len(mask))
        seen, wanted, out = picture[y], mask[y], floor[y]
        for x in range(mask.shape[1]):
            gain, share = upper[x] + down * (lower[x] - upper[x]), rate * np.float32(wanted[x])
            for c in range(3):
                relit = (np.float32(seen[3 * x + c]) + BLACK_LEVEL) / gain - BLACK_LEVEL
                out[3 * x + c] += share * (max(relit, np.float32(0)) - out[3 * x + c])


def _flat(rgb: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(rgb).reshape(len(rgb), -1)
