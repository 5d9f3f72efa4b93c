"""The detector: what it has been taught, and its scores."""

from copy import copy
from typing import Self

import numpy as np

from covey.core.detection.graph import knn_adjacency, laplacian
from covey.core.detection.laplacian_svm import solve_laplacian_svm
from covey.core.settings import Settings

REMEMBERED_PER_CLASS = 70
MOST_UNLABELLED = 600
# What is marked as not an animal is a class of its own, so that one click is not lost among the
# background. It weighs less than the animals, which win if the two cannot be told apart.
DENIED, DENIED_WEIGHT = -2, 0.6


def some(items: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """Up to `most` of the items, in random order."""
    return items[random.permutation(len(items))[:most]]


class Detector:
    """Scores feature vectors by their likeness to the examples.

    Parameters
    ----------
    animals, background, denied
        Batches of samples from the user's boxes. They are never forgotten, which keeps
        retraining on the tracker's own output from drifting.
    unlabelled
        Batches of proposals, for the smoothness term.
    """

    def __init__(
        self,
        animals: list[np.ndarray],
        background: list[np.ndarray],
        denied: list[np.ndarray],
        unlabelled: list[np.ndarray],
    ) -> None:
        self._random = np.random.default_rng(0)
        self._taught = taught = np.concatenate(animals + background + denied)
        sizes = [sum(map(len, group)) for group in (animals, background, denied)]
        self._taught_labels = labels = np.repeat([1, -1, DENIED], sizes)
        self._unlabelled = some(np.concatenate(unlabelled), MOST_UNLABELLED, self._random)
        self._animals = self._others = taught[:0]
        # Centring shortens the trackers' solves severalfold.
        self._mean = (taught[labels > 0].mean(0) + taught[labels < 0].mean(0)) / 2
        # Weights by their settings, shared with copies until those learn more.
        self._trained: dict[tuple[float, ...], np.ndarray] = {}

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
            self._unlabelled = some(unlabelled, MOST_UNLABELLED, self._random)
        self._trained = {}

    def _refreshed(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        room = max(REMEMBERED_PER_CLASS // 3, REMEMBERED_PER_CLASS - len(old))
        new = some(new, room, self._random)
        return np.concatenate([some(old, REMEMBERED_PER_CLASS - len(new), self._random), new])

    def _train(self, settings: Settings) -> np.ndarray:
        parts = [self._taught, self._animals, self._others, self._unlabelled]
        samples = self.centred(np.concatenate(parts))
        learnt_labels = np.repeat([1, -1], [len(self._animals), len(self._others)])
        labels = np.concatenate([self._taught_labels, learnt_labels])
        _, classes, class_sizes = np.unique(labels, return_inverse=True, return_counts=True)
        graph = laplacian(knn_adjacency(samples, settings.knn, settings.kernel_width))
        hinge = (
            settings.gamma3 * np.where(labels == DENIED, DENIED_WEIGHT, 1) / class_sizes[classes]
        )
        weights = solve_laplacian_svm(
            samples, np.sign(labels), graph, settings.gamma1, settings.gamma2, hinge
        )
        return weights.astype(np.float32)
