import cv2
import numpy as np
import pytest

from covey.core.boxes import iou
from covey.core.detection import rejecters
from covey.core.detection.features import cell_map
from covey.core.detection.window_detector import WindowDetector
from covey.core.project import Example
from covey.core.settings import Settings

RINGS = [(40, 40, 40, 40), (200, 50, 40, 40), (120, 150, 46, 46), (300, 160, 35, 35)]
DECOY = (320, 40, 40, 40)


@pytest.fixture(scope="module")
def picture():
    image = np.random.default_rng(0).normal(150, 3, (240, 400, 3)).astype(np.uint8)
    for box, colour in [*((ring, (40, 40, 90)) for ring in RINGS), (DECOY, (60, 40, 70))]:
        x, y, side, _ = box
        cv2.circle(image, (x + side // 2, y + side // 2), int(side * 0.4), colour, side // 6)
    return image


def found(picture, *examples, frame=1):
    detector = WindowDetector(list(examples), {0: picture})
    return detector.detect(frame, detector.pyramid(picture), Settings())


def test_one_box_finds_its_like_at_other_scales_and_blank_windows_are_rejected(picture):
    candidates, detections = found(picture, Example(frame=0, box=RINGS[0]))
    assert (iou(RINGS, detections.boxes).max(1) > 0.6).all()
    assert len(detections) == len(RINGS) + 1
    assert (iou(candidates.boxes, [*RINGS, DECOY]).max(1) > 0).all()


def test_not_an_animal_removes_a_detection_and_lowers_its_score_elsewhere(picture):
    example, denial = Example(frame=0, box=RINGS[0]), Example(frame=0, box=DECOY, is_animal=False)
    assert iou(DECOY, found(picture, example, denial, frame=0)[1].boxes).max() == 0
    before, after = (found(picture, *examples)[0] for examples in ([example], [example, denial]))
    on_decoy = iou(DECOY, before.boxes)[0].argmax()
    assert after.scores[on_decoy] < before.scores[on_decoy] - 0.3


def test_the_three_cues_follow_the_papers_definitions():
    image = np.full((64, 64, 3), 200, np.uint8)
    image[20:44, 20:44] = 50
    edges = rejecters.edge_density(image, grey_spread=40)
    variance, density, contrast = rejecters.objectness(cell_map(image), edges, np.zeros(3))[4, 4]
    window = image[16:48, 16:48, 0]
    assert variance == pytest.approx(window.var(ddof=1), rel=1e-4)
    assert density == pytest.approx(4 * 24 / 32**2, rel=0.1)
    dark = (window == 50).mean()
    assert contrast == pytest.approx(dark + dark**2 / (2 - dark), rel=1e-3)
