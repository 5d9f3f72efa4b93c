"""One question for the user."""

from dataclasses import dataclass
from enum import StrEnum, auto

from covey.core.boxes import Box

MOST_FRAMES, MOST_ANIMALS = 300, 5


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

    @property
    def weight(self) -> float:
        """The number of wrong boxes to expect from it."""
        return self.chance * self.frames_at_stake

    @property
    def question(self) -> str:
        first, *rest = self.animals or (0,)
        listed = ", ".join(map(str, sorted(self.animals)[:-1]))
        or_other = f", or is it {self.other}" if self.other else ""
        return {
            Kind.IDENTITY: f"Did {listed} and {max([first, *rest])} keep their identities?",
            Kind.GAP: f"Is {first} the same animal after its gap{or_other}?",
            Kind.JUMP: f"Is {first} the same animal after its jump?",
            Kind.BIRTH: f"Is {first} a new animal here{or_other}?",
            Kind.DEATH: f"Does {first} really go out of sight here?",
            Kind.COUNT: "The number of boxes is off. Does every animal here have just one?",
            Kind.FALSE_TRACK: f"Is {first} an animal?",
            Kind.MISSED: "Is the dashed box an animal that was missed?",
        }[self.kind]
