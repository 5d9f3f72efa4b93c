"""Made-up output of a live pass that sometimes swaps animals, with the truth beside it."""

import numpy as np

from covey.core.project import Origin
from covey.core.project.clues import Clues, Encounter, Look
from covey.core.project.rows import make_rows

LOOK_FRAMES = 20


def muddle(animals, frames, meets_every=100, error_rate=0.1, distinctness=0.5, seed=0):
    """Clues, and which animal each fragment is really on in each stretch of `LOOK_FRAMES`."""
    random = np.random.default_rng(seed)
    true_looks = random.normal(0, distinctness, (animals, 30))
    clues, on, truth = Clues(), np.arange(animals), []
    for start in range(0, frames, LOOK_FRAMES):
        meeting = random.permutation(animals)[
            : 2 * random.binomial(animals // 2, LOOK_FRAMES / meets_every)
        ]
        for first, second in meeting.reshape(-1, 2).tolist() if start else ():
            wrong = random.random() < error_rate
            if wrong:
                on[[first, second]] = on[[second, first]]
            doubt = random.uniform(0, 2 if wrong else 9)
            clues.encounters.append(Encounter(start, first + 1, second + 1, doubt))
        seen = true_looks[on] + random.normal(0, 1, true_looks.shape)
        clues.looks += [
            Look(n + 1, start, start + LOOK_FRAMES, look) for n, look in enumerate(seen)
        ]
        truth.append(on.copy())
    return clues, np.array(truth)


def rows_for(animals, frames):
    """Fragment n + 1 walks along lane n as animal n + 1."""
    frame, lane = np.meshgrid(frames, np.arange(animals), indexing="ij")
    boxes = np.column_stack(
        [100 + frame.ravel() % 150, 100 + lane.ravel(), np.full((frame.size, 2), 20)]
    )
    rows = make_rows(frame.ravel(), lane.ravel() + 1, boxes, Origin.DETECTED)
    rows["fragment"] = rows["animal"]
    return rows


def share_right(spans, truth):
    """How much of the time an identity is on the animal that it started on."""
    right = sum(
        np.sum(truth[start // LOOK_FRAMES : stop // LOOK_FRAMES, fragment - 1] == animal - 1)
        for fragment, animal, start, stop in spans.tolist()
    )
    return right / truth.size
