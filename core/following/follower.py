"""Running pursuits on one project's video."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from covey.core.engine.probe import Probe
from covey.core.errors import CoveyError
from covey.core.following.film import Film
from covey.core.following.paths import ByCorrelation, ByMethod, Path
from covey.core.following.pursuit import Pursuit
from covey.core.project import Project
from covey.core.tracking.body_tracker import BodyMethod


class Follower:
    """It reads the video by itself, so it works while tracking runs. Use it from one thread."""

    def __init__(self, project: Project) -> None:
        self._project, self._video = project, project.open_video()
        self._film = Film(self._video)
        self._by_correlation = ByCorrelation(project, self._film)

    def close(self) -> None:
        self._video.close()

    def run(self, pursuit: Pursuit, go_on: Callable[[int], bool] = lambda _: True) -> None:
        pursuit.run([*self._by_foreground(), self._by_correlation], go_on)

    def _by_foreground(self) -> list[Path]:
        project = self._project
        if not project.camera.is_recorded:
            with suppress(CoveyError):  # imported tracks come without examples
                method = self._probe.method(project.examples, project.settings, project.frames)
                if isinstance(method, BodyMethod):
                    return [ByMethod(project, self._film, method)]
        return []

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self._video, _do_without_network)


def _do_without_network() -> None:
    raise CoveyError("Following one animal needs no network.")
