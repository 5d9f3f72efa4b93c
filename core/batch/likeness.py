"""Finding, in another video, things that look like what a person drew a box round."""

from dataclasses import dataclass

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from covey.core.boxes import Box, boxes_around, centres_xy

BODY_WORK_PX = 20  # the box's diagonal
PATCH_BODIES = 1.25  # the animal, and a rim of floor
TURNS = 24
REACH_BODIES = 0.35  # from an animal's strongest spot, such as its eyes, to its middle
MOST_PEAKS = 30
BODY_SHARE = 0.3  # of its strongest contrast, that a pixel of the animal has
FREE_CONTRAST_RATIO = 1.5


@dataclass(frozen=True)
class Match:
    """A box like the drawn one. `likeness` is a correlation, so at most 1."""

    frame: int
    box: Box
    likeness: float
    has_moved: bool

    @property
    def centre_xy(self) -> np.ndarray:
        return centres_xy(np.array(self.box))


class Pattern:
    """A drawn thing's grey picture and its silhouette, turned every way and mirrored."""

    def __init__(self, grey: np.ndarray, box: Box) -> None:
        self._scale = min(BODY_WORK_PX / np.hypot(box.w, box.h), 1)
        self._body_px = np.hypot(box.w, box.h) * self._scale
        self._side = side = max(round(PATCH_BODIES * self._body_px) | 1, 7)
        centre = centres_xy(np.array(box)) * self._scale - 0.5
        patch = cv2.getRectSubPix(self._shrunk(grey), (side, side), centre.tolist())
        offsets = np.indices((side, side))[::-1].transpose(1, 2, 0) - side // 2
        self._disc = np.linalg.norm(offsets, axis=2) <= side / 2
        half = np.array(box[2:]) * self._scale / 2
        boxed = (np.abs(offsets) <= half).all(2)
        contrast = patch - np.median(patch[~boxed] if (~boxed).any() else patch)
        self._sign = 1 if np.sum(contrast[boxed] ** 3) > 0 else -1
        strength = self._sign * contrast * boxed
        self._edge = BODY_SHARE * max(float(strength.max()), 1)
        # The body's pixels are stretched to fill the box, so a turned box is as loose as this one.
        body = offsets[boxed & (strength >= BODY_SHARE * strength.max())]
        body = (body - (body.min(0) + body.max(0)) / 2) / np.ptp(body, axis=0).clip(1) * 2 * half

        both = np.dstack([patch, strength.clip(0, self._edge)]).astype(np.float32)
        views, self._sizes_wh = [], []
        for mirror, turn in np.ndindex(2, TURNS):
            matrix = cv2.getRotationMatrix2D((side // 2, side // 2), 360 * turn / TURNS, 1)
            seen = cv2.flip(both, 1) if mirror else both
            views.append(
                cv2.warpAffine(seen, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
            )
            turned = body * (1 - 2 * mirror, 1) @ matrix[:, :2].T
            self._sizes_wh.append(np.maximum(np.ptp(turned, axis=0), half.min()) / self._scale)
        self._views = [_normalised(np.array(views)[..., n][:, self._disc]) for n in (0, 1)]

    @threadpool_limits.wrap(limits=1, user_api="blas")  # the matrices are small
    def search(self, greys: dict[int, np.ndarray], usual: np.ndarray) -> list[Match]:
        """Whatever stands out as the drawn thing does, from the floor or the usual picture."""
        floor, body_px, matches = self._shrunk(usual), self._body_px, []
        for index, (frame, grey) in enumerate(greys.items()):
            small = self._shrunk(grey)
            change = self._sign * (small - floor)
            change -= _smoothed(change, 4 * body_px)  # that much is the light
            layers = [small, change.clip(0, self._edge)]
            moved = _peaks(_blurred(change, body_px / 8), body_px, self._edge / 2)
            matches += [self._fit(frame, layers, point) for point in moved]
            if index == 0:  # what never moves is on every frame
                spots = self._sign * (_blurred(small, body_px / 8) - _smoothed(small, body_px))
                still = _peaks(spots, body_px, self._edge / 2)
                matches += [self._fit(frame, [small], point) for point in still]
        return matches

    def at(self, frame: int, grey: np.ndarray, centre_xy: np.ndarray) -> Match:
        return self._fit(frame, [self._shrunk(grey)], centre_xy * self._scale - 0.5)

    def _fit(self, frame: int, layers: list[np.ndarray], point_xy: np.ndarray) -> Match:
        """The best of all turns near a point, in the picture and, if given, in what has changed."""
        side, reach = self._side, round(REACH_BODIES * self._body_px)
        scores = np.zeros(((2 * reach + 1) ** 2, 2 * TURNS))
        for layer, (views, drawn_spreads) in zip(layers, self._views, strict=False):
            area = cv2.getRectSubPix(
                layer, (side + 2 * reach,) * 2, point_xy.astype(float).tolist()
            )
            windows = np.lib.stride_tricks.sliding_window_view(area, (side, side))
            seen, spreads = _normalised(windows[:, :, self._disc].reshape(len(scores), -1))
            excess = np.abs(np.log(spreads / drawn_spreads[0])) - np.log(FREE_CONTRAST_RATIO)
            scores += (seen @ views.T - 0.4 * np.maximum(excess, 0)[:, None]) / len(layers)
        place, view = np.unravel_index(scores.argmax(), scores.shape)
        centre = point_xy + np.array(divmod(int(place), 2 * reach + 1))[::-1] - reach
        box = boxes_around((centre + 0.5) / self._scale, self._sizes_wh[view])
        return Match(frame, Box(*box.round(1).tolist()), float(scores.max()), len(layers) > 1)

    def _shrunk(self, grey: np.ndarray) -> np.ndarray:
        scale = self._scale
        return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(
            np.float32
        )


def _normalised(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centred = patches - patches.mean(1, keepdims=True)
    spreads = np.linalg.norm(centred, axis=1) + 1e-3
    return centred / spreads[:, None], spreads


def _blurred(image: np.ndarray, sigma_px: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma_px)


def _smoothed(image: np.ndarray, side_px: float) -> np.ndarray:
    return cv2.blur(image, (int(side_px) | 1,) * 2)


def _peaks(image: np.ndarray, apart_px: float, least: float) -> np.ndarray:
    """The strongest local maxima, as ``x, y``."""
    highest = cv2.dilate(image, np.ones((int(apart_px) | 1,) * 2, np.uint8))
    rows, columns = np.nonzero((image >= highest) & (image > least))
    best = np.argsort(-image[rows, columns], kind="stable")[:MOST_PEAKS]
    return np.column_stack([columns[best], rows[best]])
