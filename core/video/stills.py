"""What image folders and TIFF stacks share: standing in for a bad image, and deep pixels."""

from abc import abstractmethod
from functools import cached_property
from itertools import chain

import cv2
import numpy as np

from covey.core import limits
from covey.core.errors import CoveyError
from covey.core.video.depth import CONTRAST_FRAMES, Levels, levels_of, to_8_bits
from covey.core.video.source import Video, check_frame
from covey.core.video.timing import ASSUMED_FPS


class Stills(Video):
    """Frames that are each an image of their own."""

    has_clock = False

    def __init__(self, frame_count: int) -> None:
        limits.check_frame_count(frame_count, self.path)
        self.times_s = np.arange(frame_count) / ASSUMED_FPS
        self._stand_in = 0, 0  # the last frame asked for, and the one that was shown for it
        first = self._nearest_sound(0)[1]
        self.size_wh = first.shape[1], first.shape[0]

    @abstractmethod
    def _decode(self, frame: int) -> np.ndarray | None:
        """Grey or RGB, of any depth; or None if the image is damaged."""

    @abstractmethod
    def _name(self, frame: int) -> str: ...

    def read(self, frame: int) -> np.ndarray:
        check_frame(frame, len(self))
        shown, picture = self._nearest_sound(frame)
        if shown != frame:
            self._report_damage(frame)
        if picture.shape[1::-1] != self.size_wh:
            raise CoveyError(f"{self._name(shown)} differs in size from the first image.")
        if picture.dtype != np.uint8:
            picture = to_8_bits(picture, self.levels)
        return cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if picture.ndim == 2 else picture

    @cached_property
    def levels(self) -> Levels:
        frames = self.spread(CONTRAST_FRAMES, range(len(self)))
        return levels_of(self._nearest_sound(frame)[1] for frame in frames)

    def _nearest_sound(self, frame: int) -> tuple[int, np.ndarray]:
        """The frame itself, else the last sound one before it, else the first after it."""
        last, shown = self._stand_in
        known = [frame, shown] if last == frame - 1 else []  # spares a walk back for each
        for other in chain(known, range(frame, -1, -1), range(frame + 1, len(self))):
            if (picture := self._decode(other)) is not None:
                self._stand_in = frame, other
                return other, picture
        raise CoveyError(f"No image in {self.path} can be read.")
