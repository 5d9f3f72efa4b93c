"""Try a built bundle as a user would, by `python packaging/bundle/check.py dist/Covey`.

It runs with an empty path and home folder, so it can borrow nothing from this Python.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAMS = "covey-cli.exe", "Covey.app/Contents/MacOS/covey-cli", "covey"
DEMO_BOX = "670,295,41,28"
PATIENCE_S = 300


def check(program: Path, home: Path) -> None:
    hidden = ("PYTHON", "XDG_", "VIRTUAL_ENV", "LD_LIBRARY")
    environment = {name: to for name, to in os.environ.items() if not name.startswith(hidden)}
    environment |= {"PATH": str(home), "HOME": str(home), "QT_QPA_PLATFORM": "offscreen"}
    data = Path(os.environ["LOCALAPPDATA"], "Covey") if sys.platform == "win32" else home

    def covey(*words: object) -> str:
        print("covey", *words, flush=True)
        command = [str(word) for word in (program, *words)]
        return subprocess.check_output(command, cwd=home, env=environment, text=True)

    # The window makes the demo's project once it has drawn the scene.
    with subprocess.Popen([program, "demo"], env=environment) as window:
        deadline = time.monotonic() + PATIENCE_S
        while not (made := list(data.rglob("beetles.covey"))):
            assert window.poll() is None and time.monotonic() < deadline, "The demo did not open."
            time.sleep(1)
        time.sleep(10)
        window.kill()
    video, part = made[0].with_suffix(".mp4"), ("--box", DEMO_BOX, "--frames")
    covey("track", video, *part, "0:200", "--project", "a.covey")
    scores = covey("evaluate", "a.covey", "--truth", video.with_name("gt.txt")).split()
    assert float(scores[scores.index("IDF1") + 1]) > 90, scores
    for preset in ("luo-kim", "lu"):
        covey("track", video, *part, "0:8", "--project", f"{preset}.covey", "--preset", preset)
    for format in ("summary", "video", "yolo", "cvat"):
        covey("export", "a.covey", "--format", format, "--out", format)
    covey("import", "cvat", "--video", video, "--project", "b.covey")
    covey("batch", video, "--like", "a.covey", "--out", "batch")
    assert list(data.rglob("kernels/*/*.nbi")), "Compiled code was not kept."
    logs = [log.read_text("utf-8") for log in data.rglob("covey.log")]
    assert not logs, logs
    print("The bundle works.")


if __name__ == "__main__":
    found = next(path for name in PROGRAMS if (path := Path(sys.argv[1], name)).is_file())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        check(found.resolve(), Path(folder))
