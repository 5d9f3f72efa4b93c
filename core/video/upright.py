"""From a decoded picture to the one that people see."""

from copy import copy
from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from covey.core.video.depth import Levels, to_8_bits

ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
SQUARE_ENOUGH = 0.01  # scaling a video to an even size leaves such a remainder in its tag
MOST_STRETCH = 4.0  # a tag beyond this is an error


class Uprighter:
    """Converts to RGB, keeps one field of an interlaced picture, and turns it upright."""

    def __init__(self, first: av.VideoFrame, pixel_aspect: Fraction | None) -> None:
        self._reformatter = VideoReformatter()
        self.levels: Levels | None = None
        """Set for 16-bit grey, whose contrast is stretched."""
        self._coded_wh = width, height = first.width, first.height
        self._quarter_turns = round(first.rotation / 90) % 4
        aspect = float(pixel_aspect or 1)
        if abs(aspect - 1) < SQUARE_ENOUGH or not 1 / MOST_STRETCH <= aspect <= MOST_STRETCH:
            aspect = 1
        # Only ever stretch, so that no detail is lost.
        square_wh = round(width * max(aspect, 1)), round(height / min(aspect, 1))
        self.stored_size_wh, self.square_size_wh = map(self._turned, (self._coded_wh, square_wh))

    def twin(self) -> "Uprighter":
        """One for another thread."""
        twin = copy(self)
        twin._reformatter = VideoReformatter()
        return twin

    def _turned(self, size_wh: tuple[int, int]) -> tuple[int, int]:
        return size_wh[::-1] if self._quarter_turns % 2 else size_wh

    def __call__(self, picture: av.VideoFrame, size_wh: tuple[int, int]) -> np.ndarray:
        layout = "gray16le" if self.levels else "rgb24"
        converted = self._reformatter.reformat(picture, *self._coded_wh, layout, threads=1)
        rgb: np.ndarray = converted.to_ndarray()
        if self.levels:
            rgb = cv2.cvtColor(to_8_bits(rgb, self.levels), cv2.COLOR_GRAY2RGB)
        if picture.interlaced_frame and len(rgb) > 2:
            rgb = _top_field(rgb)
        if self._quarter_turns:
            rgb = cv2.rotate(rgb, ROTATIONS[self._quarter_turns])
        if size_wh != self.stored_size_wh:
            rgb = cv2.resize(rgb, size_wh)
        # An RGB stream needs no conversion, and the decoder may still depend on its picture.
        return rgb.copy() if converted is picture else np.ascontiguousarray(rgb)


def _top_field(rgb: np.ndarray) -> np.ndarray:
    """The other field is of another moment. Using no other frame keeps this one reproducible."""
    whole, top = rgb.copy(), rgb[::2]
    whole[1:-1:2] = cv2.addWeighted(top[:-1], 0.5, top[1:], 0.5, 0)
    whole[-1] = top[-1]
    return whole
