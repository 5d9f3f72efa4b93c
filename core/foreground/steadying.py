"""Undoing the shake of a camera that is meant to be fixed."""

from functools import cached_property

import cv2
import numpy as np

MOST_LANDMARKS = 60
FEWEST_LANDMARKS = 8
FAINTEST_LANDMARK = 1e-4  # smaller eigenvalue of the gradients; a blank floor's noise is below it
AGREEING_SHARE = 0.5
AGREEMENT_PX = 1.0
NEGLIGIBLE_PX = 0.3
STILL = np.eye(2, 3)


class Steadier:
    """Lines pictures up with a reference, at the corners of the empty `scenery`."""

    def __init__(self, reference: np.ndarray, scenery: np.ndarray) -> None:
        self._reference, self._scenery = reference, scenery
        self._grey = cv2.cvtColor(reference, cv2.COLOR_RGB2GRAY)

    @cached_property
    def _landmarks(self) -> np.ndarray:
        empty = cv2.cvtColor(self._scenery, cv2.COLOR_RGB2GRAY)
        sharp = (cv2.cornerMinEigenVal(empty, 5) > FAINTEST_LANDMARK).astype(np.uint8)
        spacing = max(self._grey.shape) / 25
        corners = cv2.goodFeaturesToTrack(
            empty, MOST_LANDMARKS, 1e-4, spacing, mask=sharp, blockSize=5
        )
        return np.empty((0, 1, 2), np.float32) if corners is None else corners

    def motion(self, picture: np.ndarray) -> np.ndarray:
        """The 2×3 map from the reference to the picture: `STILL` itself if there is none."""
        if len(self._landmarks) < FEWEST_LANDMARKS:
            return STILL
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        # Optical flow takes a change of light for movement.
        grey = cv2.convertScaleAbs(grey, alpha=cv2.mean(self._grey)[0] / (cv2.mean(grey)[0] + 1e-3))
        moved, _, _ = cv2.calcOpticalFlowPyrLK(
            self._grey, grey, self._landmarks, self._landmarks.copy(), winSize=(15, 15)
        )
        if np.median(np.linalg.norm(moved - self._landmarks, axis=2)) < NEGLIGIBLE_PX:
            return STILL
        motion, agreeing = cv2.estimateAffinePartial2D(
            self._landmarks, moved, ransacReprojThreshold=AGREEMENT_PX
        )
        enough = max(FEWEST_LANDMARKS, AGREEING_SHARE * len(moved))
        return motion if motion is not None and agreeing.sum() >= enough else STILL

    def steadied(self, picture: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """The picture in the reference's place. What it does not cover shows the reference."""
        if motion is STILL:
            return picture
        return cv2.warpAffine(
            picture,
            motion,
            picture.shape[1::-1],
            dst=self._reference.copy(),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_TRANSPARENT,
        )
