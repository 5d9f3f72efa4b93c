"""Time each export and import on 50 animals at 1080p: ten seconds, or an hour of 5.4 million boxes.

python tests/benchmarks/formats_scale.py small|hour [FORMAT ...]

Each runs as a command of its own, so its peak memory is its own. Linux only.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

FRAMES = {"small": 300, "hour": 108_000}
ANIMALS, FPS, SIZE_WH = 50, 30, (1920, 1080)
IMPORTABLE = "csv", "mot", "mot-truth", "cvat", "coco"
ONLY_SMALL = "slp", "video", "yolo"  # pictures cost the same on every frame, and SLEAP has a limit


def make(folder, frame_count):
    import av
    import numpy as np

    from covey.core.project import Naming, Origin, Project
    from covey.core.project.rows import make_rows
    from covey.core.video import open_video

    with av.open(folder / "herd.mp4", "w") as container:  # ten blank seconds, over and over
        stream = container.add_stream("h264", FPS, {"preset": "ultrafast", "g": "300"})
        stream.width, stream.height = SIZE_WH
        blank = av.VideoFrame.from_ndarray(np.zeros(SIZE_WH[::-1], np.uint8), format="gray")
        packets = [p for n in range(301) for p in stream.encode(blank if n < 300 else None)]
        for frame in range(frame_count):
            packet = av.Packet(bytes(packets[frame % 300]))
            packet.stream, packet.time_base = stream, Fraction(1, FPS)
            packet.pts = packet.dts = frame
            packet.is_keyframe = frame % 300 == 0
            container.mux(packet)
    random = np.random.default_rng(0)
    frames, animals = np.indices((frame_count, ANIMALS)).reshape(2, -1)
    boxes = random.uniform((0, 0, 20, 20), (1800, 1000, 80, 80), (len(frames), 4))
    walks = random.normal(0, 3, (frame_count, ANIMALS, 2)).cumsum(0) + boxes[:ANIMALS, :2]
    boxes[:, :2] = abs(walks.reshape(-1, 2) % (3600, 2000) - (1800, 1000))  # bouncing off the walls
    rows = make_rows(frames, animals + 1, boxes, Origin.DETECTED)
    rows["heading"], rows["confidence"] = random.uniform(0, (360, 1), (len(rows), 2)).T
    with (
        open_video(folder / "herd.mp4") as video,
        Project.create(folder / "herd.covey", video) as p,
    ):
        p.add_imported(rows, {1: Naming(name='Zoë, "the big one"', label="ewe")})


def timed(what, *words):
    program = [sys.executable, "-c", "from covey.app.cli import main; main()"]
    started = time.perf_counter()
    process = subprocess.Popen([*program, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    figures = f"{wall_s:6.1f} s, {cpu_s:6.1f} s of CPU, {usage.ru_maxrss / 1024:5.0f} MB"
    print(f"{what:18}{'failed' if status else figures}", flush=True)


def main(folder, size, formats):
    subprocess.run([sys.executable, __file__, "make", folder, size], check=True)
    for name in formats or (*IMPORTABLE, "via", "dlc", "summary", *ONLY_SMALL * (size == "small")):
        out, back = folder / name, folder / "back.covey"
        timed(f"export {name}", "export", folder / "herd.covey", "--format", name, "--out", out)
        if name in IMPORTABLE:
            timed(
                f"import {name}", "import", out, "--video", folder / "herd.mp4", "--project", back
            )
            back.unlink(missing_ok=True)
        shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(Path(sys.argv[2]), FRAMES[sys.argv[3]])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch), sys.argv[1], sys.argv[2:])
