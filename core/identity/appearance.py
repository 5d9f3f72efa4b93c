"""Learning from the video itself what tells its animals apart.

Looks from one piece of track are of one animal, and pieces that coexist are of different ones.
The directions in which the second vary more than the first make a probabilistic linear
discriminant model: an animal has a true look, and each piece is a noisy view of it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

MOST_DIRECTIONS = 16
MOST_LOOKS_LEARNT_FROM = 30_000
SHRINKAGE_LOOKS = 10
TEMPERATURE = 0.5  # views are less independent than the model says
HEAVIEST_PIECE = 3.0
BLOCK_S, BLOCK_LAGS = 2.0, (2, 3)
PRIOR_RESIDUALS = 8
MEDIAN_CHI_SQUARE = 0.455


def whitening(deviations: np.ndarray) -> np.ndarray:
    """The map under which these deviations, ``(n, d)``, vary equally in all directions."""
    count, size = deviations.shape
    covariance = deviations.T.astype(float) @ deviations / max(count, 1)
    floor = (0.01 + SHRINKAGE_LOOKS / (count + 1)) * np.trace(covariance) / size + 1e-8
    return np.linalg.cholesky(np.linalg.inv(covariance + floor * np.eye(size)))


@dataclass(frozen=True)
class Appearance:
    """Each piece's `evidence`: its weight, then its weighted look. Evidence adds along a track."""

    evidence: np.ndarray
    between: np.ndarray
    """The variance between animals in each direction, that of a view being 1."""

    def coherence(self, evidence: np.ndarray) -> np.ndarray:
        """The log likelihood, up to a constant, that all of summed evidence is one animal."""
        weight, total = np.maximum(evidence[..., :1], 0), evidence[..., 1:]
        spread = 1 + weight * self.between
        return TEMPERATURE / 2 * np.sum(total**2 * self.between / spread - np.log(spread), axis=-1)


def learn_appearance(
    vectors: np.ndarray,
    starts: np.ndarray,
    frames: np.ndarray,
    pieces: np.ndarray,
    animals: np.ndarray,
    fps: float,
    drift_weight: float,
) -> Appearance:
    """Learn from looks in time order, given each one's start, length in `frames` and piece.

    `animals` holds each piece's present identity. Most of them must be right nearby in time.
    `drift_weight` says how much slow changes of look count against it.
    """
    counts = np.bincount(pieces, frames, len(animals))
    seen = np.flatnonzero(counts)
    if len(seen) < 2 or len(vectors) - len(seen) < 5:
        return Appearance(np.zeros((len(animals), 2)), np.zeros(1))
    means = _means(vectors, frames, pieces, len(animals))
    weights = counts / (counts + 3) * np.minimum(np.sqrt(counts / fps), HEAVIEST_PIECE)

    some = np.flatnonzero(np.bincount(pieces)[pieces] > 1)
    some = some[:: len(some) // MOST_LOOKS_LEARNT_FROM + 1]
    white = whitening(vectors[some] - means[pieces[some]])
    centre = np.average(means, axis=0, weights=weights)
    spread = (means[seen] - centre) @ white * np.sqrt(weights[seen, None])
    directions = white @ np.linalg.eigh(spread.T @ spread)[1][:, ::-1][:, :MOST_DIRECTIONS]
    views = (means - centre) @ directions

    # A piece says little about how an animal's look drifts, so that is measured between the
    # halves of pieces, and between successive pieces of one identity.
    order = seen[np.argsort(animals[seen], kind="stable")]
    earlier, later = (
        ends[animals[order[:-1]] == animals[order[1:]]] for ends in (order[:-1], order[1:])
    )
    drifts = (views[earlier] - views[later]) ** 2 / (1 / weights[earlier] + 1 / weights[later])[
        :, None
    ]
    drifts = np.concatenate([drifts, _half_drifts(vectors, frames, pieces, weights, directions)])
    noise = np.median(drifts, axis=0) / MEDIAN_CHI_SQUARE
    noise = (len(drifts) * noise + PRIOR_RESIDUALS * noise.mean()) / (len(drifts) + PRIOR_RESIDUALS)
    blocks = animals[pieces] << 32 | (starts / (BLOCK_S * fps)).astype(int)
    noise = np.maximum(noise, drift_weight * _slow_drift(vectors, frames, blocks, directions))
    views /= np.sqrt(np.maximum(noise, 0.25))
    weights = weights * _typicality(views, weights, order, animals)
    # The widest of many directions of pure noise is this much wider than noise (Marchenko-Pastur).
    by_chance = (1 + np.sqrt(vectors.shape[1] / len(seen))) ** 2
    between = (weights @ views**2 - by_chance * len(seen)) / weights.sum()
    return Appearance(np.column_stack([weights, weights[:, None] * views]), np.maximum(between, 0))


def _means(vectors: np.ndarray, frames: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    sums = np.column_stack([np.bincount(groups, frames * column, count) for column in vectors.T])
    return sums / np.maximum(np.bincount(groups, frames, count), 1)[:, None]


def _half_drifts(
    vectors: np.ndarray,
    frames: np.ndarray,
    pieces: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    """The squared differences between the first and second half of each piece."""
    order = np.argsort(pieces, kind="stable")
    looks = np.bincount(pieces, minlength=len(weights))
    position = np.empty(len(pieces))
    position[order] = np.arange(len(pieces)) - np.repeat(looks.cumsum() - looks, looks)
    halves = _means(vectors, frames, 2 * pieces + (2 * position >= looks[pieces]), 2 * len(weights))
    split = np.flatnonzero(looks > 1)
    return (
        ((halves[2 * split] - halves[2 * split + 1]) @ directions) ** 2 * weights[split, None] / 3
    )


def _slow_drift(
    vectors: np.ndarray, frames: np.ndarray, blocks: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """The variance of one identity's look over several seconds, as it turns or changes ground."""
    keys, index = np.unique(blocks, return_inverse=True)
    means = _means(vectors, frames, index, len(keys)) @ directions
    pairs = [np.intersect1d(keys + lag, keys, return_indices=True)[1:] for lag in BLOCK_LAGS]
    changes = np.concatenate([means[earlier] - means[later] for earlier, later in pairs])
    if len(changes) < PRIOR_RESIDUALS:
        return np.zeros(directions.shape[1])
    return np.median(changes**2, axis=0) / 2 / MEDIAN_CHI_SQUARE


def _typicality(
    views: np.ndarray, weights: np.ndarray, order: np.ndarray, animals: np.ndarray
) -> np.ndarray:
    """Below 1 for a piece unlike any other, as when its animal is half hidden or on its side."""
    others = order[np.argsort(-weights[order])[:400]]
    tolerance = 1 / weights[order, None] + 1 / weights[others]
    distances = cdist(views[order], views[others], "sqeuclidean") / tolerance / views.shape[1]
    distances[order[:, None] == others] = np.inf
    typicality = np.ones(len(animals))
    typicality[order] = np.minimum(2 / np.maximum(distances.min(1), 1e-9), 1).clip(0.1)
    return typicality
