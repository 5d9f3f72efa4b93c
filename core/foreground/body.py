"""The shape of one animal, in a frame aligned to its body."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from covey.core.foreground.blobs import body_maps, sample, turned_round
from covey.core.foreground.scene import Foreground

# The template's grid, in body lengths and body widths.
ALONG = np.linspace(-0.85, 0.65, 22)
ACROSS = np.linspace(-1.0, 1.0, 11)
LOPSIDED_TAPER = 0.2


@dataclass(frozen=True)
class Body:
    """A pose, a size, and a `template` of evidence on the grid `ACROSS` × `ALONG`."""

    pose: np.ndarray
    length: float
    width: float
    area: float
    template: np.ndarray

    @property
    def mass(self) -> float:
        """The evidence summed over the body."""
        cell = (ALONG[1] - ALONG[0]) * (ACROSS[1] - ACROSS[0]) * self.length * self.width
        return float(self.template.sum() * cell)

    @cached_property
    def taper(self) -> float:
        """How much heavier the front is than the rear: the skew along the body, negated."""
        mass = self.template.sum(0) + 1e-9
        along = ALONG - mass @ ALONG / mass.sum()
        return float(-(mass @ along**3) * mass.sum() ** 0.5 / (mass @ along**2 + 1e-9) ** 1.5)

    @property
    def is_lopsided(self) -> bool:
        """Whether shape alone tells one end from the other."""
        return self.taper > LOPSIDED_TAPER

    def at(self, pose: np.ndarray) -> Self:
        return replace(self, pose=pose)

    def scaled(self, factor: float) -> Self:
        length, width = self.length * factor, self.width * factor
        return replace(self, length=length, width=width, area=self.area * factor**2)

    def turned(self) -> Self:
        """The same body, taken to face the other way."""
        columns = np.interp(-ALONG, ALONG, np.arange(len(ALONG))).round().astype(int)
        template = np.ascontiguousarray(self.template[::-1, columns])
        return replace(self, pose=turned_round(self.pose), template=template)

    def blended(self, seen: "Body", share: float) -> "Body":
        """Take the pose that was seen, and this share of its shape."""
        return Body(
            seen.pose,
            self.length + share * (seen.length - self.length),
            self.width + share * (seen.width - self.width),
            self.area + share * (seen.area - self.area),
            self.template + np.float32(share) * (seen.template - self.template),
        )

    def box(self, outline: float) -> np.ndarray:
        inside = grids([self])[0][self.template >= min(outline, self.template.max())]
        corner = inside.min(0)
        return np.concatenate([corner, inside.max(0) - corner + 1]).astype(float)


def grids(bodies: list[Body]) -> np.ndarray:
    """Where each body's template lies in the picture."""
    poses = np.array([body.pose for body in bodies]).reshape(-1, 4)
    lengths, widths = np.array([(body.length, body.width) for body in bodies]).reshape(-1, 2).T
    return _grids(poses, lengths, widths)


def bodies_of(frame: Foreground, blobs: np.ndarray, poses: np.ndarray | None = None) -> list[Body]:
    """Each blob taken as one whole animal."""
    poses = blobs["pose"] if poses is None else poses
    maps = _grids(poses, blobs["length"], blobs["width"])
    owners = sample(frame.blobs.labels, maps, nearest=True)
    own = (owners == blobs["label"][:, None, None]) | (owners == 0)
    evidence = sample(frame.evidence, maps).clip(0, 1)
    templates = evidence * own * (evidence > frame.outline / 2)
    sizes = blobs[["length", "width", "area"]].tolist()
    return [
        Body(pose.copy(), length, width, area, template)
        for pose, (length, width, area), template in zip(poses, sizes, templates, strict=True)
    ]


def typical(bodies: list[Body]) -> Body:
    length, width, area = np.median(
        [(body.length, body.width, body.area) for body in bodies], axis=0
    )
    template = np.median([body.template for body in bodies], axis=0)
    return Body(np.zeros(4), length, width, area, (template + template[::-1]) / 2)


def _grids(poses: np.ndarray, lengths: np.ndarray, widths: np.ndarray) -> np.ndarray:
    return body_maps(poses, lengths, lengths[:, None] * ALONG, widths[:, None] * ACROSS)
