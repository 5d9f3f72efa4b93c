import re
import shutil
from pathlib import Path

from covey.core.settings import Settings, presets

DOCS = Path(__file__).parents[1] / "docs"


def test_the_python_example_runs(film, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(film.parent, tmp_path / "copy"))
    exec(re.search(r"```python\n(.*?)```", (DOCS / "command-line.md").read_text("utf-8"), re.S)[1])
    assert float(capsys.readouterr().out) > 95
    assert Path("beetles.csv").exists()


def test_every_setting_and_preset_is_documented():
    page = (DOCS / "parameters.md").read_text("utf-8")
    assert [name for name in [*Settings.wordings(), *presets()] if f"`{name}`" not in page] == []
