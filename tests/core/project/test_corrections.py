import numpy as np
import pytest

from covey.core.boxes import Box
from covey.core.errors import CoveyError
from covey.core.project import Origin, Project, actions
from covey.core.project.rows import END


def table(project):
    return {(row["frame"], row["animal"]): tuple(row["box"]) for row in project.rows()}


def lane_names(project, frame):
    rows = project.rows_at(frame)
    return rows["animal"][np.argsort(rows["box"][:, 1])].tolist()


def random_edit(project, expected, random):
    """An action, and what it should make of a plain table of boxes."""
    frame, animal = map(int, list(expected)[random.integers(len(expected))])
    other, kind = int(random.integers(1, 6)), random.choice(["swap", "swap", "place", "delete"])
    if kind == "swap" and other != animal:
        traded = {animal: other, other: animal}
        after = {
            (f, traded.get(a, a) if f >= frame else a): box for (f, a), box in expected.items()
        }
        return actions.swap(project, frame, animal, other), after
    if kind == "delete":
        stop = frame + int(random.integers(1, 6))
        after = {
            (f, a): box for (f, a), box in expected.items() if a != animal or not frame <= f < stop
        }
        return actions.delete(project, animal, frame, stop), after
    box = Box(2 * frame + random.uniform(0, 9), random.uniform(0, 110), 20, 20)
    return actions.place_box(project, frame, other, box), expected | {(frame, other): box}


@pytest.mark.parametrize("seed", range(25))
def test_random_edits_do_just_what_they_say_and_undo_exactly(lanes, seed):
    random, states = np.random.default_rng(seed), [table(lanes)]
    for _ in range(20):
        action, expected = random_edit(lanes, states[-1], random)
        lanes.do(action)
        assert table(lanes) == expected
        assert len(lanes.rows()) == len(expected)
        covered = {(f, a) for _, a, start, stop in lanes.spans() for f in range(start, stop)}
        assert covered == expected.keys()
        states.append(expected)
    lanes.close()
    with Project.open(lanes.path) as reopened:
        for state in states[:0:-1]:
            assert table(reopened) == state
            reopened.undo()
        assert table(reopened) == states[0]
        while reopened.redo():
            pass
        assert table(reopened) == states[-1]


def crossed_at(frame):
    return lambda frames, lanes: np.where(frames < frame, lanes, np.array([1, 0, 2])[lanes]) + 1


def test_a_swap_does_no_harm_once_the_tracker_gets_it_right(lanes, fill):
    lanes.retrack_from(0)
    fill(lanes, names=crossed_at(10))
    lanes.do(actions.place_box(lanes, 20, 2, Box(41, 1, 20, 20)))  # made under the wrong name
    lanes.do(actions.swap(lanes, 10, 1, 2))
    for names in (crossed_at(10), crossed_at(END)):
        lanes.retrack_from(0)
        fill(lanes, names=names)
        assert {tuple(lane_names(lanes, frame)) for frame in range(30)} == {(1, 2, 3)}
        assert lanes.rows_at(20)["origin"].tolist() == [
            Origin.DRAWN,
            Origin.DETECTED,
            Origin.DETECTED,
        ]


def test_a_drawn_animal_is_not_doubled_when_the_tracker_finds_it(lanes, fill):
    lanes.retrack_from(0)
    lanes.do(actions.place_box(lanes, 5, 9, Box(11, 51, 20, 20)))
    fill(lanes)
    assert lane_names(lanes, 5) == lane_names(lanes, 29) == [1, 9, 3]


def test_a_new_identity_is_not_one_that_a_person_made_up(lanes):
    lanes.do(actions.swap(lanes, 5, 1, 4))
    assert lanes.new_animal() == 5


def test_a_new_edit_ends_redo(lanes):
    lanes.do(actions.delete(lanes, 1))
    lanes.undo()
    lanes.do(actions.delete(lanes, 2))
    assert lanes.redo() is None
    assert lane_names(lanes, 0) == [1, 3]


def test_edits_that_cannot_apply_say_why(lanes):
    with pytest.raises(CoveyError, match="Animal 7 has no box from frame 3 on"):
        actions.swap(lanes, 3, 7, 1)
    with pytest.raises(CoveyError, match="lies off the 400×300 frame"):
        actions.place_box(lanes, 3, 1, Box(900, 0, 20, 20))
