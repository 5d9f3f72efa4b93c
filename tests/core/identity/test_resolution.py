import numpy as np
import pytest
from exactly import exact
from muddles import muddle, rows_for, share_right

from covey.core.identity.resolution import resolve_identities
from covey.core.project import Origin, Project, actions
from covey.core.project.clues import Census, Clues
from covey.core.project.rows import make_rows
from covey.core.video import open_video


@pytest.fixture
def blank(film, tmp_path):
    with open_video(film) as video, Project.create(tmp_path / "p.covey", video) as project:
        yield project


def resolved(project, rows, clues=None):
    project.add_tracked(rows, clues or Clues(), int(rows["frame"].max()) + 1, {})
    for _ in resolve_identities(project, fps=25):
        pass
    return project


def run(fragment, frames, start_xy, step_xy=(0, 0)):
    corners = np.array(start_xy) + np.arange(len(frames))[:, None] * np.array(step_xy)
    rows = make_rows(frames, fragment, np.insert(corners, [2, 2], 20, axis=1), Origin.DETECTED)
    rows["fragment"] = fragment
    return rows


@pytest.mark.parametrize("seed", range(4))
def test_bad_crossings_do_not_spoil_what_follows(blank, seed):
    clues, truth = muddle(animals=10, frames=4000, seed=seed)
    resolved(blank, rows_for(10, range(4000)), clues)
    assert share_right(np.array([(n, n, 0, 4000) for n in range(1, 11)]), truth) < 0.7
    assert share_right(blank.spans(), truth) > 0.98
    assert len(blank.rows()) == 40_000  # so no identity was ever in two places


def test_animals_that_look_the_same_are_left_to_motion(blank):
    clues, truth = muddle(animals=6, frames=3000, error_rate=0, distinctness=0)
    assert share_right(resolved(blank, rows_for(6, range(3000)), clues).spans(), truth) == 1


def test_a_correction_outranks_the_resolution(blank):
    clues, _ = muddle(animals=4, frames=2000, seed=1)
    rows = rows_for(4, range(2000))
    blank.add_tracked(rows, clues, 2000, {})
    blank.do(actions.swap(blank, 1500, 1, 2))
    said = blank.rows_at(1500)[:2]["box"]
    list(resolve_identities(blank, fps=25))
    np.testing.assert_array_equal(blank.rows_at(1500)[:2]["box"], said)


def test_a_short_gap_is_joined_and_bridged_and_a_flicker_is_dropped(blank):
    parts = [
        run(1, range(50), (60, 60), (2, 0)),
        run(2, range(56, 120), (172, 60), (2, 0)),
        run(3, range(20, 24), (200, 200)),
    ]
    rows = resolved(blank, np.concatenate(parts)).rows()
    assert rows["animal"].tolist() == [1] * 120
    np.testing.assert_allclose(rows["box"][:, 0], 60 + 2 * np.arange(120))
    assert np.flatnonzero(rows["origin"] == Origin.INTERPOLATED).tolist() == [*range(50, 56)]
    assert blank.census == Census(1, closed=True)
    list(resolve_identities(blank, fps=25))
    assert exact(blank.rows()) == exact(rows)


def test_animals_that_cross_the_picture_stay_different_animals(blank):
    passers = [
        run(n + 1, range(20 * n * n // 3, 20 * n * n // 3 + 48), (0, 40 + 30 * n), (8, 0))
        for n in range(6)
    ]
    assert len(set(resolved(blank, np.concatenate(passers)).rows()["animal"])) == 6
    assert not blank.census.closed
