"""A run on a tiny scene, so that a person's first box waits for no import and no compiler."""

import tempfile
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from covey.core import api
from covey.core.boxes import as_boxes
from covey.core.demo import DemoScene, write_demo
from covey.core.field.colours import colour_bands
from covey.core.foreground.shrinking import shrunk

# Crowded enough for its beetles to touch.
SCENE = DemoScene(animals=4, frames=40, size_wh=(160, 128), body_px=32, leaves=False, seed=3)


def rehearsal() -> Generator[object, None, None]:
    """Load what tracking needs, and compile what is not yet cached. It can stop at any yield."""
    yield shrunk(SCENE.picture(0), 3)  # this scene is small enough as it is
    yield colour_bands(SCENE.picture(0), as_boxes(SCENE.truth()["box"][0]))  # the field's kernel
    with tempfile.TemporaryDirectory() as scratch:
        video, box = write_demo(Path(scratch), SCENE), SCENE.truth()["box"][0].tolist()
        with (
            api.set_up(video, [(0, box)], settings={"proposals": "foreground"}) as project,
            api.Engine(project) as engine,
        ):
            yield engine.method()
            yield engine.preview(0)
            with closing(engine.run()) as run:
                yield from run
            for proposals in ("windows", "background-model"):
                project.settings = project.settings.changed({"proposals": proposals})
                yield engine.preview(1)


def rehearse() -> None:
    deque(rehearsal(), 0)


if __name__ == "__main__":
    rehearse()
