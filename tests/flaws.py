"""Faults planted in the true tracks of the small demo scene."""

import numpy as np

from covey.core.project import Origin
from covey.core.project.rows import make_rows

SWAPPED_AT = 60  # animals 1 and 2
GAP = range(40, 56)  # in animal 3
LOST_AT = 90  # animal 4
FALSE_TRACK = 9


def planted(truth):
    rows = truth.copy()
    rows["origin"] = Origin.IMPORTED
    traded = (rows["frame"] >= SWAPPED_AT) & (rows["animal"] <= 2)
    rows["animal"][traded] = 3 - rows["animal"][traded]
    rows = rows[~((rows["animal"] == 3) & np.isin(rows["frame"], GAP))]
    rows = rows[~((rows["animal"] == 4) & (rows["frame"] >= LOST_AT))]
    false = make_rows(np.arange(20, 30), FALSE_TRACK, [(180, 30, 25, 25)] * 10, Origin.IMPORTED)
    false["confidence"] = 0.3
    return np.concatenate([rows, false], dtype=rows.dtype)
