import csv

import flaws
import numpy as np
import pytest
from simulated_user import SimulatedUser

from covey.core import api
from covey.core.boxes import Box, centres_xy
from covey.core.detection.candidates import Candidates
from covey.core.errors import CoveyError
from covey.core.evaluation import evaluate
from covey.core.project import Origin, Project, actions
from covey.core.project.edits import Naming
from covey.core.project.rows import make_rows
from covey.core.review import Answer, Kind, Review
from covey.core.review.passed_over import why_passed_over
from covey.core.video import open_video


def of_kind(review, kind):
    return [doubt for doubt in review.doubts() if doubt.kind is kind]


def test_each_planted_fault_is_listed_and_the_swap_comes_first(flawed):
    doubts = Review(flawed).doubts()
    assert {(d.kind, d.animals) for d in doubts} == {
        (Kind.JUMP, (1, 2)),
        (Kind.GAP, (3,)),
        (Kind.DEATH, (4,)),
        (Kind.FALSE_TRACK, (flaws.FALSE_TRACK,)),
    }
    assert (doubts[0].kind, doubts[0].frame) == (Kind.JUMP, flaws.SWAPPED_AT)


def test_each_answer_shrinks_the_list_and_undo_restores_it(flawed, scene):
    review = Review(flawed)
    before = review.doubts()
    for kind, answer in (
        (Kind.JUMP, Answer.SWAPPED),
        (Kind.FALSE_TRACK, Answer.NOT_AN_ANIMAL),
        (Kind.GAP, Answer.SAME),
        (Kind.DEATH, Answer.SAME),
    ):
        flawed.do(review.answer(of_kind(review, kind)[0], answer))
        assert not of_kind(review, kind)
    scores = evaluate(flawed.rows(), scene.truth())
    assert (scores.switches, scores.precision, review.doubts()) == (0, 100, [])
    while flawed.undo():
        pass
    assert review.doubts() == before


def test_verified_frames_raise_no_doubt(flawed):
    flawed.do(actions.verify(flawed, [], 0, flawed.frame_count))
    assert Review(flawed).doubts() == []


def test_an_answer_that_lacks_an_animal_asks_for_it(flawed):
    review = Review(flawed)
    with pytest.raises(CoveyError, match="Shift-click the animal that 4 really is"):
        review.answer(of_kind(review, Kind.DEATH)[0], Answer.SWAPPED)


@pytest.mark.parametrize("seed", range(5))
def test_an_item_is_a_moment_however_crowded_the_tracks(film, tmp_path, seed):
    random = np.random.default_rng(seed)
    frames, animals = np.indices((120, 14)).reshape(2, -1)
    walks = 130 + random.normal(0, 6, (120, 14, 2)).cumsum(0).reshape(-1, 2) % 90
    rows = make_rows(
        frames, animals + 1, np.hstack([walks, np.full_like(walks, 30)]), Origin.IMPORTED
    )
    with open_video(film) as video, Project.create(tmp_path / "crowd.covey", video) as project:
        project.add_imported(rows[random.random(len(rows)) > 0.01], {})
        review = Review(project)
        doubts = review.doubts()
        assert len(doubts) > 10
        assert all(0 <= d.start <= d.frame < d.stop <= 120 and len(d.animals) <= 5 for d in doubts)
        assert [d.weight for d in doubts] == sorted((d.weight for d in doubts), reverse=True)
        for _ in range(5):
            project.do(review.answer(asked := doubts[0], Answer.SAME))
            doubts = review.doubts()
            assert asked not in doubts


def test_the_simulated_user_mends_everything_in_an_action_a_fault(flawed, scene):
    user = SimulatedUser(flawed, scene.truth(), scene.body_px)
    while user.scores().idf1 < 100 and user.act():
        pass
    user.follower.close()
    assert (user.scores().idf1, user.counts.total()) == (100, 4)


def test_the_list_exports_with_frames_from_zero(flawed, tmp_path):
    api.export(flawed, "review", tmp_path / "doubts.csv")
    table = list(csv.DictReader((tmp_path / "doubts.csv").read_text().splitlines()))
    assert [row["rank"] for row in table] == ["1", "2", "3", "4"]
    assert (table[0]["kind"], table[0]["ids"]) == ("jump", "1 2")
    assert int(table[0]["start_frame"]) < flaws.SWAPPED_AT < int(table[0]["end_frame"])


def test_the_report_gives_origins_doubts_and_both_papers(flawed, tmp_path):
    flawed.do(actions.place_box(flawed, 0, 1, Box(10, 10, 20, 20)))
    flawed.do(actions.name(flawed, 1, Naming(name="<b>")))
    api.export(flawed, "report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    for part in (
        "Drawn</td><td>0.2% (1)",
        "a track has a gap (1)",
        f"The video has {flawed.frame_count} frames",
        "Luo and Kim 2013",
        "Lu et al. 2013",
        "in 1 step",
    ):
        assert part in page
    assert "<b>" not in page


def test_why_an_animal_was_passed_over(project):
    api.track(project)
    box = project.rows_at(10)["box"][0]
    free = np.array([[20.0, 20, 30, 30]])

    def why(place, score=None):
        seen = Candidates() if score is None else Candidates(place[None], np.array([score]))
        return why_passed_over(project, 10, tuple(centres_xy(place)), seen)

    assert "nothing of an animal's size stands out" in why(free[0])
    assert "scores -0.30, and Strictness asks for 0.20" in why(free[0], -0.3)
    assert "not seen for long enough" in why(free[0], 0.9)
    project.settings = project.settings.changed({"animals": 5})
    assert "all 5 that you gave" in why(free[0], 0.9)
    project.do(actions.delete(project, 1, 10, 11))
    assert "one of your corrections" in why(box)
    project.do(actions.deny(project, 10, Box(*free[0])))
    assert "You marked this" in why(free[0], 0.9)


def test_a_swap_mended_by_hand_leaves_the_list_and_one_merely_nudged_does_not(flawed):
    review = Review(flawed)
    for frame in (5, 115):
        for row in flawed.rows_at(frame)[:2]:
            box = Box(*row["box"] + (2, 0, 0, 0))
            flawed.do(actions.place_box(flawed, frame, row["animal"], box, fade_s=0.5))
    assert len(of_kind(review, Kind.JUMP)) == 1
    flawed.do(actions.swap(flawed, flaws.SWAPPED_AT, 1, 2))
    assert not of_kind(review, Kind.JUMP)


def test_a_jump_is_no_doubt_where_an_animal_has_its_arena_to_itself(film, tmp_path):
    frames = np.arange(120)
    boxes = np.column_stack([20 + 60 * (frames >= 50), np.full((120, 3), 20)])
    with open_video(film) as video, Project.create(tmp_path / "well.covey", video) as project:
        project.add_imported(make_rows(frames, 1, boxes, Origin.IMPORTED), {})
        assert len(of_kind(Review(project), Kind.JUMP)) == 1
        well = api.Region(name="well", points=((0, 0), (150, 100)))
        api.write_layout(project, api.Layout(regions=(well,)))
        assert Review(project).doubts() == []
