from contextlib import closing

import flaws
import numpy as np
import pytest
from exactly import exact

from covey.core import api
from covey.core.boxes import Box, centres_xy
from covey.core.evaluation import evaluate
from covey.core.following import Follower, Pursuit
from covey.core.project import Origin, actions
from covey.core.review import Kind, Review


def follow(project, *arguments, go_on=lambda _: True):
    pursuit = Pursuit(project, *arguments)
    with closing(Follower(project)) as follower:
        follower.run(pursuit, go_on)
    project.do(pursuit.action())
    return pursuit


def own(rows, animal):
    return rows[rows["animal"] == animal]


def true_box(scene, animal, frame):
    return Box(*own(scene.truth(), animal)["box"][frame].tolist())


def test_a_box_in_a_gap_is_followed_both_ways_and_joins_the_track(flawed, scene):
    before = flawed.rows()
    assert follow(flawed, 48, None, true_box(scene, 3, 48)).animal == 3
    track, truth = own(flawed.rows(), 3), own(scene.truth(), 3)
    assert np.abs(centres_xy(track["box"]) - centres_xy(truth["box"])).max() < scene.body_px / 4
    assert track["frame"][track["origin"] == Origin.DRAWN].tolist() == [48]
    flawed.undo()
    assert exact(flawed.rows()) == exact(before)


def test_a_lost_animal_is_tracked_on_from_its_last_box_which_is_not_called_drawn(flawed, scene):
    follow(flawed, flaws.LOST_AT - 1, 4, None)
    track = own(flawed.rows(), 4)
    assert evaluate(track, own(scene.truth(), 4), scene.body_px).recall == 100
    assert not track["verified"].any()


def test_in_an_arena_a_deleted_animal_is_followed_by_its_body(project, scene):
    api.track(project)
    before = own(project.rows(), 2)
    project.do(actions.delete(project, 2))
    animal = follow(project, 60, None, Box(*before["box"][60])).animal
    assert evaluate(own(project.rows(), animal), before).idf1 > 97


def test_it_keeps_to_a_range_and_round_what_a_person_verified(flawed, scene):
    flawed.do(actions.verify(flawed, [5], 30, 33))
    before = own(flawed.rows(), 5)
    follow(flawed, 20, 5, true_box(scene, 5, 20)._replace(w=40), range(10, 50))
    changed = (own(flawed.rows(), 5)["box"] != before["box"]).any(1)
    assert np.flatnonzero(changed).tolist() == list(range(10, 30))


def test_it_does_not_enter_frames_where_the_animal_is_out_of_view(flawed, scene):
    flawed.do(actions.mark_out_of_view(flawed, 4, 100, 120))
    follow(flawed, 95, 4, true_box(scene, 4, 95))
    assert own(flawed.rows(), 4)["frame"].tolist() == list(range(100))


@pytest.mark.parametrize("steps", [0, 3])
def test_stopping_keeps_the_box_and_what_was_followed(flawed, scene, steps):
    left = iter(range(steps, -99, -1))
    follow(flawed, 100, 4, true_box(scene, 4, 100), go_on=lambda _: next(left) > 0)
    frames = own(flawed.rows(flaws.LOST_AT), 4)["frame"]
    assert 100 in frames
    assert steps < len(frames) <= steps + 3


def test_it_keeps_to_its_animal_when_names_change_meanwhile(flawed):
    other, pursuit = own(flawed.rows(), 5)["box"], Pursuit(flawed, flaws.LOST_AT - 1, 4, None)
    with closing(Follower(flawed)) as follower:
        follower.run(pursuit)
    flawed.do(actions.swap(flawed, 0, 4, 5))
    flawed.do(pursuit.action())
    np.testing.assert_array_equal(own(flawed.rows(), 4)["box"], other)
    assert len(own(flawed.rows(), 5)) == 120


def test_the_drawn_box_is_kept_when_the_track_that_it_met_has_gone(flawed, scene):
    pursuit = Pursuit(flawed, 100, None, true_box(scene, 4, 100))
    with closing(Follower(flawed)) as follower:
        follower.run(pursuit)
    flawed.do(actions.delete(flawed, 4))
    flawed.do(pursuit.action())
    assert Origin.DRAWN in own(flawed.rows_at(100), pursuit.animal)["origin"]


def test_an_animal_that_is_followed_only_part_of_the_way_is_still_doubted(flawed):
    follow(flawed, flaws.LOST_AT - 1, 4, None, range(100))
    assert [d.frame for d in Review(flawed).doubts() if d.kind is Kind.DEATH] == [99]
