"""How many actions a simulated user needs, and how well the review list finds the switches.

    python tests/benchmarks/corrections.py CLIP... [--seed 0] [--plot docs/pictures/actions.png]

Clips are as for `accuracy.py`. Each is corrected until it reaches its kind's goal by itself.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from simulated_user import SimulatedUser

from covey.core import api
from covey.core.evaluation import find_switches
from covey.core.formats.mot import read_mot

ARENA_GOAL, FIELD_GOAL = (99.5, 99.5), (95, 90)  # IDF1 and MOTA
MOST_ACTIONS = 400


def tracked_copy(folder, clip, seed, kept, scratch):
    path = Path(kept or scratch, f"{folder.name}{seed}.covey")
    if not path.exists():
        drawn = clip["seeds"][seed]
        boxes = [(drawn["frame"], drawn["box"])]
        with api.set_up(folder / clip["video"], boxes, project=path) as project:
            api.track(project)
    return api.Project.open(shutil.copy(path, Path(scratch, "corrected.covey")))


def is_listed(switch, doubts):
    """Whether an item names either identity, on a frame between the two that the switch spans."""
    return any(
        doubt.start <= switch.frame
        and switch.last_frame < doubt.stop
        and {switch.was, switch.animal} & {*doubt.animals}
        for doubt in doubts
    )


def correct(folder, seed, kept):
    clip = json.loads((folder / "clip.json").read_text())
    truth = read_mot(max(folder.glob("gt*.txt")))  # of people, the one that keeps their identities
    body_px = clip["body_px"] if clip["match"] == "centre" else None
    idf1, mota = ARENA_GOAL if body_px else FIELD_GOAL
    with (
        tempfile.TemporaryDirectory() as scratch,
        tracked_copy(folder, clip, seed, kept, scratch) as project,
    ):
        user = SimulatedUser(project, truth, body_px)
        doubts, switches = user.review.doubts(), find_switches(project.rows(), truth, body_px)
        curve = [user.faults.idf1]
        while curve[-1] < idf1 or user.scores().mota < mota:
            if len(curve) > MOST_ACTIONS or not user.act():
                break
            curve.append(user.faults.idf1)
        user.follower.close()
        figures = {
            "actions": user.counts.total(),
            **user.counts,
            "ranges chosen": user.ranges_chosen,
            "items": len(doubts),
            "switches": len(switches),
            "listed": sum(is_listed(switch, doubts) for switch in switches),
        }
        return figures, curve, user.scores()


def plot(curves, path):
    import pyqtgraph as pg

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    pg.mkQApp()
    pg.setConfigOptions(background="w", foreground="k", antialias=True)
    chart = pg.PlotWidget(title="Accuracy against actions, for a simulated user")
    chart.setLabels(left="IDF1 (%)", bottom="Boxes drawn, answers and edits")
    chart.addLegend(offset=(-10, -10), labelTextColor="k")
    for index, (name, curve) in enumerate(curves.items()):
        colour = pg.intColor(index, len(curves), maxValue=190)
        chart.plot(curve, name=name, pen=pg.mkPen(colour, width=2))
    chart.resize(720, 400)
    chart.show()
    chart.grab().save(str(path))


def show(name, figures, end=""):
    print(f"{name:14}", ", ".join(f"{key} {value}" for key, value in figures.items()), end)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder to keep the tracked projects in")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    totals, curves = {}, {}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = {clip.name: pool.submit(correct, clip, args.seed, args.keep) for clip in args.clips}
        for name, job in jobs.items():
            figures, curves[name], scores = job.result()
            show(name, figures, f"-> IDF1 {scores.idf1:.1f}, MOTA {scores.mota:.1f}")
            totals |= {key: totals.get(key, 0) + value for key, value in figures.items()}
    show("all", totals)
    if args.plot:
        plot({name: curve for name, curve in curves.items() if len(curve) > 1}, args.plot)


if __name__ == "__main__":
    main()
