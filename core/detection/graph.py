"""The nearest-neighbour graph behind both smoothness terms."""

import numpy as np


def knn_adjacency(features: np.ndarray, knn: int, kernel_width: float) -> np.ndarray:
    """Symmetric RBF weights between each sample and its `knn` nearest.

    `features` is ``(..., n, d)``, so a batch of graphs is made at once. The kernel's width is
    in units of the root mean square distance between neighbours.
    """
    count = features.shape[-2]
    gram = features @ features.swapaxes(-1, -2)
    norms = np.einsum("...ii->...i", gram).copy()
    squared = np.maximum(norms[..., :, None] + norms[..., None, :] - 2 * gram, 0)
    np.einsum("...ii->...i", squared)[...] = np.inf
    knn = min(knn, count - 1)
    nearest = np.partition(squared, knn - 1, axis=-1)[..., :knn]
    tied = squared <= nearest.max(-1, keepdims=True)
    scale = 2 * kernel_width**2 * nearest.mean((-1, -2), keepdims=True) + 1e-12
    return np.exp(-squared / scale) * (tied | tied.swapaxes(-1, -2))


def laplacian(adjacency: np.ndarray) -> np.ndarray:
    """The graph Laplacian over the number of samples, so that its weight suits any number."""
    result = -adjacency
    np.einsum("...ii->...i", result)[...] = adjacency.sum(-1)
    return result / adjacency.shape[-1]
