"""Refusing an action that cannot apply, with the reason."""

import numpy as np

from covey.core.boxes import Box, clip_boxes
from covey.core.errors import CoveyError
from covey.core.project.draft import Draft
from covey.core.project.rows import END

SMALLEST_BOX_PX = 3


def checked_box(box: Box, size_wh: tuple[int, int]) -> Box:
    """The part of a drawn box that is in the picture."""
    name = ",".join(f"{value:g}" for value in box)
    if not np.isfinite(box).all() or min(box[2:]) < SMALLEST_BOX_PX:
        raise CoveyError(f"The box {name} must be at least {SMALLEST_BOX_PX} pixels each way.")
    inside = Box(*clip_boxes(box, size_wh)[0].tolist())
    if inside.w * inside.h < box[2] * box[3] / 2 or min(inside[2:]) < SMALLEST_BOX_PX:
        raise CoveyError(f"The box {name} lies off the {size_wh[0]}×{size_wh[1]} frame.")
    return inside


def checked_identity(draft: Draft, wanted: int | None) -> int:
    """None stands for a new identity."""
    if wanted is not None and not 1 <= wanted < END:
        raise CoveyError(f"An animal's number must be from 1 to {END - 1}, not {wanted}.")
    return draft.new_animal() if wanted is None else int(wanted)


def checked_runs(draft: Draft, animal: int, start: int = 0, stop: int = END) -> np.ndarray:
    """Rows of ``start, stop`` for where an animal has boxes in a range, which it must."""
    runs = draft.presence(animal).runs_of(animal, start, stop)
    if not len(runs):
        raise CoveyError(f"Animal {animal} has no box {frames_in_words(start, stop)}.")
    return runs


def frames_in_words(start: int, stop: int) -> str:
    if stop - start == 1:
        return f"on frame {start}"
    return f"from frame {start} on" if stop == END else f"on frames {start} to {stop - 1}"
