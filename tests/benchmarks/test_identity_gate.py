"""A short guard on real footage, where the labelled clips are at hand."""

import os
from pathlib import Path

import pytest
from benchmarks.accuracy import score_clip

CLIPS = Path(os.environ.get("COVEY_CLIPS", Path(__file__).parents[3] / "shared/clips"))

pytestmark = pytest.mark.skipif(not CLIPS.is_dir(), reason="set COVEY_CLIPS to the labelled clips")


@pytest.mark.parametrize(
    ("clip", "count"),
    [("larvae", False), ("zebrafish8", False), ("zebrafish8", True), ("woodlice", False)],
)
def test_identities_hold_in_arenas(clip, count):
    scores = score_clip(CLIPS / clip, count=count)
    assert scores.idf1 >= 97
    assert scores.mota >= 98


def test_a_herd_is_followed_from_one_box(network):
    scores = score_clip(CLIPS / "deer")
    assert scores.hota >= 50
    assert scores.idf1 >= 62
