"""A run on a tiny scene, so that a person's first box waits for no import and no compiler."""

import tempfile
from pathlib import Path

from covey.core import api
from covey.core.demo import DemoScene, write_demo
from covey.core.foreground.shrinking import shrunk

# Crowded enough for its beetles to touch.
SCENE = DemoScene(animals=4, frames=40, size_wh=(160, 128), body_px=32, leaves=False, seed=3)


def rehearse() -> None:
    """Load what tracking needs. Kernels that are not yet in numba's cache are compiled."""
    shrunk(SCENE.picture(0), 3)  # this scene is small enough as it is
    with tempfile.TemporaryDirectory() as scratch:
        video, box = write_demo(Path(scratch), SCENE), SCENE.truth()["box"][0].tolist()
        with api.set_up(video, [(0, box)], settings={"proposals": "foreground"}) as project:
            api.track(project)
            with api.Engine(project) as engine:
                for proposals in ("windows", "background-model"):
                    project.settings = project.settings.changed({"proposals": proposals})
                    engine.preview(1)


if __name__ == "__main__":
    rehearse()
