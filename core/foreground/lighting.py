"""Changes of light that are broader than any animal."""

from dataclasses import dataclass

import cv2
import numpy as np

from covey.core.foreground.distortion import BLACK_LEVEL

SPAN_BODIES = 4
# The median over a span is taken in two steps: of so many samples a side, then so many blocks.
BLOCK_SAMPLES, SPAN_BLOCKS = 3, 5
MOST_SAMPLES_ACROSS = 100
GAIN_RANGE = (0.25, 4)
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
    def of_samples(cls, ratios: np.ndarray, shape: tuple[int, ...]) -> "Light":
        """The median brightness ratio round each place, over a span that animals do not fill."""
        blocks_wh = [-(-side // BLOCK_SAMPLES) for side in ratios.shape[::-1]]
        blocks = cv2.resize(
            cv2.medianBlur(ratios, BLOCK_SAMPLES), blocks_wh, interpolation=cv2.INTER_NEAREST_EXACT
        )
        # Mirrored borders, because repeating the edge would let an animal there outvote the floor.
        rim = SPAN_BLOCKS // 2
        padded = cv2.copyMakeBorder(blocks, rim, rim, rim, rim, cv2.BORDER_REFLECT_101)
        return cls(
            cv2.medianBlur(padded, SPAN_BLOCKS)[rim:-rim, rim:-rim].clip(*GAIN_RANGE), shape[:2]
        )

    @classmethod
    def between(cls, grey: np.ndarray, usual: np.ndarray, body_px: float) -> "Light":
        """What turns the usual grey picture into this one."""
        step = sample_step(grey.shape, body_px)
        seen, expected = (
            g[step // 2 :: step, step // 2 :: step] + BLACK_LEVEL for g in (grey, usual)
        )
        return cls.of_samples(seen / expected, grey.shape)

    @property
    def is_usable(self) -> bool:
        return 1 / UNUSABLE_GAIN < cv2.mean(self.gains)[0] < UNUSABLE_GAIN

    def stretched(self, rows: int = 0) -> np.ndarray:
        """The gains in each of the picture's columns, and in each row unless fewer are wanted."""
        return cv2.resize(self.gains, (self.shape[1], rows or self.shape[0]))

    def at(self, poses: np.ndarray) -> np.ndarray:
        """The gain at each body, over which it hardly varies."""
        if not len(poses):
            return np.empty(0, np.float32)
        places = (poses[None, :, :2] + 0.5) * self.gains.shape[::-1] / self.shape[::-1] - 0.5
        border = cv2.BORDER_REPLICATE
        return cv2.remap(
            self.gains, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=border
        )[0]
