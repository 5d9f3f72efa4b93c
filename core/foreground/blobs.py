"""Connected regions of foreground, and the pose of a body."""

from dataclasses import dataclass

import numpy as np
from numba import njit

# A pose is x, y, the angle of the long axis, and the bend: a point `u` along the axis lies
# `bend * (u² - length² / 12) / length` to its side.
X, Y, ANGLE, BEND = range(4)
MOST_BEND = 1.6

BLOB = np.dtype(
    [
        ("label", np.int64),
        ("first", np.int64),  # where its pixels start in `Blobs.pixels`
        ("area", np.int64),
        ("mass", np.float64),  # summed evidence
        ("peak", np.float64),
        ("box", np.float64, 4),
        ("pose", np.float64, 4),  # points to the heavier end
        ("length", np.float64),
        ("width", np.float64),
        ("taper", np.float64),  # how much heavier that end is
    ]
)


@dataclass(frozen=True)
class Blobs:
    """A label image, a `BLOB` record for each region, and their pixels as ``x, y``."""

    labels: np.ndarray
    table: np.ndarray
    pixels: np.ndarray

    def pixels_of(self, blob: np.void) -> np.ndarray:
        return self.pixels[blob["first"] : blob["first"] + blob["area"]]

    def joined(self, evidence: np.ndarray, into: dict[int, int]) -> "Blobs":
        """With the blobs of some labels made part of others."""
        labels = self.labels.copy()
        parts: dict[int, list[np.ndarray]] = {}
        for blob in self.table:
            parts.setdefault(into.get(blob["label"], blob["label"]), []).append(
                self.pixels_of(blob)
            )
        for piece in self.table[np.isin(self.table["label"], list(into))]:
            x, y = self.pixels_of(piece).T
            labels[y, x] = into[piece["label"]]
        areas = np.zeros(max(parts) + 1, int)
        areas[list(parts)] = [sum(map(len, own)) for own in parts.values()]
        pixels = np.concatenate([part for label in sorted(parts) for part in parts[label]])
        return _measured(evidence, labels, pixels, areas, 1)


def find_blobs(evidence: np.ndarray, mask: np.ndarray, smallest_area: float = 1) -> Blobs:
    lit = np.flatnonzero(mask.view(bool))
    labels, pixels = np.zeros(mask.shape, np.int32), np.empty((len(lit), 2), np.int32)
    areas = np.zeros(len(lit) + 1, np.int64)
    count = _flood(mask, lit, labels, pixels, areas)
    return _measured(evidence, labels, pixels, areas[: count + 1], smallest_area)


@njit(cache=True, nogil=True)
def _flood(
    mask: np.ndarray, lit: np.ndarray, labels: np.ndarray, pixels: np.ndarray, areas: np.ndarray
) -> int:
    """Label regions and list their pixels. Unlike OpenCV's, its cost is only the foreground's."""
    (height, width), label, listed = mask.shape, 0, 0
    for index in lit:
        y, x = index // width, index % width
        if labels[y, x]:
            continue
        label += 1
        labels[y, x], pixels[listed, 0], pixels[listed, 1] = label, x, y
        first, listed = listed, listed + 1
        while first + areas[label] < listed:
            x, y = pixels[first + areas[label], 0], pixels[first + areas[label], 1]
            areas[label] += 1
            for row in range(max(y - 1, 0), min(y + 2, height)):
                for column in range(max(x - 1, 0), min(x + 2, width)):
                    if not labels[row, column] and mask[row, column]:
                        labels[row, column] = label
                        pixels[listed, 0], pixels[listed, 1] = column, row
                        listed += 1
    return label


def _measured(
    evidence: np.ndarray, labels: np.ndarray, pixels: np.ndarray, areas: np.ndarray, least: float
) -> Blobs:
    """`pixels` are in order of label, and `areas` has the number for each."""
    kept = np.flatnonzero(areas >= max(least, 1))
    table = np.zeros(len(kept), BLOB)
    table["label"], table["area"] = kept, areas[kept]
    table["first"] = (areas.cumsum() - areas)[kept]
    _measure(evidence, pixels, table)
    return Blobs(labels, table, pixels)


@njit(cache=True, nogil=True, error_model="numpy")
def _measure(evidence: np.ndarray, pixels: np.ndarray, table: np.ndarray) -> None:
    for blob in table:
        own = range(blob.first, blob.first + blob.area)
        mass = x = y = xx = xy = yy = 0.0
        left, top, right, bottom = np.inf, np.inf, 0.0, 0.0
        for i in own:
            px, py = float(pixels[i, 0]), float(pixels[i, 1])
            value = evidence[pixels[i, 1], pixels[i, 0]]
            blob.peak = max(blob.peak, value)
            w = min(max(value, 0.05), 1.0)
            mass, x, y = mass + w, x + w * px, y + w * py
            xx, xy, yy = xx + w * px * px, xy + w * px * py, yy + w * py * py
            left, top, right, bottom = min(left, px), min(top, py), max(right, px), max(bottom, py)
        x, y = x / mass, y / mass
        angle = np.arctan2(2 * (xy / mass - x * y), (xx - yy) / mass - x * x + y * y) / 2
        cos, sin = np.cos(angle), np.sin(angle)
        uu = uuu = uuuu = vv = uuv = 0.0
        for i in own:
            w = min(max(evidence[pixels[i, 1], pixels[i, 0]], 0.05), 1.0) / mass
            dx, dy = pixels[i, 0] - x, pixels[i, 1] - y
            u, v = dx * cos + dy * sin, dy * cos - dx * sin
            uu, uuu, uuuu = uu + w * u * u, uuu + w * u * u * u, uuuu + w * u * u * u * u
            vv, uuv = vv + w * v * v, uuv + w * u * u * v
        curve = uuv / (uuuu - uu * uu + 1)
        blob.mass, blob.length = mass, np.sqrt(12 * uu + 1)
        blob.width = np.sqrt(12 * max(vv - curve * uuv, 0.0) + 1)
        blob.taper = abs(uuu) / (uu + 0.1) ** 1.5
        bend = min(max(curve * blob.length, -MOST_BEND), MOST_BEND)
        blob.pose[X], blob.pose[Y] = x, y
        blob.pose[ANGLE], blob.pose[BEND] = (angle + np.pi, -bend) if uuu > 0 else (angle, bend)
        blob.box[0], blob.box[1] = left, top
        blob.box[2], blob.box[3] = right - left + 1, bottom - top + 1


def turned_round(pose: np.ndarray) -> np.ndarray:
    """The same body with head and tail exchanged."""
    return pose * (1, 1, 1, -1) + (0, 0, np.pi, 0)
