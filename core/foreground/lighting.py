"""Changes of light that are broader than any animal."""

import cv2
import numpy as np

SPAN_BODIES = 4
SAMPLES_ACROSS_SPAN = 15
LEVELS_PER_DOUBLING = 64


def local_gain(brightness: np.ndarray, body_px: float) -> np.ndarray:
    """The median brightness ratio round each pixel, over a span that animals do not fill."""
    step = max(round(SPAN_BODIES * body_px / SAMPLES_ACROSS_SPAN), max(brightness.shape) // 100, 1)
    coarse = brightness[min(step, len(brightness)) // 2 :: step, ::step]
    coded = np.log2(np.maximum(coarse, 1e-3)) * LEVELS_PER_DOUBLING + 128.5
    # Mirrored borders, because repeating the edge would let an animal there outvote the floor.
    rim = SAMPLES_ACROSS_SPAN // 2
    padded = cv2.copyMakeBorder(
        coded.clip(0, 255).astype(np.uint8), rim, rim, rim, rim, cv2.BORDER_REFLECT_101
    )
    median = cv2.medianBlur(padded, SAMPLES_ACROSS_SPAN)[rim:-rim, rim:-rim].astype(np.float32)
    gain = np.exp2((cv2.blur(median, (3, 3)) - 128) / LEVELS_PER_DOUBLING)
    return cv2.resize(gain, brightness.shape[::-1], interpolation=cv2.INTER_LINEAR)
