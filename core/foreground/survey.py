"""A look at frames from all over the video, to learn what stays put."""

from functools import partial

import cv2
import numpy as np

from covey.core.cores import on_all_cores
from covey.core.foreground.distortion import BLACK_LEVEL
from covey.core.foreground.evidence import blend_relit
from covey.core.foreground.lighting import Light
from covey.core.foreground.ranking import median, ranked
from covey.core.foreground.shrinking import shrunk
from covey.core.foreground.steadying import STILL, Steadier
from covey.core.regions.fence import Fence
from covey.core.video import Video

SURVEYED_FRAMES = 21
BODY_WORK_PX = 32  # pictures are shrunk by a whole factor, leaving animals at least this long
MOMENT_FRAMES = 6
NUDGE_PX = 1.0
CHANGED_LEVELS = 20


def shrink_factor(box: np.ndarray) -> int:
    """By the box's diagonal, which is about the body's length whichever way it lies."""
    return max(int(np.hypot(*box[2:]) / BODY_WORK_PX), 1)


def grey(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def changes_at_once(video: Video, frame: int, factor: int, fence: Fence | None = None) -> float:
    """The share of the picture that changes within a moment, apart from shake and light.

    It spares the survey where the answer is plain, as over running water or in a fast pan. Only
    what differs from two later frames counts, so that an animal counts once and not where it goes.
    """
    numbers = [min(frame + n * MOMENT_FRAMES, len(video) - 1) for n in range(3)]
    first, *later = (shrunk(video.read(number), factor) for number in numbers)
    steadier, before, changes = Steadier(first, first), grey(first), []
    for picture in later:
        after = steadier.steadied(picture, steadier.motion(picture))
        gain = Light.between(after, first, BODY_WORK_PX).stretched()
        changes.append(np.abs((grey(after) + BLACK_LEVEL) / gain - (before + BLACK_LEVEL)))
    return _changed_share(np.minimum(*changes), _watched(fence, factor))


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
        self.pictures = video.read_all(self.frames, partial(shrunk, factor=factor))
        self.median = median(self.pictures)

        # Shake blurs the median, so the picture most like it is the first reference.
        steadier = Steadier(
            min(self.pictures, key=lambda p: cv2.norm(p, self.median, cv2.NORM_L1)), self.median
        )
        motions = on_all_cores(steadier.motion, self.pictures)
        middle = np.array([*self.median.shape[1::-1], 2]) / 2
        shifts_px = np.linalg.norm((np.array(motions) - STILL) @ middle, axis=1)
        self.shakes = bool(shifts_px.max() > NUDGE_PX or np.median(shifts_px) > 0)
        motions = motions if self.shakes else [STILL] * len(motions)
        steadied = list(map(steadier.steadied, self.pictures, motions))
        self.median = median(steadied) if self.shakes else self.median
        relit = [picture for picture in on_all_cores(self.relit, steadied) if picture is not None]
        relit = relit or steadied
        self.darkest, self.median, self.brightest = ranked(relit, [0, len(relit) // 2, -1])
        self.steadier = Steadier(self.median, self.median)

        changes = [grey(cv2.absdiff(picture, self.median)) for picture in relit]
        self.noise = cv2.blur(median(changes).astype(np.float32), (3, 3)) * 1.48
        """Each pixel's standard deviation, in grey levels, not counting passing animals."""
        self.changed_share = float(np.median([_changed_share(c, self.watched) for c in changes]))

    def motion(self, picture: np.ndarray) -> np.ndarray:
        """How the camera has moved, looked for only if it did in the sample."""
        return self.steadier.motion(picture) if self.shakes else STILL

    def relit(self, picture: np.ndarray) -> np.ndarray | None:
        """The picture under the median's light, or None if it is blacked out or flared."""
        light = Light.between(picture, self.median, self.body_px)
        if not light.is_usable:
            return None
        relit = np.zeros(picture.shape, np.float32)
        blend_relit(picture, light, np.ones(picture.shape[:2], np.uint8), 1, relit)
        return cv2.convertScaleAbs(relit)
