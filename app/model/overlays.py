"""How the video and its boxes are shown. None of it changes the tracks."""

from dataclasses import dataclass
from enum import Enum


class Labels(Enum):
    """What is written on each box."""

    NAMES = "Numbers and names"
    NUMBERS = "Numbers"
    NONE = "None"


@dataclass(frozen=True)
class Overlays:
    """Immutable; the session holds the present one."""

    trails: bool = True
    trail_s: float = 2.0
    labels: Labels = Labels.NAMES
    brightness: float = 0.0
    """From -1 to 1, as is `contrast`."""
    contrast: float = 0.0
    centred: bool = False
    """Whether the view moves with the selected animal."""
    scores: bool = False
    response: bool = False
    graph: bool = False

    @property
    def need_trackers(self) -> bool:
        return self.response or self.graph
