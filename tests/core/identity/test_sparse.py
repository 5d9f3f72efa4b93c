import cvxpy
import numpy as np
import pytest

from covey.core.identity.samples import PERTURBED_COPIES, SAMPLES_PER_ANIMAL, SampleDatabase
from covey.core.identity.sparse import classify, group_omp, lasso, unit
from covey.core.settings import Settings

RANDOM = np.random.default_rng(0)
LOOKS = RANDOM.normal(size=(5, 40))
OWNERS = np.repeat([3, 5, 7, 8, 9], 6)
ATOMS = unit(np.repeat(LOOKS, 6, axis=0) + RANDOM.normal(0, 0.25, (30, 40)))


@pytest.mark.parametrize("penalty", [0.005, 0.05, 0.3])
def test_the_lasso_is_cvxpys(penalty):
    sample, beta = unit(LOOKS[0] + 0.5 * LOOKS[1]), cvxpy.Variable(len(ATOMS))
    objective = cvxpy.sum_squares(sample - beta @ ATOMS) / 2 + penalty * cvxpy.norm1(beta)
    cvxpy.Problem(cvxpy.Minimize(objective)).solve("CLARABEL")
    np.testing.assert_allclose(lasso(ATOMS, sample, penalty), beta.value, atol=1e-4)


@pytest.mark.parametrize("solver", Settings.kind("solver"))
@pytest.mark.parametrize("decision", Settings.kind("decision"))
def test_a_known_animal_is_named_and_a_mixture_is_novel(solver, decision):
    settings = Settings(solver=solver, decision=decision)
    known = classify(ATOMS, OWNERS, LOOKS[2], settings)
    assert (known.best, known.novel) == (7, False)
    assert classify(ATOMS, OWNERS, LOOKS[:3].sum(0), settings).novel


def test_group_omp_takes_whole_classes():
    used = group_omp(ATOMS, OWNERS, unit(LOOKS[0] + LOOKS[4]), 0.05) != 0
    assert used.tolist() == np.isin(OWNERS, [3, 9]).tolist()


def test_the_database_keeps_the_first_sample_and_shares_the_latest_place():
    database = SampleDatabase()
    database.add(1, LOOKS[0], np.array([0.0, 0]))
    atoms, _ = database.atoms([1])
    assert len(np.unique(atoms, axis=0)) == 1 + PERTURBED_COPIES
    np.testing.assert_allclose(atoms[:, :-2], np.tile(LOOKS[0], (len(atoms), 1)), atol=0.1)
    for _ in range(40):
        database.add(1, LOOKS[1], np.array([4.0, 2]))
    atoms, owners = database.atoms([1])
    assert owners.tolist() == [1] * SAMPLES_PER_ANIMAL
    np.testing.assert_array_equal(atoms[:, :-2], [LOOKS[0], *[LOOKS[1]] * (len(atoms) - 1)])
    assert (atoms[:, -2:] == (4, 2)).all()
