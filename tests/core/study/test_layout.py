import cv2
import numpy as np
import pytest

from covey.core import api
from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.regions import shaping
from covey.core.regions.fence import NOWHERE, Fence, fence_of
from covey.core.regions.layout import Layout, read_layout, undo_layout, write_layout
from covey.core.regions.shapes import Grid, Region, plate_corners
from covey.core.video import open_video
from covey.core.video.writing import write_video

BOX = {"name": "box", "points": ((10, 10), (90, 50))}


def centres(region):
    return np.array([patch.points_xy.mean(0) for patch in region.patches()])


@pytest.mark.parametrize(
    ("fields", "area"),
    [
        ({}, 3200),
        ({"shape": "ellipse"}, 800 * np.pi),
        ({"shape": "polygon", "points": ((10, 10), (90, 10), (50, 30), (90, 50), (10, 50))}, 2400),
        (
            {
                "points": ((0, 0), (80, 0), (80, 40), (0, 40)),
                "grid": Grid(rows=2, columns=4, fill=0.5),
            },
            800,
        ),
    ],
)
def test_shapes_and_their_fences_cover_their_areas(fields, area):
    region = Region(**BOX | fields)
    points = np.random.default_rng(0).uniform(0, 100, (40_000, 2))
    assert region.contains(points).mean() * 100**2 == pytest.approx(area, rel=0.05)
    fenced = Fence((region,), (100, 100)).arena_at(points) != NOWHERE
    assert np.mean(fenced != region.contains(points)) < 0.01


def test_a_grid_keeps_its_corner_wells_through_changes_of_size():
    wells = np.array([(50, 40), (340, 45), (350, 260), (42, 255)])
    plate = Region(
        name="p", shape="ellipse", points=plate_corners(wells, 4, 6), grid=Grid(rows=4, columns=6)
    )
    finer = Region(**shaping.with_grid(plate, Grid(rows=8, columns=12)))
    np.testing.assert_allclose(centres(finer)[[0, 11, 95, 84]], wells, atol=0.01)
    assert Fence((finer,), (400, 300)).names[13] == "B2"
    nudged = Region(**shaping.with_handle(finer, 2, np.array([360, 270])))
    np.testing.assert_allclose(centres(nudged)[[0, 95]], [(50, 40), (360, 270)], atol=0.01)


@pytest.mark.parametrize(("end", "grid"), [((250, 50), (1, 3)), ((50, 250), (3, 1))])
def test_a_drag_along_one_line_makes_one_line_of_wells(end, grid):
    drawn = Region(name="p", **shaping.grid_between(np.array([50.0, 50]), np.array(end)))
    three = Region(**shaping.with_grid(drawn, Grid(rows=grid[0], columns=grid[1])))
    np.testing.assert_allclose(centres(three), np.linspace((50, 50), end, 3), atol=0.01)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"regions": [BOX, BOX | {"name": "BOX!"}]}, "both be called"),
        ({"regions": [BOX | {"name": "?"}]}, "letter or a digit"),
        ({"regions": [BOX | {"name": " "}]}, "name"),
        ({"regions": [BOX | {"points": ((0, 0), (0, 50))}]}, "a pixel each way"),
        ({"regions": [BOX | {"points": ((0, 0), (np.nan, 50))}]}, "finite"),
        ({"regions": [BOX | {"shape": "polygon"}]}, "three points"),
        ({"scale": {"line": ((5, 5), (5, 5)), "length": 3}}, "a pixel long"),
        ({"scale": {"line": ((5, 5), (50, 5)), "length": 0}}, "greater than 0"),
    ],
)
def test_bad_layouts_are_explained(changes, words):
    with pytest.raises(CoveyError, match=words):
        Layout().changed(**changes)


def test_a_layout_is_work_and_a_deletion_can_be_undone_after_reopening(film, tmp_path):
    drawn = Layout().changed(regions=[BOX])
    with open_video(film) as video, Project.create(tmp_path / "p.covey", video) as project:
        write_layout(project, drawn)
        write_layout(project, Layout())
        assert not project.is_blank
    with Project.open(tmp_path / "p.covey") as project:
        undo_layout(project)
        assert read_layout(project) == drawn
        undo_layout(project, redo=True)
        assert read_layout(project) == Layout()


def test_one_box_and_one_grid_give_one_track_for_each_occupied_well(tmp_path):
    """Well A3 is empty, the animal in B3 is small and never moves, and one walks outside."""
    wells = np.array([(x, y) for y in (50, 130) for x in (50, 130, 210)])

    def picture(frame):
        image = np.full((220, 260, 3), 200, np.uint8)
        for index in (0, 1, 3, 4):
            angle = frame / 9 + index
            x, y = wells[index] + 22 * np.array([np.cos(angle), np.sin(angle)])
            cv2.ellipse(image, ((x, y), (7, 16), np.degrees(angle)), (40,) * 3, -1, cv2.LINE_AA)
        cv2.ellipse(image, ((210, 140), (6, 11), 30), (40,) * 3, -1, cv2.LINE_AA)
        cv2.ellipse(image, ((20 + 3 * frame, 195), (16, 7), 0), (40,) * 3, -1, cv2.LINE_AA)
        return image

    write_video(tmp_path / "plate.mp4", map(picture, range(70)), 25)
    corners, grid = plate_corners(wells[[0, 2, 5, 3]], 2, 3), Grid(rows=2, columns=3)
    plate = Region(name="plate", shape="ellipse", points=corners, grid=grid, animals=1)
    with api.set_up(tmp_path / "plate.mp4", [(0, (67, 41, 11, 19))]) as project:
        write_layout(project, Layout(regions=(plate,)))
        rows, fence = api.track(project).rows(), fence_of(project)
    homes = {
        (a, fence.names[w])
        for a, w in zip(rows["animal"], fence.nearest(rows["centroid"]), strict=True)
    }
    assert sorted(homes) == [(1, "A1"), (2, "A2"), (3, "B1"), (4, "B2"), (5, "B3")]
    assert len(rows) == 5 * 70
