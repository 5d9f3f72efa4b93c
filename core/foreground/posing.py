"""The search for the poses that explain a clump. `fitting.py` says what the misfit is."""

import numpy as np
from numba import njit

from covey.core.foreground.blobs import ANGLE, BEND, MOST_BEND, X, Y
from covey.core.foreground.body import ACROSS, ALONG

SWEEPS = 3
FAINT = 0.08
SURPRISE_WEIGHT = 0.012  # the misfit that one unit of surprising motion is worth
BEND_SURPRISE = 2
FIRST_STEP_LENGTHS, LAST_STEP_LENGTHS = 0.2, 0.012
STIRRING_LENGTHS = 0.03  # a body that moves less than this leaves its neighbours as they are
LEAST_GAIN = 1e-4
START_TURNS, START_SLIDES_LENGTHS = 24, (-0.3, -0.15, 0.0, 0.15, 0.3)
# A step along, across, round and in bend: slide, swing about either end, turn, and bend.
MOVES = np.array(
    [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0.6, 2, 0), (0, -0.6, 2, 0), (0, 0, 2, 0), (0, 0, 0, 5)]
)
_LENGTH, _WIDTH = 0, 1
_ALONG, _ACROSS, _BOW, _VALUE, _SQUARE, _RIGHT, _DOWN, _PIXEL = range(8)

Window = tuple[int, int, int, int]
"""Top, bottom, left and right."""


@njit(inline="always")
def stray_surprise(squared_spreads: float) -> float:
    """Minus the log likelihood of straying so far, with heavy tails because animals dart."""
    return 2.5 * np.log1p(squared_spreads / 3)


@njit(cache=True, fastmath=True)
def surprise(pose: np.ndarray, expected: np.ndarray, spread: np.ndarray) -> float:
    """Minus the log likelihood of a move."""
    moved = ((pose[X] - expected[X]) ** 2 + (pose[Y] - expected[Y]) ** 2) / spread[0] ** 2
    turned = 2 * (1 - np.cos(pose[ANGLE] - expected[ANGLE])) / spread[1] ** 2
    return stray_surprise(moved) + 2 * np.log1p(turned / 3)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def fit_poses(
    seen: np.ndarray,
    in_view: np.ndarray,
    templates: np.ndarray,
    sizes: np.ndarray,
    poses: np.ndarray,
    expected: np.ndarray,
    spreads: np.ndarray,
) -> tuple[float, np.ndarray, np.ndarray]:
    """Move `poses` in place, a body at a time. Gives a `Fit`'s misfit, needed and covered."""
    count = len(poses)
    layers = np.zeros((count, seen.shape[0], seen.shape[1]), np.float32)
    stakes = np.empty((seen.shape[0], 2 * seen.shape[1]), np.float32)
    bare, needed, is_due = np.empty_like(seen), np.empty(count), np.ones(count, np.bool_)
    for k in range(count):
        _paint(layers[k], templates[k], sizes[k], poses[k])
    for sweep in range(SWEEPS):
        for k in range(count):
            if not is_due[k]:
                continue
            _uncover(layers, sizes, poses, k, bare)
            _stake(seen, in_view, bare, stakes)
            points, length = _points(templates[k], sizes[k]), sizes[k, _LENGTH]
            before, step_px = poses[k].copy(), FIRST_STEP_LENGTHS * length / (1 + sweep)
            _descend(stakes, points, poses[k], expected[k], spreads[k], step_px, length)
            layers[k] = 0
            _paint(layers[k], templates[k], sizes[k], poses[k])
            needed[k] = -_added_misfit(stakes, points, poses[k])
            moved = np.hypot(poses[k, X] - before[X], poses[k, Y] - before[Y]) / length
            if moved + abs(poses[k, ANGLE] - before[ANGLE]) / 4 > STIRRING_LENGTHS:
                for other in range(count):
                    apart = np.hypot(poses[k, X] - poses[other, X], poses[k, Y] - poses[other, Y])
                    is_due[other] |= apart < _reach(sizes[k]) + _reach(sizes[other])
            is_due[k] = False
    _uncover(layers, sizes, poses, -1, bare)
    misfit, worth, motion = np.float32(0), 1e-9, 0.0
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            bare[y, x] = covered = np.float32(1) - bare[y, x]
            misfit += in_view[y, x] * (seen[y, x] - covered) * (seen[y, x] - covered)
    cell = (ALONG[1] - ALONG[0]) * (ACROSS[1] - ACROSS[0])
    for k in range(count):
        for value in templates[k].ravel():
            worth += value * value * cell * sizes[k, _LENGTH] * sizes[k, _WIDTH] / count
        motion += SURPRISE_WEIGHT * surprise(poses[k], expected[k], spreads[k])
    return float(misfit) / worth + motion, needed, bare


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def best_start(
    seen: np.ndarray,
    in_view: np.ndarray,
    bare: np.ndarray,
    template: np.ndarray,
    size: np.ndarray,
    x: int,
    y: int,
) -> np.ndarray:
    """The best of many straight poses through a point, given what other bodies leave `bare`."""
    stakes = np.empty((seen.shape[0], 2 * seen.shape[1]), np.float32)
    _stake(seen, in_view, bare, stakes)
    points, best, best_pose, pose = _points(template, size), np.inf, np.zeros(4), np.zeros(4)
    for turn in range(START_TURNS):
        pose[ANGLE] = angle = 2 * np.pi * turn / START_TURNS
        for slide in START_SLIDES_LENGTHS:
            offset = slide * size[_LENGTH]
            pose[X], pose[Y] = x + offset * np.cos(angle), y + offset * np.sin(angle)
            cost = _added_misfit(stakes, points, pose)
            if cost < best:
                best, best_pose = cost, pose.copy()
    return best_pose


@njit(fastmath=True, error_model="numpy")
def _descend(
    stakes: np.ndarray,
    points: np.ndarray,
    pose: np.ndarray,
    expected: np.ndarray,
    spread: np.ndarray,
    step_px: float,
    length: float,
) -> None:
    """Pattern search: try each of `MOVES` both ways, and halve the step when none helps."""

    def cost(at: np.ndarray) -> float:
        motion = surprise(at, expected, spread) + BEND_SURPRISE * at[BEND] ** 2
        return _added_misfit(stakes, points, at) + SURPRISE_WEIGHT * motion

    best, trial, move, failures = cost(pose), pose.copy(), 0, 0
    while step_px > LAST_STEP_LENGTHS * length:
        cos, sin, kind = np.cos(pose[ANGLE]), np.sin(pose[ANGLE]), move % len(MOVES)
        move, failures = move + 1, failures + 1
        for step in (-step_px, step_px):
            trial[X] = pose[X] + step * (MOVES[kind, 0] * cos - MOVES[kind, 1] * sin)
            trial[Y] = pose[Y] + step * (MOVES[kind, 0] * sin + MOVES[kind, 1] * cos)
            trial[ANGLE] = pose[ANGLE] + step / length * MOVES[kind, ANGLE]
            trial[BEND] = pose[BEND] + step / length * MOVES[kind, BEND]
            tried = cost(trial) if abs(trial[BEND]) <= MOST_BEND else best
            if tried < best - LEAST_GAIN:
                best, failures = tried, 0
                for part in range(4):
                    pose[part] = trial[part]
                break
        if failures == len(MOVES):
            step_px, failures = step_px / 2, 0


@njit(fastmath=True, error_model="numpy")
def _points(template: np.ndarray, size: np.ndarray) -> np.ndarray:
    """A column for each of the template's cells. The last three rows are room to work in."""
    count, worth = 0, 1e-9
    for value in template.ravel():
        if value > FAINT:
            count, worth = count + 1, worth + value * value
    points, n = np.empty((_PIXEL + 1, count), np.float32), 0
    for row in range(template.shape[0]):
        for column in range(template.shape[1]):
            value = template[row, column]
            if value > FAINT:
                points[_ALONG, n] = ALONG[column] * size[_LENGTH]
                points[_ACROSS, n] = ACROSS[row] * size[_WIDTH]
                points[_BOW, n] = (ALONG[column] ** 2 - 1 / 12) * size[_LENGTH]
                points[_VALUE, n], points[_SQUARE, n] = 2 * value / worth, value * value / worth
                n += 1
    return points


@njit(fastmath=True, error_model="numpy")
def _added_misfit(stakes: np.ndarray, points: np.ndarray, pose: np.ndarray) -> float:
    """How adding a body changes the misfit: -1 where it is all needed, +1 on bare floor."""
    real, width = np.float32, stakes.shape[1]
    cos, sin, bend = real(np.cos(pose[ANGLE])), real(np.sin(pose[ANGLE])), real(pose[BEND])
    x0, y0 = real(pose[X]), real(pose[Y])
    last_x, last_y = real(width // 2 - 1.001), real(len(stakes) - 1.001)
    # Places are found in a loop of their own, so that it runs as vectors.
    pixels = points[_PIXEL].view(np.uint32)
    for p in range(points.shape[1]):
        u, v = points[_ALONG, p], points[_ACROSS, p] + bend * points[_BOW, p]
        x = min(max(x0 + u * cos - v * sin, real(0)), last_x)
        y = min(max(y0 + u * sin + v * cos, real(0)), last_y)
        left, top = np.int32(x), np.int32(y)
        points[_RIGHT, p], points[_DOWN, p] = x - real(left), y - real(top)
        pixels[p] = top * np.int32(width) + left + left
    flat, total = stakes.reshape(-1), real(0)
    for p in range(points.shape[1]):
        square, value, at = points[_SQUARE, p], points[_VALUE, p], pixels[p]
        corners = (
            _weighed(flat, at, square, value),
            _weighed(flat, at + 2, square, value),
            _weighed(flat, at + width, square, value),
            _weighed(flat, at + width + 2, square, value),
        )
        total += _between(corners, points[_RIGHT, p], points[_DOWN, p])
    return float(total)


@njit(fastmath=True, inline="always")
def _weighed(stakes: np.ndarray, at: int, square: float, value: float) -> float:
    # Unsigned indices need no test for wrapping round.
    return square * stakes[np.uint64(at)] - value * stakes[np.uint64(at + 1)]


@njit(fastmath=True, inline="always")
def _between(corners: tuple[float, float, float, float], right: float, down: float) -> float:
    upper = corners[0] + right * (corners[1] - corners[0])
    return upper + down * (corners[2] + right * (corners[3] - corners[2]) - upper)


@njit(fastmath=True, inline="always")
def _reach(size: np.ndarray) -> float:
    return 0.9 * size[_LENGTH] + size[_WIDTH] / 2


@njit(fastmath=True)
def _window(image: np.ndarray, size: np.ndarray, pose: np.ndarray) -> Window:
    """All of an image that a body may cover."""
    reach, (height, width) = _reach(size), image.shape
    top, left = max(int(pose[Y] - reach), 0), max(int(pose[X] - reach), 0)
    return top, min(int(pose[Y] + reach) + 1, height), left, min(int(pose[X] + reach) + 1, width)


@njit(fastmath=True, error_model="numpy")
def _paint(layer: np.ndarray, template: np.ndarray, size: np.ndarray, pose: np.ndarray) -> None:
    cos, sin, length = np.cos(pose[ANGLE]), np.sin(pose[ANGLE]), size[_LENGTH]
    x0, y0, bow = pose[X], pose[Y], pose[BEND] * length
    per_length, per_width = 1 / length, 1 / size[_WIDTH]
    top, bottom, left, right = _window(layer, size, pose)
    for y in range(top, bottom):
        for x in range(left, right):
            u = ((x - x0) * cos + (y - y0) * sin) * per_length
            v = (y - y0) * cos - (x - x0) * sin - bow * (u * u - 1 / 12)
            row = (v * per_width - ACROSS[0]) / (ACROSS[1] - ACROSS[0])
            column = (u - ALONG[0]) / (ALONG[1] - ALONG[0])
            if 0 <= row < len(ACROSS) - 1 and 0 <= column < len(ALONG) - 1:
                r, c = int(row), int(column)
                corners = (
                    template[r, c],
                    template[r, c + 1],
                    template[r + 1, c],
                    template[r + 1, c + 1],
                )
                layer[y, x] = _between(corners, column - c, row - r)


@njit(fastmath=True)
def _uncover(
    layers: np.ndarray, sizes: np.ndarray, poses: np.ndarray, skipped: int, bare: np.ndarray
) -> None:
    """Fill in how much of each pixel the bodies leave bare, all but one."""
    bare[:] = 1
    for k in range(len(layers)):
        if k != skipped:
            top, bottom, left, right = _window(bare, sizes[k], poses[k])
            for y in range(top, bottom):
                out, layer = bare[y, left:], layers[k, y, left:]
                for x in range(right - left):
                    out[x] *= np.float32(1) - layer[x]


@njit(fastmath=True)
def _stake(seen: np.ndarray, in_view: np.ndarray, bare: np.ndarray, stakes: np.ndarray) -> None:
    """Fill in two numbers a pixel: how free it is for a further body, and how much it wants one."""
    for y in range(seen.shape[0]):
        for x in range(seen.shape[1]):
            open_to = in_view[y, x] * bare[y, x]
            stakes[y, 2 * x] = open_to * bare[y, x]
            stakes[y, 2 * x + 1] = open_to * (seen[y, x] - np.float32(1) + bare[y, x])
