"""The shape of one animal, in a frame aligned to its body."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numba import njit

from covey.core.foreground.blobs import turned_round
from covey.core.foreground.sampling import body_frame, body_maps, own_evidence, place_on
from covey.core.foreground.scene import Foreground

# The template's grid, in body lengths and body widths.
ALONG = np.linspace(-0.85, 0.65, 22)
ACROSS = np.linspace(-1.0, 1.0, 11)
LOPSIDED_TAPER = 0.2


@dataclass(slots=True)
class Body:
    """A pose, a size, and a `template` of evidence on the grid `ACROSS` × `ALONG`.

    Bodies are shared, so change none in place.
    """

    pose: np.ndarray
    length: float
    width: float
    area: float
    template: np.ndarray
    _taper: float | None = field(default=None, repr=False)

    @property
    def mass(self) -> float:
        """The evidence summed over the body."""
        cell = (ALONG[1] - ALONG[0]) * (ACROSS[1] - ACROSS[0]) * self.length * self.width
        return float(self.template.sum() * cell)

    @property
    def taper(self) -> float:
        """How much heavier the front is than the rear: the skew along the body, negated."""
        if self._taper is None:
            self._taper = _taper(self.template)
        return self._taper

    @property
    def is_lopsided(self) -> bool:
        """Whether shape alone tells one end from the other."""
        return self.taper > LOPSIDED_TAPER

    def at(self, pose: np.ndarray) -> "Body":
        return Body(pose, self.length, self.width, self.area, self.template, self._taper)

    def scaled(self, factor: float) -> Self:
        length, width = self.length * factor, self.width * factor
        return replace(self, length=length, width=width, area=self.area * factor**2)

    def turned(self) -> "Body":
        """The same body, taken to face the other way."""
        columns = np.interp(-ALONG, ALONG, np.arange(len(ALONG))).round().astype(int)
        template = np.ascontiguousarray(self.template[::-1, columns])
        return Body(turned_round(self.pose), self.length, self.width, self.area, template)

    def blended(self, seen: "Body", share: float) -> "Body":
        """Take this share of the shape that was seen."""
        return Body(
            self.pose,
            self.length + share * (seen.length - self.length),
            self.width + share * (seen.width - self.width),
            self.area + share * (seen.area - self.area),
            self.template + np.float32(share) * (seen.template - self.template),
        )

    def box(self, outline: float) -> np.ndarray:
        return _box(self.pose, self.length, self.width, self.template, outline)


def bodies_of(frame: Foreground, blobs: np.ndarray, poses: np.ndarray | None = None) -> list[Body]:
    """Each blob taken as one whole animal."""
    poses = blobs["pose"] if poses is None else poses
    maps = _grids(poses, blobs["length"], blobs["width"])
    templates = np.minimum(own_evidence(frame.evidence, frame.blobs, blobs, maps), 1)
    templates *= templates > frame.outline / 2
    sizes = zip(*(blobs[name].tolist() for name in ("length", "width", "area")), strict=True)
    return [
        Body(pose, length, width, area, template)
        for pose, (length, width, area), template in zip(
            poses.copy(), sizes, templates, strict=True
        )
    ]


def typical(bodies: list[Body]) -> Body:
    length, width, area = np.median(
        [(body.length, body.width, body.area) for body in bodies], axis=0
    )
    template = np.median([body.template for body in bodies], axis=0)
    return Body(np.zeros(4), length, width, area, (template + template[::-1]) / 2)


@njit(cache=True, fastmath=True, error_model="numpy")
def _taper(template: np.ndarray) -> float:
    mass = first = second = third = 1e-9
    for column in range(len(ALONG)):
        weight, u = 0.0, ALONG[column]
        for row in range(len(ACROSS)):
            weight += template[row, column]
        mass, first = mass + weight, first + weight * u
        second, third = second + weight * u * u, third + weight * u * u * u
    mean = first / mass
    variance = max(second / mass - mean * mean, 0.0) + 1e-9
    return -(third / mass - 3 * mean * variance - mean * mean * mean) / variance**1.5


@njit(cache=True, fastmath=True, error_model="numpy")
def _box(
    pose: np.ndarray, length: float, width: float, template: np.ndarray, outline: float
) -> np.ndarray:
    least, frame = min(outline, template.max()), body_frame(pose, length)
    left, top, right, bottom = 1e9, 1e9, -1e9, -1e9
    for row in range(len(ACROSS)):
        for column in range(len(ALONG)):
            if template[row, column] >= least:
                x, y = place_on(frame, ALONG[column] * length, ACROSS[row] * width)
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
    return np.array((left, top, right - left + 1, bottom - top + 1))


def _grids(poses: np.ndarray, lengths: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return body_maps(poses, lengths, lengths[:, None] * ALONG, widths[:, None] * ACROSS)
