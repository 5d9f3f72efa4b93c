"""The quick routines, held to the plain ones that they stand in for."""

import cv2
import numpy as np
import pytest

from covey.core.foreground.blobs import find_blobs
from covey.core.foreground.shrinking import shrunk
from covey.core.foreground.survey import RANKED_AT_ONCE, ranked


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


@pytest.mark.parametrize("seed", range(3))
def test_blobs_are_opencvs_components(seed):
    mask = (np.random.default_rng(seed).random((40, 50)) < 0.35).astype(np.uint8)
    table = find_blobs(mask.astype(np.float32), mask).table
    ours = np.column_stack([table["box"], table["area"]]).tolist()
    assert sorted(ours) == sorted(cv2.connectedComponentsWithStats(mask)[2][1:].tolist())
