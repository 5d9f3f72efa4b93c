import numpy as np
import pytest

from covey.core.foreground.blobs import find_blobs
from covey.core.foreground.distortion import BLACK_LEVEL, distortions
from covey.core.foreground.horprasert import PixelClass, StatisticalBackground
from covey.core.foreground.survey import Survey
from covey.core.tracking.lu_tracker import HISTOGRAM_BINS, stacked_histograms
from covey.core.video import open_video


def test_the_distortions_are_the_papers():
    random = np.random.default_rng(0)
    seen = random.integers(0, 256, (3, 4, 5), np.uint8)
    mean, sigma = random.uniform(20, 230, seen.shape), random.uniform(2, 9, seen.shape)
    i, mu = seen + BLACK_LEVEL, mean + BLACK_LEVEL
    alpha = (i * mu / sigma**2).sum(0) / ((mu / sigma) ** 2).sum(0)
    chroma = np.linalg.norm((i - alpha * mu) / sigma, axis=0)
    ours = distortions(seen, mean.astype(np.float32), (sigma**-2).astype(np.float32))
    np.testing.assert_allclose(ours, [alpha, chroma], rtol=1e-3)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        (1, PixelClass.BACKGROUND),
        (0.75, PixelClass.SHADOW),
        (1.15, PixelClass.HIGHLIGHT),
        (0.25, PixelClass.FOREGROUND),
        ((0.7, 1, 1.2), PixelClass.FOREGROUND),
    ],
)
def test_shadows_and_highlights_are_not_foreground(film, scale, expected):
    with open_video(film) as video:
        survey = Survey(video, range(len(video)), factor=2, body_px=32)
    model = StatisticalBackground(survey, survey.median, darkest=0.55, brightest=np.inf)
    classes = model.classify((survey.median * np.array(scale)).clip(0, 255).astype(np.uint8))
    assert np.mean(classes == expected) > 0.9


def test_the_feature_has_the_upper_and_the_lower_bodys_colours_apart():
    picture, mask = np.zeros((20, 10, 3), np.uint8), np.ones((20, 10), np.uint8)
    picture[:10, :, 0] = picture[10:, :, 2] = 255
    blobs = find_blobs(mask.astype(np.float32), mask)
    feature = stacked_histograms(picture, blobs, blobs.table[0]).reshape(2, 3, HISTOGRAM_BINS)
    assert feature.argmax(2).tolist() == [[15, 0, 0], [0, 0, 15]]
