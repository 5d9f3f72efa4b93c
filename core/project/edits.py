"""What a person can say about a video.

An edit points at an animal by where it was in the picture, never by a row of the tracker's
output, so it still holds when that output is replaced. `new_animal` is an identity that the
person brought into being, which the tracker must not hand out.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.optimize import linear_sum_assignment

from covey.core.boxes import Box, iou

SAME_ANIMAL_IOU = 0.3


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Anchor(_Record):
    """A box in a frame, and the boxes overlapping it that it must not be mistaken for."""

    frame: int
    box: Box
    neighbours: tuple[Box, ...] = ()

    @classmethod
    def among(cls, frame: int, box: Box, others: np.ndarray) -> Self:
        near = others[iou(box, others)[0] > 0]
        return cls(frame=frame, box=box, neighbours=tuple(Box(*b) for b in near.tolist()))

    def find(self, boxes: np.ndarray) -> int | None:
        """Which of the frame's boxes is this one now."""
        overlap = iou([self.box, *self.neighbours], boxes)
        overlap[overlap < SAME_ANIMAL_IOU] = 0
        overlap[1:] *= 1.001  # in a tie the neighbour keeps its box
        for wanted, found in zip(*linear_sum_assignment(-(overlap**2)), strict=True):
            if wanted == 0 and overlap[0, found]:
                return int(found)
        return None


class Example(_Record):
    """A box that shows an animal, or something that is not one."""

    kind: Literal["example"] = "example"
    frame: int
    box: Box
    is_animal: bool = True


class ForgetExample(_Record):
    """Take an example back."""

    kind: Literal["forget"] = "forget"
    example: Example


class Exchange(_Record):
    """Two identities trade places from a frame on.

    `sightings` pairs a place with the identity that it has afterwards.
    """

    kind: Literal["exchange"] = "exchange"
    frame: int
    animals: tuple[int, int]
    sightings: tuple[tuple[Anchor, int], ...]
    new_animal: int | None = None


class Draw(_Record):
    """An animal's box is this one, in place of whatever lies at the anchor."""

    kind: Literal["draw"] = "draw"
    anchor: Anchor
    box: Box
    animal: int
    new_animal: int | None = None


class Erase(_Record):
    """The boxes along these anchors, which are in time order, are wrong over these frames."""

    kind: Literal["erase"] = "erase"
    anchors: tuple[Anchor, ...]
    start: int
    stop: int


class Retrack(_Record):
    """Tracking from a frame on was set aside, as the earlier run of this number."""

    kind: Literal["retrack"] = "retrack"
    frame: int
    run: int


Edit = Annotated[
    Example | ForgetExample | Exchange | Draw | Erase | Retrack, Field(discriminator="kind")
]


class Action(_Record):
    """One step of undo, with the words and the frame to show for it."""

    label: str
    frame: int
    edits: tuple[Edit, ...]

    @property
    def retrack(self) -> Retrack | None:
        return next((edit for edit in self.edits if isinstance(edit, Retrack)), None)
