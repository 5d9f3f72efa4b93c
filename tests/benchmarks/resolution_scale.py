"""The time and memory of whole-video resolution, on made-up clues.

python tests/benchmarks/resolution_scale.py [ANIMALS [MINUTES]]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from muddles import muddle, rows_for, share_right

from covey.core.demo import DemoScene, write_demo
from covey.core.identity.resolution import resolve_identities
from covey.core.project.locating import open_or_create

FPS = 30


def main(animals=100, minutes=60):
    frames = 60 * FPS * minutes
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_or_create(write_demo(Path(scratch), DemoScene(frames=2))) as project,
    ):
        clues, truth = muddle(animals, frames, meets_every=5 * FPS, error_rate=0.05)
        # Only a fragment's first and last boxes are read, so the rest need not be stored.
        project.add_tracked(rows_for(animals, [0]), clues, frames, {})
        project.tracked.add(rows_for(animals, [frames - 1]))
        encounters = len(clues.encounters)
        del clues
        before = share_right(project.spans(), truth)
        start = time.perf_counter()
        for _ in resolve_identities(project, FPS):
            pass
        seconds = time.perf_counter() - start
        after = share_right(project.spans(), truth)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{encounters} encounters in {seconds:.0f} s, peak {peak_mb:.0f} MB;",
        f"right {before:.1%} -> {after:.1%}",
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
