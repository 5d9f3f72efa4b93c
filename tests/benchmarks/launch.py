"""Time `covey --help`, and `covey` from its start to the window's first paint.

python tests/benchmarks/launch.py
"""

import statistics
import subprocess
import sys
import time

RUNS = 7
COVEY = "from covey.app.cli import main; main()"
QUIT_WHEN_PAINTED = """
import os
from PySide6.QtCore import QTimer
from covey.app.panels.welcome import Welcome
Welcome.paintEvent = lambda *_: QTimer.singleShot(0, lambda: os._exit(0))
"""


def seconds(*words):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", *words], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


if __name__ == "__main__":
    jobs = {"covey --help": [COVEY, "--help"], "launch to window": [QUIT_WHEN_PAINTED + COVEY]}
    for what, words in jobs.items():
        print(f"{what:18}{statistics.median(seconds(*words) for _ in range(RUNS)):5.2f} s")
