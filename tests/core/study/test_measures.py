import csv
import io

import cv2
import numpy as np
import pytest

from covey.core import api
from covey.core.errors import CoveyError
from covey.core.project import Naming, Origin, Project
from covey.core.project.clues import CameraMove
from covey.core.project.rows import make_rows
from covey.core.regions.layout import Layout, Scale, write_layout
from covey.core.regions.shapes import Region
from covey.core.study.charts import chart
from covey.core.study.summary import MOVING_CAMERA, OTHER_ARENAS, Summary, measure, write_summary
from covey.core.video import open_video
from covey.core.video.writing import write_video

DOOR = Region(name="Far end", role="zone", points=((200, 0), (400, 300)))


def table(project, bin_s=None):
    write_summary(project, text := io.StringIO(), bin_s)
    rows = list(csv.DictReader(io.StringIO(text.getvalue())))
    words = {"video", "name", "label", "arena", "note"}
    return [{k: v if k in words else float(v or "nan") for k, v in row.items()} for row in rows]


def along(*xs, y=100.0):
    x = np.concatenate(xs).astype(float)
    return np.column_stack([x, np.full(len(x), y)])


def test_a_straight_run_in_pixels_and_on_a_scale(walked):
    project = walked({1: along(np.linspace(50, 350, 101))})
    (row,) = table(project)
    assert (row["distance_px"], row["mean_speed_px_per_s"]) == pytest.approx((300, 75))
    assert (row["moving_s"], row["observed_s"], row["missing_share"]) == (4, 4.04, 0)
    assert (row["note"], "distance_mm" in row) == ("", False)
    write_layout(project, Layout(scale=Scale(line=((0, 0), (30, 40)), length=10, unit="cm")))
    (row,) = table(project)
    measured = row["distance_px"], row["distance_cm"], row["mean_speed_cm_per_s"]
    assert measured == pytest.approx((300, 60, 15))


@pytest.mark.parametrize("noise_px", [0, 0.5, 1.5])
def test_a_circle_has_its_length_whatever_the_jitter(walked, noise_px):
    angles = np.linspace(0, 4 * np.pi, 1001)
    circle = 150 + 80 * np.column_stack([np.cos(angles), np.sin(angles)])
    circle += np.random.default_rng(0).normal(0, noise_px, circle.shape)
    assert table(walked({1: circle}))[0]["distance_px"] == pytest.approx(320 * np.pi, rel=0.02)


@pytest.mark.parametrize("noise_px", [0.1, 0.5, 2])
def test_jitter_is_not_distance_nor_a_visit(walked, noise_px):
    still = np.random.default_rng(1).normal((200, 100), noise_px, (5000, 2))
    project = walked({1: still})
    write_layout(project, Layout(regions=(DOOR,)))
    (row,) = table(project)
    assert row["distance_px"] < 0.001 * np.linalg.norm(np.diff(still, axis=0), axis=1).sum()
    assert row["moving_s"] < 0.5
    assert row["zone_far_end_entries"] <= 2


def test_jitter_is_judged_for_each_animal_and_each_spell(walked):
    frozen = np.full((500, 2), 100.0)
    shaky = np.random.default_rng(0).normal(frozen, 1)
    paths = {1: frozen, 2: frozen + 50, 3: shaky, 4: np.vstack([frozen[:300], shaky[300:]])}
    assert [row["distance_px"] for row in table(walked(paths))] == pytest.approx([0] * 4, abs=1)


def test_turning_is_not_taken_for_jitter(walked):
    angles = np.arange(500) * 0.3
    circle = 150 + 20 * np.column_stack([np.cos(angles), np.sin(angles)])
    aimless = 150 + np.random.default_rng(0).normal(0, 8, (500, 2)).cumsum(0)
    for path, share in ((circle, 0.02), (aimless, 0.12)):
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        assert table(walked({1: path}))[0]["distance_px"] == pytest.approx(length, rel=share)


def test_a_gap_is_missing_time_and_not_a_run(walked):
    path = along(np.linspace(0, 50, 26), np.full(48, np.nan), np.linspace(300, 350, 26))
    (row,) = table(walked({1: path}))
    assert (row["distance_px"], row["mean_speed_px_per_s"]) == pytest.approx((100, 50))
    assert row["missing_share"] == pytest.approx(0.48)


def test_real_timestamps_set_speed_and_a_paused_recording_is_a_gap(walked):
    times = np.concatenate(
        [np.arange(50) * 0.02, 1 + np.arange(51) * 0.06, 20 + np.arange(9) * 0.06]
    )
    (row,) = table(walked({1: along(np.arange(101) * 2, np.full(9, 390))}, times))
    assert row["distance_px"] == pytest.approx(200)
    assert row["mean_speed_px_per_s"] == pytest.approx(200 / 4.48)
    assert row["missing_share"] == pytest.approx(1 - 4.6 / 20.54, abs=1e-4)


def test_rest_and_movement_are_told_apart(walked):
    path = along(np.full(100, 50), np.linspace(50, 250, 101), np.full(100, 250))
    (row,) = table(walked({1: path}))
    assert row["moving_s"] == pytest.approx(4, abs=0.2)
    assert row["speed_when_moving_px_per_s"] == pytest.approx(50, rel=0.05)


def test_zones_count_time_entries_and_latency(walked):
    there, back = np.linspace(101, 299, 100), np.linspace(299, 101, 100)
    project = walked({1: along(there, back, there), 2: along(np.full(300, 20))})
    write_layout(project, Layout(regions=(DOOR,)))
    visitor, stayer = (
        [row[f"zone_far_end_{name}"] for name in ("time_s", "entries", "latency_s")]
        for row in table(project)
    )
    assert visitor == pytest.approx([6, 2, 2])
    np.testing.assert_equal(stayer, [0, 0, np.nan])


def test_neighbours_are_those_in_the_same_arena(walked):
    places = {1: 150, 2: 190, 3: 210}
    project = walked({animal: along(np.full(10, x)) for animal, x in places.items()})
    assert [row["nearest_neighbour_px"] for row in table(project)] == [40, 20, 20]
    left, right = (
        Region(name=n, points=((x, 0), (x + 200, 300))) for n, x in (("L", 0), ("R", 200))
    )
    write_layout(project, Layout(regions=(left, right)))
    np.testing.assert_equal(
        [row["nearest_neighbour_px"] for row in table(project)], [40, 40, np.nan]
    )
    assert [row["arena"] for row in table(project)] == ["L", "L", "R"]
    write_layout(project, Layout(regions=(right,)))
    assert table(project)[0]["note"] == OTHER_ARENAS


def test_nearest_neighbours_agree_with_trying_every_pair(walked):
    places = np.random.default_rng(0).uniform(0, 300, (12, 20, 2))
    apart = np.linalg.norm(places[:, None] - places[None], axis=3)
    apart[np.diag_indices(12)] = np.inf
    rows = measure(walked(dict(enumerate(places, 1))))
    assert [row["nearest_neighbour_px"] for row in rows] == pytest.approx(apart.min(1).mean(1))


def test_shares_interpolated_and_verified(walked):
    def change(rows):
        rows["origin"][10:20], rows["verified"][:25] = Origin.INTERPOLATED, True

    (row,) = table(walked({1: along(np.arange(100))}, change=change))
    assert (row["interpolated_share"], row["verified_share"]) == pytest.approx((0.1, 0.25))


@pytest.mark.parametrize("seed", range(3))
def test_bins_add_up_to_the_whole(walked, seed):
    random = np.random.default_rng(seed)
    paths = {animal: 200 + random.normal(0, 3, (1500, 2)).cumsum(0) for animal in (1, 2)}
    paths[2][random.random(1500) < 0.1] = paths[2][300:700] = np.nan
    project = walked(paths, random.uniform(0.02, 0.06, 1500).cumsum())
    write_layout(project, Layout(regions=(DOOR,)))
    binned = table(project, 7)
    assert np.isnan([row["distance_px"] for row in binned if row["missing_share"] == 1]).all()
    for whole in table(project):
        own = [row for row in binned if row["id"] == whole["id"]]
        assert [row["start_s"] for row in own] == list(range(0, 63, 7))
        for name in ("distance_px", "moving_s", "observed_s", "zone_far_end_time_s"):
            assert np.nansum([row[name] for row in own]) == pytest.approx(whole[name], rel=1e-5)


@pytest.mark.parametrize("bin_s", [0, -1, np.nan, np.inf, 1e-9])
def test_an_impossible_bin_is_explained(walked, bin_s):
    with pytest.raises(CoveyError, match="time bin"):
        table(walked({1: along(np.arange(10))}), bin_s)


def test_a_video_without_a_clock_is_measured_in_frames(walked):
    rows = table(walked({1: along(np.arange(100) * 2)}, has_clock=False), 50)
    assert not [name for name in rows[0] if name.endswith("_s")]
    assert [(row["start_frames"], row["observed_frames"]) for row in rows] == [(0, 50), (50, 50)]
    assert rows[1]["mean_speed_px_per_frame"] == pytest.approx(2, rel=0.01)


def test_a_recorded_camera_is_mentioned_only_if_it_moves(walked):
    project = walked({1: along(np.arange(100))})
    project.camera.add([CameraMove(frame, 1, 0.01, False) for frame in range(1, 100)])
    assert table(project)[0]["note"] == ""
    project.camera.add([CameraMove(frame, 1, 1, False) for frame in range(1, 100)])
    assert table(project)[0]["note"] == MOVING_CAMERA


@pytest.mark.parametrize(("pace_px", "note"), [(0, ""), (2, MOVING_CAMERA)])
def test_an_unrecorded_camera_is_judged_from_the_video(tmp_path, pace_px, note):
    ground = cv2.blur(np.random.default_rng(0).integers(0, 255, (120, 300, 3), np.uint8), (3, 3))
    pictures = (ground[:, n * pace_px :][:, :160].copy() for n in range(40))
    write_video(tmp_path / "pan.mp4", pictures, 25)
    with (
        open_video(tmp_path / "pan.mp4") as video,
        Project.create(tmp_path / "p.covey", video) as p,
    ):
        p.add_imported(make_rows(range(40), 1, [(50, 50, 20, 20)] * 40, Origin.IMPORTED), {})
        assert table(p)[0]["note"] == note


def test_names_stay_text_in_the_export(walked, tmp_path):
    project = walked({1: along(np.arange(10))}, names={1: Naming(name="=1+1", label='a,"b"')})
    write_layout(project, Layout(regions=(Region(name="@home", points=((0, 0), (400, 300))),)))
    api.export(project, "summary", tmp_path / "summary.csv")
    (row,) = csv.DictReader((tmp_path / "summary.csv").read_text("utf-8-sig").splitlines())
    assert (row["name"], row["label"], row["arena"]) == ("'=1+1", 'a,"b"', "'@home")


def test_a_project_without_tracks_gives_a_header(project):
    assert table(project) == []


def test_charts_keep_gaps_and_account_for_the_time(walked):
    path = along(np.linspace(50, 100, 26), np.full(48, np.nan), np.linspace(300, 350, 26))
    project = walked({1: path})
    charts = chart(Summary(project), [1], project.size_wh)
    assert np.flatnonzero(~charts.trails[1].joined).tolist() == [25, 51]
    assert charts.occupancy.sum() == pytest.approx(52 / 25)
    assert np.isnan(charts.speeds[25:74]).all()
    assert charts.speeds[10] == pytest.approx(50, rel=0.03)
