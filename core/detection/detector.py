"""The detector: what it has been taught, and its scores."""

from copy import copy
from typing import Self

import numpy as np

from covey.core.detection.graph import knn_adjacency, laplacian
from covey.core.detection.laplacian_svm import solve_laplacian_svm
from covey.core.settings import Settings

REMEMBERED_PER_CLASS = 70
MOST_UNLABELLED = 600
DENIED = -2  # a class of its own, so that one click weighs as much as all the background


class Detector:
    """Scores feature vectors by their likeness to the examples.

    Parameters
    ----------
    taught, taught_labels
        Samples from the user's boxes: +1 for animals, -1 for background, and `DENIED` for what
        was marked as not an animal. They are never forgotten, which keeps retraining on the
        tracker's own output from drifting.
    unlabelled
        Proposals, for the smoothness term.
    """

    def __init__(
        self, taught: np.ndarray, taught_labels: np.ndarray, unlabelled: np.ndarray
    ) -> None:
        self._random = np.random.default_rng(0)
        self._taught, self._taught_labels = taught, taught_labels
        self._unlabelled = self._some(unlabelled, MOST_UNLABELLED)
        self._animals = self._others = taught[:0]
        # Centring shortens the trackers' solves severalfold.
        self._mean = (taught[taught_labels > 0].mean(0) + taught[taught_labels < 0].mean(0)) / 2
        self._trained: dict[
            tuple[float, ...], np.ndarray
        ] = {}  # shared with copies until they learn

    def learner(self) -> Self:
        """A copy to retrain, which leaves this one as the examples taught it."""
        other = copy(self)
        other._random = np.random.default_rng(0)
        return other

    def centred(self, features: np.ndarray) -> np.ndarray:
        """Features as the detector and trackers take them: centred, then a constant for bias."""
        result = np.ones((*features.shape[:-1], features.shape[-1] + 1), np.float32)
        np.subtract(features, self._mean, out=result[..., :-1])
        return result

    def weights(self, settings: Settings) -> np.ndarray:
        """``w0``, trained again only if the samples or its settings have changed."""
        s = settings
        wanted = (s.gamma1, s.gamma2, s.gamma3, s.knn, s.kernel_width)
        if wanted not in self._trained:
            self._trained[wanted] = self._train(settings)
        return self._trained[wanted]

    def score(self, features: np.ndarray, settings: Settings) -> np.ndarray:
        weights = self.weights(settings)
        return features @ weights[:-1] + (weights[-1] - self._mean @ weights[:-1])

    def learn(self, animals: np.ndarray, others: np.ndarray, unlabelled: np.ndarray) -> None:
        """Take in confidently tracked animals and what lies between them. Older ones fade."""
        self._animals = self._refreshed(self._animals, animals)
        self._others = self._refreshed(self._others, others)
        if len(unlabelled):
            self._unlabelled = self._some(unlabelled, MOST_UNLABELLED)
        self._trained = {}

    def _refreshed(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        new = self._some(new, max(REMEMBERED_PER_CLASS // 3, REMEMBERED_PER_CLASS - len(old)))
        return np.concatenate([self._some(old, REMEMBERED_PER_CLASS - len(new)), new])

    def _some(self, samples: np.ndarray, most: int) -> np.ndarray:
        return samples[self._random.permutation(len(samples))[:most]]

    def _train(self, settings: Settings) -> np.ndarray:
        parts = [self._taught, self._animals, self._others, self._unlabelled]
        samples = self.centred(np.concatenate(parts))
        learnt_labels = np.repeat([1, -1], [len(self._animals), len(self._others)])
        labels = np.concatenate([self._taught_labels, learnt_labels])
        _, classes, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        graph = laplacian(knn_adjacency(samples, settings.knn, settings.kernel_width))
        hinge = settings.gamma3 / class_sizes[classes]
        weights = solve_laplacian_svm(
            samples, np.sign(labels), graph, settings.gamma1, settings.gamma2, hinge
        )
        return weights.astype(np.float32)
