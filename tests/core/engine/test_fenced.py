from contextlib import closing
from itertools import count, islice

import numpy as np
import pytest

from covey.core import api
from covey.core.detection.candidates import Candidates
from covey.core.engine.fenced import FencedMethod
from covey.core.errors import CoveyError
from covey.core.evaluation import evaluate
from covey.core.identity.resolution import resolve_identities
from covey.core.project import ROW, Origin
from covey.core.project.clues import Clues, Encounter, Look, Renaming
from covey.core.project.rows import make_rows
from covey.core.regions.fence import NOWHERE, Fence, fence_of
from covey.core.regions.layout import Layout, write_layout
from covey.core.regions.shapes import Region
from covey.core.settings import Settings
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Numbering


def halves(width, height, animals=None):
    return (
        Region(name="left", points=((0, 0), (width / 2, height)), animals=animals),
        Region(name="right", points=((width / 2, 0), (width, height)), animals=animals),
    )


class Scripted:
    """A method that reports `places[frame][animal]`, as x or as x and a confidence."""

    summary = ""

    def __init__(self, places, clues=None, revises=0):
        self.places, self.clues, self.revises = places, clues or {}, revises

    def tracker(self, numbering):
        return self

    def rows(self, frame):
        seen = {a: np.append(x, 0.9)[:2] for a, x in self.places[frame].items()}
        boxes = [(x - 5, 45, 10, 10) for x, _ in seen.values()]
        rows = make_rows(frame, list(seen), boxes, Origin.DETECTED)
        rows["fragment"], rows["confidence"] = list(seen), [c for _, c in seen.values()]
        return rows

    def step(self, frame, picture, settings, explain=False):
        start = max(frame - self.revises, 0)
        return FrameResult(
            frame,
            picture,
            Candidates(),
            Candidates(),
            self.rows(frame),
            earlier_rows=np.concatenate([np.empty(0, ROW), *map(self.rows, range(start, frame))]),
            revised_from=start if self.revises else None,
            clues=self.clues.get(frame, Clues()),
        )


def fenced(method, regions, total=None):
    animals, stored, clues = count(1), np.empty(0, ROW), Clues()
    numbering = Numbering(lambda _: next(animals), count(1))
    tracker = FencedMethod(method, Fence(regions, (200, 100)), 10).tracker(numbering)
    for frame in range(len(method.places)):
        result = tracker.step(frame, None, Settings(animals=total))
        if result.revised_from is not None:
            stored = stored[stored["frame"] < result.revised_from]
        stored = np.concatenate([stored, result.earlier_rows, result.rows])
        clues.extend(result.clues)
    return stored, clues


@pytest.mark.parametrize("revises", [0, 7])
@pytest.mark.parametrize("seed", range(4))
def test_whatever_a_method_reports_the_arenas_hold(seed, revises):
    random = np.random.default_rng(seed)
    walks = 100 + 95 * np.sin(random.normal(0, 0.15, (120, 7)).cumsum(0) + random.random(7) * 6)
    sure = random.random(7)
    places = [
        {a + 1: (x, sure[a]) for a, x in enumerate(xs) if random.random() > 0.1} for xs in walks
    ]
    regions = (*halves(200, 100, 2), Region(name="x", role="ignore", points=((20, 0), (40, 100))))
    rows, _ = fenced(Scripted(places, revises=revises), regions, total=3)
    arenas = Fence(regions, (200, 100)).arena_at(rows["centroid"])
    assert len(rows) > 200
    assert NOWHERE not in arenas
    assert len(set(zip(rows["animal"], arenas, strict=True))) == len(set(rows["animal"])) <= 4
    assert len(np.unique(rows[["frame", "animal"]])) == len(rows)
    assert np.bincount(rows["frame"]).max() <= 3
    for fragment in np.unique(rows["fragment"]):
        own = rows[rows["fragment"] == fragment]
        assert (np.diff(own["frame"]) == 1).all()
        assert len(set(own["animal"])) == 1


def test_tracks_that_change_places_over_a_wall_leave_each_identity_at_home():
    places = [{1: 95, 2: 105}] * 3 + [{1: 105, 2: 95}] * 3
    rows, _ = fenced(Scripted(places), halves(200, 100, 1))
    assert len(rows) == 12
    assert (rows["animal"] == np.where(rows["centroid"][:, 0] < 100, 1, 2)).all()


def test_an_animal_takes_its_well_from_a_speck_and_keeps_it_while_hidden():
    speck = {1: (20, 0.7)}
    walking = [speck | {2: (40 + 2 * step, 0.8)} for step in range(20)]
    places = [speck] * 3 + walking + [speck] * 5 + [speck | {3: (80, 0.8)}]
    rows, _ = fenced(Scripted(places), halves(200, 100, 1))
    assert set(rows["animal"]) == {1}
    late = rows[rows["frame"] > 12]
    assert late["frame"].tolist() == [*range(13, 23), 28]
    assert (late["centroid"][:, 0] > 40).all()


def test_clues_follow_the_stored_fragments_and_stop_at_walls():
    said = Clues(
        looks=[Look(9, 0, 3, np.zeros(2))],
        encounters=[Encounter(2, 8, 9, -1.0), Encounter(2, 7, 8, 1.0)],
        renamings=[Renaming(8, 2, 9), Renaming(9, 2, 8)],
    )
    method = Scripted([{7: 90, 8: 110, 9: 120}] * 5, {4: said})
    _, clues = fenced(method, halves(200, 100))
    assert [look.fragment for look in clues.looks] == [3]
    assert clues.encounters == [Encounter(2, 2, 3, -1.0)]
    assert clues.renamings == [Renaming(2, 2, 3), Renaming(3, 2, 2)]


@pytest.mark.parametrize(("preset", "frames"), [("auto", 120), ("lu", 60), ("luo-kim", 12)])
def test_every_method_keeps_to_the_arenas_across_a_pause(
    film, drawn, scene, tmp_path, preset, frames
):
    options = {"project": tmp_path / "p.covey", "preset": preset, "frames": slice(frames)}
    with api.set_up(film, [drawn], **options) as project:
        ignored = Region(name="top", role="ignore", points=((0, 0), (400, 60)))
        write_layout(project, Layout(regions=(*halves(*scene.size_wh, 2), ignored)))
        with api.Engine(project) as engine, closing(engine.run()) as results:
            list(islice(results, frames // 2))
        rows = api.track(project).rows()
        arenas = fence_of(project).arena_at(rows["centroid"])
    assert set(rows["frame"]) == set(range(frames))
    assert NOWHERE not in arenas[rows["origin"] != Origin.INTERPOLATED]
    homes = set(zip(rows["animal"][arenas >= 0], arenas[arenas >= 0], strict=True))
    assert len(homes) == len(set(rows["animal"])) <= 4


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("animals", [None, 2])
def test_resolution_keeps_identities_in_their_arenas(project, seed, animals):
    """Short tracks along a shared wall, whose boxes lean over it."""
    random, regions = np.random.default_rng(seed), halves(200, 100, animals)
    walks = 100 + 30 * np.sin(random.normal(0, 0.2, (120, 4)).cumsum(0) + random.random(4) * 6)
    places = [{a + 1: x for a, x in enumerate(xs) if random.random() > 0.1} for xs in walks]
    rows, clues = fenced(Scripted(places), regions)
    rows["box"][:, 0] += random.uniform(-4, 4, len(rows))
    write_layout(project, Layout(regions=regions))
    project.add_tracked(rows, clues, 120, {})
    list(resolve_identities(project, 25))
    settled = project.rows()
    arenas = fence_of(project).arena_at(settled["centroid"])
    homes = set(zip(settled["animal"], arenas, strict=True))
    assert len(settled) > 0.9 * len(rows)
    assert len(homes) == len(set(settled["animal"]))
    assert animals is None or np.bincount([arena for _, arena in homes]).max() <= animals


def test_an_arena_round_all_the_animals_costs_no_accuracy(project, scene):
    everything = Region(name="all", points=((0, 0), scene.size_wh), animals=scene.animals)
    write_layout(project, Layout(regions=(everything,)))
    result = evaluate(api.track(project).rows(), scene.truth(), scene.body_px)
    assert (result.tracks, result.switches) == (scene.animals, 0)
    assert result.idf1 > 99


def test_an_example_that_is_ignored_is_explained(project, drawn):
    x, y, w, h = drawn[1]
    over = Region(name="over", role="ignore", points=((x, y), (x + w, y + h)))
    write_layout(project, Layout(regions=(over,)))
    with pytest.raises(CoveyError, match="No example lies"):
        api.track(project)


def test_ignoring_the_whole_picture_is_explained(project):
    everything = Region(name="all", role="ignore", points=((0, 0), project.size_wh))
    write_layout(project, Layout(regions=(everything,)))
    with pytest.raises(CoveyError, match="none of the picture"):
        api.track(project)
