import signal
import subprocess
import sys

import pytest

from covey.app import cli
from covey.app.cli.terminal import INTERRUPTED
from covey.core.project import Project
from covey.core.settings import Settings, presets
from covey.core.tracking.body_tracker import BodyTracker


@pytest.fixture
def covey(monkeypatch, capsys, tmp_path):
    """Runs the command in a scratch folder. Gives its exit status or message, and its output."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["covey", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code, capsys.readouterr().out

    return run


@pytest.fixture
def track(film, drawn):
    return (
        "track",
        film,
        "--box",
        "0:{:.1f},{:.1f},{:.1f},{:.1f}".format(*drawn[1]),
        "--project",
        "p.covey",
    )


def test_files_are_joined_only_on_request_and_can_be_found_again(covey, track, film, tmp_path):
    for name in ("part2.mp4", "part10.mp4"):
        (tmp_path / name).write_bytes(film.read_bytes())
    both = "track", "part10.mp4", "part2.mp4", *track[2:], "--frames", "115:125"
    assert "add --join" in covey(*both)[0]
    assert covey(*both, "--join", "--fps", 0.01)[0] == 0
    (tmp_path / "away").mkdir()
    moved = [path.rename(tmp_path / "away" / path.name) for path in tmp_path.glob("*.mp4")]
    assert "add --video" in covey("track", "p.covey")[0]
    assert covey("track", "p.covey", "--video", moved[0])[0] == 0
    with Project.open("p.covey") as project:
        assert [path.name for path in project.footage.paths] == ["part2.mp4", "part10.mp4"]
        assert project.times_s[124] == pytest.approx(12400)


def test_track_export_evaluate(covey, track, film, tmp_path):
    options = "--animals", 5, "--frames", "10:60", "--set", "rho1=0.002", "--set", "KNN = 7"
    status, said = covey(*track, *options, "--mot", "a.txt")
    assert (status, "5 tracks over 50 frames" in said) == (0, True)
    with Project.open("p.covey") as project:
        assert project.settings_history() == {10: Settings(animals=5, rho1=0.002, knn=7)}
    assert covey("export", "p.covey", "--format", "mot", "--out", "b.txt")[0] == 0
    assert (tmp_path / "a.txt").read_text() == (tmp_path / "b.txt").read_text()
    assert (tmp_path / "a.txt").read_text().startswith("11,1,")
    said = covey("evaluate", "p.covey", "--truth", film.with_name("gt.txt"), "--body-length", 32)[1]
    scores = dict(line.split() for line in said.splitlines())
    assert scores.keys() >= {"MOTA", "MOTP", "recall", "precision", "MT", "ML", "switches", "HOTA"}
    assert scores["IDF1"] == "100.00"


def test_an_interrupted_run_carries_on_where_it_stopped(covey, track, monkeypatch):
    step = BodyTracker.step

    def interrupted(self, frame, *rest):
        if frame == 40:
            signal.raise_signal(signal.SIGINT)
        return step(self, frame, *rest)

    with monkeypatch.context() as patched:
        patched.setattr(BodyTracker, "step", interrupted)
        assert covey(*track)[0] == INTERRUPTED
    status, said = covey("track", "p.covey")
    assert (status, "5 tracks over 120 frames" in said) == (0, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--box", "900,10,30,30"], "lies off the 400×300 frame"),
        (["--box", "500:10,10,30,30"], "There is no frame 500"),
        (["--box", "10,10,30"], "--box must be"),
        (["--box", "10,10,nan,-4"], "at least 3 pixels"),
        (["--box", "20,20,30,30"], "only blank background"),
        (["--set", "rho1=-1"], "rho1 must be a number from 0 to 10, not -1"),
        (["--set", "knn=2.5"], "knn must be a whole number"),
        (["--set", "rho9=1"], "no setting 'rho9'"),
        (["--animals", "0"], "animals must be a whole number from 1"),
        (["--preset", "best"], "no preset 'best'"),
        (["--frames", "300:400"], "none of the video's 120"),
        (["--mot", "nowhere/a.txt"], "does not exist"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_nothing_behind(
    covey, track, tmp_path, words, cause
):
    message = covey(*track, *words)[0]
    assert cause in message
    assert "\n" not in message
    assert not list(tmp_path.iterdir())


def test_an_existing_project_is_not_replaced(covey, track, tmp_path):
    covey(*track, "--frames", ":5")
    before = (tmp_path / "p.covey").read_bytes()
    assert "already exists" in covey(*track)[0]
    assert (tmp_path / "p.covey").read_bytes() == before


def test_help_names_every_preset_and_setting(covey):
    assert all(name in "".join(covey("track", "--help")[1].split()) for name in presets())
    assert all(f"{name}=" in covey("settings")[1] for name in Settings.wordings())


def test_the_command_line_runs_without_qt(track, tmp_path):
    program = "import sys; sys.modules['PySide6'] = None; from covey.app.cli import main; main()"
    words = [sys.executable, "-c", program, *map(str, track), "--frames", ":8", "--mot", "a.txt"]
    subprocess.run(words, cwd=tmp_path, check=True)
    assert len((tmp_path / "a.txt").read_text().splitlines()) == 40
