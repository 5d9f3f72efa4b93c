"""The pipeline that the window, the command line and Python callers all drive."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Self

import numpy as np
from threadpoolctl import ThreadpoolController

from covey.core.engine.feeding import foreseen
from covey.core.engine.probe import Probe
from covey.core.engine.recorder import Recorder
from covey.core.identity.resolution import resolve_identities
from covey.core.network import weights
from covey.core.project import ROW, Example, Project
from covey.core.project.lessons import lessons
from covey.core.regions.fence import fence_of
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Method, Numbering, Tracker


class Engine:
    """Tracks one project's video. Use it from one thread; the project may be shared.

    `get_network` installs the pretrained network if footage turns out to need it, or raises a
    `CoveyError` to do without.
    """

    def __init__(
        self, project: Project, get_network: Callable[[], None] = weights.download
    ) -> None:
        self._project = project
        self._video = project.open_video()
        self._probe = Probe(self._video, get_network)
        # Each change of a setting previews the same two frames, and stepping back is slow.
        self._previewed = lru_cache(2)(self._video.read)
        self._paused: tuple[tuple[object, ...], Tracker] | None = None
        self._lessons: list[Example] = []
        self._pools = ThreadpoolController()
        self.explains = False
        """Whether `run` solves every animal's tracker for show. It does not change the tracks."""

    def close(self) -> None:
        self._video.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def method(self) -> Method:
        """The method for the project's examples and settings, taught again if they changed.

        Drawn and verified boxes teach too. They are taken here, so not in the middle of a run.
        """
        project = self._project
        self._lessons = lessons(project)
        with self._one_blas_thread():
            return self._probe.method(
                self._examples, project.settings, project.frames, fence_of(project)
            )

    def preview(self, frame: int) -> FrameResult:
        """What the present examples and settings make of one frame. Nothing is stored.

        Where the frame before has boxes, the trackers take one step from them.
        """
        method, settings = self.method(), self._project.settings
        before = self._project.rows_at(frame - 1)
        with self._one_blas_thread():
            if not len(before):
                return method.detect(frame, self._previewed(frame), settings)
            tracker = method.tracker(Numbering.above(before))
            tracker.take_over(frame - 1, self._previewed(frame - 1), before, before[:0])
            return tracker.step(frame, self._previewed(frame), settings, explain=True)

    def run(self) -> Generator[FrameResult, None, None]:
        """Track from where the project stopped, yielding each frame. Follow it with `settle`.

        Close the generator to pause: all that was yielded is then stored. A change to the
        project's settings, examples or arenas applies from the next frame.
        """
        while self._project.next_frame < self._project.frames.stop:
            method = self.method()
            with self._one_blas_thread():
                yield from self._run_with(method)

    def settle(self) -> Iterator[float]:
        """Resolve identities over all that is tracked, if due. Yields the share done."""
        if self._project.settings.resolve and self._project.census is None:
            self._paused = None  # its identities are about to change
            with self._one_blas_thread():
                yield from resolve_identities(self._project, self._video.pace_fps)

    @property
    def _examples(self) -> list[Example]:
        return self._project.examples + self._lessons

    def _one_blas_thread(self) -> AbstractContextManager[object]:
        """The matrices are small, so a second thread would only fight the decoder's."""
        return self._pools.limit(limits=1, user_api="blas")

    def _run_with(self, method: Method) -> Generator[FrameResult, None, None]:
        project = self._project
        project.fix_settled()
        frames = range(project.next_frame, project.frames.stop)
        tracker, recorder = self._tracker_at(frames.start, method), Recorder(project)
        self._paused, intact = None, True
        checked: object = None
        try:
            with closing(foreseen(self._video, frames, tracker)) as pictures:
                for frame, picture in pictures:
                    settings = project.settings
                    if checked != (checked := (project.database.writes, settings)):
                        fence = fence_of(project)
                        if not self._probe.still_serves(self._examples, settings, fence):
                            return
                    intact = False  # a tracker that fails in mid-step cannot go on
                    result = tracker.step(frame, picture, settings, self.explains)
                    recorder.add(result, settings)
                    intact = True
                    yield self._as_corrected(result)
        finally:
            recorder.store(tracker.flush() if intact else None)
            self._paused = (self._situation(method), tracker) if intact else None

    def _situation(self, method: Method) -> tuple[object, ...]:
        """All that must be unchanged for a paused tracker to carry on."""
        frame = self._project.next_frame
        last = np.sort(self._project.rows_at(frame - 1), order="fragment")
        return method, frame, last["fragment"].tolist(), last["box"].tolist()

    def _tracker_at(self, frame: int, method: Method) -> Tracker:
        project = self._project
        if self._paused and self._paused[0] == self._situation(method):
            return self._paused[1]
        fragments = count(project.tracked.last_fragment() + 1)
        tracker = method.tracker(Numbering(project.new_animal, fragments))
        if frame > project.frames.start:
            last = self._last_rows(frame)
            last["animal"] = project.overlay.renaming.tracked_as(frame - 1, last["animal"])
            in_view = last["frame"] == frame - 1
            tracker.take_over(frame - 1, self._video.read(frame - 1), last[in_view], last[~in_view])
        return tracker

    def _last_rows(self, frame: int) -> np.ndarray:
        """Each animal's last box before a frame, as corrected."""
        spans = self._project.spans()
        last_frames = {
            animal: stop - 1 for _, animal, start, stop in spans.tolist() if start < frame
        }
        found = [np.empty(0, ROW)]
        for animal, last_frame in last_frames.items():
            rows = self._project.rows_at(min(last_frame, frame - 1))
            found.append(rows[rows["animal"] == animal])
        return np.concatenate(found)

    def _as_corrected(self, result: FrameResult) -> FrameResult:
        overlay, frame = self._project.overlay, result.frame
        rows = overlay.apply(result.rows, frame, frame + 1)
        if not result.trackers:
            return replace(result, rows=rows)
        tracked_as = np.array(list(result.trackers), int)
        animals = overlay.renaming.shown_as(np.full(len(tracked_as), frame), tracked_as).tolist()
        trackers = dict(zip(animals, result.trackers.values(), strict=True))
        return replace(result, rows=rows, trackers=trackers)
