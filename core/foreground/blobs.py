"""Connected regions of foreground, and the pose of a body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

# A pose is x, y, the angle of the long axis, and the bend: a point `u` along the axis lies
# `bend * (u² - length² / 12) / length` to its side.
X, Y, ANGLE, BEND = range(4)
MOST_BEND = 1.6
_ROW, _START, _STOP = range(3)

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
    """A mask of 0 and 1, a `BLOB` record for each of its larger regions, and all their pixels.

    `pixels` are ``x, y``, in order of label, and `areas` has the number for each label.
    """

    mask: np.ndarray
    table: np.ndarray
    pixels: np.ndarray
    areas: np.ndarray

    @cached_property
    def labels(self) -> np.ndarray:
        """As an image, which tracking seldom needs."""
        labels, (x, y) = np.zeros(self.mask.shape, np.int32), self.pixels.T
        labels[y, x] = np.repeat(np.arange(len(self.areas)), self.areas)
        return labels

    def pixels_of(self, blob: np.void) -> np.ndarray:
        return self.pixels[blob["first"] : blob["first"] + blob["area"]]

    def joined(self, evidence: np.ndarray, into: dict[int, int]) -> "Blobs":
        """With the blobs of some labels made part of others."""
        parts: dict[int, list[np.ndarray]] = {}
        for blob in self.table:
            parts.setdefault(into.get(blob["label"], blob["label"]), []).append(
                self.pixels_of(blob)
            )
        areas = np.zeros(max(parts) + 1, int)
        areas[list(parts)] = [sum(map(len, own)) for own in parts.values()]
        pixels = np.concatenate([part for label in sorted(parts) for part in parts[label]])
        return Blobs(self.mask, _measure(evidence, pixels, areas, 1.0), pixels, areas)


def find_blobs(evidence: np.ndarray, mask: np.ndarray, smallest_area: float = 1) -> Blobs:
    return Blobs(mask, *_find_blobs(evidence, mask, float(smallest_area)))


@njit(cache=True, nogil=True)
def _find_blobs(
    evidence: np.ndarray, mask: np.ndarray, smallest_area: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unlike OpenCV's labelling, this costs little but for the foreground."""
    runs = _runs(mask)
    owners, areas = _labelled(runs)
    ends, total = np.empty_like(areas), 0
    for label in range(len(areas)):
        ends[label], total = total, total + areas[label]
    pixels = np.empty((total, 2), np.int32)
    for n in range(len(runs)):
        y, label, at = runs[n, _ROW], owners[n], np.uint64(ends[owners[n]])
        for x in range(np.uint64(runs[n, _START]), np.uint64(runs[n, _STOP])):
            pixels[at, 0], pixels[at, 1] = x, y
            at += np.uint64(1)
        ends[label] = at
    return _measure(evidence, pixels, areas, smallest_area), pixels, areas


@njit
def _runs(mask: np.ndarray) -> np.ndarray:
    """The row, start and stop of each stretch of set pixels, in reading order."""
    height, width = mask.shape
    runs, count = np.empty((height * ((width + 1) // 2), 3), np.int32), 0
    words = np.zeros(width // 8 + 1, np.uint64)  # a row and a zero after it, eight pixels at once
    row = words.view(np.uint8)
    for y in range(height):
        for x in range(width):
            row[x] = mask[y, x]
        x = 0
        while x < width:
            if not words[np.uint64(x >> 3)]:
                x = (x | 7) + 1
            elif not row[np.uint64(x)]:
                x += 1
            else:
                runs[count, _ROW], runs[count, _START] = y, x
                while row[np.uint64(x)]:
                    x += 1
                runs[count, _STOP], count = x, count + 1
    return runs[:count]


@njit
def _labelled(runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each run's label, from 1, and the area of each label. Corners count as touching."""
    parents, above = np.arange(len(runs)), 0
    for n in range(len(runs)):
        y, start, stop = runs[n, _ROW] - 1, runs[n, _START], runs[n, _STOP]
        while (runs[above, _ROW], runs[above, _STOP]) < (y, start):
            above += 1
        other = above
        while runs[other, _ROW] == y and runs[other, _START] <= stop:
            roots = _root(parents, n), _root(parents, other)
            parents[max(roots)], other = min(roots), other + 1
    labels, areas, count = np.empty_like(parents), np.zeros(len(runs) + 1, np.int64), 0
    for n in range(len(runs)):
        count += parents[n] == n
        labels[n] = count if parents[n] == n else labels[parents[n]]
        areas[labels[n]] += runs[n, _STOP] - runs[n, _START]
    return labels, areas[: count + 1]


@njit
def _root(parents: np.ndarray, n: int) -> int:
    while parents[n] != n:
        parents[n] = parents[parents[n]]
        n = parents[n]
    return n


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _measure(
    evidence: np.ndarray, pixels: np.ndarray, areas: np.ndarray, smallest_area: float
) -> np.ndarray:
    """A `BLOB` for each label whose area is large enough. `pixels` are in order of label."""
    table, count, first = np.zeros(len(areas), BLOB), 0, 0
    for label in range(len(areas)):
        own, first = range(first, first + areas[label]), first + areas[label]
        if areas[label] < max(smallest_area, 1):
            continue
        blob, count = table[count], count + 1
        blob.label, blob.first, blob.area = label, own.start, areas[label]
        mass = x = y = xx = xy = yy = 0.0
        left, top, right, bottom = 1e9, 1e9, 0.0, 0.0
        for i in own:
            px, py = float(pixels[i, 0]), float(pixels[i, 1])
            value = evidence[np.uint32(pixels[i, 1]), np.uint32(pixels[i, 0])]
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
            value = evidence[np.uint32(pixels[i, 1]), np.uint32(pixels[i, 0])]
            w = min(max(value, 0.05), 1.0) / mass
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
    return table[:count]


def turned_round(pose: np.ndarray) -> np.ndarray:
    """The same body with head and tail exchanged."""
    x, y, angle, bend = pose.tolist()
    return np.array((x, y, angle + np.pi, -bend))
