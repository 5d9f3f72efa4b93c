"""What a person can say about a video.

An edit points at the tracker's boxes by where they were in the picture, never by a row of its
output, so it still holds when that output is replaced. `new_animal` is an identity that the
person brought into being, which the tracker must not hand out.
"""

from enum import StrEnum, auto
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.optimize import linear_sum_assignment

from covey.core.boxes import Box, iou

SAME_ANIMAL_IOU = 0.3


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Anchor(_Record):
    """A box in a frame, and the boxes overlapping it that it must not be mistaken for."""

    frame: int
    box: Box
    neighbours: tuple[Box, ...] = ()
    twin: int = 0
    """Which it is, where several boxes are exactly the same."""

    @classmethod
    def among(cls, frame: int, box: Box, others: np.ndarray, twin: int = 0) -> Self:
        near = others[iou(box, others)[0] > 0]
        neighbours = tuple(Box(*other) for other in near.tolist())
        return cls(frame=frame, box=box, neighbours=neighbours, twin=twin)

    def find(self, boxes: np.ndarray) -> int | None:
        """Which of the frame's boxes is this one now."""
        same = np.flatnonzero((boxes == self.box).all(1))
        if len(same) == 1 + self.neighbours.count(self.box):
            return int(same[self.twin])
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

    `sightings` pairs a place with the identity that it has afterwards. An `inferred` exchange is
    Covey's conclusion from a person's answer, and not itself their word.
    """

    kind: Literal["exchange"] = "exchange"
    frame: int
    animals: tuple[int, int]
    sightings: tuple[tuple[Anchor, int], ...]
    inferred: bool = False
    new_animal: int | None = None


class Lay(_Record):
    """An animal's boxes from a frame on are these packed rows, one for each frame.

    Whatever the tracker has at the anchors is that animal too, and so gives way.
    """

    kind: Literal["lay"] = "lay"
    animal: int
    start: int
    rows: bytes
    anchors: tuple[Anchor, ...]
    new_animal: int | None = None


class Erase(_Record):
    """Over these frames, the animal's own boxes go, and the tracker's along the anchors.

    The anchors are in time order.
    """

    kind: Literal["erase"] = "erase"
    animal: int
    anchors: tuple[Anchor, ...]
    start: int
    stop: int


class State(StrEnum):
    """What can be said of an animal over some frames."""

    VERIFIED = auto()
    HIDDEN = auto()
    IN_SIGHT = auto()
    """Not hidden, whatever an imported file said."""
    OUT_OF_VIEW = auto()
    REVIEWED = auto()
    """The doubts here have been answered."""
    LINKED = auto()
    """It is one animal throughout."""
    SEALED = auto()
    """The person's own boxes are all that there are."""


class Mark(_Record):
    """A state is set or cleared for an animal, or for whole frames if `animal` is 0."""

    kind: Literal["mark"] = "mark"
    state: State
    animal: int
    start: int
    stop: int
    on: bool = True
    anchors: tuple[Anchor, ...] = ()


class Naming(_Record):
    """What an animal is called, and its species or class. Either may be empty."""

    name: str = ""
    label: str = ""


class Name(_Record):
    """An identity gets a name, which stays with the animal at the anchors."""

    kind: Literal["name"] = "name"
    animal: int
    naming: Naming
    anchors: tuple[Anchor, ...] = ()


class Retrack(_Record):
    """Tracking from a frame on was set aside, as the earlier run of this number."""

    kind: Literal["retrack"] = "retrack"
    frame: int
    run: int


Edit = Annotated[
    Example | ForgetExample | Exchange | Lay | Erase | Mark | Name | Retrack,
    Field(discriminator="kind"),
]


class Action(_Record):
    """One step of undo, with the words and the frame to show for it."""

    label: str
    frame: int
    edits: tuple[Edit, ...]

    @property
    def retrack(self) -> Retrack | None:
        return next((edit for edit in self.edits if isinstance(edit, Retrack)), None)
