"""The detector's first samples: the user's boxes, and their like from all over the video."""

import numpy as np
from scipy.spatial.distance import cdist

from covey.core.boxes import shared_area
from covey.core.detection.detector import Detector
from covey.core.foreground.blobs import turned_round
from covey.core.foreground.build import Build
from covey.core.foreground.calibration import NoForegroundError, Shown
from covey.core.foreground.patches import describe_centred, describe_poses
from covey.core.foreground.scene import Foreground, Scene

MOST_HARVESTED = 40
HARVESTED_PER_FRAME, UNLABELLED_PER_FRAME, SPECKS_PER_FRAME = 8, 30, 2
SWINGS = (-0.1, 0, 0.1)
OFF_CENTRE = np.array([(0, 3), (0, -3), (3, 0), (-3, 0), (3, 3), (-3, -3)])


def teach(scene: Scene, build: Build, shown: list[Shown], surveyed: list[Foreground]) -> Detector:
    random, usual = np.random.default_rng(0), build.usual
    animals: list[np.ndarray] = []
    denied: list[np.ndarray] = []
    others, unlabelled, harvest = [], [], []
    for each in shown:
        frame, body = each.seen_in(scene)
        if body:
            ways = np.array([body.pose, turned_round(body.pose)])
            poses = np.concatenate([ways + np.array([0, 0, swing, 0]) for swing in SWINGS])
            (animals if each.example.is_animal else denied).append(
                describe_centred(frame, poses, usual)
            )
            others.append(describe_poses(frame, body.pose[None], usual, OFF_CENTRE)[0])
    for frame in surveyed:
        blobs = random.permutation(frame.blobs.table)[:UNLABELLED_PER_FRAME]
        unlabelled.append(describe_centred(frame, blobs["pose"], usual))
        others.append(unlabelled[-1][blobs["area"] < build.smallest_area / 2][:SPECKS_PER_FRAME])
        poses = random.permutation(np.reshape([body.pose for body in build.alike(frame)], (-1, 4)))
        harvest.append(describe_centred(frame, poses[:HARVESTED_PER_FRAME], usual))
        anywhere = random.random((1, 4)) * (*frame.evidence.shape[::-1], 2 * np.pi, 0)
        if not shared_area([*(anywhere[0, :2] - 3), 6, 6], frame.blobs.table["box"]).any():
            others.append(describe_centred(frame, anywhere, usual))
    if not animals:
        raise NoForegroundError

    harvested = np.concatenate(harvest)
    if denied:
        to_animal, to_denied = (
            cdist(harvested, np.concatenate(g)).min(1) for g in (animals, denied)
        )
        harvested = harvested[to_animal < to_denied]
    animals.append(random.permutation(harvested)[:MOST_HARVESTED])
    return Detector(animals, others, denied, unlabelled)
