"""What the live pass leaves for the whole-video pass to decide identities from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Look(NamedTuple):
    """The mean appearance of a fragment's animal over frames on which it touched no other."""

    fragment: int
    start: int
    stop: int
    vector: np.ndarray


class Encounter(NamedTuple):
    """Two fragments may have traded animals just before this frame.

    `doubt` is minus the log odds that they did, by what was seen around that moment.
    """

    frame: int
    first: int
    second: int
    doubt: float


class Renaming(NamedTuple):
    """From this frame on, a fragment is this animal. Animal 0 means that it is none."""

    fragment: int
    frame: int
    animal: int


@dataclass
class Clues:
    """Looks and encounters, and the renamings that the live pass has already made."""

    looks: list[Look] = field(default_factory=list)
    encounters: list[Encounter] = field(default_factory=list)
    renamings: list[Renaming] = field(default_factory=list)

    def extend(self, other: "Clues") -> None:
        self.looks += other.looks
        self.encounters += other.encounters
        self.renamings += other.renamings
