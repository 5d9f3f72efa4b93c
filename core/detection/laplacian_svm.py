"""The linear Laplacian SVM: Luo and Kim's Eq. 1 to 4."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from covey.core.errors import CoveyError


def solve_laplacian_svm(
    samples: np.ndarray,
    labels: np.ndarray,
    laplacian: np.ndarray,
    gamma1: float,
    gamma2: float,
    gamma3: np.ndarray,
) -> np.ndarray:
    """The detector ``w0``, by way of the dual.

    Parameters
    ----------
    samples
        ``(n, d)``, the labelled ones first.
    labels
        +1 or -1 for each labelled sample.
    laplacian
        ``(n, n)``, over all the samples.
    gamma1, gamma2
        The weights of the norm and of smoothness.
    gamma3
        The weight of each labelled sample's hinge loss.
    """
    import cvxpy  # slow to import, and not needed to view or export

    # In single precision, rounding can outweigh a small γ1 and leave the metric indefinite.
    samples, laplacian = samples.astype(float), laplacian.astype(float)
    np.fill_diagonal(laplacian, laplacian.diagonal() - laplacian.sum(1))
    smoothness = samples.T @ (laplacian @ samples)
    metric = 2 * gamma1 * np.eye(samples.shape[1]) + gamma2 * (smoothness + smoothness.T)
    signed = samples[: len(labels)].T * labels
    solved = cho_solve(cho_factor(metric), signed)
    q = signed.T @ solved

    alpha = cvxpy.Variable(len(labels))
    objective = cvxpy.sum(alpha) - cvxpy.quad_form(alpha, (q + q.T) / 2, assume_PSD=True) / 2
    try:
        cvxpy.Problem(cvxpy.Maximize(objective), [alpha >= 0, alpha <= gamma3]).solve("CLARABEL")
    except cvxpy.SolverError:
        raise CoveyError("The detector cannot be trained with these γ1, γ2 and γ3.") from None
    return solved @ alpha.value
