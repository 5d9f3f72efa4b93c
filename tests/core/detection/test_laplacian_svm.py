import cvxpy
import numpy as np
import pytest

from covey.core.detection.graph import knn_adjacency, laplacian
from covey.core.detection.laplacian_svm import solve_laplacian_svm


@pytest.mark.parametrize(
    ("gamma1", "gamma2", "gamma3"), [(0.2, 3, 0.5), (0.01, 0, 5), (1, 40, 0.1)]
)
def test_the_duals_w0_solves_the_primal_of_eq_2(gamma1, gamma2, gamma3):
    random = np.random.default_rng(0)
    labels = np.repeat([1, -1], 15)
    samples = random.normal(size=(90, 12))
    samples[:30, :3] += 0.7 * labels[:, None]
    graph = laplacian(knn_adjacency(samples, 5, 1))

    w, slack = cvxpy.Variable(12), cvxpy.Variable(30)
    smoothness = cvxpy.quad_form(w, samples.T @ graph @ samples, assume_PSD=True)
    objective = gamma1 * cvxpy.sum_squares(w) + gamma2 * smoothness + gamma3 * cvxpy.sum(slack)
    margins = cvxpy.multiply(labels, samples[:30] @ w)
    cvxpy.Problem(cvxpy.Minimize(objective), [margins >= 1 - slack, slack >= 0]).solve("CLARABEL")

    ours = solve_laplacian_svm(samples, labels, graph, gamma1, gamma2, np.full(30, gamma3))
    np.testing.assert_allclose(ours, w.value, atol=1e-4)


def test_the_graph_ties_each_sample_to_its_nearest_by_an_rbf_kernel():
    points = np.array([[0.0], [1], [3], [10]])
    squared = np.array([1, 4, 49])
    expected = np.diag(np.exp(-squared / (2 * 2**2 * np.mean([1, 1, 4, 49]))), 1)
    np.testing.assert_allclose(knn_adjacency(points, 1, kernel_width=2), expected + expected.T)


def test_batched_laplacians_are_positive_semidefinite_and_match_single_ones():
    samples = np.random.default_rng(1).normal(size=(3, 20, 4))
    graphs = laplacian(knn_adjacency(samples, 4, 1))
    np.testing.assert_allclose(graphs[1], laplacian(knn_adjacency(samples[1], 4, 1)))
    np.testing.assert_allclose(graphs.sum(2), 0, atol=1e-12)
    assert np.linalg.eigvalsh(graphs).min() > -1e-12
