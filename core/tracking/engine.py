"""The pipeline that the window, the command line and Python callers all drive."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from itertools import count
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from covey.core.project import ROW, Project
from covey.core.settings import Settings
from covey.core.tracking.probe import Probe
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Method, Numbering, Tracker

STORE_EVERY_S = 0.25


class Engine:
    """Tracks one project's video. Use it from one thread; the project may be shared."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._video = project.open_video()
        self._probe = Probe(self._video)
        self._paused: tuple[tuple[object, ...], Tracker] | None = None

    def close(self) -> None:
        self._video.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def method(self) -> Method:
        """The method for the project's examples and settings, taught again if they changed."""
        project = self._project
        return self._probe.method(project.examples, project.settings, project.frames)

    def preview(self, frame: int) -> FrameResult:
        """What the present examples and settings make of one frame. Nothing is stored.

        Where the frame before has boxes, the trackers take one step from them.
        """
        with threadpool_limits(1, "blas"):
            method, settings = self.method(), self._project.settings
            before = self._project.rows_at(frame - 1)
            if not len(before):
                return method.detect(frame, self._video.read(frame), settings)
            tracker = method.tracker(Numbering.above(before["animal"].max()), explain=True)
            tracker.take_over(self._video.read(frame - 1), before, settings)
            return tracker.step(frame, self._video.read(frame), settings)

    def run(self) -> Generator[FrameResult, None, None]:
        """Track from where the project stopped, yielding each frame.

        Close the generator to pause: all that was yielded is then stored. A change to the
        project's settings or examples applies from the next frame.
        """
        # The matrices are small, and a second BLAS thread would only fight the decoder's.
        with threadpool_limits(1, "blas"):
            while self._project.next_frame < self._project.frames.stop:
                yield from self._run_with(self.method())

    def _run_with(self, method: Method) -> Generator[FrameResult, None, None]:
        project = self._project
        frames = range(project.next_frame, project.frames.stop)
        tracker = self._tracker_at(frames.start, method)
        recorder = _Recorder(project)
        try:
            with closing(self._video.stream(frames)) as pictures:
                for frame, picture in pictures:
                    settings = project.settings
                    if not self._probe.still_serves(project.examples, settings):
                        return
                    self._paused = None  # a tracker that fails in mid-step cannot go on
                    result = tracker.step(frame, picture, settings)
                    recorder.add(result, settings)
                    self._paused = ((), tracker)
                    yield self._as_corrected(result)
        finally:
            recorder.store()
            if self._paused:
                self._paused = self._situation(method), tracker

    def _situation(self, method: Method) -> tuple[object, ...]:
        """All that must be unchanged for a paused tracker to carry on."""
        frame = self._project.next_frame
        last = self._project.rows_at(frame - 1)
        return method, frame, last["fragment"].tolist()

    def _tracker_at(self, frame: int, method: Method) -> Tracker:
        project = self._project
        if self._paused and self._paused[0] == self._situation(method):
            return self._paused[1]
        self._paused = None
        fragments = count(project.tracked.last_fragment() + 1)
        tracker = method.tracker(Numbering(project.unused_animals(), fragments))
        before = project.rows_at(frame - 1)
        if len(before):
            before["animal"] = project.overlay.tracked_as(frame - 1, before["animal"])
            tracker.take_over(self._video.read(frame - 1), before, project.settings)
        return tracker

    def _as_corrected(self, result: FrameResult) -> FrameResult:
        overlay, frame = self._project.overlay, result.frame
        tracked_as = np.array(list(result.trackers), int)
        animals = overlay.shown_as(np.full(len(tracked_as), frame), tracked_as).tolist()
        trackers = dict(zip(animals, result.trackers.values(), strict=True))
        return replace(result, rows=overlay.apply(result.rows, frame, frame + 1), trackers=trackers)


class _Recorder:
    """Writes results to the project a few times a second."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._rows = [np.empty(0, ROW)]
        self._used: dict[int, Settings] = {}
        self._settings = next(reversed(project.settings_history().values()), None)
        self._next_frame = project.next_frame
        self._stored_at = time.monotonic()

    def add(self, result: FrameResult, settings: Settings) -> None:
        self._rows += [result.earlier_rows, result.rows]
        self._next_frame = result.frame + 1
        if settings != self._settings:
            self._used[result.frame] = self._settings = settings
        if time.monotonic() - self._stored_at > STORE_EVERY_S:
            self.store()

    def store(self) -> None:
        self._project.add_tracked(np.concatenate(self._rows), self._next_frame, self._used)
        self._rows, self._used, self._stored_at = [np.empty(0, ROW)], {}, time.monotonic()
