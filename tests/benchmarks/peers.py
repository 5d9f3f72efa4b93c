"""The trackers that `speed.py` times Covey against. It runs this in their own environment.

    python peers.py NAME CLIP OUTPUT [FRAMES]

Each writes MOTChallenge rows to OUTPUT, and prints its seconds after the first frame. All but
`decode` have a second thread that decodes ahead, and libraries that use both cores.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from queue import Queue
from threading import Thread

NETWORK_WIDTH_PX = 1000  # as many pixels as one of Covey's views
CREATURES = [1, *range(16, 26), 88]
CSRT_WIDTH_PX = 1280
# For each arena: whether animals are dark, the threshold's offset, and their area in pixels.
THRESHOLD_SETTINGS = {
    "woodlice": (True, 25, 150, 1500),
    "larvae": (True, 15, 150, 3000),
    "flies": (False, 30, 900, 8000),
    "zebrafish8": (True, 25, 150, 2500),
}


def pictures(video):
    """BGR pictures, decoded on one thread."""
    if video.is_dir():
        import cv2

        yield from (cv2.imread(str(file)) for file in sorted(video.iterdir()))
        return
    import av
    from av.video.reformatter import VideoReformatter

    with av.open(str(video)) as container:
        stream, converter = container.streams.video[0], VideoReformatter()
        stream.thread_count = 1
        for frame in container.decode(stream):
            yield converter.reformat(frame, format="bgr24", threads=1).to_ndarray()


def ahead(items):
    queue = Queue(8)

    def fill():
        for item in items:
            queue.put(item)
        queue.put(None)

    Thread(target=fill, daemon=True).start()
    while (item := queue.get()) is not None:
        yield item


def threshold(folder, clip):
    """Tracktor's recipe: adaptive threshold, contours, k-means if some touch, and Hungarian."""
    import cv2
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    dark, offset, least, most = THRESHOLD_SETTINGS[folder.name]
    count, side, last = clip["animals"], clip["body_px"], None
    kind, offset = (cv2.THRESH_BINARY_INV, offset) if dark else (cv2.THRESH_BINARY, -offset)

    def step(_, picture):
        nonlocal last
        grey = cv2.blur(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), (5, 5))
        block = int(side) * 2 + 1
        mask = cv2.adaptiveThreshold(grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, kind, block, offset)
        contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        contours = [each for each in contours if least < cv2.contourArea(each) < most]
        if not contours:
            return []
        if len(contours) >= count:
            moments = map(cv2.moments, contours)
            centres = np.array([(m["m10"] / m["m00"], m["m01"] / m["m00"]) for m in moments])
        else:
            points = np.vstack(contours).reshape(-1, 2).astype(np.float32)
            enough = cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 50, 0.1
            centres = cv2.kmeans(points, count, None, enough, 5, cv2.KMEANS_PP_CENTERS)[2]
        last = centres[:count] if last is None else last
        last = centres[linear_sum_assignment(np.linalg.norm(last[:, None] - centres, axis=2))[1]]
        return [(n, x - side / 2, y - side / 2, side, side) for n, (x, y) in enumerate(last)]

    return step


def bytetrack(folder, clip, in_integers=False):
    """Covey's network on every frame, and ByteTrack."""
    import cv2
    import numpy as np
    import supervision
    from scipy.special import softmax
    from trackers import ByteTrackTracker

    from covey.core.network.detr import Detr
    from covey.core.network.weights import graph_path, integer_graph

    network = Detr(integer_graph() if in_integers else graph_path())
    tracker = ByteTrackTracker(frame_rate=clip["fps"])

    def step(_, picture):
        height, width = picture.shape[:2]
        rgb = cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
        found = network.propose(rgb, (0, 0, width, height), NETWORK_WIDTH_PX / width)
        confidence = softmax(found.logits, axis=1)[:, CREATURES].sum(1)
        corners = np.hstack([found.boxes[:, :2], found.boxes[:, :2] + found.boxes[:, 2:]])
        tracked = tracker.update(
            supervision.Detections(corners, confidence=confidence)[confidence > 0.1]
        )
        return [
            (n, left, top, right - left, bottom - top)
            for n, (left, top, right, bottom) in zip(tracked.tracker_id, tracked.xyxy, strict=True)
            if n >= 0
        ]

    return step


def csrt(folder, clip):
    """One CSRT for each animal, told its first box and its last frame."""
    import cv2
    import numpy as np

    truth = np.loadtxt(folder / "gt.txt", delimiter=",")
    trackers, pool = {}, ThreadPoolExecutor()
    cv2.setNumThreads(1)  # the pool has the cores

    def step(frame, picture):
        scale = CSRT_WIDTH_PX / picture.shape[1]
        small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

        def follow(row):
            if row[1] in trackers:
                return row[1], *np.divide(trackers[row[1]].update(small)[1], scale)
            trackers[row[1]] = cv2.TrackerCSRT.create()
            trackers[row[1]].init(small, np.maximum(row[2:6] * scale, 4).astype(int).tolist())
            return row[1:6]

        return list(pool.map(follow, truth[truth[:, 0] == frame + 1]))

    return step


PEERS = {
    "decode": lambda *_: lambda *_: [],
    "threshold": threshold,
    "bytetrack": bytetrack,
    "bytetrack-int8": partial(bytetrack, in_integers=True),
    "csrt": csrt,
}


def main(name, folder, output, frames=None):
    clip = json.loads(Path(folder, "clip.json").read_text())
    step = PEERS[name](Path(folder), clip)
    source = islice(pictures(Path(folder, clip["video"])), frames and int(frames))
    times = []
    with Path(output).open("w") as file:
        for frame, picture in enumerate(source if name == "decode" else ahead(source)):
            for animal, *box in step(frame, picture):
                print(frame + 1, int(animal) + 1, *box, 1, -1, -1, -1, sep=",", file=file)
            times.append(time.perf_counter())
    print(times[-1] - times[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
