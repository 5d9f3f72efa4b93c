import numpy as np
import pytest
from scipy.stats import binomtest

from covey.core import api
from covey.core.project import Project, actions
from covey.core.review.spot_check import Rate, SpotCheck, Subject


@pytest.mark.parametrize(("wrong", "asked"), [(0, 72), (3, 40), (10, 10), (1, 1)])
def test_intervals_are_the_exact_binomial_ones(wrong, asked):
    np.testing.assert_allclose(Rate(wrong, asked).interval, binomtest(wrong, asked).proportion_ci())


def test_samples_are_real_and_spread_and_answers_are_kept(flawed):
    check, samples = SpotCheck(flawed), []
    for number in range(90):
        samples.append(sample := check.next_sample())
        assert check.next_sample() == sample
        for frame in (sample.start, sample.stop - 1):
            assert set(sample.animals) <= set(flawed.rows_at(frame)["animal"])
        check.answer(sample, is_right=number % 9 != 0)
    assert {s.animals[0] for s in samples if s.subject is Subject.BOX} >= {1, 2, 3, 4, 5}
    assert {s.stop - s.start for s in samples if s.subject is Subject.LINK} == {76}
    check.take_back()
    flawed.close()
    with Project.open(flawed.path) as reopened:
        assert list(SpotCheck(reopened).rates().values()) == [
            Rate(10, 30),
            Rate(0, 30),
            Rate(0, 29),
        ]


def test_the_report_says_when_answers_are_older_than_the_tracks(flawed, tmp_path):
    check = SpotCheck(flawed)
    check.answer(check.next_sample(), is_right=False)
    flawed.do(actions.delete(flawed, 9))
    api.export(flawed, "report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "100% (2.5% to 100.0%), 1 of 1" in page
    assert "changed 1 time after it began" in page
    flawed.retrack_from(50)
    assert check.rates()[Subject.BOX] == Rate(0, 0)
