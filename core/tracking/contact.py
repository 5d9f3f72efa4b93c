"""Keeping each animal's own pose while several share one blob.

Shape and motion place the bodies. The multi-task trackers then nudge each towards its best
window (Eq. 12) and have their say in which body is whose.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import Body
from covey.core.foreground.finder import BodyFinder
from covey.core.foreground.fitting import Clump, Fit, surprise
from covey.core.foreground.patches import describe_poses, stride_px
from covey.core.foreground.scene import Foreground
from covey.core.settings import Settings
from covey.core.tracking.body_track import REMEMBERED_VIEWS, BodyTrack
from covey.core.tracking.multitask import Trackers, learn_trackers

RIVALS = 2
RIVAL_VIEWS = 3
RESPONSE_WEIGHT = 2.0  # log likelihood per unit of a tracker's response
NUDGE = 0.3
POOR_MISFIT = 0.15  # per body; above it, more starting poses are tried
RING = np.array([(0, 2), (0, -2), (2, 0), (-2, 0), (2, 2), (2, -2), (-2, 2), (-2, -2)])
NEARBY = np.argwhere(np.ones((3, 3))) - 1
LABELS = np.repeat(
    [1, -1, 0], [REMEMBERED_VIEWS, len(RING) + RIVALS * RIVAL_VIEWS, len(NEARBY) + RIVALS]
)


def place_bodies(clump: Clump, tracks: list[BodyTrack], spreads: np.ndarray) -> Fit:
    """The best fit from several starts: as expected, as last seen, and each sent elsewhere."""
    expected = np.array([track.expected() for track in tracks])
    start = [track.body.at(pose) for track, pose in zip(tracks, expected, strict=True)]
    best = clump.fit(start, expected, spreads)
    if best.misfit > POOR_MISFIT * len(tracks):
        again = clump.fit([track.body for track in tracks], expected, spreads)
        best = min(best, again, key=lambda fit: fit.misfit)
    for index in np.argsort(best.needed)[:3]:
        if best.misfit > POOR_MISFIT * len(tracks):
            again = clump.fit(clump.replaced(best, index), expected, spreads)
            best = min(best, again, key=lambda fit: fit.misfit)
    return best


@dataclass(frozen=True)
class Responses:
    """What the trackers make of the fitted bodies."""

    trackers: Trackers
    to_bodies: np.ndarray
    """Each tracker's response to each body."""
    nudges_xy: np.ndarray
    points_xy: np.ndarray


def respond(
    frame: Foreground,
    tracks: list[BodyTrack],
    bodies: list[Body],
    finder: BodyFinder,
    settings: Settings,
) -> Responses:
    """Solve one tracker per track, against its surroundings and its nearest neighbours."""
    poses = np.array([body.pose for body in bodies])
    steps = np.concatenate([RING, NEARBY])
    windows = describe_poses(frame, poses, finder.usual, steps)
    centres = windows[:, len(RING) + len(NEARBY) // 2]
    views = np.array(
        [
            np.resize(np.array(track.views or [own])[::-1], (REMEMBERED_VIEWS, len(own)))
            for track, own in zip(tracks, centres, strict=True)
        ]
    )
    apart = np.linalg.norm(poses[:, None, :2] - poses[:, :2], axis=2)
    rivals = np.argsort(apart, axis=1)[:, 1:]
    rivals = (
        rivals[:, np.arange(RIVALS) % rivals.shape[1]]
        if rivals.size
        else np.zeros((1, RIVALS), int)
    )
    rival_views = (
        views[rivals, :RIVAL_VIEWS] if len(tracks) > 1 else windows[:, : RIVALS * RIVAL_VIEWS]
    )
    parts = [views, rival_views.reshape(len(tracks), -1, views.shape[2]), windows, centres[rivals]]
    trackers = learn_trackers(np.concatenate(parts, axis=1), LABELS, finder.detector, settings)

    cos, sin = np.cos(poses[:, ANGLE, None]), np.sin(poses[:, ANGLE, None])
    along, across = (steps[:, ::-1] * stride_px(finder.usual)).T
    offsets = np.stack([along * cos - across * sin, along * sin + across * cos], axis=2)
    nearby = softmax(4 * trackers.responses[:, LABELS == 0][:, : len(NEARBY)], axis=1)
    nudges = NUDGE * np.einsum("tn,tnc->tc", nearby, offsets[:, len(RING) :])

    before = np.array([track.body.pose[:2] for track in tracks])
    places = [
        before[:, None].repeat(REMEMBERED_VIEWS, 1),
        before[rivals].repeat(RIVAL_VIEWS, 1),
        poses[:, None, :2] + offsets,
        poses[rivals, :2],
    ]
    to_bodies = trackers.weights @ finder.detector.centred(centres).T
    return Responses(trackers, to_bodies, nudges, np.concatenate(places, axis=1))


def match_costs(
    tracks: list[BodyTrack], bodies: list[Body], spreads: np.ndarray, responses: np.ndarray
) -> np.ndarray:
    """Minus the log likelihood that each track is each body."""
    costs = -RESPONSE_WEIGHT * responses
    for row, track in enumerate(tracks):
        expected = track.expected()
        for column, body in enumerate(bodies):
            facing = track.oriented(body.pose, body.taper)
            costs[row, column] += surprise(facing, expected, spreads[row])
    return costs


def best_order(costs: np.ndarray) -> np.ndarray:
    return linear_sum_assignment(costs)[1]
