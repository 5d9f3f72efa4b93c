import os
import subprocess
import sys
import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from covey.app import cli, errors
from covey.app.mishaps import Mishaps
from covey.core.project import Project

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack these")


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(errors, "log_path", lambda: tmp_path / "logs/covey.log")
    return errors.log_path()


def refusal(before="", **environment):
    unset = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_SESSION_TYPE"
    kept = {name: value for name, value in os.environ.items() if name not in unset}
    program = [sys.executable, "-c", f"{before}\nfrom covey.app.cli import main; main()"]
    done = subprocess.run(
        program, env=kept | environment, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, done.stderr[:7]) == (1, "covey: ")
    return done.stderr


@on_linux
def test_no_display_is_explained():
    assert "There is no display" in refusal()


@on_linux
def test_a_missing_library_is_named_with_what_to_install():
    lacking = """
import sys
class Finder:
    def find_spec(name, *_):
        if name == "PySide6.QtWidgets":
            raise ImportError("libEGL.so.1: cannot open shared object file")
sys.meta_path.insert(0, Finder)
"""
    said = refusal(lacking)
    assert "library libEGL.so.1" in said and "sudo apt install" in said and "libegl1" in said


def test_the_window_and_the_help_do_not_wait_for_the_engine():
    listing = "import sys, covey.app.cli, covey.app.main_window; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert not {"av", "cv2", "numba", "pyqtgraph", "scipy"} & set(loaded)


def test_an_unexpected_error_gets_one_dialog_and_a_log_and_loses_nothing(ready, log):
    mishaps = Mishaps(ready.window)
    for _ in range(3):
        thread = threading.Thread(target=mishaps.report, args=[KeyError("Zoë")])
        thread.start()
        thread.join()
    assert str(log) in ready.dialog(QMessageBox).text()
    assert len(ready.window.findChildren(QMessageBox)) == 1
    assert "KeyError: 'Zoë'" in log.read_text("utf-8")
    path = ready.window.project.path
    ready.window.close()
    with Project.open(path) as project:
        assert len(project.examples) == 1


def test_an_unexpected_error_in_a_command_gets_a_sentence_and_a_log(log, monkeypatch):
    monkeypatch.setattr(Project, "open", lambda _: 1 / 0)
    monkeypatch.setattr(sys, "argv", ["covey", "export", "a.covey", "--format=csv", "--out=a"])
    with pytest.raises(SystemExit, match=r"unexpected problem \(ZeroDivisionError"):
        cli.main()
    assert "Traceback" in log.read_text("utf-8")
