"""Sparse-representation classification (Lu et al., section 2)."""

import warnings
from dataclasses import dataclass

import numpy as np

from covey.core.settings import Settings

MOST_ATOMS = 8
MOST_GROUPS = 3
GROUP_RIDGE = 1e-3  # samples of one animal are nearly collinear


@dataclass(frozen=True)
class Verdict:
    """How well each known class explains a sample."""

    classes: np.ndarray
    support: np.ndarray
    """Each class's part of the explanation, from 0 to 1."""
    novel: bool

    @property
    def best(self) -> int:
        return int(self.classes[self.support.argmax()])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def lasso(atoms: np.ndarray, sample: np.ndarray, penalty: float) -> np.ndarray:
    """Eq. 3 by LARS, with the error squared and halved as LARS has it. Atoms are rows."""
    from sklearn.linear_model import lars_path  # slow to import, and many videos never need it

    return lars_path(
        atoms.T, sample, alpha_min=penalty / len(sample), method="lasso", return_path=False
    )[2]


def omp(atoms: np.ndarray, sample: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import orthogonal_mp

    most = min(MOST_ATOMS, *atoms.shape)
    return np.atleast_1d(orthogonal_mp(atoms.T, sample, n_nonzero_coefs=most))


def group_omp(
    atoms: np.ndarray, groups: np.ndarray, sample: np.ndarray, penalty: float
) -> np.ndarray:
    """Eq. 4, greedily: take whole classes while each shortens the residual by over `penalty`."""
    chosen, coefficients = np.zeros(len(atoms), bool), np.zeros(len(atoms))
    error = float(np.linalg.norm(sample))
    for _ in range(min(MOST_GROUPS, len(np.unique(groups)))):
        trials = [chosen | (groups == group) for group in np.unique(groups[~chosen])]
        fits = [_ridge_fit(atoms, trial, sample) for trial in trials]
        errors = [float(np.linalg.norm(sample - fit @ atoms)) for fit in fits]
        best = int(np.argmin(errors))
        if chosen.any() and error - errors[best] <= penalty:
            break
        chosen, coefficients, error = trials[best], fits[best], errors[best]
    return coefficients


def _ridge_fit(atoms: np.ndarray, used: np.ndarray, sample: np.ndarray) -> np.ndarray:
    coefficients, some = np.zeros(len(atoms)), atoms[used]
    gram = some @ some.T + GROUP_RIDGE * len(some) * np.eye(len(some))
    coefficients[used] = np.linalg.solve(gram, some @ sample)
    return coefficients


def classify(
    atoms: np.ndarray, owners: np.ndarray, sample: np.ndarray, settings: Settings
) -> Verdict:
    """Which of the atoms' `owners` a sample belongs to, and whether it is new."""
    atoms, sample = unit(atoms.astype(float)), unit(sample.astype(float))
    with warnings.catch_warnings(action="ignore"):  # near-identical atoms end a path early
        if settings.solver == "lars":
            beta = lasso(atoms, sample, settings.sparsity)
        elif settings.solver == "omp":
            beta = omp(atoms, sample)
        else:
            beta = group_omp(atoms, owners, sample, settings.sparsity)
    classes, index = np.unique(owners, return_inverse=True)
    own = (index == np.arange(len(classes))[:, None]) * beta
    mass = np.maximum(own.sum(1), 0)
    if settings.decision == "residual":  # Eq. 2
        support = np.maximum(1 - np.linalg.norm(sample - own @ atoms, axis=1), 0)
    else:
        support = mass
    # The paper compares single coefficients, but near-identical samples of one animal share
    # its weight among them, so the test is made per class.
    novel = mass.max() <= settings.novelty * mass.sum()
    return Verdict(classes, support / max(support.sum(), 1e-12), bool(novel))
