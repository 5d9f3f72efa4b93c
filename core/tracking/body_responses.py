"""The multi-task trackers on windows aligned to each animal's body."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from covey.core.detection.detector import Detector
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import Body
from covey.core.foreground.patches import describe_poses, stride_px
from covey.core.foreground.scene import Foreground
from covey.core.settings import Settings
from covey.core.tracking.body_track import REMEMBERED_VIEWS, BodyTrack
from covey.core.tracking.multitask import Trackers, learn_trackers
from covey.core.tracking.results import TrackerView

RIVALS, RIVAL_VIEWS = 2, 3
NUDGE = 0.3  # of the way to the peak of the response
PEAK_SHARPNESS = 4
RING = np.array([(0, 2), (0, -2), (2, 0), (-2, 0), (2, 2), (2, -2), (-2, 2), (-2, -2)])
NEARBY = np.argwhere(np.ones((3, 3))) - 1
STEPS = np.concatenate([RING, NEARBY])
LABELS = np.repeat(
    [1, -1, 0], [REMEMBERED_VIEWS, RIVALS * RIVAL_VIEWS + len(RING), len(NEARBY) + RIVALS]
)


@dataclass(frozen=True)
class Responses:
    """What the trackers make of some bodies."""

    trackers: Trackers
    to_bodies: np.ndarray
    """Each tracker's response to each body."""
    nudges_xy: np.ndarray
    views: dict[int, TrackerView]


def respond(
    frame: Foreground,
    tracks: list[BodyTrack],
    poses: np.ndarray,
    usual: Body,
    detector: Detector,
    settings: Settings,
) -> Responses:
    """Teach each tracker its animal's last clear views, against its neighbours' and its surround.

    The candidates are the windows round its own pose, and those on its neighbours'.
    """
    windows = describe_poses(frame, poses, usual, STEPS)
    centres = windows[:, len(RING) + len(NEARBY) // 2]
    shape = (REMEMBERED_VIEWS, centres.shape[1])
    views = np.array(
        [np.resize(list(t.views)[::-1] or c, shape) for t, c in zip(tracks, centres, strict=True)]
    )
    nearest = np.argsort(np.linalg.norm(poses[:, None, :2] - poses[:, :2], axis=2), axis=1)
    rivals = nearest[:, np.minimum(np.arange(1, RIVALS + 1), len(tracks) - 1)]
    rival_views = views[rivals, :RIVAL_VIEWS].reshape(len(tracks), RIVALS * RIVAL_VIEWS, -1)
    if len(tracks) == 1:
        rival_views = windows[:, : RIVALS * RIVAL_VIEWS]
    features = np.concatenate([views, rival_views, windows, centres[rivals]], axis=1)
    trackers = learn_trackers(features, LABELS, detector, settings)

    cos, sin = np.cos(poses[:, ANGLE, None]), np.sin(poses[:, ANGLE, None])
    along, across = (STEPS[:, ::-1] * stride_px(usual)).T
    offsets = np.stack([along * cos - across * sin, along * sin + across * cos], axis=2)
    peaks = softmax(PEAK_SHARPNESS * trackers.responses[:, LABELS == 0][:, : len(NEARBY)], axis=1)
    nudges = NUDGE * np.einsum("tn,tnc->tc", peaks, offsets[:, len(RING) :])

    before = np.array([track.body.pose[:2] for track in tracks])
    places = [
        before[:, None].repeat(REMEMBERED_VIEWS, 1),
        before[rivals].repeat(RIVAL_VIEWS, 1),
        poses[:, None, :2] + offsets,
        poses[rivals, :2],
    ]
    points = frame.to_source(np.concatenate(places, axis=1))
    drawn = {track.animal: trackers.view(n, points[n]) for n, track in enumerate(tracks)}
    return Responses(trackers, trackers.weights @ detector.centred(centres).T, nudges, drawn)
