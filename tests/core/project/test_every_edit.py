"""Random edits of every kind, against the rules that must always hold."""

from contextlib import suppress

import numpy as np
import pytest

from covey.core.api import Engine
from covey.core.boxes import Box, iou
from covey.core.errors import CoveyError
from covey.core.identity.resolution import resolve_identities
from covey.core.project import Origin, Project, actions
from covey.core.project.clues import Clues
from covey.core.project.edits import Naming
from covey.core.project.lessons import lessons
from covey.core.project.rows import END, make_rows
from covey.core.review import Answer, Review


def any_edit(project, random):
    rows = project.rows()
    row = rows[random.integers(len(rows))]
    frame, animal, other = int(row["frame"]), int(row["animal"]), int(random.integers(1, 6))
    stop = min(frame + int(random.integers(1, 9)), 30)
    moved = Box(*(row["box"] + [*random.uniform(0, 4, 2), 0, 0]).tolist())

    def answer():
        review = Review(project)
        doubts = review.doubts()
        if not doubts:
            raise CoveyError
        return review.answer(doubts[0], [Answer.SAME, Answer.SWAPPED][random.integers(2)])

    edits = [
        lambda: actions.swap(project, frame, animal, other),
        lambda: actions.swap(project, frame, animal, other, stop),
        lambda: actions.swap(
            project, frame, animal, None, actions.next_contact(project, frame, animal, None)
        ),
        lambda: actions.merge(project, animal, other),
        lambda: actions.split(project, frame, animal),
        lambda: actions.delete(project, animal, frame, stop),
        lambda: actions.mark_out_of_view(project, animal, frame, stop),
        lambda: actions.hide(project, animal, frame, stop),
        lambda: actions.place_box(project, frame, animal, moved, fade_s=0.2),
        lambda: actions.place_box(project, frame, None, Box(200, 200, 20, 20)),
        lambda: actions.interpolate(project, animal, frame, stop),
        lambda: actions.verify(project, [animal], frame, stop),
        lambda: actions.verify(project, [], frame, stop),
        lambda: actions.name(project, animal, Naming(name=f"no. {frame}")),
        answer,
    ]
    return edits[random.integers(len(edits))]()


def edit_at_random(project, random, count):
    """Yields after each edit. Those that are refused do not count."""
    while len(project.history.done) < count:
        with suppress(CoveyError):
            project.do(any_edit(project, random))
            yield


def state(project):
    names = "frame", "animal", "box", "origin", "verified", "hidden"
    return [project.rows()[name].tolist() for name in names], project.names


def checked(project):
    rows = project.rows()
    rows = rows[rows["verified"]]
    return set(
        zip(
            rows["frame"].tolist(),
            rows["animal"].tolist(),
            map(tuple, rows["box"].tolist()),
            strict=True,
        )
    )


def assert_no_identity_twice(project):
    rows = project.rows()
    assert len(np.unique(rows[["frame", "animal"]])) == len(rows)
    spans = project.spans()
    assert np.sum(spans[:, 3] - spans[:, 2]) == len(rows)


@pytest.mark.parametrize("seed", range(20))
def test_each_is_one_step_and_undoing_all_finds_the_project_as_it_was(lanes, seed):
    states = [state(lanes)]
    for _ in edit_at_random(lanes, np.random.default_rng(seed), 16):
        assert_no_identity_twice(lanes)
        states.append(state(lanes))
    assert len(states) == 1 + 16
    lanes.close()
    with Project.open(lanes.path) as reopened:
        for expected in states[::-1]:
            assert state(reopened) == expected
            reopened.undo()
        assert reopened.history.to_undo is None


@pytest.mark.parametrize("seed", range(20))
def test_what_was_drawn_or_verified_survives_new_runs_and_resolution(lanes, fill, seed):
    random = np.random.default_rng(seed)
    list(edit_at_random(lanes, random, 12))
    said, names = checked(lanes), lanes.names
    for crossing in (int(random.integers(30)), END):
        start = int(random.integers(30))
        lanes.retrack_from(start)
        fill(lanes, start, lambda f, lane, at=crossing: (lane + (f >= at)) % 3 + 1)
        assert checked(lanes) >= said
        list(resolve_identities(lanes, 25))
        assert checked(lanes) >= said
        assert lanes.names == names
        assert_no_identity_twice(lanes)


def test_a_moved_box_takes_its_neighbours_along_as_far_as_a_keyframe(lanes):
    lanes.do(actions.place_box(lanes, 12, 1, Box(24, 0, 20, 20)))
    lanes.do(actions.place_box(lanes, 10, 1, Box(20, 10, 20, 20), fade_s=0.2))
    rows = lanes.rows(4, 14)
    assert rows["box"][rows["animal"] == 1, 1] == pytest.approx([0, 0, 2, 4, 6, 8, 10, 5, 0, 0])


def test_interpolation_fills_a_gap_but_a_keyframe_leaves_one_that_is_out_of_view(lanes):
    before = lanes.rows()["box"]
    lanes.do(actions.delete(lanes, 2, 10, 20))
    lanes.do(actions.interpolate(lanes, 2, 15, 16))
    np.testing.assert_allclose(lanes.rows()["box"], before)
    assert np.sum(lanes.rows()["origin"] == Origin.INTERPOLATED) == 10
    lanes.do(actions.verify(lanes, [2], 9, 10))
    lanes.do(actions.mark_out_of_view(lanes, 2, 10, 20))
    assert actions.until_back(lanes, 2, 14) == range(10, 20)
    lanes.do(actions.place_box(lanes, 18, 2, Box(36, 50, 20, 20), fade_s=0.2))
    assert len(lanes.rows(10, 18)) == 2 * 8


def test_split_then_merge_gives_the_track_back(lanes):
    before = state(lanes)
    lanes.do(actions.split(lanes, 12, 2))
    assert lanes.rows_at(12)["animal"].tolist() == [1, 3, 4]
    lanes.do(actions.merge(lanes, 4, 2))
    assert state(lanes) == before


def test_two_animals_that_are_seen_apart_are_not_merged(lanes):
    with pytest.raises(CoveyError, match="in different places on frame 15"):
        actions.merge(lanes, 1, 2)


def test_only_whole_clear_boxes_are_lessons(project, fill):
    fill(project)
    project.do(actions.place_box(project, 3, 1, Box(6, 0, 22, 22)))
    project.do(actions.place_box(project, 4, 1, Box(8, 40, 22, 22)))  # on its neighbour
    project.do(actions.place_box(project, 5, 1, Box(10, 0, 5, 5)))
    project.do(actions.verify(project, [3], 10, 20))
    assert [(e.frame, e.box) for e in lessons(project)] == [
        (3, (6, 0, 22, 22)),
        (15, (30, 100, 20, 20)),
    ]


def test_a_drawn_box_teaches_the_detector_until_it_is_undone(project, scene):
    project.settings = project.settings.changed({"threshold": 2})
    box = scene.truth()["box"][30 * scene.animals + 2]
    project.do(actions.place_box(project, 30, None, Box(*box)))
    with Engine(project) as engine:
        assert iou(box, engine.preview(30).detections.boxes).max() > 0.5
        project.undo()
        assert not len(engine.preview(30).detections)


def test_frames_that_are_unverified_take_new_animals_again(lanes):
    lanes.do(actions.delete(lanes, 3))
    lanes.do(actions.verify(lanes, [], 0, 30))
    lanes.retrack_from(0)
    lanes.do(actions.verify(lanes, [], 0, 30, on=False))
    newcomer = make_rows(range(30), 7, [(300, 200, 20, 20)] * 30, Origin.DETECTED)
    newcomer["fragment"] = 7
    lanes.add_tracked(newcomer, Clues(), 30, {})
    assert lanes.rows_at(10)["animal"].tolist() == [1, 2, 7]


def test_a_retrack_that_is_no_longer_kept_is_not_said_to_be_undone(lanes, fill):
    for _ in range(6):
        lanes.retrack_from(0)
        fill(lanes)
    with pytest.raises(CoveyError, match="last 5 re-tracks"):
        while lanes.undo():
            pass
    assert len(lanes.history.done) == 1
