import numpy as np
import pytest

from covey.core.project import Origin, Project
from covey.core.project.clues import Clues
from covey.core.project.rows import make_rows
from covey.core.video import open_video


@pytest.fixture
def fill():
    """Stands in for the tracker: three animals in lanes 50 px apart, over 30 frames."""

    def add(project, start=0, names=lambda frames, lanes: lanes + 1):
        frames, lanes = np.indices((30 - start, 3)).reshape(2, -1)
        frames = frames + start
        boxes = np.column_stack([2 * frames, 50 * lanes, np.full((len(lanes), 2), 20)])
        rows = make_rows(frames, names(frames, lanes), boxes, Origin.DETECTED)
        rows["fragment"] = project.tracked.last_fragment() + rows["animal"]
        project.add_tracked(rows, Clues(), 30, {})
        return project

    return add


@pytest.fixture
def lanes(film, tmp_path, fill):
    with open_video(film) as video, Project.create(tmp_path / "lanes.covey", video) as project:
        yield fill(project)
