"""Mean-regularised joint feature learning: Luo and Kim's Eq. 6 to 11 and Algorithm 1."""

import numpy as np
from numba import njit

FIRST_GAMMA = 0.25
GAMMA_GROWTH = 1.5


def solve_joint_features(
    samples: np.ndarray,
    labels: np.ndarray,
    label_weights: np.ndarray,
    laplacians: np.ndarray,
    w0: np.ndarray,
    rho: tuple[float, float, float],
    gamma: float | None = None,
    most_steps: int = 30,
    tolerance: float = 1e-3,
) -> np.ndarray:
    """Minimise Eq. 6 for all trackers at once, by the accelerated gradient method.

    Parameters
    ----------
    samples
        ``(trackers, n, d)``. The last feature is the constant, which ρ1 leaves alone.
    labels, label_weights
        ``(trackers, n)``: Y, and the diagonal of JJᵀ, which is 0 for unlabelled samples.
    laplacians
        ``(trackers, n, n)``.
    w0
        The detector, ``(d,)``.
    rho
        ρ1, ρ2 and ρ3.
    gamma
        The inverse step to start from. It grows whenever a step is too long for the
        curvature, so no value diverges.
    most_steps, tolerance
        It stops after so many steps, or at one that moves the weights by this share of them.

    Returns
    -------
    The weights ``(trackers, d)``: the paper's W, transposed.
    """
    rho1, rho2, rho3 = rho
    curvature = rho3 * laplacians
    np.einsum("tii->ti", curvature)[...] += label_weights

    weights = ((label_weights * labels)[:, None, :] @ samples)[:, 0]
    pull = weights + rho2 * w0.astype(weights.dtype)
    gamma = gamma or FIRST_GAMMA + rho2
    # A point is weights, and the Hessian times them. The gradient (Eq. 8) is linear, so the
    # search point's follows from the last two points'.
    point = np.stack([weights, weights])
    _multiply_by_hessian(point, samples, curvature, float(rho2))
    search, stepped, momentum = point.copy(), point.copy(), 1.0
    for _ in range(most_steps):
        while True:
            _shrunk_step(search, pull, float(gamma), float(rho1), stepped)
            _multiply_by_hessian(stepped, samples, curvature, float(rho2))
            length, bend, moved, size = _squares(point, search, stepped)
            if length <= (tolerance * 1e-2) ** 2 * size or not bend > gamma * length:
                break
            gamma *= GAMMA_GROWTH
        next_momentum = (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        np.subtract(stepped, point, out=search)
        search *= (momentum - 1) / next_momentum
        search += stepped  # Eq. 11
        point, stepped, momentum = stepped, point, next_momentum
        if moved <= tolerance**2 * size:
            break
    return point[0]


@njit(cache=True, nogil=True, fastmath=True)
def _multiply_by_hessian(
    point: np.ndarray, samples: np.ndarray, curvature: np.ndarray, rho2: float
) -> None:
    trackers, count, length = samples.shape
    responses, real = np.empty(count, samples.dtype), samples.dtype.type
    for t in range(trackers):
        weights, product = point[0, t], point[1, t]
        for n in range(count):
            total = real(0)
            for d in range(length):
                total += samples[t, n, d] * weights[d]
            responses[n] = total
        for d in range(length):
            product[d] = rho2 * weights[d]
        for n in range(count):
            total = real(0)
            for other in range(count):
                total += curvature[t, n, other] * responses[other]
            for d in range(length):
                product[d] += total * samples[t, n, d]


@njit(cache=True, nogil=True, fastmath=True)
def _shrunk_step(
    search: np.ndarray, pull: np.ndarray, gamma: float, rho1: float, stepped: np.ndarray
) -> None:
    """Eq. 10: step, then shorten each feature's weights across all trackers, or drop them."""
    trackers, length = pull.shape
    kept = np.zeros(length)
    for t in range(trackers):
        for d in range(length):
            stepped[0, t, d] = search[0, t, d] - (search[1, t, d] - pull[t, d]) / gamma
            kept[d] += stepped[0, t, d] * stepped[0, t, d]
    for d in range(length):
        kept[d] = max(1 - rho1 / gamma / (np.sqrt(kept[d]) + 1e-20), 0.0)
    for t in range(trackers):
        for d in range(length - 1):
            stepped[0, t, d] *= kept[d]


@njit(cache=True, nogil=True, fastmath=True)
def _squares(
    point: np.ndarray, search: np.ndarray, stepped: np.ndarray
) -> tuple[float, float, float, float]:
    """Squared lengths: the step's, the step's by the Hessian, the move's, and the weights'."""
    length = bend = moved = size = 0.0
    for t in range(point.shape[1]):
        for d in range(point.shape[2]):
            weight = stepped[0, t, d]
            step, move = weight - search[0, t, d], weight - point[0, t, d]
            length += step * step
            bend += step * (stepped[1, t, d] - search[1, t, d])
            moved += move * move
            size += weight * weight
    return length, bend, moved, size
