"""How this video's animals are built: the usual body, and the range of sizes round it."""

import math
from dataclasses import dataclass

import numpy as np

from covey.core.foreground.body import Body, bodies_of, typical
from covey.core.foreground.scene import Foreground

SOLID_PEAK = 0.7  # an animal has at least this much evidence somewhere; a reflection has not
# Areas, as multiples of the usual animal's.
ALIKE_AREA = (0.6, 1.5)
SMALLEST_AREA = 0.35
CLUMP_AREA = 1.45
WHOLE_AREA = 0.8
ODD_SIZE_COST, FAINTNESS_COST = 3, 4  # in detector score


@dataclass(frozen=True)
class Build:
    """`spread` is that of log area: small in a dish, and large in a scene with depth."""

    usual: Body
    spread: float = 0
    least_drawn_area: float = np.inf

    @classmethod
    def learn(cls, drawn: list[Body], frames: list[Foreground]) -> "Build":
        build = cls(typical(drawn))
        for _ in range(2):  # the drawn animal may be the largest or the smallest
            build = cls(typical(drawn + [body for frame in frames for body in build.alike(frame)]))
        blobs = np.concatenate([frame.blobs.table for frame in frames])
        sizes = np.log(blobs["area"][blobs["peak"] > SOLID_PEAK] / build.usual.area)
        sizes = np.append(sizes[np.abs(sizes) < np.log(4)], 0)
        spread = 1.48 * float(np.median(np.abs(sizes - np.median(sizes))))
        return cls(build.usual, spread, min(body.area for body in drawn))

    @property
    def _range(self) -> float:
        return math.exp(2 * self.spread)

    @property
    def smallest_area(self) -> float:
        return min(SMALLEST_AREA, 0.6 / self._range) * min(self.usual.area, self.least_drawn_area)

    @property
    def narrowest_px(self) -> float:
        return self.usual.width * math.sqrt(self.smallest_area / self.usual.area)

    @property
    def least_whole_area(self) -> float:
        """Below this, an animal is partly hidden."""
        return WHOLE_AREA / self._range * min(self.usual.area, self.least_drawn_area)

    @property
    def clump_area(self) -> float:
        """Above this, a blob may be several animals."""
        return max(CLUMP_AREA, self._range) * self.usual.area

    def alike(self, frame: Foreground) -> list[Body]:
        """The blobs of about one animal's size and strength."""
        blobs, reach = frame.blobs.table, math.exp(1.5 * self.spread)
        least, most = min(ALIKE_AREA[0], 1 / reach), max(ALIKE_AREA[1], reach)
        area, length = blobs["area"] / self.usual.area, blobs["length"] / self.usual.length
        alike = (least < area) & (area < most) & (least < length) & (length < most)
        return bodies_of(frame, blobs[alike & (blobs["peak"] > SOLID_PEAK)])

    def oddness(self, area: float, peak: float) -> float:
        """What is taken off the score of something far too small, too large or too faint."""
        small, large = 1.3 * self.smallest_area / area, area / (2 * self.clump_area)
        faintness = max(SOLID_PEAK - peak, 0)
        return ODD_SIZE_COST * math.log(max(small, large, 1)) + FAINTNESS_COST * faintness

    def share_of_foreground(self, frames: list[Foreground]) -> float:
        """How much of a typical frame's foreground could be animals."""
        shares = []
        for blobs in (frame.blobs.table for frame in frames if len(frame.blobs.table)):
            sized = (blobs["area"] > self.smallest_area) & (blobs["width"] < 3 * self.usual.length)
            shares.append(np.average(sized & (blobs["peak"] > SOLID_PEAK), weights=blobs["area"]))
        return float(np.median(shares or [1]))
