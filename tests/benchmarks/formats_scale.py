"""Time each export and import on 50 animals at 1080p: ten seconds, or an hour of 5.4 million boxes.

python tests/benchmarks/formats_scale.py small|hour [FORMAT ...]

Each runs as a command of its own, so its peak memory is its own. Linux only.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FRAMES = {"small": 300, "hour": 108_000}
IMPORTABLE = "csv", "mot", "mot-truth", "cvat", "coco"
ONLY_SMALL = "slp", "video", "yolo"  # pictures cost the same on every frame, and SLEAP has a limit


def timed(what, *words):
    program = [sys.executable, "-c", "from covey.app.cli import main; main()"]
    started = time.perf_counter()
    process = subprocess.Popen([*program, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s, cpu_s = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    figures = f"{wall_s:6.1f} s, {cpu_s:6.1f} s of CPU, {usage.ru_maxrss / 1024:5.0f} MB"
    print(f"{what:18}{'failed' if status else figures}", flush=True)


def main(folder, size, formats):
    maker = Path(__file__).with_name("hour.py")
    subprocess.run([sys.executable, maker, folder, str(FRAMES[size])], check=True)
    others = "via", "dlc", "summary", "review", "report", *ONLY_SMALL * (size == "small")
    for name in formats or (*IMPORTABLE, *others):
        out, back = folder / name, folder / "back.covey"
        timed(f"export {name}", "export", folder / "hour.covey", "--format", name, "--out", out)
        if name in IMPORTABLE:
            timed(
                f"import {name}", "import", out, "--video", folder / "hour.mp4", "--project", back
            )
            back.unlink(missing_ok=True)
        shutil.rmtree(out) if out.is_dir() else out.unlink(missing_ok=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1], sys.argv[2:])
