"""A glance at a few frames of a video, and whether its picture has shifted."""

from itertools import pairwise

import cv2
import numpy as np

from covey.core.video import Video

GLANCED_FRAMES = 7
THUMBNAIL_PX = 480
LEAST_AGREEMENT = 0.15  # of two pictures on one shift, for it to be believed


def glance(video: Video, frames: range) -> dict[int, np.ndarray]:
    """Grey pictures from all over a range, by frame."""
    numbers = video.spread(GLANCED_FRAMES, frames)
    return {number: cv2.cvtColor(video.read(number), cv2.COLOR_RGB2GRAY) for number in numbers}


def usual_picture(greys: list[np.ndarray]) -> np.ndarray:
    from covey.core.foreground.ranking import median

    return median(greys)


def thumbnail(grey: np.ndarray) -> np.ndarray:
    scale = min(THUMBNAIL_PX / max(grey.shape), 1)
    size = [max(round(side * scale), 2) for side in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def shift_px(reference: np.ndarray, grey: np.ndarray) -> float:
    """How far a picture lies from a `thumbnail`, in its own pixels. 0 if that cannot be told."""
    first, second = (
        cv2.GaussianBlur(each.astype(np.float32), (3, 3), 0)
        for each in (reference, thumbnail(grey))
    )
    window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
    shift, agreement = cv2.phaseCorrelate(first - first.mean(), second - second.mean(), window)
    believed = agreement > LEAST_AGREEMENT
    return float(np.linalg.norm(shift) * grey.shape[1] / first.shape[1]) if believed else 0.0


def camera_wanders(video: Video, frames: range, limit_px: float) -> bool:
    greys = list(glance(video, frames).values())
    pairs = [*pairwise(greys), (greys[0], greys[-1])]
    # A fast pan leaves frames so far apart with nothing in common.
    soon = cv2.cvtColor(video.read(min(frames.start + 10, frames.stop - 1)), cv2.COLOR_RGB2GRAY)
    pairs.append((cv2.cvtColor(video.read(frames.start), cv2.COLOR_RGB2GRAY), soon))
    return any(shift_px(thumbnail(first), second) > limit_px for first, second in pairs)
