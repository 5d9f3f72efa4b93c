import cvxpy
import numpy as np
import pytest

from covey.core.detection.graph import knn_adjacency, laplacian
from covey.core.tracking.agm import solve_joint_features

TRACKERS, SAMPLES, FEATURES = 4, 24, 15


@pytest.fixture(scope="module")
def problem():
    random = np.random.default_rng(0)
    samples = random.normal(size=(TRACKERS, SAMPLES, FEATURES)) / 3
    samples[..., -1] = 1
    labels = np.tile(np.repeat([1.0, -1, 0], SAMPLES // 3), (TRACKERS, 1))
    graphs = laplacian(knn_adjacency(samples, 5, 1))
    return samples, labels, np.abs(labels), graphs, random.normal(size=FEATURES) / 3


def by_cvxpy(samples, labels, labelled, graphs, w0, rho):
    weights = cvxpy.Variable((TRACKERS, FEATURES))
    objective = rho[0] * cvxpy.sum(cvxpy.norm(weights[:, :-1], 2, axis=0))
    for x, y, j, graph, w in zip(samples, labels, labelled, graphs, weights, strict=True):
        objective += cvxpy.sum_squares(cvxpy.multiply(j, x @ w) - y) / 2
        objective += rho[1] / 2 * cvxpy.sum_squares(w - w0)
        objective += rho[2] / 2 * cvxpy.quad_form(w, x.T @ graph @ x, assume_PSD=True)
    cvxpy.Problem(cvxpy.Minimize(objective)).solve("CLARABEL")
    return weights.value


@pytest.mark.parametrize("rho", [(0, 0.5, 0), (0.5, 0.5, 0), (1.5, 0.2, 8)])
@pytest.mark.parametrize("gamma", [None, 1e-3, 100])
def test_it_reaches_cvxpys_solution_of_eq_6_from_any_step(problem, rho, gamma):
    ours = solve_joint_features(*problem, rho, gamma, most_steps=5000, tolerance=1e-9)
    np.testing.assert_allclose(ours, by_cvxpy(*problem, rho), atol=2e-4)


def test_rho1_drops_whole_features_but_never_the_bias(problem):
    kept = [solve_joint_features(*problem, (rho1, 0.5, 1)).any(0) for rho1 in (0, 2.5, 1e3)]
    assert FEATURES == kept[0].sum() > kept[1].sum() > kept[2].sum() == 1
    assert kept[2][-1]


def test_a_large_rho2_makes_every_tracker_the_detector(problem):
    weights = solve_joint_features(*problem, (0, 1e4, 0))
    np.testing.assert_allclose(weights, np.tile(problem[-1], (TRACKERS, 1)), atol=0.01)
