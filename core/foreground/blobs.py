"""Connected regions of foreground, and the pose of a body."""

from dataclasses import dataclass

import cv2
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
        x, y = self.pixels.T
        labels, owners = self.labels.copy(), self.labels[y, x]
        for piece, whole in into.items():
            owners[owners == piece] = whole
        labels[y, x] = owners
        return _measured(evidence, labels, self.pixels, self.table["area"].min())


def find_blobs(evidence: np.ndarray, mask: np.ndarray, smallest_area: float = 1) -> Blobs:
    found = cv2.findNonZero(mask)
    pixels = np.empty((0, 2), np.int32) if found is None else found.reshape(-1, 2)
    return _measured(evidence, cv2.connectedComponents(mask)[1], pixels, smallest_area)


def _measured(
    evidence: np.ndarray, labels: np.ndarray, pixels: np.ndarray, smallest_area: float
) -> Blobs:
    owners = labels[pixels[:, 1], pixels[:, 0]]
    pixels = pixels[np.argsort(owners, kind="stable")]
    areas = np.bincount(owners)
    kept = np.flatnonzero(areas >= max(smallest_area, 1))
    table = np.zeros(len(kept), BLOB)
    table["label"], table["area"], table["first"] = (
        kept,
        areas[kept],
        (areas.cumsum() - areas)[kept],
    )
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


def body_maps(
    poses: np.ndarray, lengths: np.ndarray, along: np.ndarray, across: np.ndarray
) -> np.ndarray:
    """Where a grid laid on each body falls in the picture: ``(bodies, across, along, 2)``.

    `along` and `across` are in pixels, with one row per body or one for all.
    """
    maps = np.empty((len(poses), across.shape[-1], along.shape[-1], 2), np.float32)
    _fill_maps(
        poses.astype(float),
        lengths.astype(float),
        np.atleast_2d(along),
        np.atleast_2d(across),
        maps,
    )
    return maps


@njit(cache=True, nogil=True, fastmath=True)
def _fill_maps(
    poses: np.ndarray, lengths: np.ndarray, along: np.ndarray, across: np.ndarray, maps: np.ndarray
) -> None:
    for n in range(len(poses)):
        cos, sin, length = np.cos(poses[n, ANGLE]), np.sin(poses[n, ANGLE]), lengths[n]
        for column in range(maps.shape[2]):
            u = along[n % len(along), column]
            sideways = poses[n, BEND] * (u * u / length - length / 12)
            for row in range(maps.shape[1]):
                v = across[n % len(across), row] + sideways
                maps[n, row, column, 0] = poses[n, X] + u * cos - v * sin
                maps[n, row, column, 1] = poses[n, Y] + u * sin + v * cos


def sample(image: np.ndarray, maps: np.ndarray, nearest: bool = False) -> np.ndarray:
    """The image at `body_maps`, as upright patches. Beyond its edge lies zero."""
    method = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    at_once = max(30_000 // maps.shape[1], 1)  # OpenCV's limit on rows
    parts = [
        cv2.remap(image, maps[n : n + at_once].reshape(-1, *maps.shape[2:]), None, method)
        for n in range(0, len(maps), at_once)
    ]
    shape = (*maps.shape[:3], *image.shape[2:])
    return np.concatenate(parts).reshape(shape) if parts else np.empty(shape, image.dtype)
