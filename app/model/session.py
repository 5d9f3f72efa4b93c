"""One open project: the frame on show, the selection, and the state of tracking."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from covey.app.model.overlays import Overlays
from covey.app.model.playhead import Playhead
from covey.app.model.worker import State, Worker
from covey.core.boxes import Box
from covey.core.errors import CoveyError
from covey.core.project import ROW, Example, Project
from covey.core.project.edits import Naming
from covey.core.review import Doubt
from covey.core.review.passed_over import why_passed_over
from covey.core.review.spot_check import Sample
from covey.core.settings import Settings
from covey.core.tracking.results import FrameResult

LIVE_REFRESH_MS = 60, 160
LIVE_SHARE = 0.08  # of the time, which showing live frames may take from tracking
TRACKS_REFRESH_MS = 500
MOST_TRAIL_FRAMES = 600
SHORTEST_LOOP_S = 2.0

Pick = int | Example | Box
"""Something that can be selected: an animal, an example, or a detection that has no track."""


@dataclass(frozen=True)
class Moment:
    """Some frames, and the animals or the place on them, that a question is `about`."""

    start: int
    stop: int
    animals: tuple[int, ...]
    about: Doubt | Sample | None
    """None once the question is settled."""
    box: Box | None = None


class Session(QObject):
    """Widgets observe this, and never each other. It belongs to the main thread."""

    view_changed = Signal()
    """The frame, its boxes, the selection or the overlays."""
    tracks_changed = Signal()
    marks_changed = Signal()
    """The doubts or the chosen frames."""
    moment_changed = Signal()
    settings_changed = Signal()
    state_changed = Signal()
    reported = Signal(str)
    """What was just done."""
    noticed = Signal(str)
    """Why something could not be done."""
    failed = Signal(str)

    def __init__(self, project: Project, get_network: Callable[[], None]) -> None:
        super().__init__()
        video = project.open_video()
        self.project, self.fps = project, video.pace_fps
        self.frame = 0
        """The one on show, which trails the playhead's while that is read."""
        self.picture = np.zeros((*project.size_wh[::-1], 3), np.uint8)
        self.has_picture = False
        self.rows = self.trails = project.rows(0, 0)
        self.spans = project.spans()
        self.insight: FrameResult | None = None
        """The engine's evidence on the frame on show."""
        self.awaits_preview = False
        self.trying_out = False
        """Whether settings or examples have changed since this tracked frame came on show."""
        self.method_summary = ""
        self.selection: list[Pick] = []
        self.chosen_frames: range | None = None
        self.doubts: list[Doubt] = []
        self.moment: Moment | None = None
        self.pursued: list[tuple[int, Box]] = []
        """The boxes that are still being followed, each with its frame."""
        self.names = project.names
        self.prompt = ""
        """What a tool in use asks for, which the banner shows before any other advice."""
        self.overlays = Overlays()
        self.state, self.follows = State.IDLE, False

        self.playhead, self.worker = Playhead(video), Worker(project, get_network)
        self.playhead.sought.connect(self._follow_playhead)
        self.playhead.arrived.connect(self._show_read_frame)
        self.playhead.started_or_stopped.connect(self._ask_for_preview)
        self.playhead.started_or_stopped.connect(self.state_changed)
        self.playhead.failed.connect(self.noticed)
        self.worker.state_changed.connect(self._set_state)
        self.worker.previewed.connect(self._show_preview)
        self.worker.preview_failed.connect(self._preview_failed)
        self.worker.failed.connect(self.failed)
        self.worker.examined.connect(self.noticed)
        self._live = self._timer(LIVE_REFRESH_MS[0], self._keep_up)
        self._busy_s = time.thread_time()
        self._lanes = self._timer(TRACKS_REFRESH_MS, self._read_tracks)
        self.is_closed = False
        self.playhead.seek(project.database.fact("frame_on_show") or project.frames.start)

    def _timer(self, interval_ms: int, tick: Callable[[], None]) -> QTimer:
        timer = QTimer(self, interval=interval_ms, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(tick)
        return timer

    def close(self) -> None:
        self.is_closed = True
        for timer in (self._live, self._lanes):
            timer.stop()
        self.blockSignals(True)
        self.worker.close()
        self.playhead.close()
        blank = self.project.is_blank
        with suppress(CoveyError):  # the project may be read-only
            self.project.database.set_fact("frame_on_show", self.frame)
        self.project.close()
        if blank:
            self.project.path.unlink(missing_ok=True)

    @property
    def is_busy(self) -> bool:
        return self.state in (State.TRACKING, State.SETTLING)

    @property
    def has_example(self) -> bool:
        return any(example.is_animal for example in self.project.examples)

    @property
    def frame_is_tracked(self) -> bool:
        return self.follows or self.project.frames.start <= self.frame < self.project.next_frame

    @property
    def selected_animals(self) -> list[int]:
        return [pick for pick in self.selection if isinstance(pick, int)]

    @property
    def detections(self) -> list[Box]:
        """What the present examples and settings find here, where that is news."""
        if self.insight is None or (self.frame_is_tracked and not self.trying_out):
            return []
        tracked = self.frame_is_tracked and len(self.insight.rows)
        boxes = self.insight.rows["box"] if tracked else self.insight.detections.boxes
        return [Box(*box) for box in boxes.tolist()]

    def title_of(self, animal: int) -> str:
        naming = self.names.get(animal, Naming())
        return "  ·  ".join(filter(None, (f"Animal {animal}", naming.name, naming.label)))

    def box_of(self, pick: Pick) -> Box | None:
        """Where something is on the frame on show."""
        if isinstance(pick, int):
            boxes = self.rows["box"][self.rows["animal"] == pick].tolist()
            return Box(*boxes[0]) if boxes else None
        return pick.box if isinstance(pick, Example) else pick

    def follow(self, follows: bool = True) -> None:
        """Show each frame as it is tracked, or hold the one on show."""
        self.playhead.play(False)
        self.follows = follows and self.state is State.TRACKING
        self.state_changed.emit()

    def hold_still(self) -> None:
        self.follow(False)

    def show_moment(self, moment: Moment) -> None:
        """Go there, and loop it if it is more than a frame."""
        self.hold_still()
        length = moment.stop - moment.start
        is_padded = isinstance(moment.about, Doubt)  # a sample is judged on just its own frames
        extra = is_padded * max(round(SHORTEST_LOOP_S * self.fps) - length, 0) // 2
        self.playhead.loop = loop = range(
            max(moment.start - extra, 0), min(moment.stop + extra, self.project.frame_count)
        )
        self.moment = moment
        self.choose_frames(None)
        self.moment_changed.emit()
        self.playhead.seek(loop[0])
        self.playhead.play(len(loop) > 1)

    def reword_moment(self, about: Doubt | None) -> None:
        """Stay where we are, with the question as it now stands."""
        if self.moment:
            self.moment = replace(self.moment, about=about, box=about.box if about else None)
            self.view_changed.emit()

    def end_moment(self) -> None:
        if self.moment:
            self.moment = self.playhead.loop = None
            self.playhead.play(False)
            self.moment_changed.emit()
            self.view_changed.emit()

    def choose_frames(self, frames: range | None) -> None:
        self.chosen_frames = frames
        self.marks_changed.emit()
        self.state_changed.emit()

    def show_doubts(self, doubts: list[Doubt]) -> None:
        self.doubts = doubts
        self.marks_changed.emit()
        self.state_changed.emit()

    def show_pursued(self, boxes: list[tuple[int, Box]]) -> None:
        self.pursued = boxes
        self.view_changed.emit()

    def ask(self, prompt: str) -> None:
        if prompt != self.prompt:
            self.prompt = prompt
            self.state_changed.emit()

    def select(self, picks: list[Pick]) -> None:
        self.selection = picks[-2:]
        self.view_changed.emit()

    def show_overlay(self, name: str, value: Any) -> None:
        self.overlays = replace(self.overlays, **{name: value})
        self.worker.explains = self.overlays.need_trackers
        self._ask_for_preview()
        self._read_frame_rows()

    def change_settings(self, settings: Settings) -> None:
        if settings != self.project.settings:
            self.project.settings = settings
            self.settings_changed.emit()
            self.try_out()

    def ask_why_passed_over(self, point_xy: tuple[float, float]) -> None:
        why = partial(why_passed_over, self.project, self.frame, point_xy)
        if self.has_example and not self.is_busy:
            self.noticed.emit("Looking at why there is no box here…")
            self.worker.examine(self.frame, self.picture, why)
        else:
            self.noticed.emit(why(self.insight.candidates if self.insight else None))

    def try_out(self) -> None:
        """Show what changed settings or examples make of this frame."""
        self.trying_out = not self.is_busy
        self._ask_for_preview()
        self.view_changed.emit()

    def refresh(self) -> None:
        """Read the project again, after an edit."""
        examples = self.project.examples
        self.selection = [p for p in self.selection if isinstance(p, int) or p in examples]
        self._read_tracks()
        self._read_frame_rows()

    def track(self, again_from: int | None = None) -> None:
        self.end_moment()
        self.show_doubts([])
        self.worker.track(again_from)
        self.reported.emit(self.method_summary)
        self._set_state(State.TRACKING)
        self.follow()

    def pause(self) -> None:
        self.worker.halt(State.PAUSED)

    def stop(self) -> None:
        """End tracking where it is, and settle identities over what there is."""
        if self.state is State.TRACKING:
            self.worker.halt(State.IDLE)
        else:
            self.settle()

    def end_pause(self) -> None:
        """The paused run has been replaced by another, so there is nothing to resume."""
        self._set_state(State.IDLE)

    def settle(self) -> None:
        self._set_state(State.SETTLING)
        self.worker.settle()

    def _set_state(self, state: State) -> None:
        if self.is_closed:
            return
        self._show_live_frame()
        self.state = state
        for timer in (self._live, self._lanes):
            timer.start() if state is State.TRACKING else timer.stop()
        self.follows = self.trying_out = self.awaits_preview = False
        self.refresh()
        self._ask_for_preview()
        self.state_changed.emit()

    def _follow_playhead(self) -> None:
        self.follows = False
        if self.playhead.loop and self.playhead.frame not in self.playhead.loop:
            self.end_moment()

    def _show_read_frame(self, frame: int, picture: np.ndarray) -> None:
        if not (self.is_closed or self.follows):
            self._show(frame, picture, None)
            self._ask_for_preview()

    def _keep_up(self) -> None:
        spent_ms = 1000 * (time.thread_time() - self._busy_s)
        self._busy_s = time.thread_time()
        self._live.setInterval(int(np.clip(spent_ms / LIVE_SHARE, *LIVE_REFRESH_MS)))
        self._show_live_frame()

    def _show_live_frame(self) -> None:
        result = self.worker.latest
        if self.follows and result and result is not self.insight:
            self.playhead.frame = result.frame
            self._show(result.frame, result.picture, result)

    def _show(self, frame: int, picture: np.ndarray, insight: FrameResult | None) -> None:
        if frame != self.frame:
            self.selection = [
                p
                for p in self.selection
                if isinstance(p, int) or getattr(p, "frame", None) == frame
            ]
            self.trying_out = False
        self.frame, self.picture, self.insight = frame, picture, insight
        self.has_picture = True
        self._read_frame_rows()

    def _read_frame_rows(self) -> None:
        trail_s = self.overlays.trail_s * self.overlays.trails
        first = self.frame - min(round(trail_s * self.fps), MOST_TRAIL_FRAMES)
        with self.project.database.lock:
            rows, stored_until = self.project.rows(first, self.frame + 1), self.project.next_frame
        if self.state is State.TRACKING and self.frame >= stored_until:
            unstored = self.worker.recent_rows(range(max(stored_until, first), self.frame + 1))
            rows = np.concatenate([rows[rows["frame"] < stored_until], *unstored], dtype=ROW)
        self.trails, self.rows = rows, rows[rows["frame"] == self.frame]
        rows["centroid"] = self.project.camera.as_seen_on(
            self.frame, rows["frame"], rows["centroid"]
        )
        self.view_changed.emit()

    def _read_tracks(self) -> None:
        self.spans, self.names = self.project.spans(), self.project.names
        self.tracks_changed.emit()

    def _ask_for_preview(self) -> None:
        if self.is_busy or self.playhead.is_playing:
            return
        shows_evidence = self.overlays.scores or self.overlays.need_trackers
        wanted = self.trying_out or shows_evidence or not self.frame_is_tracked
        self.awaits_preview = wanted and self.has_example
        if self.awaits_preview:
            self.worker.preview(self.frame)
        elif wanted:
            self.insight = None
        self.state_changed.emit()

    def _show_preview(self, result: FrameResult, summary: str) -> None:
        if not self.is_closed and result.frame == self.frame and self.awaits_preview:
            self.insight, self.method_summary, self.awaits_preview = result, summary, False
            self.view_changed.emit()

    def _preview_failed(self, message: str) -> None:
        self.insight, self.awaits_preview = None, False
        self.view_changed.emit()
        self.noticed.emit(message)
