import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from covey.core import api
from covey.core.regions.shapes import Region

PAGE = (Path(__file__).parents[3] / "docs" / "studies.md").read_text("utf-8")


def run_example(word):
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", PAGE, re.S) if word in block)
    exec(code, names := {"__name__": "__main__"})
    return names


def test_every_column_is_defined(walked):
    project = walked({1: np.full((5, 2), 50.0)})
    zone = Region(name="name", role="zone", points=((0, 0), (9, 9)))
    api.write_layout(project, api.Layout(regions=(zone,)))
    assert [name for name in api.measure(project)[0] if f"`{name}`" not in PAGE.lower()] == []


def test_the_way_into_movement(walked, tmp_path, monkeypatch):
    pytest.importorskip("movement")
    monkeypatch.chdir(tmp_path)
    api.export(walked({1: np.linspace((0, 50), (98, 50), 50)}), "dlc", Path("trial.csv"))
    assert np.asarray(run_example("load_poses")["speed"]) == pytest.approx(50)


def test_the_python_example(film, drawn, tmp_path, monkeypatch, here):
    monkeypatch.chdir(tmp_path)
    Path("trials").mkdir()
    video = Path(shutil.copy(film, "trials")).resolve()
    with api.set_up(film, [drawn], project="first.covey", frames=slice(20)) as setup:
        api.track(setup)
    names = run_example("track_like")
    assert (len(names["rows"]), names["outcomes"][video].tracks) == (5, 5)
    assert "zone_nest_entries" in Path("results/summary.csv").read_text()
