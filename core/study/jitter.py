"""Telling the tracker's jitter from an animal's travel."""

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter1d

SLACK_SIGMAS, SLACK_BODIES = 6.0, (0.05, 0.5)
STRETCH_STEPS = 50
# Jitter undoes each step with the next (a correlation of -0.5), and even aimless walking does not.
JITTER_CORRELATION = -0.3
STILL_BODIES = 0.3


def slack_px(xy: np.ndarray, measured: np.ndarray, body_px: float) -> np.ndarray:
    """How far each position may stray without having moved, by the path's own noise round it.

    `measured` says whether the step from each position to the next is a real one.
    """
    firsts = np.arange(0, max(len(xy) - STRETCH_STEPS // 2, 1), STRETCH_STEPS)
    lengths = np.diff(firsts, append=len(xy))
    steps = np.diff(xy, axis=0, append=xy[-1:])
    paired = measured & np.append(measured[1:], False)

    def mean(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(values * counted[:, None], firsts)
        return totals / np.maximum(np.add.reduceat(counted, firsts, dtype=int), 1)[:, None]

    steps -= mean(steps, measured).repeat(lengths, axis=0)
    following = np.roll(steps, -1, axis=0)
    undone = mean(steps * following, paired).sum(1)
    jitters = undone < JITTER_CORRELATION * mean(steps**2, measured).sum(1)
    extent = np.maximum.reduceat(xy, firsts) - np.minimum.reduceat(xy, firsts)
    is_noise = jitters | (extent.max(1) < STILL_BODIES * body_px)
    sigmas = np.sqrt(mean((following - steps) ** 2, paired).mean(1) / 6) * is_noise
    slack = SLACK_SIGMAS * maximum_filter1d(sigmas, 3)
    return slack.clip(*np.multiply(SLACK_BODIES, body_px)).repeat(lengths)


@njit(cache=True, nogil=True)
def towed(xy: np.ndarray, joined: np.ndarray, slack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The steps of a point that the animal tows on a string, which jitter never pulls taut."""
    steps, steady = np.zeros(len(xy)), xy.copy()
    x, y, start, total = xy[0, 0], xy[0, 1], 0, 0.0
    for n in range(len(xy)):
        if joined[n]:
            dx, dy = xy[n + 1, 0] - x, xy[n + 1, 1] - y
            apart = np.hypot(dx, dy)
            if apart > slack[n]:
                steps[n] = apart - slack[n]
                x, y = x + dx * steps[n] / apart, y + dy * steps[n] / apart
                total += steps[n]
            else:
                steady[n + 1, 0], steady[n + 1, 1] = steady[n, 0], steady[n, 1]
            continue
        if total > 2 * slack[n]:  # it did travel, so taking up the slack was travel too
            for earlier in range(start, n):
                steps[earlier] *= 1 + slack[n] / total
        if n + 1 < len(xy):
            x, y, start, total = xy[n + 1, 0], xy[n + 1, 1], n + 1, 0.0
    return steps, steady
