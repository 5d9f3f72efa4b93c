import subprocess
import sys

from typer.testing import CliRunner

from covey.app.cli import commands
from covey.core.formats.exporting import FORMATS
from covey.core.project import Project


def test_import_then_export(film, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))

    def covey(*words):
        program = [sys.executable, "-c", "from covey.app.cli import main; main()"]
        return subprocess.run([*program, *words], cwd=tmp_path, capture_output=True, text=True)

    (tmp_path / "theirs.txt").write_text("0,4,11,21,30,40\n1,4,12,21,30,40\n")
    importing = "import", "theirs.txt", "--video", film, "--project", "p.covey"
    refused = covey(*importing)
    assert (refused.returncode, refused.stderr[:13]) == (1, "covey: Line 1")
    said = covey(*importing, "--first-frame", "0").stdout
    assert said == "2 boxes in 1 track, on frames 0 to 1. Saved in p.covey.\n"
    exporting = "export", "p.covey", "--format", "mot-truth", "--out", "truth"
    assert "No frame is verified" in covey(*exporting, "--only-verified").stderr
    assert covey(*exporting, "--images").returncode == 0
    assert (tmp_path / "truth/gt/gt.txt").read_text().startswith("1,4,11.00,21.00,30.00,40.00,1,")
    assert len(list(tmp_path.glob("truth/img1/*.jpg"))) == 120
    assert [line.split()[0] for line in covey("formats").stdout.splitlines()] == list(FORMATS)


def test_tracking_again_without_an_example_leaves_imported_tracks_alone(flawed):
    before = len(flawed.rows())
    flawed.close()
    done = CliRunner().invoke(commands, ["track", str(flawed.path), "--again-from", "0"])
    assert "no example" in str(done.exception)
    with Project.open(flawed.path) as project:
        assert len(project.rows()) == before
