"""A generated project of an hour of 50 animals, as the tracker would leave it.

python tests/benchmarks/hour.py FOLDER [FRAMES]
"""

import sys
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from muddles import muddle

from covey.core.boxes import boxes_around
from covey.core.identity.resolution import resolve_identities
from covey.core.project import Naming, Origin, Project, actions
from covey.core.project.clues import Clues
from covey.core.project.rows import make_rows
from covey.core.video import open_video

FRAMES, ANIMALS, FPS, SIZE_WH, BODY_PX = 108_000, 50, 30, np.array((1920, 1080)), 40
LOOPED_FRAMES, AT_ONCE = 60, 6000


def places(frames):
    """Smooth wandering at about two body lengths a second, ``(frames, animals, 2)``."""
    random = np.random.default_rng(0)
    rates = random.uniform(0.03, 0.2, (3, ANIMALS, 2))
    waves = np.sin(frames[:, None, None, None] / FPS * rates + random.uniform(0, 7, rates.shape))
    return SIZE_WH / 2 + waves.mean(1) * (SIZE_WH / 2 - BODY_PX)


def write_hour_video(path, count):
    """Two seconds over and over, with a keyframe each second as cameras write them."""
    floor = np.random.default_rng(0).integers(120, 200, (*SIZE_WH[::-1] // 8, 3), np.uint8)
    floor = cv2.resize(floor, SIZE_WH.tolist(), interpolation=cv2.INTER_CUBIC)
    with av.open(path, "w") as container:
        options = {"preset": "veryfast", "g": str(FPS), "bf": "0", "crf": "34"}
        stream = container.add_stream("h264", FPS, options)
        stream.width, stream.height = SIZE_WH.tolist()
        packets = []
        for centres in places(np.arange(LOOPED_FRAMES)).astype(int).tolist():
            picture = floor.copy()
            for centre in centres:
                cv2.circle(picture, centre, BODY_PX // 2, (40, 30, 20), -1)
            packets += stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24"))
        packets += stream.encode(None)
        for frame in range(count):
            packet = av.Packet(bytes(model := packets[frame % LOOPED_FRAMES]))
            packet.stream, packet.time_base = stream, Fraction(1, FPS)
            packet.pts = packet.dts = frame
            packet.is_keyframe = model.is_keyframe
            container.mux(packet)


def make(folder, count=FRAMES):
    folder.mkdir(exist_ok=True)
    write_hour_video(folder / "hour.mp4", count)
    random = np.random.default_rng(0)
    with (
        open_video(folder / "hour.mp4") as video,
        Project.create(folder / "hour.covey", video) as project,
    ):
        for start in range(0, count, AT_ONCE):
            stop = min(start + AT_ONCE, count)
            frames, animals = np.indices((stop - start, ANIMALS)).reshape(2, -1)
            sizes = random.normal(BODY_PX, 1, (len(frames), 2))
            boxes = boxes_around(places(np.arange(start, stop)).reshape(-1, 2), sizes)
            rows = make_rows(frames + start, animals + 1, boxes, Origin.DETECTED)
            rows["fragment"] = rows["animal"]
            rows["heading"], rows["confidence"] = random.uniform(
                (0, 0.6), (360, 1), (len(rows), 2)
            ).T
            project.add_tracked(rows, Clues(), stop, {})
        project.clues.add(muddle(ANIMALS, count, meets_every=10 * FPS, error_rate=0.02)[0])
        list(resolve_identities(project, FPS))
        project.do(actions.name(project, 1, Naming(name='Zoë, "the big one"', label="ewe")))


if __name__ == "__main__":
    make(Path(sys.argv[1]), *map(int, sys.argv[2:]))
