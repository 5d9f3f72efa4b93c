"""One box and the defaults must cope with each thing that fools a threshold tracker."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from covey.core import api
from covey.core.boxes import boxes_around, centres_xy
from covey.core.demo import DemoScene
from covey.core.evaluation import evaluate
from covey.core.video.writing import write_video

BASE = DemoScene(animals=4, frames=150, size_wh=(400, 300), body_px=32, leaves=False, seed=2)


def track(
    tmp_path, scene=BASE, alter=lambda picture, frame: picture, truth=None, box_scale=1, **options
):
    truth = scene.truth() if truth is None else truth
    write_video(
        tmp_path / "film.mp4", (alter(scene.picture(n), n) for n in range(scene.frames)), scene.fps
    )
    box = boxes_around(centres_xy(truth["box"][0]), truth["box"][0, 2:] * box_scale)
    with api.set_up(tmp_path / "film.mp4", [(0, box)], **options) as project:
        return evaluate(api.track(project).rows(), truth, scene.body_px)


def assert_all_followed(scores, animals=BASE.animals):
    assert scores.tracks == animals
    assert min(scores.mota, scores.idf1) > 97


def grey(picture, frame):
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def pale_on_dark(picture, frame):
    return 255 - grey(picture, frame)


def drifting_light(picture, frame):
    slope = 1 + 0.25 * np.sin(frame / 30) * np.linspace(-1, 1, picture.shape[1])[:, None]
    return (
        (picture * slope * (0.9 - frame / 500 + 0.2 * (frame > 80))).clip(0, 255).astype(np.uint8)
    )


def black_frames(picture, frame):
    return picture * (frame not in (50, 51, 52))


def glints(picture, frame):
    if frame // 20 % 2:
        cv2.ellipse(picture, ((60 + frame, 250), (32, 16), 30), (255, 255, 255), cv2.FILLED)
    return picture


def moved_bedding(picture, frame):
    for x, y in [(30, 30), (370, 270)] if frame > 60 else [(370, 30)]:
        cv2.fillPoly(
            picture, [np.add([(-11, -9), (12, -6), (7, 10), (-9, 8)], (x, y))], (70, 55, 40)
        )
    return picture


def clutter(picture, frame):
    cv2.rectangle(picture, (8, 8, 19, 19), (50, 45, 40), cv2.FILLED)
    cv2.circle(picture, (375, 22), 11, (50, 45, 40), 6)
    return cv2.line(picture, (330, 290), (385, 284), (50, 45, 40), 6)


def reflecting_wall(picture, frame):
    mirrored = picture[:, :-121:-1] * 0.4 + np.array([200, 183, 151]) * 0.6
    return np.hstack([picture, mirrored.astype(np.uint8)])


@pytest.mark.parametrize(
    "alter",
    [
        grey,
        pale_on_dark,
        drifting_light,
        black_frames,
        glints,
        moved_bedding,
        clutter,
        reflecting_wall,
    ],
)
def test_the_scene_does_not_become_animals(tmp_path, alter):
    assert_all_followed(track(tmp_path, alter=alter))


def test_a_shaking_camera(tmp_path):
    shifts = np.random.default_rng(0).normal(0, 2.5, (BASE.frames, 2))
    truth = BASE.truth()
    truth["box"][:, :2] += shifts[truth["frame"]]

    def shake(picture, frame):
        move = np.column_stack([np.eye(2), shifts[frame]])
        return cv2.warpAffine(
            clutter(picture, frame), move, BASE.size_wh, borderMode=cv2.BORDER_REFLECT
        )

    assert_all_followed(track(tmp_path, alter=shake, truth=truth))


@pytest.mark.parametrize(("animal", "wakes_at"), [(0, 150), (1, 150), (0, 110), (1, 110)])
def test_an_animal_at_rest_is_found_and_leaves_no_ghost(tmp_path, animal, wakes_at):
    scene = replace(BASE)
    scene.poses[:, animal] = scene.poses[np.maximum(np.arange(150) - wakes_at, 0), animal]
    assert_all_followed(track(tmp_path, scene))


@pytest.mark.parametrize("box_scale", [0.8, 1.2])
def test_a_box_drawn_too_tight_or_too_loose(tmp_path, box_scale):
    assert_all_followed(track(tmp_path, box_scale=box_scale))


@pytest.mark.parametrize("animals", [None, 12])
def test_the_demo_keeps_its_identities_through_crossings_and_cover(tmp_path, animals):
    scores = track(tmp_path, DemoScene(), animals=animals)
    assert scores.tracks == 12
    assert min(scores.mota, scores.idf1) > 97
