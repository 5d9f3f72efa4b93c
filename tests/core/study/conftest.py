from itertools import count

import numpy as np
import pytest

from covey.core.batch.pools import LocalPool
from covey.core.boxes import boxes_around
from covey.core.project import Origin, Project
from covey.core.project.rows import make_rows
from covey.core.video import open_video

BODY_PX = 20


@pytest.fixture
def walked(film, tmp_path):
    """Makes a project from each animal's positions, which are NaN where it is missing."""
    opened, numbers = [], count()

    def make(paths, times_s=None, has_clock=True, change=lambda rows: None, names=None):
        frames = len(next(iter(paths.values())))
        with open_video(film) as video:
            video.times_s = np.arange(frames) / 25 if times_s is None else np.array(times_s)
            video.has_clock = has_clock
            opened.append(Project.create(tmp_path / f"{next(numbers)}.covey", video))
        parts = []
        for animal, xy in paths.items():
            seen = np.flatnonzero(np.isfinite(xy[:, 0]))
            boxes = boxes_around(xy[seen], np.array([BODY_PX, BODY_PX / 2]))
            parts.append(make_rows(seen, animal, boxes, Origin.DETECTED))
        rows = np.sort(np.concatenate(parts), order=["frame", "animal"])
        rows["heading"] = 0
        change(rows)
        opened[-1].add_imported(rows, names or {})
        return opened[-1]

    yield make
    for project in opened:
        project.close()


@pytest.fixture
def here(monkeypatch):
    """Runs jobs on a thread, which spares starting processes. Lists the videos given to one."""
    given = []

    def run(pool, job):
        given.append(job.entry.video.name)
        return job.run(pool._template)

    monkeypatch.setattr(LocalPool, "_run", run)
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    return given
