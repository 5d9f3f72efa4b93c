"""A look at frames from all over the video, to learn what stays put."""

import cv2
import numpy as np

from covey.core.foreground.distortion import BLACK_LEVEL
from covey.core.foreground.lighting import local_gain
from covey.core.foreground.steadying import STILL, Steadier
from covey.core.study.fence import Fence
from covey.core.video import Video

SURVEYED_FRAMES = 21
BODY_WORK_PX = 32  # pictures are shrunk by a whole factor, leaving animals at least this long
MOMENT_FRAMES = 10
NUDGE_PX = 1.0
CHANGED_LEVELS = 20
UNUSABLE_GAIN = 3  # a frame this much darker or brighter than usual shows nothing


def shrink_factor(box: np.ndarray) -> int:
    """By the box's diagonal, which is about the body's length whichever way it lies."""
    return max(int(np.hypot(*box[2:]) / BODY_WORK_PX), 1)


def shrunk(picture: np.ndarray, factor: int) -> np.ndarray:
    height, width = (max(side // factor, 1) for side in picture.shape[:2])
    whole = picture[: height * factor, : width * factor]
    return (
        whole if factor == 1 else cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    )


def grey(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def ranked(images: list[np.ndarray]) -> list[np.ndarray]:
    """The images with each pixel sorted along the list, many times faster than `np.sort`."""
    result = list(images)
    for newest in range(1, len(result)):
        for upper in range(newest, 0, -1):
            pair = result[upper - 1], result[upper]
            result[upper - 1], result[upper] = np.minimum(*pair), np.maximum(*pair)
    return result


def changes_at_once(video: Video, frame: int, factor: int, fence: Fence | None = None) -> float:
    """The share of the picture that changes within a moment, apart from shake and light.

    It spares the survey where the answer is plain, as over running water or in a fast pan.
    """
    other = min(frame + MOMENT_FRAMES, len(video) - 1)
    first, second = (shrunk(video.read(number), factor) for number in (frame, other))
    steadier = Steadier(first, first)
    second = steadier.steadied(second, steadier.motion(second))
    ratio = (grey(second) + BLACK_LEVEL) / (grey(first) + BLACK_LEVEL)
    changes = np.abs(ratio / local_gain(ratio, BODY_WORK_PX) - 1) * (grey(first) + BLACK_LEVEL)
    return _changed_share(changes, _watched(fence, factor))


def _watched(fence: Fence | None, factor: int) -> np.ndarray | None:
    """1 on the working pixels in or by an arena. What goes on elsewhere is not looked at."""
    return shrunk(fence.watched(BODY_WORK_PX * factor), factor) if fence else None


def _changed_share(changes: np.ndarray, watched: np.ndarray | None) -> float:
    changed = changes > CHANGED_LEVELS
    return float(np.mean(changed if watched is None else changed[watched > 0]))


class Survey:
    """Sample pictures at working size, steadied and evenly lit, and their statistics."""

    def __init__(
        self,
        video: Video,
        frames: range,
        factor: int,
        body_px: float,
        fence: Fence | None = None,
    ) -> None:
        self.fence, self.watched = fence, _watched(fence, factor)
        self.factor, self.body_px = factor, body_px / factor
        self.frames = video.spread(SURVEYED_FRAMES, frames)
        self.pictures = [shrunk(video.read(frame), factor) for frame in self.frames]
        self.median = _median(self.pictures)

        # Shake blurs the median, so the picture most like it is the first reference.
        steadier = Steadier(
            min(self.pictures, key=lambda p: cv2.norm(p, self.median, cv2.NORM_L1)), self.median
        )
        motions = [steadier.motion(picture) for picture in self.pictures]
        middle = np.array([*self.median.shape[1::-1], 2]) / 2
        shifts_px = np.linalg.norm((np.array(motions) - STILL) @ middle, axis=1)
        self.shakes = bool(shifts_px.max() > NUDGE_PX or np.median(shifts_px) > 0)
        motions = motions if self.shakes else [STILL] * len(motions)
        steadied = list(map(steadier.steadied, self.pictures, motions))
        self.median = _median(steadied) if self.shakes else self.median
        relit = [picture for picture in map(self.relit, steadied) if picture is not None]
        ranks = ranked(relit or steadied)
        self.median = ranks[len(ranks) // 2]
        self.darkest, self.brightest = ranks[0], ranks[-1]
        self.steadier = Steadier(self.median, self.median)

        changes = [grey(cv2.absdiff(picture, self.median)) for picture in relit or steadied]
        self.noise = cv2.blur(_median(changes).astype(np.float32), (3, 3)) * 1.48
        """Each pixel's standard deviation, in grey levels, not counting passing animals."""
        self.changed_share = float(np.median([_changed_share(c, self.watched) for c in changes]))

    def motion(self, picture: np.ndarray) -> np.ndarray:
        """How the camera has moved, looked for only if it did in the sample."""
        return self.steadier.motion(picture) if self.shakes else STILL

    def relit(self, picture: np.ndarray) -> np.ndarray | None:
        """The picture under the median's light, or None if it is blacked out or flared."""
        ratio = (grey(picture) + BLACK_LEVEL) / (grey(self.median) + BLACK_LEVEL)
        gain = local_gain(ratio, self.body_px)
        if not 1 / UNUSABLE_GAIN < gain.mean() < UNUSABLE_GAIN:
            return None
        lifted = cv2.divide(picture + BLACK_LEVEL, cv2.merge([gain, gain, gain]))
        return cv2.convertScaleAbs(np.maximum(lifted - BLACK_LEVEL, 0))


def _median(images: list[np.ndarray]) -> np.ndarray:
    return ranked(images)[len(images) // 2]
