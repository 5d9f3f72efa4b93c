"""The multi-task trackers on upright boxes, which keep optical flow from sliding off an animal."""

from collections.abc import Sequence

import numpy as np

from covey.core.boxes import centres_xy
from covey.core.detection.detector import Detector
from covey.core.detection.features import WINDOW_STRIDES, describe_regions, region_offsets
from covey.core.foreground.sampling import body_maps, sample
from covey.core.settings import Settings
from covey.core.tracking.responses import CENTRE, RING, STEPS, Responses, respond

MOST_TAUGHT = 12


def box_windows(picture: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The features of each box's `STEPS`, in a picture of the boxes' own scale."""
    poses = np.column_stack([centres_xy(boxes) - 0.5, np.zeros((len(boxes), 2))])
    along, across = (
        boxes[:, side, None] / WINDOW_STRIDES * region_offsets(STEPS) for side in (2, 3)
    )
    return describe_regions(sample(picture, body_maps(poses, boxes[:, 2], along, across)), STEPS)


class Follower:
    """Its own detector, on the paper's features, is what the trackers are anchored to."""

    def __init__(self, windows: np.ndarray) -> None:
        """Learn from the `box_windows` of some sure animals."""
        taught, every = windows[:MOST_TAUGHT], windows.reshape(-1, windows.shape[2])
        ring = taught[:, : len(RING)].reshape(-1, windows.shape[2])
        self._detector = Detector([taught[:, CENTRE]], [ring], [], [every])

    def respond(
        self,
        windows: np.ndarray,
        boxes: np.ndarray,
        remembered: list[Sequence[np.ndarray]],
        settings: Settings,
    ) -> Responses:
        places = centres_xy(boxes)[:, None] + STEPS[:, ::-1] * boxes[:, None, 2:] / WINDOW_STRIDES
        return respond(windows, places, remembered, self._detector, settings)
