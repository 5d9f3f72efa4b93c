"""One linear tracker per animal, learnt jointly and anchored to the detector."""

from dataclasses import dataclass

import numpy as np

from covey.core.detection.detector import Detector
from covey.core.detection.graph import knn_adjacency, laplacian
from covey.core.settings import Settings
from covey.core.tracking.agm import solve_joint_features
from covey.core.tracking.results import TrackerView


@dataclass(frozen=True)
class Trackers:
    """The trackers of one frame. Every array has one row per tracker."""

    weights: np.ndarray
    labels: np.ndarray
    responses: np.ndarray
    adjacency: np.ndarray

    @property
    def kept_features(self) -> tuple[int, int]:
        return int(self.weights[:, :-1].any(0).sum()), self.weights.shape[1] - 1

    def view(self, index: int, points_xy: np.ndarray) -> TrackerView:
        return TrackerView(points_xy, self.labels, self.responses[index], self.adjacency[index])


def learn_trackers(
    features: np.ndarray, labels: np.ndarray, detector: Detector, settings: Settings
) -> Trackers:
    """Solve Eq. 6 on ``(trackers, n, d)`` samples, whose `labels` are +1, -1 or 0 for unknown.

    Each class's errors are averaged and ρ1 grows with the root of the number of trackers, so
    that the same settings suit 2 animals and 200.
    """
    samples = detector.centred(features)
    adjacency = knn_adjacency(samples, settings.knn, settings.kernel_width)
    label_weights = sum((labels == sign) / (2 * np.sum(labels == sign)) for sign in (1, -1))
    weights = solve_joint_features(
        samples,
        np.broadcast_to(labels, samples.shape[:2]).astype(np.float32),
        np.broadcast_to(label_weights, samples.shape[:2]).astype(np.float32),
        laplacian(adjacency),
        detector.weights(settings),
        (settings.rho1 * len(samples) ** 0.5, settings.rho2, settings.rho3),
        settings.agm_gamma,
    )
    return Trackers(weights, labels, (samples @ weights[:, :, None])[:, :, 0], adjacency)
