from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from exactly import exact

from covey.core import api
from covey.core.boxes import Box
from covey.core.demo.rehearsal import rehearsal
from covey.core.errors import CoveyError
from covey.core.evaluation import evaluate
from covey.core.project import Origin, Project, actions
from covey.core.settings import Settings, presets
from covey.core.tracking.body_tracker import BodyTracker
from covey.core.tracking.results import FrameResult
from covey.core.video.container import VideoFile


def advance(engine, frames):
    with closing(engine.run()) as results:
        return list(islice(results, frames))


def scores(project, scene):
    return evaluate(project.rows(), scene.truth(), scene.body_px)


@pytest.fixture(scope="module")
def tracked_boxes(film, drawn, tmp_path_factory):
    """The boxes of a short run, by preset and changed settings."""
    runs = {}

    def run(preset, frames, **settings):
        key = preset, *settings.items()
        if key not in runs:
            path = tmp_path_factory.mktemp("run") / "run.covey"
            options = {"preset": preset, "settings": settings, "frames": slice(frames)}
            with api.set_up(film, [drawn], project=path, **options) as project:
                runs[key] = api.track(project).rows()["box"].round(2).tolist()
        return runs[key]

    return run


def test_one_box_tracks_every_animal_with_its_heading(project, scene):
    result = scores(api.track(project), scene)
    assert (result.tracks, result.switches) == (scene.animals, 0)
    assert result.idf1 > 99
    for frame in (0, 100):
        rows, truth = (
            project.rows_at(frame),
            scene.truth()[frame * scene.animals :][: scene.animals],
        )
        nearest = np.linalg.norm(rows["centroid"][:, None] - truth["centroid"], axis=2).argmin(1)
        assert np.cos(np.radians(rows["heading"] - truth["heading"][nearest])).min() > 0.9


def test_the_whole_video_is_tracked_wherever_the_box_was_drawn(film, scene, tmp_path):
    last = scene.truth()[-1]
    with api.set_up(film, [(last["frame"], last["box"])], project=tmp_path / "p.covey") as project:
        assert len(api.track(project).rows_at(0)) == scene.animals


@pytest.mark.parametrize("preset", presets())
def test_every_preset_follows_the_drawn_animal(film, drawn, scene, tmp_path, preset):
    with api.set_up(
        film, [drawn], project=tmp_path / "p.covey", preset=preset, frames=slice(12)
    ) as p:
        truth = scene.truth()[: 12 * scene.animals : scene.animals]
        assert evaluate(api.track(p).rows(), truth, scene.body_px).recall == 100


@pytest.mark.parametrize(("preset", "frames"), [("luo-kim", 20), ("auto", 120)])
@pytest.mark.parametrize(
    "change",
    [
        {"rho1": 0.02},
        {"rho2": 5},
        {"rho3": 5},
        {"gamma1": 5},
        {"gamma2": 100},
        {"knn": 3},
        {"kernel_width": 0.3},
    ],
    ids=str,
)
def test_each_parameter_changes_the_tracks(tracked_boxes, preset, frames, change):
    assert tracked_boxes(preset, frames, **change) != tracked_boxes(preset, frames)


def test_a_change_applies_from_the_next_frame_and_is_recorded_with_it(project):
    with api.Engine(project) as engine:
        for result in engine.run():
            if result.frame == 29:
                project.settings = project.settings.changed({"animals": 2})
    assert {frame: s.animals for frame, s in project.settings_history().items()} == {0: None, 30: 2}
    assert (len(project.rows_at(29)), len(project.rows_at(30))) == (5, 2)


def test_pausing_and_explaining_leave_the_tracks_as_they_would_be(project, film, drawn, tmp_path):
    with api.Engine(project) as engine:
        engine.explains = True
        assert len(advance(engine, 50)[-1].trackers) == 5
        assert project.next_frame == 50
        engine.preview(49)
        advance(engine, 1000)
    with api.set_up(film, [drawn], project=tmp_path / "whole.covey") as whole:
        with api.Engine(whole) as engine:
            advance(engine, 1000)
        np.testing.assert_array_equal(project.rows()["box"], whole.rows()["box"])


def test_a_reopened_project_carries_on_with_the_same_identities(project, scene):
    with api.Engine(project) as engine:
        advance(engine, 60)
    project.close()
    with Project.open(project.path) as reopened:
        result = scores(api.track(reopened), scene)
    assert (result.tracks, result.switches, result.recall) == (scene.animals, 0, 100)


def test_a_preview_recomputes_a_frame_and_stores_nothing(project):
    before = api.track(project).rows()
    with api.Engine(project) as engine:
        kept, total = engine.preview(40).kept_features
        project.settings = project.settings.changed({"rho1": 0.02})
        assert 0 < engine.preview(40).kept_features[0] < kept <= total
    np.testing.assert_array_equal(project.rows()["box"], before["box"])


def test_corrections_survive_tracking_again_with_other_settings(project):
    api.track(project)
    project.do(actions.swap(project, 70, 1, 2))
    project.do(actions.place_box(project, 30, 3, Box(5, 5, 20, 20)))
    project.do(actions.delete(project, 4, 90))
    corrected = project.rows()
    project.settings = project.settings.changed({"rho2": 1})
    project.retrack_from(10)
    again = api.track(project).rows()
    assert again[["frame", "animal"]].tolist() == corrected[["frame", "animal"]].tolist()
    np.testing.assert_allclose(again["centroid"], corrected["centroid"], atol=6)
    assert again["box"][again["origin"] == Origin.DRAWN].tolist() == [[5, 5, 20, 20]]


def test_a_swap_made_while_tracking_holds_for_frames_yet_to_come(project, scene):
    with api.Engine(project) as engine:
        advance(engine, 20)
        project.do(actions.swap(project, 10, 1, 2))
    assert scores(api.track(project), scene).switches == 2
    project.undo()
    assert scores(project, scene).switches == 0


def test_a_failure_keeps_the_frames_before_it(project, monkeypatch):
    step = BodyTracker.step

    def failing(self, frame, *rest):
        if frame == 25:
            raise MemoryError
        return step(self, frame, *rest)

    monkeypatch.setattr(BodyTracker, "step", failing)
    with pytest.raises(MemoryError):
        api.track(project)
    assert project.next_frame == 25
    assert len(project.rows_at(24)) == 5


def test_retracking_leaves_earlier_frames_alone_and_can_be_undone(project):
    before = api.track(project).rows()
    project.settings = Settings.from_preset("luo-kim")
    project.retrack_from(100)
    after = api.track(project).rows()
    assert exact(project.rows(0, 100)) == exact(before[before["frame"] < 100])
    assert exact(after) != exact(before)
    project.undo()
    assert (exact(project.rows()), project.census.closed) == (exact(before), True)
    project.redo()
    assert exact(project.rows()) == exact(after)


def test_retracking_from_the_start_keeps_numbers_and_deletions(project, scene):
    api.track(project)
    project.do(actions.delete(project, 2))
    before = project.rows()
    for row in scene.truth()[2:5]:
        project.do(actions.add_example(0, scene.picture(0), Box(*row["box"])))
    for frame in (0, 61):
        project.retrack_from(frame)
        again = api.track(project).rows()
        assert again[["frame", "animal"]].tolist() == before[["frame", "animal"]].tolist()
        np.testing.assert_allclose(again["centroid"], before["centroid"], atol=6)


def test_the_most_lopsided_allowed_settings_still_train(project):
    project.settings = project.settings.changed({"gamma1": 1e-4, "gamma2": 1000, "knn": 50})
    with api.Engine(project) as engine:
        assert np.isfinite(engine.preview(0).candidates.scores).all()


@pytest.mark.parametrize("cores", [1, 8])
def test_segmenting_ahead_gives_the_same_tracks_however_it_is_paused_or_shared_out(
    project, film, drawn, scene, tmp_path, monkeypatch, cores
):
    with api.Engine(project) as engine, monkeypatch.context() as patch:
        patch.setattr("cv2.getNumThreads", lambda: cores)
        for frames in (12, 1, 11, 1000):  # the floor changes after every twelfth
            advance(engine, frames)
    with api.set_up(film, [drawn], project=tmp_path / "whole.covey") as whole:
        with api.Engine(whole) as engine:
            advance(engine, 1000)
        np.testing.assert_array_equal(project.rows()["centroid"], whole.rows()["centroid"])
    assert scores(project, scene).idf1 > 99


def test_the_rehearsal_loads_the_kernels_of_contact_too():
    results = [step for step in rehearsal() if isinstance(step, FrameResult)]
    assert any(result.trackers for result in results)


def test_every_frame_before_an_unreadable_one_is_tracked(project, monkeypatch):
    read = VideoFile.read

    def failing(video, frame):
        if frame == 30:
            raise CoveyError("The disk is gone.")
        return read(video, frame)

    with api.Engine(project) as engine:
        engine.method()
        monkeypatch.setattr(VideoFile, "read", failing)
        with pytest.raises(CoveyError, match="disk is gone"):
            advance(engine, 1000)
    assert project.next_frame == 30
