"""Using the herd to judge one animal's size.

The network boxes only what shows of a covered animal, and sometimes two as one. Animals at one
height in the picture are about equally far away, so they should be about equally large.
"""

import numpy as np

from covey.core.boxes import centres_xy

PULL = 0.25  # of the way to the neighbours' size
MOST_GROWTH = 0.1  # in the log of a side, so that a calf among adults stays a calf
EDGE_PX = 4


def towards_neighbours(
    boxes: np.ndarray, standing: np.ndarray, size_wh: tuple[int, int]
) -> np.ndarray:
    """The log of how much to grow each box. One that the picture's edge cuts is left as it is."""
    if not len(boxes):
        return np.empty(0)
    is_whole = (np.minimum(boxes[:, :2], size_wh - boxes[:, :2] - boxes[:, 2:]) > EDGE_PX).all(1)
    sides, heights = np.log(boxes[:, 2:]).mean(1), centres_xy(boxes)[:, 1]
    nearness = np.exp(-(((heights[:, None] - heights) / np.exp(sides.mean())) ** 2) / 2)
    weights = nearness * is_whole * (standing > 0)
    np.fill_diagonal(weights, 1)
    usual = np.average(np.broadcast_to(sides, weights.shape), axis=1, weights=weights)
    return is_whole * np.clip(PULL * (usual - sides), -MOST_GROWTH, MOST_GROWTH)
