"""The things that a person can do to a project, each as one step for `Project.do`."""

import numpy as np

from covey.core.boxes import Box, clip_boxes
from covey.core.detection.blank import check_not_blank
from covey.core.errors import CoveyError
from covey.core.project.edits import Action, Anchor, Draw, Erase, Example, Exchange, ForgetExample
from covey.core.project.project import Project
from covey.core.project.rows import END
from covey.core.video.source import check_frame

SMALLEST_BOX_PX = 3
ERASE_ANCHOR_FRAMES, MOST_ERASE_ANCHORS = 8, 150
HIGHEST_IDENTITY = 99_999
# If a later run has no box on the very frame of an exchange, one of these serves instead.
SIGHTING_DELAYS_FRAMES = (0, 2, 10, 30)


def add_example(frame: int, picture: np.ndarray, box: Box, is_animal: bool = True) -> Action:
    """Teach the detector that a box on a frame's picture shows an animal, or does not."""
    box = _checked_box(box, (picture.shape[1], picture.shape[0]))
    if is_animal:
        check_not_blank(picture, box)
    example = Example(frame=frame, box=box, is_animal=is_animal)
    label = "Add an example" if is_animal else "Mark as not an animal"
    return Action(label=label, frame=frame, edits=(example,))


def remove_example(example: Example) -> Action:
    forget = ForgetExample(example=example)
    return Action(label="Remove an example", frame=example.frame, edits=(forget,))


def swap(project: Project, frame: int, animal: int, other: int | None) -> Action:
    """From this frame on, `animal` is `other` and `other` is `animal`.

    So it also reassigns: `other` need not be in view, and None stands for a new identity.
    """
    _anchor(project, frame, animal, required=True)
    if other == animal:
        raise CoveyError("Choose two different animals.")
    other, new_animal = _identity(project, other)
    sightings = [
        (anchor, becomes)
        for delay in SIGHTING_DELAYS_FRAMES
        for was, becomes in ((animal, other), (other, animal))
        if (anchor := _anchor(project, frame + delay, was)) is not None
        if _same_fragment(project, was, frame, frame + delay)
    ]
    edit = Exchange(
        frame=frame, animals=(animal, other), sightings=tuple(sightings), new_animal=new_animal
    )
    in_view = other in project.rows_at(frame)["animal"]
    label = f"Swap {animal} and {other}" if in_view else f"Reassign {animal} to {other}"
    return Action(label=label, frame=frame, edits=(edit,))


def place_box(project: Project, frame: int, animal: int | None, box: Box) -> Action:
    """Move, resize or add an animal's box on one frame. None stands for a new animal."""
    check_frame(frame, project.frame_count)
    box = _checked_box(box, project.size_wh)
    animal, new_animal = _identity(project, animal)
    old = _anchor(project, frame, animal)
    anchor = old or Anchor.among(frame, box, project.rows_at(frame)["box"])
    edit = Draw(anchor=anchor, box=box, animal=animal, new_animal=new_animal)
    label = f"Move the box of {animal}" if old else f"Add a box for {animal}"
    return Action(label=label, frame=frame, edits=(edit,))


def delete(project: Project, animal: int, start: int = 0, stop: int = END) -> Action:
    """Remove an animal's boxes over a range of frames: by default, its whole track."""
    spans = project.spans()
    ends = spans[spans[:, 1] == animal, 2:]
    still_growing = ends[:, 1] == project.next_frame
    spacing = max(
        ERASE_ANCHOR_FRAMES, int(np.diff(ends.clip(start, stop)).sum()) // MOST_ERASE_ANCHORS
    )
    edits = []
    for (first, last), growing in zip(ends.clip(start, stop).tolist(), still_growing, strict=True):
        frames = sorted({*range(first, last, spacing), last - 1}) if first < last else []
        if anchors := tuple(
            anchor for frame in frames if (anchor := _anchor(project, frame, animal))
        ):
            edits.append(Erase(anchors=anchors, start=first, stop=stop if growing else last))
    if not edits:
        raise CoveyError(f"Animal {animal} has no boxes there.")
    label = f"Delete the {'box' if stop - start == 1 else 'track'} of {animal}"
    return Action(label=label, frame=edits[0].start, edits=tuple(edits))


def together(label: str, *actions: Action) -> Action:
    """Several actions as one step of undo."""
    edits = tuple(edit for action in actions for edit in action.edits)
    return Action(label=label, frame=actions[0].frame, edits=edits)


def _checked_box(box: Box, size_wh: tuple[int, int]) -> Box:
    """The part of a drawn box that is in the picture, or an error that says what is wrong."""
    name = ",".join(f"{value:g}" for value in box)
    if not np.isfinite(box).all() or min(box[2:]) < SMALLEST_BOX_PX:
        raise CoveyError(f"The box {name} must be at least {SMALLEST_BOX_PX} pixels each way.")
    inside = Box(*clip_boxes(box, size_wh)[0].tolist())
    if inside.w * inside.h < box[2] * box[3] / 2 or min(inside[2:]) < SMALLEST_BOX_PX:
        raise CoveyError(f"The box {name} lies off the {size_wh[0]}×{size_wh[1]} frame.")
    return inside


def _identity(project: Project, wanted: int | None) -> tuple[int, int | None]:
    """The identity to use, and the same again if it is new."""
    if wanted is None:
        wanted = project.new_animal()
    elif not 1 <= wanted <= HIGHEST_IDENTITY:
        raise CoveyError(f"An animal's number must be from 1 to {HIGHEST_IDENTITY}, not {wanted}.")
    return int(wanted), None if wanted in project.tracked.animals() else int(wanted)


def _anchor(project: Project, frame: int, animal: int, required: bool = False) -> Anchor | None:
    rows = project.rows_at(frame)
    own = rows["animal"] == animal
    if own.any():
        return Anchor.among(frame, Box(*rows["box"][own][0].tolist()), rows["box"][~own])
    if required:
        raise CoveyError(f"Animal {animal} has no box on frame {frame}.")
    return None


def _same_fragment(project: Project, animal: int, first: int, second: int) -> bool:
    both = np.concatenate([project.rows_at(first), project.rows_at(second)])
    fragments = both["fragment"][both["animal"] == animal]
    return len(fragments) == 2 and fragments[0] == fragments[1]
