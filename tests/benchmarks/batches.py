"""How well a set-up carries over to another video, and a batch's speed and memory.

    python tests/benchmarks/batches.py CLIP... [--seed 0 1] [--videos 50] [--variant flipped ...]

Each labelled clip is cut in two at its third seed box. A set-up from the first half tracks the
second, and so does that box. Then `covey batch` runs on short pieces of the first clip, and is
compared with tracking some of them one at a time, on one core, in a process that is already warm.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil

from covey.core import api
from covey.core.batch.running import Batch
from covey.core.batch.template import Template
from covey.core.boxes import centres_xy
from covey.core.evaluation import evaluate
from covey.core.formats import mot
from covey.core.project import Project
from covey.core.video import open_video
from covey.core.video.writing import write_video

PIECE_FRAMES, PIECES = 300, 5
COVEY = [sys.executable, "-c", "from covey.app.cli import main; main()"]
VARIANTS = {
    "plain": lambda picture: picture,
    "flipped": lambda picture: cv2.flip(picture, -1),
    "dimmed": lambda picture: cv2.convertScaleAbs(picture, alpha=0.7),
}


def cut(video, frames, path, variant="plain"):
    with open_video(video) as source:
        pictures = (VARIANTS[variant](picture) for _, picture in source.stream(frames))
        write_video(path, pictures, source.fps, quality=14)
    return path


def carry_over(clip, facts, seeds, variants, scratch):
    video, own = clip / facts["video"], facts["seeds"][2]
    half, body_px = own["frame"], facts["body_px"] if facts["match"] == "centre" else None
    for variant in variants:
        second = cut(video, range(half, facts["frames"]), scratch / f"{variant}.mp4", variant)
        truth, box = mot.read_mot(clip / "gt.txt"), np.array(own["box"], float)
        truth = truth[truth["frame"] >= half]
        truth["frame"] -= half
        if variant == "flipped":
            with open_video(second) as source:
                for boxes in (truth["box"], box):
                    boxes[..., :2] = source.size_wh - boxes[..., :2] - boxes[..., 2:]
            truth["centroid"] = centres_xy(truth["box"])
        with api.set_up(second, [(0, box)]) as project:
            drawn = evaluate(api.track(project).rows(), truth, body_px).idf1
        for seed in seeds:
            boxes = [(facts["seeds"][seed]["frame"], facts["seeds"][seed]["box"])]
            path = scratch / f"{variant}-{seed}.covey"
            with api.set_up(video, boxes, project=path, frames=slice(half)) as setup:
                batch = Batch([second], Template.of(setup), path.with_suffix(""))
            list(batch.run())
            with Project.open(batch.entries[0].project) as project:
                carried = evaluate(project.rows(), truth, body_px).idf1
            print(
                f"{clip.name} {variant}, seed {seed}: IDF1 {carried:.1f} from the set-up, "
                f"{drawn:.1f} from a box drawn there ({carried - drawn:+.1f})",
                flush=True,
            )


def one_at_a_time_s(pieces, boxes, scratch):
    """The seconds that a piece takes on one core: by the clock, and of CPU time."""
    me, times = psutil.Process(), []
    all_cores, jobs = me.cpu_affinity(), list(zip(pieces, boxes, strict=True))
    cv2.setNumThreads(1)
    keep_to(me, all_cores[:1])
    for number, (piece, box) in enumerate([jobs[0], *jobs]):
        begun = np.array([time.monotonic(), time.process_time()])
        path = scratch / f"single-{number}.covey"
        # A batch keeps to one method, so a piece must not get a slower one here.
        with api.set_up(
            piece, [box], project=path, settings={"proposals": "foreground"}
        ) as project:
            api.track(project)
        times.append([time.monotonic(), time.process_time()] - begun)
    keep_to(me, all_cores)
    return np.mean(times[1:], axis=0)


def keep_to(process, cores):
    for thread in process.threads():
        os.sched_setaffinity(thread.id, cores)


def children_cpu_s():
    return os.times().children_user + os.times().children_system


def many(clip, facts, count, scratch):
    truth = mot.read_mot(clip / "gt.txt")
    starts = np.linspace(0, facts["frames"] - PIECE_FRAMES, PIECES).astype(int).tolist()
    pieces = [
        cut(clip / facts["video"], range(start, start + PIECE_FRAMES), scratch / f"{start}.mp4")
        for start in starts
    ]
    boxes = [(0, truth["box"][truth["frame"] == start][0]) for start in starts]
    single_s, single_cpu_s = one_at_a_time_s(pieces, boxes, scratch)

    (scratch / "videos").mkdir()
    for number in range(count):
        shutil.copy(pieces[number % PIECES], scratch / "videos" / f"{number}.mp4")
    out, memory_mb = scratch / "out", {}
    words = ["batch", scratch / "videos", "--like", scratch / "single-0.covey", "--out", out]
    begun, cpu_before_s = time.monotonic(), children_cpu_s()
    process = psutil.Popen([*COVEY, *words], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            now = sum(each.memory_info().rss for each in [process, *process.children(True)]) / 2**20
            fifth = min(5 * len(list(out.glob(".batch/*.rows"))) // count, 4)
            memory_mb[fifth] = max(memory_mb.get(fifth, 0), now)
        time.sleep(0.5)
    batch_s, cores = time.monotonic() - begun, len(psutil.Process().cpu_affinity())
    with (out / "summary.csv").open() as file:
        videos = {row["video"] for row in csv.DictReader(file)}
    single_fps, batch_fps = PIECE_FRAMES / single_s, count * PIECE_FRAMES / batch_s / cores
    print(f"{len(videos)} videos of {PIECE_FRAMES} frames in {batch_s:.0f} s on {cores} cores")
    print(f"per core: {batch_fps:.0f} fps, {batch_fps / single_fps:.0%} of {single_fps:.0f} alone")
    by_cpu = count * single_cpu_s / (children_cpu_s() - cpu_before_s)
    print(f"by CPU time, which other programs disturb less: {by_cpu:.0%}")
    print("peak MB in each fifth of the batch:", *(f"{mb:.0f}" for mb in memory_mb.values()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--seed", nargs="*", type=int, default=[0], choices=[0, 1])
    parser.add_argument("--variant", nargs="+", default=["plain"], choices=VARIANTS)
    parser.add_argument("--videos", type=int, default=50)
    given = parser.parse_args()
    facts = {clip: json.loads((clip / "clip.json").read_text()) for clip in given.clips}
    for clip in given.clips if given.seed else ():
        with tempfile.TemporaryDirectory() as scratch:
            carry_over(clip, facts[clip], given.seed, given.variant, Path(scratch))
    if given.videos:
        with tempfile.TemporaryDirectory() as scratch:
            many(given.clips[0], facts[given.clips[0]], given.videos, Path(scratch))


if __name__ == "__main__":
    main()
