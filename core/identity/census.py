"""How many animals there are, and whether they can leave."""

import numpy as np

from covey.core.identity.pieces import Stage
from covey.core.project.clues import Census
from covey.core.project.cover import depth

HELD_SHARE = 0.05  # a count must last this much of the video to be believed
FULL_SHARE = 0.7  # an arena that is full for this much of the video is closed
EDGE_SHARE = 0.2  # and so is one where fewer comings and goings than this are at the edge


def in_view(spans: np.ndarray, frames: range) -> np.ndarray:
    """The number of boxes on each frame, from rows of ``fragment, animal, start, stop``."""
    return depth(spans, frames.stop)[frames.start :]


def take_census(spans: np.ndarray, ends: dict[int, np.ndarray], stage: Stage) -> Census:
    counts = in_view(spans, stage.frames)
    animals = int(np.quantile(counts, 1 - HELD_SHARE, method="lower"))
    if stage.fence and all(stage.fence.counts):
        return Census(animals, closed=True)
    at_edge = []
    for animal in np.unique(spans[:, 1]):
        own = spans[spans[:, 1] == animal]
        first, last = own[own[:, 2].argmin()], own[own[:, 3].argmax()]
        if first[2] > stage.frames.start + stage.fps / 2:
            at_edge.append(stage.at_edge(ends[first[0]][0]))
        if last[3] < stage.frames.stop - stage.fps / 2:
            at_edge.append(stage.at_edge(ends[last[0]][1]))
    stays_full = np.mean(counts >= animals) >= FULL_SHARE
    return Census(animals, bool(stays_full or sum(at_edge) <= EDGE_SHARE * len(at_edge)))
