import numpy as np
import pastures
import pytest

from covey.core import api
from covey.core.boxes import Box, iou
from covey.core.errors import CoveyError
from covey.core.evaluation import evaluate
from covey.core.field.views import SMALLEST_BODY_PX, SWEEP_EVERY_KEYFRAMES, Viewfinder
from covey.core.network import weights
from covey.core.network.detr import Proposals
from covey.core.project import actions
from covey.core.tracking.body_tracker import BodyMethod
from covey.core.video.writing import write_video


@pytest.fixture
def stand_in(monkeypatch, no_network):
    network = pastures.StandIn()
    monkeypatch.setattr("covey.core.engine.probe.Detr", lambda _: network)
    weights.graph_path().parent.mkdir()
    weights.graph_path().touch()
    return network


def pasture(tmp_path, pictures=None, box=None):
    write_video(
        tmp_path / "pan.mp4",
        pictures or map(pastures.picture, range(pastures.FRAMES)),
        pastures.FPS,
    )
    return api.set_up(tmp_path / "pan.mp4", [(0, box or pastures.boxes_on(0)[0])])


def test_the_example_decides_and_boxes_are_carried_between_keyframes(tmp_path, stand_in):
    with pasture(tmp_path) as project:
        with api.Engine(project) as engine:
            live = [len(result.rows) for result in engine.run()]
            list(engine.settle())
        scores = evaluate(project.rows(), pastures.truth())
    assert (scores.tracks, scores.idf1) == (3, 100)
    assert scores.motp > 85
    assert live == [3] * pastures.FRAMES
    assert len(set(stand_in.frames_seen)) < pastures.FRAMES / 5


def test_quick_runs_the_network_half_as_often(tmp_path, stand_in):
    with pasture(tmp_path) as project:
        api.track(project)
        usual = len(stand_in.frames_seen)
        project.settings = project.settings.changed({"quick": True})
        project.retrack_from(0)
        assert evaluate(api.track(project).rows(), pastures.truth()).idf1 == 100
    assert len(stand_in.frames_seen) - usual == (usual + 1) // 2  # both begin on the first frame


def test_a_dish_that_the_network_makes_nothing_of_keeps_foreground(project, stand_in, monkeypatch):
    def only_the_drawn(*_):
        boxes = np.array([project.examples[0].box])
        return Proposals(boxes, np.eye(92)[[pastures.SHEEP]] * 9, np.ones((1, 256)))

    monkeypatch.setattr(stand_in, "propose", only_the_drawn)
    monkeypatch.setattr("covey.core.engine.probe._has_depth", lambda _: True)
    with api.Engine(project) as engine:
        assert engine.method().summary == BodyMethod.summary


def test_not_an_animal_removes_what_the_network_calls_by_the_same_name(tmp_path, stand_in):
    stand_in.classes[-1] = pastures.SHEEP + 1
    tent = Box(*pastures.boxes_on(0)[-1])
    with pasture(tmp_path) as project, api.Engine(project) as engine:
        assert iou(pastures.boxes_on(30)[-1], engine.preview(30).detections.boxes).max() > 0.5
        project.do(actions.deny(project, 0, tent))
        found = iou(pastures.boxes_on(30), engine.preview(30).detections.boxes).max(1) > 0.5
    assert found.tolist() == [True, True, True, False]


def test_places_are_taken_over_the_ground(tmp_path, stand_in):
    with pasture(tmp_path) as project:
        frames = np.array([0, 20, 55])
        tent = np.array([pastures.boxes_on(frame)[-1, :2] for frame in frames])
        on_the_ground = api.track(project).camera.as_seen_on(20, frames, tent)
    np.testing.assert_allclose(on_the_ground, tent[[1, 1, 1]], atol=2)


def test_a_cut_ends_every_track(tmp_path, stand_in):
    pictures = [
        pastures.picture(frame, scenery=100 * (frame >= 30)) for frame in range(pastures.FRAMES)
    ]
    with pasture(tmp_path, pictures) as project:
        before, after = (set(api.track(project).rows_at(frame)["animal"]) for frame in (29, 30))
        assert project.camera.cuts() == [30]
    assert (len(before), len(after), before & after) == (3, 3, set())


def test_resuming_keeps_identities(tmp_path, stand_in):
    with pasture(tmp_path) as project:
        api.track(project).retrack_from(25)
        assert evaluate(api.track(project).rows(), pastures.truth()).idf1 == 100


def test_windows_are_used_where_the_network_offers_nothing(tmp_path, stand_in):
    with pasture(tmp_path, box=(20, 200, 40, 30)) as project, api.Engine(project) as engine:
        assert engine.method().summary.startswith("Covey scans the whole picture")


def test_offline_it_says_what_it_lacks_and_uses_windows(tmp_path, no_network):
    with pasture(tmp_path) as project, api.Engine(project) as engine:
        assert "Could not download" in engine.method().summary
        assert len(engine.preview(0).detections)


def test_an_arena_never_asks_for_the_network(project):
    with api.Engine(project, get_network=lambda: pytest.fail("asked for the network")) as engine:
        assert "camera is fixed" in engine.method().summary


def test_views_tile_4k_for_small_animals_and_then_close_in_on_them():
    finder = Viewfinder((3840, 2160), body_px=50)
    grid = np.array([(x, y, 50, 50) for x in range(0, 3790, 97) for y in range(0, 2110, 89)], float)
    assert np.any([view.holds(grid) for view in finder.whole], axis=0).all()
    assert all(view.scale * 50 >= SMALLEST_BODY_PX for view in finder.whole)
    herd = np.array([(2000, 900, 50, 50), (2500, 1100, 50, 50)], float)
    (close,) = finder.views(1, herd)
    assert close.holds(herd).all()
    assert close.scale > finder.whole[0].scale


def test_every_other_keyframe_is_mirrored():
    finder = Viewfinder((1280, 720), body_px=80)
    assert [finder.views(n, np.empty((0, 4)))[0].mirrored for n in range(4)] == [False, True] * 2


def test_a_sweep_comes_on_top_of_the_close_view():
    finder, herd = Viewfinder((1280, 720), body_px=50), np.array([(600, 300, 50, 50)], float)
    looks = [finder.views(n, herd) for n in range(1, SWEEP_EVERY_KEYFRAMES + 1)]
    assert len({views[0].region for views in looks}) == 1
    assert [view for views in looks for view in views[1:]] == finder.whole


def test_the_exact_graph_serves_where_its_twin_cannot_be_saved(tmp_path, stand_in, monkeypatch):
    def read_only():
        raise CoveyError("The network cannot be saved.")

    monkeypatch.setattr(weights, "integer_graph", read_only)
    with pasture(tmp_path) as project, api.Engine(project) as engine:
        assert engine.method().summary.startswith("A pretrained network proposes")
