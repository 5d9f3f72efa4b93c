"""The drawn and verified boxes that teach the detector, beside the examples."""

import numpy as np

from covey.core.boxes import Box, shared_area
from covey.core.project.edits import Example, State
from covey.core.project.project import Project
from covey.core.project.rows import NO_ROWS, Origin

MOST_DRAWN, MOST_VERIFIED = 6, 3  # each costs a look at its frame
MOST_COVERED = 0.15
SIZE_RATIO = 2.0  # further than this from the examples' sides, it is only part of an animal


def lessons(project: Project) -> list[Example]:
    """A few that show a whole animal, clear of the others, spread over the video."""
    overlay = project.overlay
    laid = np.concatenate([NO_ROWS, *overlay.laid.by_animal.values()])
    drawn = np.sort(laid[laid["origin"] == Origin.DRAWN], order="frame")
    checked = overlay.marks[State.VERIFIED].runs
    checked = checked[checked[:, 0] > 0]
    sources = (
        (np.column_stack([drawn["animal"], drawn["frame"]]), MOST_DRAWN),
        (np.column_stack([checked[:, 0], checked[:, 1:].sum(1) // 2]), MOST_VERIFIED),
    )
    found = []
    for places, most in sources:
        tried = (_lesson(project, *place) for place in _evenly(places, 3 * most).tolist())
        clear = [lesson for lesson in tried if lesson]
        found += [clear[index] for index in _evenly(np.arange(len(clear)), most)]
    return list(dict.fromkeys(found))


def _lesson(project: Project, animal: int, frame: int) -> Example | None:
    rows = project.rows_at(frame)
    own, areas = (
        rows["animal"] == animal,
        [e.box.w * e.box.h for e in project.examples if e.is_animal],
    )
    if not (own.any() and areas) or rows["hidden"][own][0]:
        return None
    box = Box(*rows["box"][own][0].tolist())
    area = box.w * box.h
    is_whole = min(areas) / SIZE_RATIO**2 < area < max(areas) * SIZE_RATIO**2
    is_clear = shared_area(box, rows["box"][~own]).sum() < MOST_COVERED * area
    return Example(frame=frame, box=box) if is_whole and is_clear else None


def _evenly(values: np.ndarray, most: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).astype(int)]
