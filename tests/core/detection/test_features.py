import cv2
import numpy as np
import pytest
from skimage.feature import hog, local_binary_pattern

from covey.core.detection import features as f

CORNER = np.zeros((1, 2), int)


def texture(seed, shape=(f.WINDOW_PX, f.WINDOW_PX)):
    noise = np.random.default_rng(seed).random(shape)
    grey = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1), None, 0, 255, cv2.NORM_MINMAX)
    return grey.astype(np.uint8)


def as_rgb(grey):
    return np.dstack([grey] * 3)


@pytest.mark.parametrize("seed", range(4))
def test_hog_is_scikit_images(seed):
    grey = texture(seed)
    ours = f.describe(f.cell_map(as_rgb(grey)), CORNER, noise_floor=0)[0, : f.HOG_LENGTH]
    theirs = hog(grey, f.ORIENTATIONS, (f.CELL_PX, f.CELL_PX), (2, 2), "L2-Hys")
    # OpenCV's fast arctangent may put the odd pixel in the next bin.
    assert np.abs(ours * 3 - theirs).mean() < 1e-3
    assert np.corrcoef(ours, theirs)[0, 1] > 0.999


@pytest.mark.parametrize("seed", range(4))
def test_lbp_is_scikit_images(seed):
    grey = texture(seed)
    ours = f.describe(f.cell_map(as_rgb(grey)), CORNER)[0, f.HOG_LENGTH :][: f.PATTERNS]
    codes = local_binary_pattern(grey, 8, 1, "uniform").astype(int)
    theirs = np.bincount(codes.ravel(), minlength=f.PATTERNS) / codes.size
    np.testing.assert_allclose(2 * ours**2, theirs, atol=3 / codes.size)


def test_each_colour_histogram_sums_to_one_and_tells_hues_apart():
    red, green = (
        np.full((32, 32, 3), colour, np.uint8) for colour in ((160, 60, 60), (60, 110, 60))
    )
    colours = slice(f.HOG_LENGTH + f.PATTERNS, f.HOG_LENGTH + f.HISTOGRAM_LENGTH)
    first, second = (f.describe(f.cell_map(image), CORNER)[0, colours] for image in (red, green))
    np.testing.assert_allclose(6 * (first**2).reshape(3, -1).sum(1), 1, atol=1e-5)
    assert np.linalg.norm(first - second) > 0.5


def test_a_window_is_the_same_wherever_its_cell_map_starts():
    image = as_rgb(texture(0, (80, 96)))
    whole = f.describe(f.cell_map(image), np.array([[5, 7]]))
    cropped = f.describe(f.cell_map(image[16:60, 24:72]), np.array([[1, 1]]))
    np.testing.assert_allclose(whole, cropped, atol=1e-5)
