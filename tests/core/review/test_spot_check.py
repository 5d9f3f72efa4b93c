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
    flawed.do(actions.delete(flawed, 1))
    check.answer(check.next_sample(), is_right=False)
    assert not check.is_outdated()
    flawed.undo()
    flawed.do(actions.delete(flawed, 9))
    api.export(flawed, "report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "100.0% (2.5% to 100.0%), 1 of 1" in page
    assert "edited after the spot check began" in page
    flawed.retrack_from(50)
    assert set(check.rates().values()) == {Rate(0, 0)}


def test_the_rate_of_links_says_how_long_they_were(flawed):
    assert list(SpotCheck(flawed).rates())[-1].endswith("3 s later")
    for animal in range(1, 6):
        flawed.do(actions.delete(flawed, animal, 11))
    assert list(SpotCheck(flawed).rates())[-1].endswith("0.4 s later")
