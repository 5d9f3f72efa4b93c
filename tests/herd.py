"""Tracks with everything that trips a format up, for the tests of exports and imports."""

import numpy as np

from covey.core.project import Naming, Origin
from covey.core.project.rows import make_rows

NAMES = {
    1: Naming(name="=SUM(A1)", label="ewe"),
    2: Naming(name='Zoë, "the big one"', label="<b>lamb: 100% & é"),
    7: Naming(name="<b> nan; 5%d\\", label="ewe"),
}
EMPTY_FRAME, LAST_FRAME = 9, 119


def rows():
    """A late start, a missing animal, an empty frame, a gap in the ids, and a box to the end."""
    present = {1: range(3, 20), 2: [*range(5, 12), *range(15, 18)], 7: [4, 118, LAST_FRAME], 8: [6]}
    frames, animals = np.array(
        sorted((f, a) for a, frames in present.items() for f in frames if f != EMPTY_FRAME)
    ).T
    boxes = np.column_stack([10.25 + 2 * frames, 30.5 * animals, 30 + animals, 20.75 + 0 * frames])
    made = make_rows(frames, animals, boxes, Origin.DETECTED)
    made["centroid"] += 1.5, -2
    made["confidence"] = 0.5 + animals / 40
    made["heading"][animals == 1] = 271.5
    made["hidden"] = (animals == 2) & (frames == 7)
    return made


def assert_same(found, wanted, *columns):
    assert found[["frame", "animal"]].tolist() == wanted[["frame", "animal"]].tolist()
    for column in ("box", *columns):
        np.testing.assert_allclose(found[column], wanted[column], atol=0.006, err_msg=column)
