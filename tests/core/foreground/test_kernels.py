"""The quick routines, held to the plain ones that they stand in for."""

import cv2
import numpy as np
import pytest

from covey.core.foreground.blobs import find_blobs
from covey.core.foreground.distortion import interleaved
from covey.core.foreground.evidence import find_evidence
from covey.core.foreground.lighting import Light
from covey.core.foreground.ranking import RANKED_AT_ONCE, ranked
from covey.core.foreground.shrinking import shrunk


@pytest.mark.parametrize("count", [1, 2, 7])
def test_ranking_is_sorting(count):
    images = np.random.default_rng(count).integers(0, 256, (count, 3, RANKED_AT_ONCE // 2), "u1")
    np.testing.assert_array_equal(ranked(list(images)), np.sort(images, axis=0))
    np.testing.assert_array_equal(ranked(list(images), [-1])[0], images.max(0))


@pytest.mark.parametrize("factor", [2, 3, 5, 16, 17])
def test_shrinking_averages_blocks(factor):
    picture = np.random.default_rng(factor).integers(0, 256, (53, 71, 3), "u1")
    rows, columns = 53 // factor, 71 // factor
    blocks = picture[: rows * factor, : columns * factor].reshape(rows, factor, columns, factor, 3)
    np.testing.assert_allclose(shrunk(picture, factor), blocks.mean((1, 3)), atol=0.51)


@pytest.mark.parametrize("shape", [(40, 50), (33, 64), (1, 9), (9, 1)])
@pytest.mark.parametrize("lit", [0, 0.1, 0.4, 1])
def test_blobs_are_opencvs_components(shape, lit):
    mask = (np.random.default_rng(0).random(shape) < lit).astype(np.uint8)
    blobs = find_blobs(mask.astype(np.float32), mask)
    ours = np.column_stack([blobs.table["box"], blobs.table["area"]]).tolist()
    assert sorted(ours) == sorted(cv2.connectedComponentsWithStats(mask)[2][1:].tolist())
    for blob in blobs.table:
        own = np.argwhere(blobs.labels == blob["label"])
        np.testing.assert_array_equal(blobs.pixels_of(blob), own[:, ::-1])


def test_a_chequered_mask_has_room_for_all_its_runs():
    mask = np.zeros((8, 9), np.uint8)
    mask[:, ::2] = 1
    assert find_blobs(mask.astype(np.float32), mask).table["area"].tolist() == [8] * 5


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("step", [3, 8])
def test_searching_some_rows_finds_the_whole_of_every_body_that_crosses_one(seed, step):
    random, floor = np.random.default_rng(seed), np.full((157, 211, 3), 200, np.uint8)
    picture = floor.copy()
    for start in random.integers((211, 157), size=(6, 2)):
        walk = start + random.integers(-25, 26, (3, 2)).cumsum(0)
        cv2.polylines(picture, [walk.astype(np.int32)], False, (40, 40, 40), 1 + seed % 3)
    gate, cues = np.full((157, 211), 10, np.float32), np.float32([1.3, 0, 0])
    flat = interleaved(cv2.blur(picture, (2, 2))), interleaved(floor)
    (_, whole, mask), (_, found, found_mask) = (
        find_evidence(*flat, gate, cues, np.float32(0.4), 6, every) for every in (1, step)
    )
    labels = cv2.connectedComponents((whole > 0.2).astype(np.uint8))[1]
    searched = np.s_[step // 2 :: step]
    crossed = np.isin(labels, labels[searched][mask[searched] > 0])
    assert crossed.sum() > 200
    np.testing.assert_array_equal(found[crossed], whole[crossed])
    np.testing.assert_array_equal(found_mask[crossed], mask[crossed])


def test_light_follows_a_slope_and_not_an_animal():
    floor, slope = np.full((240, 320, 3), 150, np.uint8), np.linspace(0.7, 1.3, 320)
    picture = ((floor + 12.0) * slope[:, None] - 12).astype(np.uint8)
    picture[100:115, 150:180] = picture[:15, :30] = 20
    gains = Light.between(picture, floor, body_px=30).stretched()
    np.testing.assert_allclose(gains, np.broadcast_to(slope, gains.shape), atol=0.07)
