"""Frame times: the usual step, skips, and a rate that the user gives."""

import numpy as np

from covey.core.errors import CoveyError

ASSUMED_FPS = 25.0  # for sources that carry no times
CAPTURE_FPS_RANGE = 1e-6, 1e6
SLOWEST_PACE_FPS = 5.0
STEADY_SHARE = 0.9  # of steps; below it the rate is variable, and a long step is no fault


def mean_fps(times_s: np.ndarray) -> float:
    span_s = times_s[-1] - times_s[0]
    return float((len(times_s) - 1) / span_s) if span_s > 0 else ASSUMED_FPS


def pace_fps(times_s: np.ndarray) -> float:
    """The rate to track and play at: in a time-lapse, "a second" must still be several frames."""
    return max(mean_fps(times_s), SLOWEST_PACE_FPS)


def usual_step_s(times_s: np.ndarray) -> float:
    """Skips are left out, and the rounding of the file's clock is averaged away."""
    steps_s = np.diff(times_s)
    if not (steps_s > 0).any():
        return 1 / ASSUMED_FPS
    steps_s = steps_s[steps_s > 0]
    return float(steps_s[steps_s < 1.5 * np.median(steps_s)].mean())


def _periods(times_s: np.ndarray) -> np.ndarray:
    return np.maximum(np.round(np.diff(times_s) / usual_step_s(times_s)), 1)


def frames_after_skips(times_s: np.ndarray) -> np.ndarray:
    """Where a steady video jumps ahead, because the camera or the file lost frames."""
    skips = np.flatnonzero(_periods(times_s) > 1) + 1
    return skips if len(skips) <= (1 - STEADY_SHARE) * len(times_s) else skips[:0]


def check_capture_fps(fps: float) -> None:
    least, most = CAPTURE_FPS_RANGE
    if not least <= fps <= most:
        raise CoveyError(
            f"The capture rate must be from {least:f} to {most:,.0f} frames a second, not {fps:g}."
        )


def retimed(times_s: np.ndarray, fps: float) -> np.ndarray:
    """The times had the camera run at `fps`. Lost frames still take their time."""
    check_capture_fps(fps)
    periods, skips = np.ones(len(times_s) - 1), frames_after_skips(times_s) - 1
    periods[skips] = _periods(times_s)[skips]
    return np.append(0, periods.cumsum()) / fps
