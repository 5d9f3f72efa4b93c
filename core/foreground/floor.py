"""Recovering the floor from under animals that rest, and learning how they contrast with it."""

import cv2
import numpy as np

from covey.core.boxes import shared_area
from covey.core.foreground.distortion import BLACK_LEVEL, interleaved
from covey.core.foreground.evidence import distortions_from
from covey.core.foreground.lighting import Light
from covey.core.foreground.scene import Contrast, Foreground
from covey.core.foreground.survey import Survey, grey

CORE_QUANTILE = 0.75
# A second cue is used if it is this strong in the box beside the first.
OPPOSITE_SHARE = 0.35
CHROMA_SHARE = 0.2
OUTLINES = np.arange(0.15, 0.56, 0.05)
SHARP_SHARE = 0.88
WIDEST_GAP_BODIES = 0.2
WHOLE_SHARE = 0.8

Sighting = tuple[np.ndarray, np.ndarray]
"""A steadied working picture, and a box round an animal in it."""


def box_slices(box: np.ndarray, grown_by: float = 0) -> tuple[slice, slice]:
    x, y, w, h = box + np.array([-1, -1, 2, 2]) * grown_by
    left, top = max(int(x), 0), max(int(y), 0)
    return slice(top, max(int(np.ceil(y + h)), 1)), slice(left, max(int(np.ceil(x + w)), 1))


def looks_dark(survey: Survey, sighting: Sighting) -> bool:
    """Whether the animal is darker than both its surroundings and the usual picture there."""
    picture, box = sighting
    inside = grey(picture)[box_slices(box)].astype(float)
    around = np.median(grey(picture)[box_slices(box, box[2:].max() / 2)])
    relit = survey.relit(picture)
    usual = grey(survey.median)[box_slices(box)]
    now = inside if relit is None else grey(relit)[box_slices(box)].astype(float)
    middle = np.outer(*(np.hanning(side + 2)[1:-1] for side in inside.shape))
    signed = [change * np.abs(change) for change in (inside - around, now - usual)]
    return bool(np.sum(middle * (signed[0] + 3 * signed[1])) < 0)


def without_bodies(survey: Survey, dark: bool) -> np.ndarray:
    """The usual picture with everything of an animal's size and shade painted over."""
    side = 2 * int(0.45 * survey.body_px) + 3
    kernel = np.ones((side, side), np.uint8)
    operation = cv2.MORPH_CLOSE if dark else cv2.MORPH_OPEN
    return cv2.morphologyEx(cv2.blur(survey.median, (3, 3)), operation, kernel)


def uncovered_floor(survey: Survey, painted: np.ndarray, dark: bool, levels: float) -> np.ndarray:
    """The usual picture, but with the floor itself wherever a resting animal once left it bare.

    The floor is never taken as further from the animal than `painted`, so a glint is not floor.
    """
    median = survey.median
    if dark:
        bare = np.maximum(median, np.minimum(survey.brightest, painted))
    else:
        bare = np.minimum(median, np.maximum(survey.darkest, painted))
    rested = (grey(cv2.absdiff(bare, median)) > levels / 3).astype(np.uint8)
    return np.where(cv2.dilate(rested, np.ones((5, 5), np.uint8))[..., None], bare, median)


def learn_contrast(survey: Survey, floor: np.ndarray, sightings: list[Sighting]) -> Contrast:
    """The cues that show the boxed animals, each as strong as in the faintest of them."""
    found = []
    for picture, box in sightings:
        inside, light = box_slices(box), Light.between(picture, floor, survey.body_px)
        seen, expected = interleaved(picture[inside]), interleaved(floor[inside])
        brightness, chroma = distortions_from(seen, expected)
        change = brightness / light.stretched()[inside] - 1
        levels = change * (floor[inside].mean(2) + BLACK_LEVEL)
        strength = np.maximum(np.abs(levels), chroma)
        body = strength >= np.quantile(strength, 0.98) / 2
        darker, brighter = body & (levels < 0), body & (levels > 0)
        enough = OPPOSITE_SHARE * max(darker.sum(), brighter.sum())
        core = _core(strength[body])
        coloured = np.median(chroma[body]) > CHROMA_SHARE * core
        found.append(
            (
                _core(-change[darker]) if darker.sum() > enough else np.inf,
                _core(levels[brighter]) if brighter.sum() > enough else np.inf,
                _core(chroma[body]) if coloured else np.inf,
                core,
            )
        )
    return Contrast(*np.maximum(np.min(found, axis=0), 1e-3).tolist())


def learn_outline(frames: list[Foreground]) -> float:
    """The lowest level of evidence at which edges are sharp: it keeps tails and drops shadows."""
    sharpness, counts = np.zeros(len(OUTLINES)), np.zeros(len(OUTLINES))
    for frame in frames:
        step = cv2.morphologyEx(frame.evidence, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        inner = cv2.erode(frame.evidence, np.ones((3, 3), np.uint8))
        lit = frame.evidence > OUTLINES[0]
        on_edge = (frame.evidence[lit] > OUTLINES[:, None]) & (inner[lit] <= OUTLINES[:, None])
        sharpness += on_edge @ step[lit].clip(0, 1)
        counts += on_edge.sum(1)
    sharpness /= np.maximum(counts, 1)
    return float(OUTLINES[np.argmax(sharpness >= SHARP_SHARE * sharpness.max())])


def learn_gap(frame: Foreground, box: np.ndarray) -> int:
    """The smallest gap to bridge so that the boxed animal is in one piece."""
    blobs = frame.blobs.table
    within = shared_area(box, blobs["box"])[0] > 0.8 * blobs["box"][:, 2:].prod(1)
    mask = np.isin(frame.blobs.labels[box_slices(box)], blobs["label"][within]).astype(np.uint8)
    if mask.sum() < np.count_nonzero(frame.blobs.labels[box_slices(box)]) / 2:
        return 0  # the animal touches another, and these are only specks beside it
    for gap_px in range(0, int(WIDEST_GAP_BODIES * box[2:].max()) + 1, 2):
        closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((gap_px + 1,) * 2, np.uint8))
        pieces = np.bincount(cv2.connectedComponents(closed)[1][mask > 0], minlength=1)
        if pieces.max() >= WHOLE_SHARE * pieces.sum():
            return gap_px
    return 0


def _core(values: np.ndarray) -> float:
    return float(np.quantile(values, CORE_QUANTILE))
