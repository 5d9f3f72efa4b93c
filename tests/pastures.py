"""A panning film with known truth, and a stand-in for the network that proposes boxes on it."""

import cv2
import numpy as np

from covey.core.boxes import boxes_around
from covey.core.network.detr import Proposals
from covey.core.project import Origin
from covey.core.project.rows import make_rows

SIZE_WH, FRAMES, FPS = (480, 270), 60, 20
PAN_PX = 4
SHEEP, TENT = 20, 28  # the network's classes
ANIMALS = [((150, 90), (3.5, 0)), ((260, 150), (4.5, 0.4)), ((380, 200), (2.5, -0.3))]
TENTS = [(330, 60)]
BODY_WH = np.array([44, 32])


def _texture(seed, size_wh, colour, grain_px):
    noise = np.random.default_rng(seed).normal(
        0, 45, (size_wh[1] // grain_px, size_wh[0] // grain_px, 1)
    )
    return (colour + cv2.resize(noise, size_wh)[..., None]).clip(0, 255).astype(np.uint8)


def boxes_on(frame):
    """The animals' boxes and then the tents', as the camera sees them."""
    ground = [np.add(start, np.multiply(step, frame)) for start, step in ANIMALS] + TENTS
    return boxes_around(np.round(ground) - (PAN_PX * frame, 0), BODY_WH)


def picture(frame, scenery=0):
    """Its corner carries its number, for the stand-in to read."""
    ground = _texture(scenery, (SIZE_WH[0] + PAN_PX * FRAMES, SIZE_WH[1]), (90, 130, 70), 6)
    seen = ground[:, PAN_PX * frame :][:, : SIZE_WH[0]].copy()
    for index, (x, y, w, h) in enumerate(boxes_on(frame).astype(int).tolist()):
        seen[y : y + h, x : x + w] = _texture(
            scenery + 10 + index, (w, h), (200, 190 - 40 * index, 170), 4
        )
    seen[:16, :16] = 4 * frame
    return seen


def truth():
    frames, animals = np.indices((FRAMES, len(ANIMALS))).reshape(2, -1)
    boxes = [boxes_on(frame)[: len(ANIMALS)] for frame in range(FRAMES)]
    return make_rows(frames, animals + 1, boxes, Origin.DRAWN)


class StandIn:
    """Like the real network, it is sure of the tent, unsure of the animals, and adds junk."""

    def __init__(self, *_):
        self.classes = [SHEEP] * len(ANIMALS) + [TENT]
        self.frames_seen = []

    def propose(self, picture, region, scale, mirrored):
        frame = round(picture[4:12, 4:12].mean() / 4)
        self.frames_seen.append(frame)
        random = np.random.default_rng(frame)
        junk = np.hstack([random.uniform(0, 100, (20, 2)), random.uniform(120, 160, (20, 2))])
        boxes = np.concatenate([boxes_on(frame) + random.normal(0, 0.7, (4, 4)), junk])
        logits = random.normal(0, 0.3, (len(boxes), 92))
        logits[np.arange(len(boxes)), [*self.classes, *random.integers(40, 80, 20)]] = 12
        logits[:, -1] = [15, 15, 15, 6, *[18] * 20]
        return Proposals(boxes, logits, random.normal(size=(len(boxes), 256)))
