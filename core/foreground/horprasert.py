"""Horprasert, Harwood and Davis's statistical background model, as Lu et al. use it."""

from enum import IntEnum

import cv2
import numpy as np

from covey.core.foreground.distortion import distortions, planes
from covey.core.foreground.survey import Survey

DETECTION_RATE = 0.995
LEAST_SIGMA_LEVELS = 3.0
LEAST_BRIGHTNESS_RMS, LEAST_CHROMA_RMS = 0.02, 0.75
PASSER_BY_SIGMAS = 5


class PixelClass(IntEnum):
    """What a pixel is taken for."""

    BACKGROUND = 0
    SHADOW = 1
    HIGHLIGHT = 2
    FOREGROUND = 3


class StatisticalBackground:
    """Each pixel's colour, its spread, and the usual size of its two distortions.

    Parameters
    ----------
    darkest, brightest
        Brightness ratios past which a pixel is foreground whatever its colour. The paper has
        the first. The second lets pale animals be seen in grey video, which has no chromaticity.
    """

    def __init__(self, survey: Survey, floor: np.ndarray, darkest: float, brightest: float) -> None:
        self._limits = darkest, brightest
        self._mean = planes(floor).astype(np.float32)
        # The paper trains on an empty scene; here, animals passing by are left out instead.
        samples = [planes(picture) for picture in survey.pictures]
        reach = PASSER_BY_SIGMAS * np.maximum(survey.noise, LEAST_SIGMA_LEVELS)
        empty = [np.abs(sample - self._mean).max(0) < reach for sample in samples]
        count = np.maximum(sum(empty), 1).astype(np.float32)
        variance = (
            sum(e * (s - self._mean) ** 2 for e, s in zip(empty, samples, strict=True)) / count
        )
        self._precision = (1 / np.maximum(variance, LEAST_SIGMA_LEVELS**2)).astype(np.float32)

        alphas, chromas = np.swapaxes(
            [distortions(s, self._mean, self._precision) for s in samples], 0, 1
        )
        self._brightness_rms = np.sqrt(((alphas - 1) ** 2 * empty).sum(0) / count).clip(
            LEAST_BRIGHTNESS_RMS
        )
        self._chroma_rms = np.sqrt((chromas**2 * empty).sum(0) / count).clip(LEAST_CHROMA_RMS)
        usual = np.array(empty)[::3]
        alphas, chromas = (
            ((alphas - 1) / self._brightness_rms)[::3],
            (chromas / self._chroma_rms)[::3],
        )
        self._chroma_limit = max(2 * np.quantile(chromas[usual], DETECTION_RATE), 3)
        self._usual_brightness = np.quantile(alphas[usual], [1 - DETECTION_RATE, DETECTION_RATE])

    def classify(self, picture: np.ndarray) -> np.ndarray:
        """A `PixelClass` for each pixel of a working picture."""
        alpha, chroma = distortions(planes(picture), self._mean, self._precision)
        unusual = (alpha - 1) / self._brightness_rms
        shadow, highlight = unusual < self._usual_brightness[0], unusual > self._usual_brightness[1]
        classes = (shadow * PixelClass.SHADOW + highlight * PixelClass.HIGHLIGHT).astype(np.uint8)
        solid = shadow & (alpha < self._limits[0]) | highlight & (alpha > self._limits[1])
        classes[solid | (chroma > self._chroma_limit * self._chroma_rms)] = PixelClass.FOREGROUND
        return classes

    def foreground(self, picture: np.ndarray, gap_px: int) -> np.ndarray:
        mask = (self.classify(picture) == PixelClass.FOREGROUND).astype(np.uint8)
        kernel = np.ones((max(gap_px, 2) + 1,) * 2, np.uint8)
        return cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, kernel)
