import csv

import numpy as np
import pytest

from covey.core.boxes import Box
from covey.core.errors import CoveyError
from covey.core.formats import export
from covey.core.formats.mot import read_mot
from covey.core.project import actions

CLEAN = "1,1,10.5,20,30,40,1,1,1\n2,1,11,21,30,40,0,1,1\n"


def test_mot_counts_from_one_and_reads_back(lanes, tmp_path):
    lanes.do(actions.delete(lanes, 2, 0, 4))
    export(lanes, "mot", tmp_path / "out.txt")
    assert (
        (tmp_path / "out.txt")
        .read_text()
        .startswith("1,1,1.00,1.00,20.00,20.00,1.000,-1,-1,-1\n1,3,")
    )
    for column in ("frame", "animal", "box"):
        np.testing.assert_array_equal(read_mot(tmp_path / "out.txt")[column], lanes.rows()[column])


def test_csv_has_times_origins_and_blanks_for_the_unknown(lanes, tmp_path):
    lanes.do(actions.place_box(lanes, 5, 1, Box(1.5, 2, 10, 20)))
    export(lanes, "csv", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert len(rows) == 90
    assert (
        ",".join(rows[15].values()) == "5,0.2000,1,1.50,2.00,10.00,20.00,6.50,12.00,,1.000,drawn,1"
    )


def test_an_export_never_replaces_a_video_or_a_project(lanes, film, tmp_path):
    other = tmp_path / "other.mp4"
    other.write_bytes(film.read_bytes())
    for precious in (film, other, lanes.path):
        with pytest.raises(CoveyError, match=precious.name):
            export(lanes, "csv", precious)
    assert other.read_bytes() == film.read_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "Trial 4\n\nframe,id,x,y,w,h,flag,class,seen\n" + CLEAN + ",,,,\n",
    ],
)
def test_truth_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "gt.txt").write_bytes(text.encode())
    rows = read_mot(tmp_path / "gt.txt")
    assert rows[["frame", "animal", "confidence"]].tolist() == [(0, 1, 1), (1, 1, 0)]
    assert rows["box"].tolist() == [[9.5, 19, 30, 40], [10, 20, 30, 40]]


def test_a_bad_line_of_truth_is_named(tmp_path):
    (tmp_path / "gt.txt").write_text(CLEAN + "3,1,eleven,21,30,40\n")
    with pytest.raises(CoveyError, match="Line 3"):
        read_mot(tmp_path / "gt.txt")
