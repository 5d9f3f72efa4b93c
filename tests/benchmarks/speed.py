"""Covey's speed beside its peers', and how it grows. Run it alone on the machine.

    python tests/benchmarks/speed.py [SECTION...] [--clips FOLDER] [--peers PYTHON]

Times are of whole processes, unless a line says otherwise. The peers need OpenCV's contributed
modules, so they have an environment of their own: it is made once, unless --peers names its Python.
The section `window` needs a display, such as `xvfb-run`'s.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from covey.core import settings
from covey.core.demo import DemoScene, write_demo
from covey.core.evaluation import evaluate
from covey.core.formats.mot import read_mot
from covey.core.network import weights

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
KEPT = Path(tempfile.gettempdir(), "covey-benchmark-speed")
ARENAS = ("woodlice", "larvae", "flies", "zebrafish8")
FIELDS = ("zebras", "deer", "chicks", "penguins")
# The slow peers are timed on their first frames, and that pace is taken for the rest.
PEER_FRAMES = {"bytetrack": 9, "bytetrack-int8": 13, "csrt": 13}
CROWD_FRAMES = {10: 100, 100: 750, 500: 100}
WINDOW_CLIPS = ("zebrafish8", "flies", "deer")
PRESET_CLIP, PRESET_FRAMES = "zebrafish8", 100
COVEY = (sys.executable, "-c", "from covey.app.cli import main; main()")


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    printed: str


def timed(*command, **environment):
    """Run a command, which may keep its bytecode as an installed program does."""
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=out, stderr=errors, env=inherited | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        out.seek(0), errors.seek(0)
        if status:
            sys.exit(errors.read())
        return Run(seconds, usage.ru_maxrss / 1024, out.read())


def about(folder):
    return json.loads((folder / "clip.json").read_text())


def idf1(folder, tracks):
    found, truth = read_mot(tracks), read_mot(folder / "gt.txt")
    return evaluate(found, truth, about(folder)["body_px"]).idf1


def covey(folder, *options):
    clip = about(folder)
    box = f"{clip['seeds'][0]['frame']}:{','.join(map(str, clip['seeds'][0]['box']))}"
    with tempfile.TemporaryDirectory() as scratch:
        outputs = "--project", Path(scratch, "run.covey"), "--mot", Path(scratch, "run.txt")
        return timed(*COVEY, "track", folder / clip["video"], "--box", box, *outputs, *options)


def inside(task, folder, *options, **environment):
    """What `latency.py` measures within one process."""
    run = timed(sys.executable, HERE / "latency.py", task, folder, *options, **environment)
    return json.loads(run.printed)


@cache
def peers_python():
    python = KEPT / "peers" / "bin" / "python"
    if not (KEPT / "peers" / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", KEPT / "peers"], check=True)
        same = [f"{name}=={version(name)}" for name in ("av", "onnxruntime", "platformdirs")]
        for words in (
            ["install", "trackers", *same],
            ["uninstall", "--yes", "opencv-python"],
            ["install", "opencv-contrib-python-headless"],
        ):
            subprocess.run([python, "-m", "pip", "--quiet", *words], check=True)
        (KEPT / "peers" / "ready").touch()
    return python


def peer_seconds(args, name, folder):
    frames = [PEER_FRAMES[name]] if name in PEER_FRAMES else []
    command = args.peers or peers_python(), HERE / "peers.py", name, folder, KEPT / "peer.txt"
    run = timed(*command, *frames, PYTHONPATH=str(KEPT / "source"))
    if not frames:
        return run.seconds
    # CSRT's work is by the box, and the others' by the frame.
    work = np.loadtxt(folder / "gt.txt", delimiter=",", usecols=0)
    work = work if name == "csrt" else np.unique(work)
    paced, left = np.sum((work > 1) & (work <= frames[0])), np.sum(work > frames[0])
    return run.seconds + float(run.printed) * left / paced


def race(args, names, ours, peers):
    """Covey's presets beside the peers, of which the first is bare decoding."""
    columns, table, scored = (*ours, *peers), [], {}
    print(f"{'fps':12}", *(f"{each:>15}" for each in (*columns, "peak MB")))
    for folder in (args.clips / name for name in names):
        runs = [covey(folder, "--preset", preset) for preset in ours]
        seconds = [run.seconds for run in runs] + [peer_seconds(args, p, folder) for p in peers]
        if peers[-1] not in PEER_FRAMES:
            scored[folder.name] = round(idf1(folder, KEPT / "peer.txt"), 1)
        table.append(about(folder)["frames"] / np.array(seconds))
        print(f"{folder.name:12}", *(f"{x:15.1f}" for x in (*table[-1], runs[0].peak_mb)))
    means = dict(zip(columns, map(geometric_mean, np.transpose(table)), strict=True))
    print(f"{'geo. mean':12}", *(f"{x:15.1f}" for x in means.values()))
    if scored:
        print(f"IDF1 of {peers[-1]}:", scored)
    for preset in ours:
        gains = (f"{means[preset] / means[peer]:.2f}× {peer}" for peer in peers[1:])
        print(
            f"{preset} takes {means[peers[0]] / means[preset]:.2f}× the time of decoding;",
            f"its speed is {', '.join(gains)}",
        )


def crowd_clip(animals):
    scene = DemoScene(
        animals, CROWD_FRAMES[animals], size_wh=(1920, 1080), body_px=32, leaves=False
    )
    folder = KEPT / f"crowd-{animals}-{scene.frames}"
    seed = {"frame": 0, "box": scene.truth()["box"][0].tolist()}
    clip = {"video": write_demo(folder, scene).name, "seeds": [seed], "body_px": scene.body_px}
    (folder / "clip.json").write_text(json.dumps(clip))
    return folder


def arenas(args):
    race(args, ARENAS, ("auto",), ("decode", "threshold"))


def field(args):
    if not weights.graph_path().exists():
        weights.download()
    weights.integer_graph()
    race(args, FIELDS, ("auto", "quick"), ("decode", "bytetrack", "bytetrack-int8", "csrt"))


def presets(args):
    zebras = args.clips / "zebras"
    fps = about(zebras)["frames"] / covey(zebras, "--preset", "luo-kim").seconds
    print(f"luo-kim on zebras: {fps:.1f} fps")
    print(f"The first {PRESET_FRAMES} frames of {PRESET_CLIP}:")
    for name in settings.presets():
        run = covey(args.clips / PRESET_CLIP, "--preset", name, "--frames", f"0:{PRESET_FRAMES}")
        print(f"{name:12} {run.seconds:5.1f} s {run.peak_mb:5.0f} MB")


def crowd(args):
    run = covey(crowd_clip(100))
    print(f"100 animals at 1080p: {CROWD_FRAMES[100] / run.seconds:.1f} fps, {run.peak_mb:.0f} MB")
    paces = {}
    for animals in CROWD_FRAMES:
        found = inside("pace", crowd_clip(animals), min(CROWD_FRAMES.values()))
        print(
            f"{animals:3} animals, once taught: {found['ms']:.1f} ms a frame,",
            f"{found['ms'] / animals:.3f} an animal, IDF1 {found['idf1']:.1f}",
        )
        paces[animals] = found["ms"]
    print(f"Fifty times the animals: {paces[500] / paces[10]:.1f}× the time a frame")


def length(args):
    folder = args.clips / "woodlice"
    counts = about(folder)["frames"] // 10, about(folder)["frames"]
    short, long = (covey(folder, "--frames", f"0:{count}") for count in counts)
    print(
        f"Ten times the frames: {long.seconds / short.seconds:.1f}× the time,",
        f"{long.peak_mb / short.peak_mb:.2f}× the memory",
    )


def latency(args):
    with tempfile.TemporaryDirectory() as empty:
        run = timed(sys.executable, "-m", "covey.core.demo.rehearsal", NUMBA_CACHE_DIR=empty)
        print(f"The installer's rehearsal compiles the kernels in {run.seconds:.1f} s")
        print("After it, and the window's: box to detections, and the slowest change of a setting")
        for name in (*ARENAS, *FIELDS):
            found = inside("respond", args.clips / name, NUMBA_CACHE_DIR=empty)
            slowest = max(found["changes"], key=found["changes"].get)
            print(
                f"{name:12} {found['box']:5.2f} s {1000 * found['changes'][slowest]:5.0f} ms",
                slowest,
            )


def run_script(name, *words):
    print(timed(sys.executable, HERE / name, *words).printed, end="")


def window(args):
    run_script("launch.py")
    run_script("window.py", "track", *(args.clips / name for name in WINDOW_CLIPS))
    run_script("window.py", "hour", KEPT / "hour")


def formats(args):
    for size in ("small", "hour"):
        print(size)
        run_script("formats_scale.py", size)


def batches(args):
    run_script("batches.py", args.clips / "woodlice", args.clips / "zebrafish8")


SECTIONS = {
    section.__name__: section
    for section in (arenas, field, presets, crowd, length, latency, window, formats, batches)
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default, all")
    clips = os.environ.get("COVEY_CLIPS", ROOT.parent / "shared" / "clips")
    parser.add_argument("--clips", type=Path, default=clips, help="the folder of labelled clips")
    parser.add_argument("--peers", type=Path, help="a Python that has the peers' packages")
    args = parser.parse_args()
    if unknown := set(args.sections) - SECTIONS.keys():
        parser.error(f"there is no section {unknown.pop()}")
    sys.stdout.reconfigure(line_buffering=True)
    shutil.copytree(ROOT / "core", KEPT / "source" / "covey" / "core", dirs_exist_ok=True)
    timed(sys.executable, "-m", "covey.core.demo.rehearsal")
    covey(args.clips / "larvae", "--frames", "0:5")  # so that the command line has its bytecode
    for name in args.sections or SECTIONS:
        print(f"\n== {name}")
        SECTIONS[name](args)


if __name__ == "__main__":
    main()
