"""A correlation filter on gradients and colour, learnt from one box and confined to it.

It needs no detector, so it can follow an animal that the detector passed over.
"""

import cv2
import numpy as np
from scipy.fft import irfft2, rfft2

from covey.core.boxes import boxes_around, centres_xy

CELLS, CELL_PX, CONTEXT = 32, 3, 2.5  # the patch is CONTEXT boxes wide
ORIENTATIONS, COLOUR_WEIGHTS = 6, np.array([1.5, 4, 4], np.float32)
PEAK_CELLS, SEARCH_CELLS = 1.1, 8
LEARNING_RATE, VELOCITY_MEMORY = 0.04, 0.6
PENALTIES = (5, 15, 20)  # one for each round of ADMM

_OFFSETS = np.fft.fftfreq(CELLS, 1 / CELLS)
_SQUARED = _OFFSETS[:, None] ** 2 + _OFFSETS**2
_WANTED = rfft2(np.exp(-_SQUARED / (2 * PEAK_CELLS**2)).astype(np.float32))
_NEARBY = np.exp(-_SQUARED / (2 * SEARCH_CELLS**2))
_WINDOW = np.outer(*[np.hanning(CELLS + 2)[1:-1]] * 2).astype(np.float32)
_IN_BOX = np.outer(*[np.abs(np.arange(CELLS) - (CELLS - 1) / 2) < 0.475 * CELLS / CONTEXT] * 2)


class CorrelationFilter:
    """Boxes are in the pixels of the pictures that it is given."""

    def __init__(self, picture: np.ndarray, box: np.ndarray) -> None:
        self._box, self._velocity_xy = box, np.zeros(2)
        self._look = _spectra(picture, box)
        self._filter = _solve(self._look)
        self._first_peak = max(self._respond(self._look).max(), 1e-9)

    def locate(self, picture: np.ndarray) -> tuple[np.ndarray, float]:
        """The box on the next picture, and how well it matches, from 0 to about 1."""
        centre, size = centres_xy(self._box) + self._velocity_xy, self._box[2:]
        response = self._respond(_spectra(picture, boxes_around(centre, size))) * _NEARBY
        row, column = np.unravel_index(response.argmax(), response.shape)
        cells = np.array([_peak(response[row], int(column)), _peak(response[:, column], int(row))])
        found = boxes_around(centre + cells * size * CONTEXT / CELLS, size)
        return found, float(response.max() / self._first_peak)

    def learn(self, picture: np.ndarray, box: np.ndarray) -> None:
        step = centres_xy(box) - centres_xy(self._box)
        self._velocity_xy = step + VELOCITY_MEMORY * (self._velocity_xy - step)
        self._look += LEARNING_RATE * (_spectra(picture, box) - self._look)
        self._box, self._filter = box, _solve(self._look)

    def _respond(self, spectra: np.ndarray) -> np.ndarray:
        return irfft2((spectra * self._filter.conj()).sum(0))


def _spectra(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    side = CELLS * CELL_PX
    step = box[2:] * CONTEXT / side
    to_picture = np.column_stack([np.diag(step), centres_xy(box) - step * (side - 1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(picture, to_picture, (side, side), None, flags, cv2.BORDER_REPLICATE)
    colours = cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb).astype(np.float32) / 255
    across, down = (cv2.Sobel(colours[..., 0], -1, n, 1 - n) for n in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    turns = np.linspace(0, 2 * np.pi, ORIENTATIONS, endpoint=False, dtype=np.float32)
    edges = strength * np.maximum(np.cos(2 * angle - turns[:, None, None]), 0) ** 2
    cells = np.array([_pooled(channel) for channel in edges])
    cells /= cv2.blur(cells.sum(0), (3, 3)) + 0.1
    features = np.concatenate([cells, (_pooled(colours) * COLOUR_WEIGHTS).transpose(2, 0, 1)])
    return rfft2((features - features.mean((1, 2), keepdims=True)) * _WINDOW)


def _pooled(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (CELLS, CELLS), interpolation=cv2.INTER_AREA)


def _solve(look: np.ndarray) -> np.ndarray:
    """The filter that gives the wanted peak from the box alone, and not from its surroundings."""
    power, target = np.abs(look) ** 2, look * _WANTED.conj()
    confined, multiplier = rfft2(irfft2(target / (power + 0.01)) * _IN_BOX), np.zeros_like(look)
    for penalty in PENALTIES:
        free = (target + penalty * confined - multiplier) / (power + penalty)
        confined = rfft2(irfft2(free + multiplier / penalty) * _IN_BOX)
        multiplier += penalty * (free - confined)
    return confined


def _peak(line: np.ndarray, index: int) -> float:
    before, top, after = line.take([index - 1, index, index + 1], mode="wrap")
    return _OFFSETS[index] + (before - after) / (2 * min(before - 2 * top + after, -1e-6))
