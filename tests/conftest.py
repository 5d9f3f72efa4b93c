import os
from uuid import uuid4

import flaws
import pytest

from covey.core import api
from covey.core.demo import DemoScene, write_demo
from covey.core.network import weights
from covey.core.network.detr import Detr
from covey.core.project import Project
from covey.core.video import open_video

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def own_receipts(tmp_path_factory, monkeypatch):
    """Exports leave their receipts among the test's files, and not the user's."""
    folder = tmp_path_factory.getbasetemp() / f"receipts-{uuid4().hex}"
    monkeypatch.setattr("covey.core.formats.destination.user_data_path", lambda _: folder)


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


@pytest.fixture
def flawed(film, scene, tmp_path):
    """The scene's true tracks, with one fault of each kind that `flaws` describes."""
    with open_video(film) as video, Project.create(tmp_path / "flawed.covey", video) as created:
        created.add_imported(flaws.planted(scene.truth()), {})
        yield created


@pytest.fixture(scope="session")
def network():
    """The pretrained network, which CI downloads and other runs use only if it is installed."""
    if not weights.graph_path().exists():
        if not os.environ.get("CI"):
            pytest.skip("the network is not installed; set CI=true to download it")
        weights.download()
    return Detr(weights.graph_path())


@pytest.fixture
def no_network(monkeypatch, tmp_path):
    """An empty cache, and a hub that cannot be reached."""

    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setenv("COVEY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    monkeypatch.setattr(weights, "integer_graph", weights.graph_path)  # a stand-in has no twin
