"""Mean-regularised joint feature learning: Luo and Kim's Eq. 6 to 11 and Algorithm 1."""

import numpy as np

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

    def spread(per_sample: np.ndarray) -> np.ndarray:
        return (per_sample[:, None, :] @ samples)[:, 0]

    def hessian_times(weights: np.ndarray) -> np.ndarray:
        return spread((curvature @ (samples @ weights[:, :, None]))[:, :, 0]) + rho2 * weights

    weights = spread(label_weights * labels)
    pull = weights + rho2 * w0
    gamma = gamma or FIRST_GAMMA + rho2
    # The gradient (Eq. 8) is linear, so the search point's follows from the last two points'.
    product = hessian_times(weights)
    search, search_product, momentum = weights, product, 1.0
    for _ in range(most_steps):
        while True:
            stepped = _shrink_features(search - (search_product - pull) / gamma, rho1 / gamma)
            stepped_product = hessian_times(stepped)
            step = stepped - search
            length = float(np.vdot(step, step))
            settled = length <= (tolerance * 1e-2) ** 2 * float(np.vdot(stepped, stepped))
            if settled or not np.vdot(step, stepped_product - search_product) > gamma * length:
                break
            gamma *= GAMMA_GROWTH
        next_momentum = (1 + (1 + 4 * momentum**2) ** 0.5) / 2
        alpha = (momentum - 1) / next_momentum
        moved = stepped - weights
        search = stepped + alpha * moved  # Eq. 11
        search_product = stepped_product + alpha * (stepped_product - product)
        weights, product, momentum = stepped, stepped_product, next_momentum
        if np.linalg.norm(moved) <= tolerance * np.linalg.norm(weights):
            break
    return weights


def _shrink_features(weights: np.ndarray, amount: float) -> np.ndarray:
    """Eq. 10: shorten each feature's weights across all trackers, dropping the weakest."""
    lengths = np.sqrt(np.einsum("td,td->d", weights, weights))
    kept = np.maximum(1 - amount / np.maximum(lengths, 1e-20), 0)
    kept[-1] = 1
    return weights * kept
