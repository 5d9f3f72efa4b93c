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


class Turning(NamedTuple):
    """Over these frames, a fragment's head was taken for its tail."""

    fragment: int
    start: int
    stop: int


class CameraMove(NamedTuple):
    """Since the frame before, the ground at ``z = x + iy`` has gone to ``zoom * z + shift``."""

    frame: int
    zoom: complex
    shift: complex
    is_cut: bool


class NearMiss(NamedTuple):
    """Something without a track that the detector scored close to an animal."""

    frame: int
    x: float
    y: float
    w: float
    h: float
    margin: float
    """Its score less the threshold."""


@dataclass(frozen=True)
class Census:
    """The most animals reliably in view at once, and whether those are all that there are."""

    animals: int
    closed: bool


@dataclass
class Clues:
    """Looks and encounters, and what the live pass has learnt about frames already stored."""

    looks: list[Look] = field(default_factory=list)
    encounters: list[Encounter] = field(default_factory=list)
    renamings: list[Renaming] = field(default_factory=list)
    turnings: list[Turning] = field(default_factory=list)
    camera: list[CameraMove] = field(default_factory=list)
    near_misses: list[NearMiss] = field(default_factory=list)

    def extend(self, other: "Clues") -> None:
        self.looks += other.looks
        self.encounters += other.encounters
        self.renamings += other.renamings
        self.turnings += other.turnings
        self.camera += other.camera
        self.near_misses += other.near_misses
