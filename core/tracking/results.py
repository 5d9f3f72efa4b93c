"""What the engine reports about one frame."""

from dataclasses import dataclass, field

import numpy as np

from covey.core.detection.candidates import Candidates
from covey.core.project import ROW
from covey.core.project.clues import Clues


@dataclass(frozen=True)
class TrackerView:
    """One tracker's samples, for drawing its response and its neighbour graph."""

    points_xy: np.ndarray
    """Where each sample is centred, ``(n, 2)``."""
    labels: np.ndarray
    """+1 and -1 for what it learnt from on the frame before, 0 for this frame's candidates."""
    responses: np.ndarray
    adjacency: np.ndarray
    """The graph's weights, ``(n, n)``; 0 where two samples are not tied."""


@dataclass(frozen=True)
class FrameResult:
    """The outcome of one frame, and the evidence behind it."""

    frame: int
    picture: np.ndarray
    candidates: Candidates
    """Everything that the detector scored."""
    detections: Candidates
    """The candidates that it takes for animals."""
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, ROW))
    trackers: dict[int, TrackerView] = field(default_factory=dict)
    """By animal. While tracking foreground, only some animals in contact have one."""
    earlier_rows: np.ndarray = field(default_factory=lambda: np.empty(0, ROW))
    """Boxes on past frames of animals that have only now been accepted."""
    revised_from: int | None = None
    """If set, `earlier_rows` take the place of all the rows from this frame on."""
    clues: Clues = field(default_factory=Clues)
    kept_features: tuple[int, int] | None = None
    """How many features ρ1 left in use and how many there are, if any tracker was solved."""
