import csv
import multiprocessing
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pastures
import pytest
import tifffile

from covey.core import api
from covey.core.batch.gathering import videos_among
from covey.core.batch.job import Job
from covey.core.batch.running import Batch
from covey.core.batch.template import Template
from covey.core.boxes import Box
from covey.core.errors import CoveyError
from covey.core.evaluation import evaluate
from covey.core.network import weights
from covey.core.project import Project, actions
from covey.core.regions.layout import Layout, Scale, read_layout, write_layout
from covey.core.regions.shapes import Region
from covey.core.study.summary import MOVING_CAMERA
from covey.core.video import open_video
from covey.core.video.writing import write_video

FRAMES = range(70, 120)
DISH = Region(name="dish", points=((2, 2), (398, 298)), animals=5)
LAYOUT = Layout(regions=(DISH,), scale=Scale(line=((0, 0), (100, 0)), length=50))


def read(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def finish(videos, template, out, again=False, **options):
    batch = Batch(videos, template, out, again)
    list(batch.run(**options))
    return batch


@pytest.fixture(scope="module")
def template(film, drawn, tmp_path_factory):
    """From a set-up whose project and video are gone."""
    folder = tmp_path_factory.mktemp("setup")
    with api.set_up(shutil.copy(film, folder), [drawn], frames=slice(50)) as project:
        write_layout(project, LAYOUT)
        made = Template.of(api.track(project))
    shutil.rmtree(folder)
    return made


@pytest.fixture(scope="module")
def trial(scene, tmp_path_factory):
    path = tmp_path_factory.mktemp("trial") / "trial.mp4"
    write_video(path, map(scene.picture, FRAMES), scene.fps)
    return path


@pytest.fixture
def study(trial, template, tmp_path, here):
    """Two finished videos."""
    (tmp_path / "study").mkdir()
    videos = [shutil.copy(trial, tmp_path / "study" / f"{name}.mp4") for name in "ab"]
    batch = finish(videos, template, tmp_path / "study" / "out")
    here.clear()
    return videos, batch.out


def test_the_command_tracks_namesakes_names_a_bad_file_and_fails(project, trial, scene, tmp_path):
    write_layout(project, LAYOUT)
    project.close()
    for day in ("mon", "tue"):
        (tmp_path / day).mkdir()
        shutil.copy(trial, tmp_path / day)
    (tmp_path / "mon" / "broken.mp4").write_text("no video")
    words = ["batch", "mon", "tue/trial.mp4", "tue/../tue/trial.mp4", "--like", project.path]
    covey = [sys.executable, "-c", "from covey.app.cli import main; main()"]
    done = subprocess.run(
        [*covey, *words, "--out", "out", "--bin", "1"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "broken.mp4" in done.stderr
    assert "Traceback" not in done.stderr
    rows = read(tmp_path / "out" / "summary.csv")
    assert [row["video"] for row in rows] == ["mon/trial.mp4"] * 5 + ["tue/trial.mp4"] * 5
    steps = np.diff(scene.poses[FRAMES, :, :2], axis=0)
    walked = np.sort(np.linalg.norm(steps, axis=2).sum(0))
    assert sorted(float(row["distance_px"]) for row in rows[:5]) == pytest.approx(
        walked, rel=0.05, abs=4
    )
    assert float(rows[0]["distance_mm"]) == pytest.approx(float(rows[0]["distance_px"]) / 2)
    assert len(read(tmp_path / "out" / "summary_by_time.csv")) == 20
    assert read(tmp_path / "out" / "review.csv")[0]["video"] == "mon/broken.mp4"
    assert sorted(p.name for p in (tmp_path / "out").glob("*.covey")) == [
        "trial-tue.covey",
        "trial.covey",
    ]


def test_a_result_stands_alone_and_tracks_again(study, scene):
    truth = scene.truth()[FRAMES.start * scene.animals :]
    truth["frame"] -= FRAMES.start
    with Project.open(study[1] / "a.covey") as project:
        assert (read_layout(project), project.settings.proposals) == (LAYOUT, "foreground")
        project.retrack_from(0)
        assert evaluate(api.track(project).rows(), truth, scene.body_px).idf1 > 99


def test_a_rerun_redoes_nothing_and_takes_corrections_in_without_touching_them(
    study, template, here
):
    videos, out = study
    finish(videos, template, out)
    assert here == []
    with Project.open(out / "b.covey") as project:
        project.do(actions.delete(project, 2))
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in out.glob("*.covey")}
    ranked = finish(videos[:1], template, out).ranking()
    assert here == ["b.mp4"]
    assert before == {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in before}
    assert [row["video"] for row in read(out / "summary.csv")] == ["a.mp4"] * 5 + ["b.mp4"] * 4
    assert (ranked[0][0].video.name, ranked[0][1].reasons[0]) == ("b.mp4", "4 tracks for 5 animals")


def test_a_moved_study_with_its_notes_lost_is_recognised(study, template, tmp_path):
    moved = shutil.move(tmp_path / "study", tmp_path / "elsewhere")
    before = (moved / "out" / "a.covey").read_bytes()
    for _ in range(2):
        finish([moved], template, moved / "out")
        assert len(list((moved / "out").glob("*.covey"))) == 2
        assert (moved / "out" / "a.covey").read_bytes() == before
        assert len(read(moved / "out" / "summary.csv")) == 10
        shutil.rmtree(moved / "out" / ".batch")


def test_a_changed_set_up_adds_zones_at_once_and_redoes_only_when_asked(study, template):
    videos, out = study
    with Project.open(out / "b.covey") as project:
        project.do(actions.delete(project, 2))
    nest = Region(name="nest", role="zone", points=((0, 0), (200, 300)))
    regions = DISH.model_copy(update={"animals": 3}), nest
    changed = replace(template, layout=LAYOUT.changed(regions=regions))
    batch = finish(videos, changed, out)
    assert all("tracked with an earlier set-up" in each.reasons for each in batch.outcomes.values())
    assert [bool(row["zone_nest_time_s"]) for row in read(out / "summary.csv")] == [True] * 9
    batch = finish(videos, changed, out, again=True)
    assert [batch.outcomes[entry].tracks for entry in batch.entries] == [3, 4]


def test_a_recording_in_chapters_is_one_video_and_a_late_chapter_is_noticed(
    template, scene, tmp_path, here
):
    def record(chapter):
        frames = FRAMES[15 * chapter - 15 : 15 * chapter]
        write_video(tmp_path / f"GH0{chapter}0042.MP4", map(scene.picture, frames), scene.fps)
        return tmp_path / f"GH0{chapter}0042.MP4"

    batch = finish([record(2), record(1), tmp_path], template, tmp_path / "out")
    assert (here, [each.frames for each in batch.outcomes.values()]) == (["GH010042.MP4"], [30])
    (outcome,) = finish([record(3)], template, tmp_path / "out").outcomes.values()
    assert "45 frames, not 30" in outcome.error


def test_a_folder_stands_for_its_videos_or_else_its_folders_of_images(tmp_path):
    for name in ("a/1/x.png", "a/1/y.png", "a/10/x.TIF", "a/2/x.jpg", "b/x.png", "b/c/v.MOV"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = videos_among([tmp_path / "a", tmp_path / "b", tmp_path / "a" / "1"])
    assert found == [tmp_path / name for name in ("a/1", "a/2", "a/10", "b/c/v.MOV")]


def test_the_capture_rate_goes_over_unless_a_video_has_its_own(project, study, template):
    videos, out = study
    project.footage.capture_fps = 10
    assert Template.of(project).capture_fps == 10
    with Project.open(out / "b.covey") as own:
        own.footage.capture_fps = 100
    videos.append(shutil.copy(videos[0], videos[0].with_stem("c")))
    finish(videos, replace(template, capture_fps=10), out)
    lengths = {row["video"]: float(row["end_s"]) for row in read(out / "summary.csv")}
    assert lengths == pytest.approx({"a.mp4": 5, "b.mp4": 0.5, "c.mp4": 5})


def test_other_work_in_the_folder_is_never_replaced(trial, template, tmp_path, here):
    (tmp_path / "trial.covey").write_text("mine")
    assert finish([trial], template, tmp_path).entries[0].project.name != "trial.covey"
    assert (tmp_path / "trial.covey").read_text() == "mine"
    (tmp_path / "summary.csv").write_text("video,treatment\n")
    with pytest.raises(CoveyError, match=r"summary\.csv"):
        Batch([trial], template, tmp_path)


def test_a_replaced_video_is_not_passed_off_as_done(study, template, film):
    videos, out = study
    shutil.copy(film, videos[0])
    entry, outcome = finish(videos, template, out).ranking()[0]
    assert (entry.video.name, bool(outcome.error)) == ("a.mp4", True)
    assert {row["video"] for row in read(out / "summary.csv")} == {"b.mp4"}


def test_noise_and_a_nudged_camera_rank_above_a_sound_video(trial, template, scene, tmp_path, here):
    random, shift = np.random.default_rng(0), np.float32([[1, 0, 24], [0, 1, 10]])
    films = {
        "noise": (random.integers(0, 255, (300, 400, 3), np.uint8) for _ in range(10)),
        "nudged": (
            cv2.warpAffine(scene.picture(n), shift, scene.size_wh, borderMode=cv2.BORDER_REPLICATE)
            for n in FRAMES
        ),
        "small": (scene.picture(n)[:200] for n in range(3)),
    }
    for name, pictures in films.items():
        write_video(tmp_path / f"{name}.mp4", pictures, scene.fps)
    ranked = finish([trial, tmp_path], template, tmp_path / "out").ranking()
    assert [entry.video.stem for entry, _ in ranked] == ["small", "noise", "nudged", "trial"]
    small, noise, nudged, sound = (outcome for _, outcome in ranked)
    assert "400×200" in small.error
    assert (noise.tracks, sound.reasons) == (0, [])
    assert nudged.reasons[0] == "the picture is shifted 26 px from the set-up's"


def test_what_was_marked_as_no_animal_is_marked_again(film, drawn, scene, tmp_path):
    def with_toy(frame):
        return cv2.rectangle(scene.picture(frame), (20, 20, 26, 26), (10, 10, 10), 5)

    write_video(tmp_path / "toy.mp4", map(with_toy, range(30)), scene.fps)
    with (
        api.set_up(tmp_path / "toy.mp4", [drawn]) as project,
        open_video(project.video_path) as video,
    ):
        project.do(actions.deny(project, 0, Box(16, 16, 34, 34)))
        template = Template.of(project)
        animal, toy = template.examples_in(video)[0]
    assert (animal.is_animal, toy.is_animal) == (True, False)
    assert toy.box == pytest.approx((16, 16, 34, 34), abs=3)
    with open_video(film) as video:
        assert [example.is_animal for example in template.examples_in(video)[0]] == [True]


def test_the_network_carries_a_set_up_over_and_the_table_says_that_the_camera_moves(
    tmp_path, here, no_network, monkeypatch
):
    monkeypatch.setattr("covey.core.engine.probe.Detr", lambda _: pastures.StandIn())
    weights.graph_path().parent.mkdir()
    weights.graph_path().touch()
    for name, frames in (("first", range(30)), ("second", range(30, pastures.FRAMES))):
        write_video(tmp_path / f"{name}.mp4", map(pastures.picture, frames), pastures.FPS)
    with api.set_up(tmp_path / "first.mp4", [(0, pastures.boxes_on(0)[0])]) as setup:
        assert Template.of(setup).settings.proposals == "network"
        api.track_like(tmp_path / "second.mp4", setup, tmp_path / "out")
    rows = read(tmp_path / "out" / "summary.csv")
    assert [(row["missing_share"], row["note"]) for row in rows] == [("0", MOVING_CAMERA)] * 3


def test_a_stopped_video_carries_on_from_where_it_was(trial, template, tmp_path, here, monkeypatch):
    batch, permit = Batch([trial], template, tmp_path), tmp_path / "permit"
    permit.touch()
    with monkeypatch.context() as patch:
        patch.setattr("covey.core.batch.job.REPORT_EVERY_S", 0)
        entry = batch.entries[0]
        patch.setattr(
            type(entry), "tell_progress", lambda _, done, __: done == 20 and permit.unlink()
        )
        assert Job(entry, permit).run(template) is None
    with Project.open(entry.project) as project:
        assert project.next_frame == 21
    finish([trial], template, tmp_path)
    with Project.open(entry.project) as project:
        assert (len(project.rows()), len(project.history.to_undo.edits)) == (5 * len(FRAMES), 1)


def test_a_killed_process_costs_no_video(film, template, tmp_path):
    batch, killed = Batch([film], template, tmp_path), []
    for progress in batch.run():
        if progress.running and not killed:
            killed = [process.kill() for process in multiprocessing.active_children()]
    assert len(killed) == 1
    assert len(read(tmp_path / "summary.csv")) == 5


@pytest.fixture
def cluster():
    """A real scheduler on loopback, with no workers yet."""
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as started:
        yield started


def test_a_scheduler_that_goes_away_is_explained(trial, template, tmp_path, cluster, monkeypatch):
    monkeypatch.setattr("covey.core.batch.pools.CONNECT_S", 2)
    batch, address = Batch([trial], template, tmp_path), cluster.scheduler_address
    for _ in batch.run(scheduler=address):
        cluster.close()
    assert "scheduler" in batch.ranking()[0][1].error
    with pytest.raises(CoveyError, match="No Dask scheduler answers"):
        finish([trial], template, tmp_path, scheduler=address)


def test_a_cluster_finishes_though_a_worker_is_killed(film, template, tmp_path, cluster):
    distributed = pytest.importorskip("distributed")
    videos = [shutil.copy(film, tmp_path / f"{number}.mp4") for number in range(3)]
    with distributed.Client(cluster, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        options = ["--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        options += ["--dashboard-address=127.0.0.1:0", f"--local-directory={tmp_path}"]
        workers = [subprocess.Popen(command + options) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            batch = Batch(videos, template, tmp_path / "out")
            with closing(batch.run(scheduler=cluster.scheduler_address)) as reports:
                for progress in reports:
                    if len(progress.running) == 2 and workers[0].poll() is None:
                        workers[0].kill()
            assert (workers[0].poll() is None, workers[1].poll() is None) == (False, True)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    rows = read(tmp_path / "out" / "summary.csv")
    assert [row["video"] for row in rows] == [f"{n}.mp4" for n in range(3) for _ in range(5)]
    assert max(float(row["missing_share"]) for row in rows) < 0.02


def test_videos_that_have_moved_keep_their_results(study, template, tmp_path):
    videos, out = study
    with Project.open(out / "b.covey") as project:
        project.do(actions.delete(project, 2))
    (tmp_path / "day1").mkdir()
    finish([shutil.move(video, tmp_path / "day1") for video in videos], template, out)
    assert [row["video"] for row in read(out / "summary.csv")] == ["a.mp4"] * 5 + ["b.mp4"] * 4
    with Project.open(out / "b.covey") as project:
        assert project.video_path == tmp_path / "day1" / "b.mp4"


def test_the_set_ups_corrections_count_until_its_result_is_corrected(project, film, tmp_path, here):
    def ids():
        api.track_like([film], project, tmp_path / "out")
        return [row["id"] for row in read(tmp_path / "out" / "summary.csv")]

    api.track(project).do(actions.delete(project, 3))
    assert ids() == ["1", "2", "4", "5"]
    project.do(actions.delete(project, 4))
    assert ids() == ["1", "2", "5"]
    with Project.open(tmp_path / "out" / "beetles.covey") as result:
        result.do(actions.delete(result, 1))
    project.undo()
    assert ids() == ["2", "5"]


def test_a_rerun_drops_neither_an_open_result_nor_the_time_bins(study, template):
    videos, out = study
    finish(videos, replace(template, layout=LAYOUT.changed(bin_s=1)), out)
    with Project.open(out / "b.covey") as project:
        project.do(actions.delete(project, 2))
        finish(videos, template, out)
    assert ["open" in row["note"] for row in read(out / "summary.csv")] == [False] * 5 + [True] * 5
    assert len(read(out / "summary_by_time.csv")) == 20


def test_a_deleted_results_journal_is_not_replayed_into_its_successor(study, template):
    videos, out = study
    with Project.open(out / "b.covey") as project:
        project.do(actions.delete(project, 2))
        left = (out / "b.covey-wal").read_bytes()
    (out / "b.covey").unlink()
    (out / "b.covey-wal").write_bytes(left)
    finish(videos, template, out)
    assert len(read(out / "summary.csv")) == 10


def test_stacks_are_trials_and_exported_videos_are_not(flawed, trial, tmp_path):
    folder = tmp_path / "trials"
    folder.mkdir()
    shutil.copy(trial, folder / "a.ts")
    api.export(flawed, "video", folder / "a-tracked.mp4")
    for name in "bc":
        tifffile.imwrite(folder / f"{name}.tif", np.zeros((5, 20, 20), np.uint8))
    assert [video.name for video in videos_among([folder])] == ["a.ts", "b.tif", "c.tif"]
