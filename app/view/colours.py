"""The colours of identities and overlays."""

from functools import cache

import numpy as np
from PySide6.QtGui import QColor, qGray

GOLDEN_TURN = 0.381966
DARKEST_UNDER_BLACK = 115
EXAMPLE, DENIED, DETECTION = QColor("#ffd23f"), QColor("#ff5a5f"), QColor("#19f0ff")
DOUBT, VERIFIED, HANDMADE = QColor("#e5002b"), QColor("#00853e"), QColor("#30343b")
UNBOXED, PICKED = QColor("#b8b8b8"), QColor("white")
HALO = QColor(0, 0, 0, 150)
BACKDROP = QColor("#1b1d20")
# Blue to orange, which the common kinds of colour blindness can tell apart.
_LOW_TO_HIGH = np.array([(40, 110, 255), (235, 235, 235), (255, 120, 0)])


@cache
def animal_colour(animal: int) -> QColor:
    return QColor.fromHsvF((0.5 + animal * GOLDEN_TURN) % 1, 0.8 - 0.2 * (animal % 2), 1)


def ink_on(colour: QColor) -> QColor:
    return QColor("black" if qGray(colour.rgb()) > DARKEST_UNDER_BLACK else "white")


def score_colours(scores: np.ndarray) -> np.ndarray:
    """RGB for scores from -1 to 1."""
    channels = [np.interp(scores, (-1, 0, 1), ramp) for ramp in _LOW_TO_HIGH.T]
    return np.column_stack(channels).astype(int)


def tone_curve(brightness: float, contrast: float) -> np.ndarray:
    """A table of 256 levels. Both run from -1 to 1; brightness lifts shadows and clips nothing."""
    levels = np.linspace(0, 1, 256) ** 3.0**-brightness
    return (255 * (0.5 + (levels - 0.5) * 4.0**contrast)).clip(0, 255).round().astype(np.uint8)
