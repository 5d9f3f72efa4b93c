"""The multi-task trackers, on windows laid round where each animal is thought to be."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np
from scipy.special import softmax

from covey.core.detection.detector import Detector
from covey.core.settings import Settings
from covey.core.tracking.multitask import Trackers, learn_trackers
from covey.core.tracking.results import TrackerView

REMEMBERED_VIEWS = 6
RIVALS, RIVAL_VIEWS = 2, 3
PEAK_SHARPNESS = 4
RING = np.array([(0, 2), (0, -2), (2, 0), (-2, 0), (2, 2), (2, -2), (-2, 2), (-2, -2)])
NEARBY = np.argwhere(np.ones((3, 3))) - 1
STEPS = np.concatenate([RING, NEARBY])
"""Each animal's windows, as ``(row, column)`` steps from the one centred on it."""
CENTRE = len(RING) + len(NEARBY) // 2
LABELS = np.repeat(
    [1, -1, 0], [REMEMBERED_VIEWS, RIVALS * RIVAL_VIEWS + len(RING), len(NEARBY) + RIVALS]
)


@dataclass(frozen=True)
class Responses:
    """What the trackers make of the places offered."""

    trackers: Trackers
    to_centres: np.ndarray
    """Each tracker's response to each animal's centred window."""
    peaks_xy: np.ndarray
    """From each animal's place to where its tracker responds most: Eq. 12, softened."""
    places_xy: np.ndarray

    def views(self, animals: list[int]) -> dict[int, TrackerView]:
        return {
            animal: self.trackers.view(n, self.places_xy[n]) for n, animal in enumerate(animals)
        }


def respond(
    windows: np.ndarray,
    places_xy: np.ndarray,
    remembered: Sequence[Sequence[np.ndarray]],
    detector: Detector,
    settings: Settings,
) -> Responses:
    """Teach each tracker its animal's last clear views, against its neighbours' and its surround.

    Parameters
    ----------
    windows, places_xy
        The features and the centres of each animal's `STEPS`.
    remembered
        Each animal's features when last seen clearly, oldest first.
    """
    count, centres = len(windows), windows[:, CENTRE]
    views = np.empty((count, REMEMBERED_VIEWS, centres.shape[1]), np.float32)
    for filled, own, now in zip(views, remembered, centres, strict=True):
        filled[:] = list(islice(cycle(list(own)[::-1] or [now]), REMEMBERED_VIEWS))
    middles = places_xy[:, CENTRE]
    nearest = np.argsort(np.linalg.norm(middles[:, None] - middles, axis=2), axis=1)
    rivals = nearest[:, np.minimum(np.arange(1, RIVALS + 1), count - 1)]
    rival_views = views[rivals, :RIVAL_VIEWS].reshape(count, RIVALS * RIVAL_VIEWS, -1)
    if count == 1:
        rival_views = windows[:, : RIVALS * RIVAL_VIEWS]
    features = np.concatenate([views, rival_views, windows, centres[rivals]], axis=1)
    trackers = learn_trackers(features, LABELS, detector, settings)

    votes = softmax(PEAK_SHARPNESS * trackers.responses[:, LABELS == 0][:, : len(NEARBY)], axis=1)
    peaks = np.einsum("tn,tnc->tc", votes, places_xy[:, len(RING) :]) - middles
    own_places = middles[:, None].repeat(REMEMBERED_VIEWS, 1)
    places = [own_places, middles[rivals].repeat(RIVAL_VIEWS, 1), places_xy, middles[rivals]]
    to_centres = trackers.weights @ detector.centred(centres).T
    return Responses(trackers, to_centres, peaks, np.concatenate(places, axis=1))
