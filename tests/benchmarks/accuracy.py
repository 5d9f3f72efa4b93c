"""Accuracy on labelled clips, and on changed copies of them.

    python tests/benchmarks/accuracy.py CLIP... [--seed 0 1 2] [--count] [--variant flipped ...]
                                        [--preset NAME] [--set NAME=VALUE ...] [--truth FILE]

A clip is a folder with a `clip.json` that names the video, three seed boxes and how boxes match,
and with its truth in MOTChallenge form.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from covey.app.cli.arguments import parse_settings
from covey.core import api
from covey.core.boxes import boxes_around, centres_xy, iou
from covey.core.evaluation import evaluate
from covey.core.formats.mot import read_mot
from covey.core.video import open_video
from covey.core.video.writing import write_video

COPIES = Path(tempfile.gettempdir(), "covey-benchmark-copies")
BOX_SCALES = {"plain": 1, "loose": 1.2, "tight": 0.8}
PICTURE_SCALES = {"flipped": 1, "reversed": 1, "smaller": 0.7, "larger": 1.3}


def changed_copy(video, variant):
    copy = COPIES / f"{video.parent.name}-{variant}.mp4"
    if not copy.exists():
        COPIES.mkdir(exist_ok=True)
        scale = PICTURE_SCALES[variant]
        with open_video(video) as source, tempfile.TemporaryDirectory(dir=COPIES) as scratch:
            pictures = (
                backwards(source) if variant == "reversed" else map(source.read, range(len(source)))
            )
            if variant == "flipped":
                pictures = (cv2.flip(picture, -1) for picture in pictures)
            pictures = (
                cv2.resize(p, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                for p in pictures
            )
            write_video(Path(scratch, copy.name), pictures, source.fps, quality=14)
            Path(scratch, copy.name).replace(copy)
    return copy


def backwards(source, at_once=100):
    for stop in range(len(source), 0, -at_once):
        yield from [source.read(frame) for frame in range(max(stop - at_once, 0), stop)][::-1]


def moved(frames, boxes, variant, frame_count, size_wh):
    """Frames and boxes, as they are in a variant of their video."""
    if variant == "reversed":
        frames = frame_count - 1 - frames
    if variant == "flipped":
        boxes = boxes_around(size_wh - centres_xy(boxes), boxes[..., 2:])
    return frames, boxes * PICTURE_SCALES.get(variant, 1)


def score_clip(
    folder, seed=0, variant="plain", count=False, truth_name="gt.txt", boxes=1, **options
):
    clip = json.loads((folder / "clip.json").read_text())
    video, drawn = folder / clip["video"], clip["seeds"][seed]
    with open_video(video) as source:
        extent = len(source), np.array(source.size_wh)
    truth = read_mot(folder / truth_name)
    truth["frame"], truth["box"] = moved(truth["frame"], truth["box"], variant, *extent)
    frame, box = moved(drawn["frame"], np.array(drawn["box"], float), variant, *extent)
    box = boxes_around(centres_xy(box), box[2:] * BOX_SCALES.get(variant, 1))
    body_px = (
        clip["body_px"] * PICTURE_SCALES.get(variant, 1) if clip["match"] == "centre" else None
    )
    if variant in PICTURE_SCALES:
        video = changed_copy(video, variant)
    # Further boxes are those of the other true animals on that frame, spread evenly by number.
    others = truth["box"][(truth["frame"] == frame) & (iou(truth["box"], box)[:, 0] < 0.5)]
    further = others[np.linspace(0, len(others) - 1, boxes - 1).astype(int)]
    animals = clip["animals"] if count else None
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "run.covey")
        with api.set_up(
            video,
            [(frame, each) for each in (box, *further)],
            project=path,
            animals=animals,
            **options,
        ) as project:
            return evaluate(api.track(project).rows(), truth, body_px)


def show(name, figures):
    print(f"{name:26}", *(f"{key} {value:5.1f}" for key, value in figures.items()), flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--seed", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument(
        "--variant", nargs="+", choices=BOX_SCALES | PICTURE_SCALES, default=["plain"]
    )
    parser.add_argument("--count", action="store_true", help="give the number of animals")
    parser.add_argument("--boxes", type=int, default=1, help="how many boxes to draw")
    parser.add_argument("--truth", default="gt.txt")
    parser.add_argument("--preset", default="auto")
    parser.add_argument("--set", nargs="+", default=[])
    args = parser.parse_args()
    options = {"boxes": args.boxes, "preset": args.preset, "settings": parse_settings(args.set)}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = {
            (variant, f"{clip.name} #{seed}"): pool.submit(
                score_clip, clip, seed, variant, args.count, args.truth, **options
            )
            for variant in args.variant
            for seed in args.seed
            for clip in args.clips
        }
        for variant in args.variant:
            runs = {name: job.result().named() for (v, name), job in jobs.items() if v == variant}
            for name in sorted(runs):
                show(f"{variant} {name}", runs[name])
            show(
                f"{variant} mean",
                {key: np.mean([r[key] for r in runs.values()]) for key in runs[name]},
            )


if __name__ == "__main__":
    main()
