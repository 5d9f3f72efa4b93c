import numpy as np
import pytest

from covey.core.evaluation import evaluate
from covey.core.formats.mot import write_mot_truth
from covey.core.project import Origin
from covey.core.project.rows import make_rows

FRAMES, ANIMALS = 60, 6


def flawed_tracks(seed):
    """Truth with late starts and an empty frame; tracks with noise, gaps, swaps and ghosts."""
    random = np.random.default_rng(seed)
    corners = random.uniform(20, 120, (ANIMALS, 2)) + random.normal(
        0, 3, (FRAMES, ANIMALS, 2)
    ).cumsum(0)
    frames, animals = np.indices((FRAMES, ANIMALS)).reshape(2, -1)
    truth = make_rows(
        frames, animals + 1, np.insert(corners.reshape(-1, 2), [2, 2], 30, 1), Origin.DRAWN
    )
    found = truth.copy()
    found["box"] += random.normal(0, 3, found["box"].shape)
    for start in random.integers(FRAMES, size=2):
        later = found["frame"] >= start
        found["animal"][later] = random.permutation(ANIMALS + 2)[found["animal"][later] - 1] + 1
    found = found[random.random(len(found)) > animals / ANIMALS]
    truth = truth[(frames >= 3 * animals) & (frames != 40)]
    truth["box"], found["box"] = truth["box"].round(2), found["box"].round(2)
    return found, truth


@pytest.mark.parametrize("seed", range(5))
def test_scores_agree_with_trackeval(seed, tmp_path):
    trackeval = pytest.importorskip(
        "trackeval", reason="TrackEval is installed by packaging/run.py"
    )
    found, truth = flawed_tracks(seed)
    for rows, name in ((truth, "truth/clip/gt/gt.txt"), (found, "found/covey/data/clip.txt")):
        (tmp_path / name).parent.mkdir(parents=True)
        with (tmp_path / name).open("w") as file:
            write_mot_truth(rows, file)
    quiet = {"PRINT_CONFIG": False}
    folders = {"GT_FOLDER": str(tmp_path / "truth"), "TRACKERS_FOLDER": str(tmp_path / "found")}
    dataset = trackeval.datasets.MotChallenge2DBox(
        quiet | folders | {"SEQ_INFO": {"clip": FRAMES}, "SKIP_SPLIT_FOL": True}
    )
    data = dataset.get_preprocessed_seq_data(
        dataset.get_raw_seq_data("covey", "clip"), "pedestrian"
    )
    theirs = {}
    for metric in (trackeval.metrics.CLEAR, trackeval.metrics.Identity, trackeval.metrics.HOTA):
        theirs |= metric(quiet).eval_sequence(data)

    ours = evaluate(found, truth).named()
    names = {"recall": "CLR_Re", "precision": "CLR_Pr", "MT": "MTR", "ML": "MLR"}
    for name in ("MOTA", "MOTP", "recall", "precision", "MT", "ML", "IDF1", "HOTA"):
        assert ours[name] == pytest.approx(100 * np.mean(theirs[names.get(name, name)])), name
    assert ours["switches"] == theirs["IDSW"] > 0


def test_an_unknown_true_row_excuses_its_box_and_no_tracks_score_nothing():
    truth = make_rows([0, 1], 1, [(0, 0, 10, 10)] * 2, Origin.DRAWN)
    truth["confidence"][1] = 0
    assert evaluate(truth, truth).precision == evaluate(truth[:1], truth).recall == 100
    nothing = evaluate(truth[:0], truth)
    assert (nothing.mota, nothing.idf1, nothing.hota, nothing.mostly_lost) == (0, 0, 0, 100)
