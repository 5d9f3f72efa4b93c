"""Teaching the detector."""

import numpy as np

from covey.core.boxes import Box
from covey.core.project.actions.checks import checked_box, checked_runs
from covey.core.project.blank import check_not_blank
from covey.core.project.cover import nearest_frame
from covey.core.project.edits import Action, Example, ForgetExample
from covey.core.project.project import Project
from covey.core.project.rows import END


def add_example(frame: int, picture: np.ndarray, box: Box) -> Action:
    """A box on a frame's picture shows an animal."""
    box = checked_box(box, (picture.shape[1], picture.shape[0]))
    check_not_blank(picture, box)
    return Action(label="Add an example", frame=frame, edits=(Example(frame=frame, box=box),))


def remove_example(example: Example) -> Action:
    forget = ForgetExample(example=example)
    return Action(label="Remove an example", frame=example.frame, edits=(forget,))


def deny(project: Project, frame: int, box: Box, animal: int | None = None) -> Action:
    """What is in a box is not an animal. If it has a track, that goes too."""
    draft = project.draft()
    for example in project.examples:
        if (example.frame, example.box) == (frame, box):
            draft.add(ForgetExample(example=example))
    draft.add(Example(frame=frame, box=checked_box(box, project.size_wh), is_animal=False))
    if animal:
        draft.erase(animal, 0, END, growing_at=project.next_frame)
    return draft.action("Mark as not an animal", frame)


def deny_track(project: Project, animal: int, frame: int) -> Action:
    """A track is not an animal. The detector learns that from its box nearest to a frame."""
    frame = nearest_frame(checked_runs(project.draft(), animal), frame)
    box = project.draft().track(animal, frame, frame + 1)["box"][0]
    return deny(project, frame, Box(*box.tolist()), animal)
