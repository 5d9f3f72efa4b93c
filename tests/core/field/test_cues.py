"""What the field's tracker makes of sizes, colours and pace."""

import numpy as np

from covey.core.field.colours import colour_bands
from covey.core.field.matching import match_gains
from covey.core.field.sizes import MOST_GROWTH, towards_neighbours
from covey.core.field.track import FieldTrack

COLOURS = np.ones((2, 4))


def test_sizes_lean_towards_neighbours_but_not_across_depth_or_at_the_edge():
    herd = [(100 * n, 300, 80, 60) for n in range(1, 5)]
    calf, far_off, cut_off = (520, 315, 40, 30), (300, 20, 20, 15), (0, 300, 30, 60)
    boxes = np.array([*herd, calf, far_off, cut_off], float)
    growth = towards_neighbours(boxes, np.ones(len(boxes)), (800, 600))
    np.testing.assert_allclose(growth[4:], [MOST_GROWTH, 0, 0], atol=1e-3)
    assert (np.abs(growth[:4]) < MOST_GROWTH / 2).all()


def test_an_animals_colours_hardly_depend_on_its_ground():
    def look(coat, ground):
        picture = np.full((100, 100, 3), ground, np.uint8)
        picture[20:80, 44:56] = coat  # half of what is sampled is ground
        return colour_bands(picture, np.array([[30.0, 20, 40, 60]]))[0]

    brown, black, grass, road = (120, 70, 40), (20, 20, 25), (70, 150, 50), (170, 170, 175)
    assert look(brown, grass) @ look(brown, road) > 0.9
    assert look(brown, grass) @ look(black, grass) < 0.6


def test_a_steady_walker_is_looked_for_beyond_the_post_that_flow_stuck_to():
    def at(x):
        return np.array([x, 50.0, 30, 80])

    track = FieldTrack(1, {0: at(0)}, COLOURS[0], 0, animal=1)
    for frame in range(1, 45):
        track.carry(frame, track.box, np.array([8.0 * (frame <= 40), 0]), trust=1)
        if frame % 4 == 0 and frame <= 40:
            track.correct(frame, at(8 * frame), COLOURS[0], sure=True)
            track.weigh(1, 1)
    paths = {n: np.array([at(8 * 44), at(8 * 36)]) for n in range(40, 45)}
    gains = match_gains([track], [40, 44], paths, np.ones(2), COLOURS)[0]
    assert gains[0] > 0.5 > 0 > gains[1]
