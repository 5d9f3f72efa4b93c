"""The times that `speed.py` takes within a fresh process. Each task prints JSON."""

import json
import sys
import tempfile
import time
from collections import deque
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path

from covey.core import api
from covey.core.demo.rehearsal import rehearse
from covey.core.evaluation import evaluate
from covey.core.formats.mot import read_mot

CHANGES = {
    "threshold": 0.4,
    "gamma1": 0.5,
    "gamma2": 1,
    "knn": 6,
    "rho1": 0.01,
    "rho2": 1,
    "tau": 5,
}
TRACKED_FRAMES = 40


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def respond(project, engine, folder, clip):
    """From a box to its detections, and from each setting to a preview, untracked and tracked."""
    frame, defaults = clip["seeds"][0]["frame"], project.settings
    found = {"box": seconds(partial(engine.preview, frame)), "changes": {}}
    for state, shown, times in (("untracked", frame, 1), ("tracked", TRACKED_FRAMES - 1, 2)):
        if state == "tracked":
            with closing(engine.run()) as run:
                deque(islice(run, TRACKED_FRAMES), 0)
        engine.preview(shown)
        for name, value in CHANGES.items():
            project.settings = defaults.changed({name: value * times})
            found["changes"][f"{name}, {state}"] = seconds(partial(engine.preview, shown))
        project.settings = defaults
    return found


def pace(project, engine, folder, clip):
    """The milliseconds that a frame takes to track and settle, once the method is taught."""
    engine.method()
    taken = seconds(lambda: deque(chain(engine.run(), engine.settle()), 0))
    truth, count = read_mot(folder / "gt.txt"), len(project.frames)
    scores = evaluate(project.rows(), truth[truth["frame"] < count], clip["body_px"])
    return {"ms": 1000 * taken / count, "idf1": scores.idf1}


def main(task, folder, count=None):
    rehearse()  # as the window does at launch
    clip = json.loads(Path(folder, "clip.json").read_text())
    video, drawn = Path(folder, clip["video"]), [(s["frame"], s["box"]) for s in clip["seeds"][:1]]
    frames = slice(count and int(count))
    with (
        tempfile.TemporaryDirectory() as scratch,
        api.set_up(video, drawn, project=Path(scratch, "run.covey"), frames=frames) as project,
        api.Engine(project) as engine,
    ):
        work = {"respond": respond, "pace": pace}[task]
        print(json.dumps(work(project, engine, Path(folder), clip)))


if __name__ == "__main__":
    main(*sys.argv[1:])
