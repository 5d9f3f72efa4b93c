import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from covey.app.cli import commands
from covey.core.settings import Settings, presets

DOCS = Path(__file__).parents[1] / "docs"


def test_the_python_examples_run(film, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(film.parent, tmp_path / "copy"))
    exec("".join(re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.S)))
    assert float(capsys.readouterr().out.split()[0]) > 95
    assert Path("beetles.csv").exists()


def test_the_command_lines_examples_run(film, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(film.parent, tmp_path / "copy"))
    Path("beetles.mp4").rename("trial.mp4")
    page = (DOCS / "command-line.md").read_text("utf-8")
    lines = re.findall(r"^covey (.*)", page, re.M)
    for line in lines:
        assert CliRunner().invoke(commands, shlex.split(line, comments=True)).exit_code == 0, line
    assert len(lines) > 3


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *DOCS.glob("*.md")], ids=lambda p: p.name
)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_every_setting_and_preset_is_documented():
    page = (DOCS / "parameters.md").read_text("utf-8")
    assert [name for name in [*Settings.wordings(), *presets()] if f"`{name}`" not in page] == []
