"""Placing several bodies so that together they explain one blob.

Bodies may overlap: where they do, their evidence combines as ``a + b - ab``. The misfit is the
squared difference from the blob, in units of one body's worth.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from covey.core.foreground.body import Body
from covey.core.foreground.posing import best_start, fit_poses
from covey.core.foreground.scene import Foreground

NEWCOMER_GAIN = 0.45  # a further body must explain this much of its own worth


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
        left, top, width, height = map(int, blob["box"].tolist())
        self._corner = np.array((left - rim, top - rim, 0.0, 0.0))
        self._seen, self._in_view = _cut_out(
            frame.evidence,
            frame.blobs.pixels_of(blob),
            (left - rim, top - rim, width + 2 * rim, height + 2 * rim),
        )

    def fit(self, bodies: list[Body], expected: np.ndarray, spreads: np.ndarray) -> Fit:
        """Move the bodies from their poses to the best ones nearby.

        `expected` holds the poses that motion predicts, and `spreads` how far, in pixels and
        radians, each body may plausibly be from its own.
        """
        poses = np.array([body.pose for body in bodies]) - self._corner
        misfit, needed, covered = fit_poses(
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
        pose = best_start(self._seen, self._in_view, 1 - covered, body.template, size, x, y)
        return body.at(pose + self._corner)


@njit(cache=True)
def _cut_out(
    evidence: np.ndarray, pixels: np.ndarray, box: tuple[int, int, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """These pixels' evidence in a box, and what of the box is in the picture.

    A body may reach beyond the picture's edge at no cost.
    """
    left, top, width, height = box
    seen, in_view = np.zeros((height, width), np.float32), np.zeros((height, width), np.float32)
    for n in range(len(pixels)):
        x, y = pixels[n, 0], pixels[n, 1]
        seen[y - top, x - left] = min(max(evidence[y, x], 0), 1)
    in_view[max(-top, 0) : len(evidence) - top, max(-left, 0) : evidence.shape[1] - left] = 1
    return seen, in_view
