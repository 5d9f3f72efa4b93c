import os

import pytest

from covey.core import api
from covey.core.demo import DemoScene, write_demo

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def scene():
    """A small demo in which beetles touch."""
    return DemoScene(animals=5, frames=120, size_wh=(400, 300), body_px=32, leaves=False, seed=2)


@pytest.fixture(scope="session")
def film(scene, tmp_path_factory):
    """The scene's video, with `gt.txt` beside it."""
    return write_demo(tmp_path_factory.mktemp("film"), scene)


@pytest.fixture(scope="session")
def drawn(scene):
    """A frame number, and a box round one beetle on it."""
    return 0, scene.truth()["box"][0].tolist()


@pytest.fixture
def project(film, drawn, tmp_path):
    """Ready to track."""
    with api.set_up(film, [drawn], project=tmp_path / "film.covey") as created:
        yield created
