"""One question for the user."""

from dataclasses import dataclass
from enum import StrEnum, auto
from typing import NamedTuple

from covey.core.boxes import Box

MOST_FRAMES, MOST_ANIMALS = 300, 5


class Outset(NamedTuple):
    """The arguments of a `Pursuit`."""

    frame: int
    animal: int | None
    box: Box | None
    frames: range | None = None


class Kind(StrEnum):
    """What may be wrong."""

    IDENTITY = auto()
    GAP = auto()
    JUMP = auto()
    BIRTH = auto()
    DEATH = auto()
    COUNT = auto()
    FALSE_TRACK = auto()
    MISSED = auto()


@dataclass(frozen=True)
class Doubt:
    """A moment, from `start` up to `stop`, at which the tracks may be wrong."""

    kind: Kind
    start: int
    stop: int
    frame: int
    """Where in that a correction would go."""
    animals: tuple[int, ...]
    """The first is the one in question."""
    chance: float
    """Of an error. It is a rough figure, made for ranking."""
    frames_at_stake: int
    other: int | None = None
    """Who the first animal would be from `frame` on, if not itself."""
    box: Box | None = None
    """The place on `frame` of something that has no track."""
    last_seen: int | None = None
    """Of a gap: the animal's last frame before it."""

    def is_like(self, other: "Doubt") -> bool:
        """Whether it is the same question, though edits elsewhere have changed its figures."""
        return (self.kind, self.frame) == (other.kind, other.frame) and (
            self.animals[:1] == other.animals[:1]
        )

    @property
    def outset(self) -> Outset | None:
        """Where to follow the animal from, into the frames on which it has no box."""
        if self.box:
            return Outset(self.frame, None, self.box)
        if self.last_seen is not None:
            gap = range(self.last_seen, self.frame + 1)
            return Outset(self.last_seen, self.animals[0], None, gap)
        if self.kind in (Kind.BIRTH, Kind.DEATH):
            return Outset(self.frame, self.animals[0], None)
        return None

    @property
    def weight(self) -> float:
        """The number of wrong boxes to expect from it."""
        return self.chance * self.frames_at_stake

    @property
    def title(self) -> str:
        who = ", ".join(
            map(str, sorted(self.animals) if self.kind is Kind.IDENTITY else self.animals[:1])
        )
        return {
            Kind.IDENTITY: f"{who} may have swapped",
            Kind.GAP: f"Gap in {who}",
            Kind.JUMP: f"{who} jumps",
            Kind.BIRTH: f"{who} appears",
            Kind.DEATH: f"{who} vanishes",
            Kind.COUNT: "Wrong count",
            Kind.FALSE_TRACK: f"{who} may be no animal",
            Kind.MISSED: "Perhaps a missed animal",
        }[self.kind]

    @property
    def question(self) -> str:
        first, *rest = self.animals or (0,)
        listed = ", ".join(map(str, sorted(self.animals)[:-1]))
        if_other = f" If it is really {self.other}, press S." * bool(self.other)
        return {
            Kind.IDENTITY: f"Did {listed} and {max([first, *rest])} keep their identities?",
            Kind.GAP: f"Is {first} the same animal after its gap?{if_other} G fills the gap.",
            Kind.JUMP: f"Is {first} the same animal after its jump?{if_other}",
            Kind.BIRTH: f"Does {first} only come into sight here?"
            + (if_other or " If it was there before, press G."),
            Kind.DEATH: f"Does {first} go out of sight here? If it is still there, press G.",
            Kind.COUNT: "The number of boxes is off. Does every animal here have just one?",
            Kind.FALSE_TRACK: f"Is {first} an animal?",
            Kind.MISSED: "Is the dashed box an animal that was missed?",
        }[self.kind]
