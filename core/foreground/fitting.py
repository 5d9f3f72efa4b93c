"""Placing several bodies so that together they explain one blob.

Bodies may overlap: where they do, their evidence combines as ``a + b - ab``. The misfit is the
squared difference from the blob, in units of one body's worth.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, BEND, MOST_BEND, X, Y
from covey.core.foreground.body import ACROSS, ALONG, Body
from covey.core.foreground.scene import Foreground

SWEEPS = 3
FAINT = 0.08
SURPRISE_WEIGHT = 0.012  # the misfit that one unit of surprising motion is worth
NEWCOMER_GAIN = 0.45  # a further body must explain this much of its own worth
_LENGTH, _WIDTH = 0, 1


@dataclass(frozen=True)
class Fit:
    """Fitted bodies, their total misfit, and how much of each the others could not explain."""

    bodies: list[Body]
    misfit: float
    needed: np.ndarray
    covered: np.ndarray


class Clump:
    """One blob's evidence, cut out with room round it."""

    def __init__(self, frame: Foreground, blob: np.void, body_length: float) -> None:
        rim = int(0.75 * body_length) + 2
        self._corner = np.array([*(blob["box"][:2] - rim), 0, 0])
        left, top = self._corner[:2].astype(int)
        width, height = blob["box"][2:].astype(int) + 2 * rim
        x, y = frame.blobs.pixels_of(blob).T
        self._seen = np.zeros((height, width), np.float32)
        self._seen[y - top, x - left] = frame.evidence[y, x].clip(0, 1)
        # A body may reach beyond the picture's edge at no cost.
        self._in_view = np.zeros_like(self._seen)
        rows, columns = frame.evidence.shape
        self._in_view[max(-top, 0) : rows - top, max(-left, 0) : columns - left] = 1

    def fit(self, bodies: list[Body], expected: np.ndarray, spreads: np.ndarray) -> Fit:
        """Move the bodies from their poses to the best ones nearby.

        `expected` holds the poses that motion predicts, and `spreads` how far, in pixels and
        radians, each body may plausibly be from its own.
        """
        poses = np.array([body.pose for body in bodies]) - self._corner
        misfit, needed, covered = _fit(
            self._seen,
            self._in_view,
            np.array([body.template for body in bodies], np.float32),
            np.array([(body.length, body.width) for body in bodies]),
            poses,
            expected - self._corner,
            spreads,
        )
        moved = [body.at(pose) for body, pose in zip(bodies, poses + self._corner, strict=True)]
        return Fit(moved, misfit, needed, covered)

    def refit(self, bodies: list[Body]) -> Fit:
        """Fit by shape alone."""
        anywhere = np.tile([1e3, 1e3], (len(bodies), 1))
        return self.fit(bodies, np.array([body.pose for body in bodies]), anywhere)

    def newcomers(self, present: Fit | None, usual: Body, most: int) -> list[Body]:
        """Further bodies of the usual shape, for as long as each explains enough of the rest."""
        fit = present or Fit([], np.inf, np.empty(0), np.zeros_like(self._seen))
        known = len(fit.bodies)
        while len(fit.bodies) < known + most:
            if np.maximum(self._seen - fit.covered, 0).sum() < NEWCOMER_GAIN * usual.mass:
                break
            grown = self.refit([*fit.bodies, self._in_the_gap(fit.covered, usual)])
            if fit.bodies and grown.needed.min() < NEWCOMER_GAIN:
                break
            fit = grown
        return fit.bodies[known:]

    def replaced(self, fit: Fit, index: int) -> list[Body]:
        """The bodies, with one of them moved to where the others leave most unexplained."""
        others = self.refit([body for n, body in enumerate(fit.bodies) if n != index] or fit.bodies)
        covered = others.covered * (len(fit.bodies) > 1)
        moved = self._in_the_gap(covered, fit.bodies[index])
        kept = others.bodies[: len(fit.bodies) - 1]
        return [*kept[:index], moved, *kept[index:]]

    def _in_the_gap(self, covered: np.ndarray, body: Body) -> Body:
        left_over = cv2.GaussianBlur(np.maximum(self._seen - covered, 0), (0, 0), body.width / 2)
        x, y = cv2.minMaxLoc(left_over)[3]
        size = np.array([body.length, body.width])
        pose = _best_start(self._seen, self._in_view, covered, body.template, size, x, y)
        return body.at(pose + self._corner)


@njit(cache=True, nogil=True, fastmath=True)
def surprise(pose: np.ndarray, expected: np.ndarray, spread: np.ndarray) -> float:
    """Minus the log likelihood of a move, with heavy tails because animals dart."""
    moved = ((pose[X] - expected[X]) ** 2 + (pose[Y] - expected[Y]) ** 2) / spread[0] ** 2
    turned = 2 * (1 - np.cos(pose[ANGLE] - expected[ANGLE])) / spread[1] ** 2
    return 2.5 * np.log1p(moved / 3) + 2 * np.log1p(turned / 3)


@njit(cache=True, nogil=True, fastmath=True)
def _points(template: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The template's cells as rows of along, across, sideways per unit of bend, and value."""
    points, count = np.empty((template.size, 4), np.float32), 0
    for row in range(template.shape[0]):
        for column in range(template.shape[1]):
            if template[row, column] > FAINT:
                points[count, 0] = ALONG[column] * size[_LENGTH]
                points[count, 1] = ACROSS[row] * size[_WIDTH]
                points[count, 2] = (ALONG[column] ** 2 - 1 / 12) * size[_LENGTH]
                points[count, 3] = template[row, column]
                count += 1
    return points[:count]


@njit(cache=True, nogil=True, fastmath=True)
def _between(image: np.ndarray, x: float, y: float) -> float:
    left, top = int(x), int(y)
    right, down = x - left, y - top
    upper = image[top, left] + right * (image[top, left + 1] - image[top, left])
    lower = image[top + 1, left] + right * (image[top + 1, left + 1] - image[top + 1, left])
    return upper + down * (lower - upper)


@njit(cache=True, nogil=True, fastmath=True)
def _added_misfit(
    free: np.ndarray, wanted: np.ndarray, points: np.ndarray, pose: np.ndarray
) -> float:
    """How adding a body changes the misfit: -1 where it is all needed, +1 on bare floor."""
    cos, sin = np.cos(pose[ANGLE]), np.sin(pose[ANGLE])
    total, worth = 0.0, 1e-9
    for p in range(len(points)):
        u, v, value = points[p, 0], points[p, 1] + pose[BEND] * points[p, 2], points[p, 3]
        x = min(max(pose[X] + u * cos - v * sin, 0.0), free.shape[1] - 1.001)
        y = min(max(pose[Y] + u * sin + v * cos, 0.0), free.shape[0] - 1.001)
        total += value * (value * _between(free, x, y) - 2 * _between(wanted, x, y))
        worth += value * value
    return total / worth


@njit(cache=True, nogil=True, fastmath=True)
def _paint(layer: np.ndarray, template: np.ndarray, size: np.ndarray, pose: np.ndarray) -> None:
    layer[:] = 0
    cos, sin = np.cos(pose[ANGLE]), np.sin(pose[ANGLE])
    length, reach = size[_LENGTH], 0.9 * size[_LENGTH] + size[_WIDTH] / 2
    for y in range(max(int(pose[Y] - reach), 0), min(int(pose[Y] + reach) + 1, layer.shape[0])):
        for x in range(max(int(pose[X] - reach), 0), min(int(pose[X] + reach) + 1, layer.shape[1])):
            u = ((x - pose[X]) * cos + (y - pose[Y]) * sin) / length
            v = (y - pose[Y]) * cos - (x - pose[X]) * sin - pose[BEND] * (u * u - 1 / 12) * length
            column = (u - ALONG[0]) / (ALONG[1] - ALONG[0])
            row = (v / size[_WIDTH] - ACROSS[0]) / (ACROSS[1] - ACROSS[0])
            if 0 <= column < len(ALONG) - 1 and 0 <= row < len(ACROSS) - 1:
                layer[y, x] = _between(template, column, row)


@njit(cache=True, nogil=True, fastmath=True)
def _uncovered(layers: np.ndarray, skipped: int) -> np.ndarray:
    bare = np.ones(layers.shape[1:], np.float32)
    for k in range(len(layers)):
        if k != skipped:
            for y in range(layers.shape[1]):
                for x in range(layers.shape[2]):
                    bare[y, x] *= 1 - layers[k, y, x]
    return bare


@njit(cache=True, nogil=True, fastmath=True)
def _stakes(
    seen: np.ndarray, in_view: np.ndarray, bare: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The two maps of `_added_misfit`, given what the other bodies leave bare."""
    free, wanted = np.empty_like(seen), np.empty_like(seen)
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            free[y, x] = in_view[y, x] * bare[y, x] ** 2
            wanted[y, x] = in_view[y, x] * bare[y, x] * (seen[y, x] - 1 + bare[y, x])
    return free, wanted


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    free: np.ndarray,
    wanted: np.ndarray,
    points: np.ndarray,
    pose: np.ndarray,
    expected: np.ndarray,
    spread: np.ndarray,
    step_px: float,
    length: float,
) -> None:
    """Pattern search: slide along and across, swing about either end, and bend."""
    best, trial = np.inf, pose.copy()
    while step_px > 0.012 * length:
        improved = False
        for move in range(13):
            sign, kind = 1.0 - 2 * (move % 2), (move - 1) // 2
            along = sign * step_px * (kind == 0)
            across = sign * step_px * ((kind == 1) + 0.6 * (kind == 2) - 0.6 * (kind == 3))
            cos, sin = np.cos(pose[ANGLE]), np.sin(pose[ANGLE])
            trial[X] = pose[X] + along * cos - across * sin
            trial[Y] = pose[Y] + along * sin + across * cos
            trial[ANGLE] = pose[ANGLE] + sign * 2 * step_px / length * (2 <= kind <= 4)
            trial[BEND] = pose[BEND] + sign * 5 * step_px / length * (kind == 5)
            cost = _added_misfit(free, wanted, points, trial)
            cost += SURPRISE_WEIGHT * (surprise(trial, expected, spread) + 2 * trial[BEND] ** 2)
            if cost < best - 1e-4 and abs(trial[BEND]) <= MOST_BEND:
                best, improved = cost, move > 0
                for part in range(4):
                    pose[part] = trial[part]
        if not improved:
            step_px /= 2


@njit(cache=True, nogil=True, fastmath=True)
def _fit(
    seen: np.ndarray,
    in_view: np.ndarray,
    templates: np.ndarray,
    sizes: np.ndarray,
    poses: np.ndarray,
    expected: np.ndarray,
    spreads: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    layers = np.empty((len(poses), seen.shape[0], seen.shape[1]), np.float32)
    needed, worth, motion = np.empty(len(poses)), 1e-9, 0.0
    for k in range(len(poses)):
        _paint(layers[k], templates[k], sizes[k], poses[k])
    for sweep in range(SWEEPS):
        for k in range(len(poses)):
            free, wanted = _stakes(seen, in_view, _uncovered(layers, k))
            points, length = _points(templates[k], sizes[k]), sizes[k, _LENGTH]
            step_px = 0.2 * length / (1 + sweep)
            _descend(free, wanted, points, poses[k], expected[k], spreads[k], step_px, length)
            _paint(layers[k], templates[k], sizes[k], poses[k])
            needed[k] = -_added_misfit(free, wanted, points, poses[k])
    cell = (ALONG[1] - ALONG[0]) * (ACROSS[1] - ACROSS[0])
    for k in range(len(poses)):
        worth += np.sum(templates[k] ** 2) * cell * sizes[k, 0] * sizes[k, 1] / len(poses)
        motion += SURPRISE_WEIGHT * surprise(poses[k], expected[k], spreads[k])
    covered = np.float32(1) - _uncovered(layers, -1)
    return np.sum(in_view * (seen - covered) ** 2) / worth + motion, needed, covered


@njit(cache=True, nogil=True, fastmath=True)
def _best_start(
    seen: np.ndarray,
    in_view: np.ndarray,
    covered: np.ndarray,
    template: np.ndarray,
    size: np.ndarray,
    x: int,
    y: int,
) -> np.ndarray:
    """The best of many straight poses that pass through a point."""
    free, wanted = _stakes(seen, in_view, np.float32(1) - covered)
    points = _points(template, size)
    best, best_pose = np.inf, np.zeros(4)
    for turn in range(24):
        angle = turn * np.pi / 12
        for slide in range(-2, 3):
            offset = 0.15 * slide * size[_LENGTH]
            pose = np.array([x + offset * np.cos(angle), y + offset * np.sin(angle), angle, 0.0])
            cost = _added_misfit(free, wanted, points, pose)
            if cost < best:
                best, best_pose = cost, pose
    return best_pose
