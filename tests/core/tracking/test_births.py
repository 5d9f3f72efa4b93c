import pytest

from covey.core.project import Origin
from covey.core.project.rows import make_rows
from covey.core.tracking.births import Nursery


def births(sightings, tau):
    """The frames of each newborn's rows, for a detection seen on the frames marked x."""
    nursery, born = Nursery(), []
    for frame, mark in enumerate(sightings):
        boxes = [(frame, 0, 10, 10)] * (mark == "x")
        born += nursery.admit(make_rows(frame, 0, boxes, Origin.DETECTED), tau, room=None)
    return [rows["frame"].tolist() for rows in born]


@pytest.mark.parametrize(
    ("sightings", "tau", "expected"),
    [
        ("xxx", 3, []),
        ("xxxx", 3, [[0, 1, 2, 3]]),
        ("xxx.xx", 3, [[0, 1, 2, 4, 5]]),
        ("x.x.x.x.x.x", 1, []),
        ("x", 0, [[0]]),
    ],
)
def test_a_track_starts_when_its_weight_passes_tau(sightings, tau, expected):
    assert births(sightings, tau) == expected
