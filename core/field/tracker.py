"""Tracking with the network on keyframes, and with flow and the trackers in between."""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np

from covey.core.boxes import as_boxes, shared_area
from covey.core.detection.candidates import Candidates
from covey.core.field.chooser import Chooser
from covey.core.field.colours import colour_bands
from covey.core.field.flow import follow, paths_back
from covey.core.field.follower import Follower, box_windows
from covey.core.field.herd import Herd
from covey.core.field.matching import close_calls, match_gains
from covey.core.field.track import FieldTrack
from covey.core.field.views import View
from covey.core.foreground.shrinking import shrunk
from covey.core.identity.recogniser import Recogniser
from covey.core.project.clues import CameraMove, Clues
from covey.core.settings import Settings
from covey.core.tracking.assignment import match
from covey.core.tracking.responses import CENTRE
from covey.core.tracking.results import FrameResult
from covey.core.tracking.roster import Roster
from covey.core.tracking.tracker import Numbering

BODY_WORK_PX = 32  # pictures are halved for as long as animals stay this large
KEYFRAME_GAP_S = (0.34, 0.5)
MOST_KEYFRAME_GAP_FRAMES = 12
QUICK_GAP_FACTOR = 2
BACK_STRIDE_S, MOST_BACK_STRIDE_FRAMES = 0.13, 3
KEYFRAME_TRAVEL = 0.5  # box widths that the animals may move between keyframes
TRUSTED_WEIGHT, TRUSTED_SIZE_SCORE = 0.5, 0.6
MOST_LESSONS, RETRAINING_GROWTH = 200, 1.4  # keyframes; each wait is longer than the last
NEWCOMER_MARGIN, SURE_MARGIN = -0.3, 0.2  # of a score over the threshold
MISSED_SCORE = -0.3
NUDGE = 0.2  # of the way to the peak of a tracker's response
FOLLOW_EVERY_S, FOLLOW_EVERY_FRAMES = 0.1, (2, 4)
CLEAR_COVER = 0.2  # of its box, that others may cover while its look is taken


class FieldMethod:
    """Finds animals among a pretrained network's boxes."""

    summary = "A pretrained network proposes boxes, and your examples decide which are animals."

    def __init__(self, chooser: Chooser, example_frames: set[int], fps: float) -> None:
        self.chooser, self.example_frames, self.fps = chooser, example_frames, fps

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        chooser = self.chooser.learner()
        found, _ = chooser.candidates(frame, picture, chooser.viewfinder.whole, settings)
        return FrameResult(frame, picture, found, found.above(settings.threshold))

    def tracker(self, numbering: Numbering) -> "FieldTracker":
        return FieldTracker(self, numbering)


class FieldTracker:
    """Each frame is shown as carried forwards, and revised when later keyframes know better."""

    def __init__(self, method: FieldMethod, numbering: Numbering) -> None:
        self._chooser, self._example_frames = method.chooser.learner(), method.example_frames
        self._recogniser, self._fps = Recogniser(), method.fps
        roster = Roster(numbering, self._recogniser, self._chooser.body_px, method.fps)
        self._herd = Herd(numbering, roster, self._chooser.size_wh)
        self._factor = 2 ** max(int(np.log2(self._chooser.body_px / BODY_WORK_PX)), 0)
        self._back_stride = min(max(round(BACK_STRIDE_S * method.fps), 1), MOST_BACK_STRIDE_FRAMES)
        self._follow_every = int(np.clip(round(FOLLOW_EVERY_S * method.fps), *FOLLOW_EVERY_FRAMES))
        self._greys: dict[int, np.ndarray] = {}  # since the last keyframe
        self._keyframe_count = 0
        self._travel = 0.0
        self._lessons: deque[np.ndarray] = deque(maxlen=MOST_LESSONS)
        self._retrain_at = 1.0
        self._follower: Follower | None = None

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        small, self._greys[frame] = self._shrunk(picture)
        self._herd.take_over(frame, rows, colour_bands(picture, rows["box"]), absent)
        self._remember_views(small, self._herd.tracks)

    def flush(self) -> Clues:
        return self._recogniser.flush()

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        herd, (small, grey) = self._herd, self._shrunk(picture)
        result = FrameResult(frame, picture, Candidates(), Candidates())
        if herd.revisable_from is None:
            herd.revisable_from = frame
        if self._greys:
            result.clues.camera.append(self._carry(frame, grey))
            result = self._steer(result, small, settings, explain)
        self._greys[frame] = grey

        revised_from = frame
        if self._is_keyframe(frame, settings):
            result, revised_from = self._detect(result, small, settings), herd.revisable_from
        result.clues.extend(self._recognise(frame, picture, settings))
        rows = herd.rows(revised_from)
        if herd.keyframes[-1] == frame:
            herd.close_old_frames()
        now = rows["frame"] == frame
        return replace(result, rows=rows[now], earlier_rows=rows[~now], revised_from=revised_from)

    def _shrunk(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for _ in range(self._factor.bit_length() - 1):  # halving has a fast path
            picture = shrunk(picture, 2)
        return picture, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)

    def _carry(self, frame: int, grey: np.ndarray) -> CameraMove:
        velocities = np.reshape([track.velocity_xy for track in self._herd.tracks], (-1, 2))
        flow = follow(self._greys[frame - 1], grey, self._herd.boxes, velocities, self._factor)
        self._travel += self._herd.carry(frame, flow)
        if flow.is_cut:
            self._greys = {}
        return CameraMove(frame, flow.zoom, flow.shift, flow.is_cut)

    def _steer(
        self, result: FrameResult, small: np.ndarray, settings: Settings, explain: bool
    ) -> FrameResult:
        """Let the trackers pull each box towards how its animal looked on the last keyframes."""
        steers = settings.multitask and result.frame % self._follow_every == 0
        shown = [track for track in self._herd.shown if track.views]
        if not (self._follower and shown and (steers or explain)):
            return result
        boxes = as_boxes([track.box for track in shown])
        windows = box_windows(small, boxes / self._factor)
        responses = self._follower.respond(
            windows, boxes, [track.views for track in shown], settings
        )
        for track, peak_xy in zip(shown, responses.peaks_xy, strict=True):
            track.nudge(result.frame, steers * NUDGE * peak_xy)
        views = responses.views([track.animal for track in shown])
        return replace(result, trackers=views, kept_features=responses.trackers.kept_features)

    def _is_keyframe(self, frame: int, settings: Settings) -> bool:
        if not (self._herd.keyframes and self._keyframe_count) or frame in self._example_frames:
            return True
        gap = (frame - self._herd.keyframes[-1]) / (QUICK_GAP_FACTOR if settings.quick else 1)
        least, most = (min(round(s * self._fps), MOST_KEYFRAME_GAP_FRAMES) for s in KEYFRAME_GAP_S)
        return gap >= most or (gap >= least and self._travel > KEYFRAME_TRAVEL)

    def _views(self, frame: int) -> list[View]:
        # After a take-over, go by the stored boxes: previews then look in one place whatever
        # the settings, and the network need not run again.
        seen_on = frame if self._keyframe_count else frame - 1
        known = [t.boxes[seen_on] for t in self._herd.tracks if t.animal or t.weight > 0]
        return self._chooser.viewfinder.views(self._keyframe_count, as_boxes(known))

    def _detect(self, result: FrameResult, small: np.ndarray, settings: Settings) -> FrameResult:
        herd, frame, picture = self._herd, result.frame, result.picture
        views = self._views(frame)
        found, features = self._chooser.candidates(frame, picture, views, settings)
        herd.keyframes.append(frame)
        margins, colours = found.scores - settings.threshold, colour_bands(picture, found.boxes)
        paths = paths_back(self._greys, found.boxes, self._factor, self._back_stride)
        pairs = dict(match(match_gains(herd.tracks, herd.keyframes, paths, margins, colours)))

        is_clear = _are_clear(herd.boxes)
        for row, track in enumerate(herd.tracks):
            if (n := pairs.get(row)) is not None:
                own = colours[n] if is_clear[row] else None
                track.correct(frame, found.boxes[n], own, sure=margins[n] > SURE_MARGIN)
                track.weigh(margins[n], found.scores[n])
            elif any(view.holds(track.box[None])[0] for view in views):
                track.weigh(None, MISSED_SCORE)
        trusted = [n for row, n in pairs.items() if herd.tracks[row].weight > TRUSTED_WEIGHT]
        self._teach(trusted, features)
        herd.drop_lost(frame)
        spare = np.setdiff1d(np.flatnonzero(margins > NEWCOMER_MARGIN), list(pairs.values()))
        for n in spare[np.argsort(-margins[spare])]:
            if newcomer := herd.start({at: boxes[n] for at, boxes in paths.items()}, colours[n]):
                newcomer.weigh(margins[n], found.scores[n])
        herd.confirm(settings)
        self._remember_views(small, [track for track in herd.tracks if track.last_seen == frame])
        self._greys, self._travel = {frame: self._greys[frame]}, 0
        self._keyframe_count += 1
        return replace(result, candidates=found, detections=found.above(settings.threshold))

    def _teach(self, trusted: list[int], features: np.ndarray) -> None:
        """Whatever the network calls a trusted track's box, the detector learns it as an animal."""
        self._lessons.append(features[[index for index in trusted if index < len(features)]])
        if self._keyframe_count >= self._retrain_at:
            self._chooser.detector.learn(np.concatenate(self._lessons), features[:0], features)
            self._lessons.clear()
            self._retrain_at = RETRAINING_GROWTH * self._keyframe_count + 1
        sure = [track.box for track in self._herd.tracks if track.mean_score > TRUSTED_SIZE_SCORE]
        self._chooser.allow_sizes(as_boxes(sure))

    def _remember_views(self, small: np.ndarray, tracks: list[FieldTrack]) -> None:
        if tracks:
            tracks = sorted(tracks, key=lambda track: -track.weight)
            windows = box_windows(small, as_boxes([track.box for track in tracks]) / self._factor)
            self._follower = self._follower or Follower(windows)
            for track, view in zip(tracks, windows[:, CENTRE], strict=True):
                track.views.append(view.copy())

    def _recognise(self, frame: int, picture: np.ndarray, settings: Settings) -> Clues:
        shown, recent = self._herd.shown, self._herd.keyframes[-1]
        boxes = as_boxes([track.box for track in shown])
        is_clear = _are_clear(boxes)
        clear = [n for n, t in enumerate(shown) if is_clear[n] and t.last_seen >= recent]
        looks = colour_bands(picture, boxes[clear])
        alone = {shown[n].fragment: look for n, look in zip(clear, looks, strict=True)}
        for encounter in close_calls(frame, shown):
            self._recogniser.note(encounter)
        # Recent frames are still open to revision, so swaps are left to the whole-video pass.
        patient = settings.model_copy(update={"sparse": False})
        return self._recogniser.observe(
            frame, alone, {t.fragment: t.animal for t in shown}, patient
        )


def _are_clear(boxes: np.ndarray) -> np.ndarray:
    return shared_area(boxes, boxes).sum(1) / boxes[:, 2:].prod(1) - 1 < CLEAR_COVER
