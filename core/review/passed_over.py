"""Saying in plain words why a place in the picture has no box."""

import numpy as np

from covey.core.boxes import as_boxes, centres_xy, shared_area
from covey.core.detection.candidates import Candidates
from covey.core.project import Project
from covey.core.regions.fence import NOWHERE, fence_of

REACH_BODIES = 0.15
PART_OF_SHARE = 0.4
ADD_IT = "To add it, press I and box it."


def why_passed_over(
    project: Project, frame: int, point_xy: tuple[float, float], seen: Candidates | None
) -> str:
    """`seen` is all that the detector scored on that frame, or None if it cannot be asked."""
    point = np.array(point_xy)
    return _decided_by_people(project, frame, point) or _decided_by_covey(
        project, frame, point, seen
    )


def _decided_by_people(project: Project, frame: int, point: np.ndarray) -> str:
    fence = fence_of(project)
    if fence and fence.arena_at(point) == NOWHERE:
        return "Nothing is tracked here: it lies outside your arenas, or in an ignored region."
    if frame not in project.frames:
        return "This frame lies outside the range that was chosen for tracking."
    denied = [e.box for e in project.examples if e.frame == frame and not e.is_animal]
    if len(_under(as_boxes(denied), point)):
        return "You marked this as not an animal."
    if len(_under(project.tracked.rows(frame, frame + 1)["box"], point)):
        return f"It was tracked, but one of your corrections removed or moved its box. {ADD_IT}"
    return ""


def _decided_by_covey(
    project: Project, frame: int, point: np.ndarray, seen: Candidates | None
) -> str:
    settings, rows = project.settings, project.rows_at(frame)
    is_tracked = frame < project.next_frame
    mend = ADD_IT if is_tracked else "Box it as another example."
    if len(_under(project.tracked.dropped_rows(frame)["box"], point)):
        return (
            f"It was tracked, but so briefly or so still that it passed for a false alarm. {mend}"
        )
    if not any(example.is_animal for example in project.examples):
        return f"Covey has no example to look for animals by. {mend}"
    if seen is None:
        return "Pause tracking and click again, to hear what the detector makes of it."
    near = seen.take(_under(seen.boxes, point))
    if not len(near):
        cause = (
            "the network offers no box of your examples' kind and size"
            if project.camera.is_recorded
            else "nothing of an animal's size stands out; it may be faint, or never move"
        )
        return f"Passed over: here {cause}. {mend}"
    box, score = near.boxes[near.scores.argmax()], near.scores.max()
    shares = shared_area(box, rows["box"])[0] / box[2:].prod()
    if shares.max(initial=0) > PART_OF_SHARE:
        return f"It was taken for part of animal {rows['animal'][shares.argmax()]}. {mend}"
    if score < settings.threshold:
        return (
            f"It looks too unlike your examples: it scores {score:.2f}, and Strictness asks for "
            f"{settings.threshold:.2f}. {mend}"
        )
    if settings.animals and len(rows) >= settings.animals:
        return f"It looks like an animal, but all {settings.animals} that you gave have boxes here."
    if not is_tracked:
        return "It looks like an animal, but this frame has not been tracked yet."
    return (
        f"It looks like an animal here, but was not seen for long enough to start a track. {mend}"
    )


def _under(boxes: np.ndarray, point: np.ndarray) -> np.ndarray:
    reach = boxes[:, 2:] / 2 + REACH_BODIES * boxes[:, 2:].max(1, keepdims=True, initial=0)
    return np.flatnonzero((np.abs(centres_xy(boxes) - point) <= reach).all(1))
