"""Tracking with the network on keyframes, and with flow and the trackers in between."""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np

from covey.core.boxes import as_boxes, boxes_around, centres_xy, clip_boxes, iou, shared_area
from covey.core.detection.candidates import Candidates
from covey.core.field.chooser import Chooser
from covey.core.field.colours import colour_bands
from covey.core.field.flow import Flow, follow
from covey.core.field.follower import Follower, box_windows
from covey.core.field.matching import close_calls, match_gains
from covey.core.field.track import FieldTrack
from covey.core.field.views import View
from covey.core.foreground.shrinking import shrunk
from covey.core.identity.clues import CameraMove, Clues
from covey.core.identity.recogniser import Recogniser
from covey.core.project import ROW
from covey.core.project.rows import END
from covey.core.settings import Settings
from covey.core.tracking.assignment import match
from covey.core.tracking.responses import CENTRE
from covey.core.tracking.results import FrameResult
from covey.core.tracking.roster import Roster
from covey.core.tracking.tracker import Numbering

BODY_WORK_PX = 32  # pictures are halved for as long as animals stay this large
KEYFRAME_GAP_S = (0.3, 0.5)
MOST_KEYFRAME_GAP_FRAMES = 12
SECOND_LOOK_AFTER_FRAMES = 8  # where keyframes are this far apart, there is time for one
KEYFRAME_TRAVEL = 0.5  # box widths that the animals may move between keyframes
REVISABLE_KEYFRAMES = 6
WEIGHT_PER_TAU = 0.25
TRUSTED_WEIGHT = 0.5
MOST_LESSONS, RETRAINING_GROWTH = 200, 1.4  # keyframes; each wait is longer than the last
OPENING_WEIGHT = 0.6
GONE_WEIGHT = -0.6
MOST_MISSED_KEYFRAMES = 4
NEWCOMER_MARGIN = -0.1
NEWCOMER_IOU, DUPLICATE_IOU = 0.5, 0.7
IN_PICTURE = 0.4
NUDGE = 0.1
FOLLOW_EVERY_FRAMES = 2
CLEAR_COVER = 0.2


class FieldMethod:
    """Finds animals among a pretrained network's boxes."""

    summary = "A pretrained network proposes boxes, and your examples decide which are animals."

    def __init__(self, chooser: Chooser, example_frames: set[int], fps: float) -> None:
        self.chooser, self.example_frames, self.fps = chooser, example_frames, fps

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        chooser = self.chooser.learner()
        found, _ = chooser.candidates(frame, picture, chooser.viewfinder.whole, settings)
        return _scored(frame, picture, found, settings)

    def tracker(self, numbering: Numbering) -> "FieldTracker":
        return FieldTracker(self, numbering)


class FieldTracker:
    """Each frame is shown as carried forwards, and revised when later keyframes know better."""

    def __init__(self, method: FieldMethod, numbering: Numbering) -> None:
        self._chooser, self._example_frames = method.chooser.learner(), method.example_frames
        self._numbering, self._recogniser, self._fps = numbering, Recogniser(), method.fps
        self._roster = Roster(numbering, self._recogniser, self._chooser.body_px, method.fps)
        self._factor = 2 ** max(int(np.log2(self._chooser.body_px / BODY_WORK_PX)), 0)
        self._tracks: list[FieldTrack] = []
        self._ended: list[FieldTrack] = []
        self._greys: dict[int, np.ndarray] = {}  # since the last keyframe
        self._keyframes: list[int] = []
        self._keyframe_count = 0
        self._revisable_from: int | None = None
        self._travel = 0.0
        self._lessons: deque[np.ndarray] = deque(maxlen=MOST_LESSONS)
        self._retrain_at = 1.0
        self._follower: Follower | None = None

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        small, self._greys[frame] = self._shrunk(picture)
        for row, colours in zip(rows, colour_bands(picture, rows["box"]), strict=True):
            fragment = self._numbering.fragment_after(row)
            track = FieldTrack(
                fragment, {frame: row["box"]}, colours, frame, int(row["animal"]), weight=1
            )
            self._tracks.append(track)
        self._remember_views(small, self._tracks)
        self._keyframes, self._revisable_from = [frame], frame + 1
        self._roster.lose_all(absent)

    def flush(self) -> Clues:
        return self._recogniser.flush()

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        small, grey = self._shrunk(picture)
        result = FrameResult(frame, picture, Candidates(), Candidates())
        if self._revisable_from is None:
            self._revisable_from = frame
        if self._greys:
            flow = self._carry(frame, grey, picture)
            result.clues.camera.append(CameraMove(frame, flow.zoom, flow.shift, flow.is_cut))
            result = self._steer(result, small, settings, explain)
        self._greys[frame] = grey

        revised_from = frame
        if self._is_keyframe(frame):
            result, revised_from = self._detect(result, small, settings), self._revisable_from
        shown = [track for track in self._tracks if track.animal]
        result.clues.extend(self._recognise(frame, picture, shown, settings))
        rows = np.concatenate(
            [np.empty(0, ROW), *(t.rows(revised_from) for t in self._ended + shown)]
        )
        rows["box"] = clip_boxes(rows["box"], (picture.shape[1], picture.shape[0]))
        rows["box"][:, 2:] = np.maximum(rows["box"][:, 2:], 1)
        rows["centroid"] = centres_xy(rows["box"])
        if self._keyframes[-1] == frame:
            self._close_old_frames()
        now = rows["frame"] == frame
        return replace(result, rows=rows[now], earlier_rows=rows[~now], revised_from=revised_from)

    @property
    def _boxes(self) -> np.ndarray:
        return as_boxes([track.box for track in self._tracks])

    def _shrunk(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for _ in range(self._factor.bit_length() - 1):  # halving has a fast path
            picture = shrunk(picture, 2)
        return picture, cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)

    def _carry(self, frame: int, grey: np.ndarray, picture: np.ndarray) -> Flow:
        boxes = self._boxes
        flow = follow(
            self._greys[frame - 1],
            grey,
            boxes,
            np.reshape([t.velocity_xy for t in self._tracks], (-1, 2)),
            self._factor,
        )
        if flow.is_cut:
            for track in list(self._tracks):
                self._end(track, frame)
            self._greys, self._keyframes = {}, []
            self._roster.forget()
            return flow
        for track, *motion in zip(
            self._tracks, flow.with_camera(boxes), flow.shifts_xy, flow.trust, strict=True
        ):
            track.carry(frame, *motion)
        if shown := [track for track in self._tracks if track.animal]:
            self._travel += np.quantile(
                [np.linalg.norm(t.velocity_xy / t.box[2:]) for t in shown], 0.75
            )
        for track in list(self._tracks):
            if track.share_in_view((picture.shape[1], picture.shape[0])) < IN_PICTURE:
                self._end(track, frame)
        return flow

    def _steer(
        self, result: FrameResult, small: np.ndarray, settings: Settings, explain: bool
    ) -> FrameResult:
        """Let the trackers pull each box towards how its animal looked on the last keyframes."""
        steers = settings.multitask and result.frame % FOLLOW_EVERY_FRAMES == 0
        shown = [track for track in self._tracks if track.animal and track.views]
        if not (self._follower and shown and (steers or explain)):
            return result
        boxes = as_boxes([track.box for track in shown])
        windows = box_windows(small, boxes / self._factor)
        responses = self._follower.respond(
            windows, boxes, [track.views for track in shown], settings
        )
        for track, peak in zip(shown, responses.peaks_xy, strict=True):
            track.boxes[result.frame] = track.box + steers * NUDGE * np.append(peak, (0, 0))
        views = responses.views([track.animal for track in shown])
        return replace(result, trackers=views, kept_features=responses.trackers.kept_features)

    def _is_keyframe(self, frame: int) -> bool:
        if not (self._keyframes and self._keyframe_count) or frame in self._example_frames:
            return True
        gap = frame - self._keyframes[-1]
        least, most = (min(round(s * self._fps), MOST_KEYFRAME_GAP_FRAMES) for s in KEYFRAME_GAP_S)
        return gap >= most or (gap >= least and self._travel > KEYFRAME_TRAVEL)

    def _detect(self, result: FrameResult, small: np.ndarray, settings: Settings) -> FrameResult:
        frame, picture = result.frame, result.picture
        known = as_boxes([track.box for track in self._tracks if track.animal or track.weight > 0])
        views = self._chooser.viewfinder.views(self._keyframe_count, known)
        if self._keyframes and frame - self._keyframes[-1] >= SECOND_LOOK_AFTER_FRAMES:
            views = [*views, self._chooser.viewfinder.second_look(self._keyframe_count, views[0])]
        found, features = self._chooser.candidates(frame, picture, views, settings)
        self._keyframes.append(frame)
        margins, colours = found.scores - settings.threshold, colour_bands(picture, found.boxes)
        paths = self._paths_back(frame, found.boxes)
        gains = match_gains(self._tracks, self._keyframes, paths, margins, colours)
        pairs = dict(match(gains))

        for row, track in enumerate(self._tracks):
            if (index := pairs.get(row)) is not None:
                track.correct(frame, found.boxes[index], colours[index], sure=margins[index] > 0.2)
                track.weigh(margins[index], found.scores[index])
            elif _in_any(views, track.box):
                track.weigh(None, -0.3)
        self._teach(
            [index for row, index in pairs.items() if self._tracks[row].weight > TRUSTED_WEIGHT],
            features,
        )
        self._chooser.allow_sizes(as_boxes([t.box for t in self._tracks if t.mean_score > 0.6]))
        self._drop_lost(frame)
        spare = np.setdiff1d(np.flatnonzero(margins > NEWCOMER_MARGIN), list(pairs.values()))
        for index in spare[np.argsort(-margins[spare])]:
            if newcomer := self._start(
                {n: boxes[index] for n, boxes in paths.items()}, colours[index]
            ):
                newcomer.weigh(margins[index], found.scores[index])
        self._confirm(picture, settings)
        self._remember_views(small, [track for track in self._tracks if track.last_seen == frame])
        self._greys, self._travel = {frame: self._greys[frame]}, 0
        self._keyframe_count += 1
        scored = _scored(frame, picture, found, settings)
        return replace(result, candidates=scored.candidates, detections=scored.detections)

    def _start(self, path: dict[int, np.ndarray], colours: np.ndarray) -> FieldTrack | None:
        """Follow a spare detection, as yet unshown, unless a track already covers it."""
        frame, start = max(path), min(path)
        if iou(path[frame], self._boxes).max(initial=0) >= NEWCOMER_IOU:
            return None
        # Beside a track just missed it may be that animal, so the two must not coexist.
        missed = as_boxes([t.box for t in self._tracks if t.animal and t.last_seen < frame])
        if shared_area(boxes_around(centres_xy(path[frame]), 3 * path[frame][2:]), missed).any():
            start = (start + frame) // 2
        path = {n: box for n, box in path.items() if n > start or n == frame}
        track = FieldTrack(
            next(self._numbering.fragments), path, colours, frame, detected_on={frame}
        )
        self._tracks.append(track)
        return track

    def _teach(self, trusted: list[int], features: np.ndarray) -> None:
        """Whatever the network calls a trusted track's box, the detector learns it as an animal."""
        self._lessons.append(features[[index for index in trusted if index < len(features)]])
        if self._keyframe_count >= self._retrain_at:
            self._chooser.detector.learn(np.concatenate(self._lessons), features[:0], features)
            self._lessons.clear()
            self._retrain_at = RETRAINING_GROWTH * self._keyframe_count + 1

    def _paths_back(self, frame: int, boxes: np.ndarray) -> dict[int, np.ndarray]:
        """Where the detections were on each frame since the last keyframe, oldest first."""
        paths = {frame: boxes}
        step = own = np.zeros((len(boxes), 2))
        for earlier in sorted(self._greys, reverse=True)[1:]:
            flow = follow(self._greys[earlier + 1], self._greys[earlier], boxes, own, self._factor)
            step = np.where(flow.trust[:, None] > 0, flow.shifts_xy, step)
            own = 0.9 * (centres_xy(boxes) + step - centres_xy(flow.with_camera(boxes)))
            boxes = paths[earlier] = boxes + np.pad(step, ((0, 0), (0, 2)))
        return dict(sorted(paths.items()))

    def _drop_lost(self, frame: int) -> None:
        overlap, weights = iou(self._boxes, self._boxes), np.array([t.weight for t in self._tracks])
        doubled = ((overlap > DUPLICATE_IOU) & (weights > weights[:, None])).sum(1).tolist()
        for track, is_double in zip(list(self._tracks), doubled, strict=True):
            missed = [key for key in self._keyframes if key > track.last_seen]
            gone = track.weight < (GONE_WEIGHT if track.animal else -0.1)
            if gone or len(missed) > MOST_MISSED_KEYFRAMES or (is_double and missed):
                self._end(track, (track.last_seen + missed[0]) // 2 + 1 if missed else frame)

    def _end(self, track: FieldTrack, stop: int) -> None:
        self._tracks.remove(track)
        if track.animal:
            self._roster.lose(
                track.animal, max(stop, self._revisable_from or 0) - 1, centres_xy(track.box)
            )
            track.keep(0, stop)
            self._ended.append(track)

    def _confirm(self, picture: np.ndarray, settings: Settings) -> None:
        """Show the tracks whose weight has passed τ, from as far back as can be revised."""
        needed = WEIGHT_PER_TAU * settings.tau
        if len(self._keyframes) == 1:  # a scene's first sure detections are shown at once
            needed = min(needed, OPENING_WEIGHT)
        for track in sorted(self._tracks, key=lambda track: -track.weight):
            present = [other.animal for other in self._tracks if other.animal]
            full = len(present) >= (settings.animals or np.inf)
            if not (track.animal or full) and track.weight > needed:
                rows = track.rows(self._revisable_from or 0)
                inside = shared_area(rows["box"], (0, 0, *picture.shape[1::-1]))[:, 0]
                outside = rows["frame"][:-1][
                    (inside < IN_PICTURE * rows["box"][:, 2:].prod(1))[:-1]
                ]
                rows = rows[rows["frame"] > outside.max(initial=-1)]
                rows = self._roster.name(rows, track.colours, present, settings)
                track.animal = int(rows["animal"][0])
                track.keep(rows["frame"][0], rows["frame"][-1] + 1)

    def _remember_views(self, small: np.ndarray, tracks: list[FieldTrack]) -> None:
        if tracks:
            tracks = sorted(tracks, key=lambda track: -track.weight)
            windows = box_windows(small, as_boxes([track.box for track in tracks]) / self._factor)
            self._follower = self._follower or Follower(windows)
            for track, view in zip(tracks, windows[:, CENTRE], strict=True):
                track.views.append(view)

    def _recognise(
        self, frame: int, picture: np.ndarray, shown: list[FieldTrack], settings: Settings
    ) -> Clues:
        boxes = as_boxes([track.box for track in shown])
        cover = shared_area(boxes, boxes).sum(1) / boxes[:, 2:].prod(1) - 1
        recent = self._keyframes[-1]
        clear = [
            t
            for t, c in zip(shown, cover, strict=True)
            if c < CLEAR_COVER and t.last_seen >= recent
        ]
        looks = colour_bands(picture, as_boxes([track.box for track in clear]))
        alone = {track.fragment: look for track, look in zip(clear, looks, strict=True)}
        for encounter in close_calls(frame, shown):
            self._recogniser.note(encounter)
        # Recent frames are still open to revision, so swaps are left to the whole-video pass.
        patient = settings.model_copy(update={"sparse": False})
        return self._recogniser.observe(
            frame, alone, {t.fragment: t.animal for t in shown}, patient
        )

    def _close_old_frames(self) -> None:
        self._keyframes = self._keyframes[-REVISABLE_KEYFRAMES:]
        start = self._revisable_from = max(self._revisable_from or 0, self._keyframes[0])
        for track in self._tracks + self._ended:
            track.keep(start, END)
        self._ended = [track for track in self._ended if track.boxes]


def _in_any(views: list[View], box: np.ndarray) -> bool:
    return any(view.holds(box[None])[0] for view in views)


def _scored(frame: int, picture: np.ndarray, found: Candidates, settings: Settings) -> FrameResult:
    return FrameResult(frame, picture, found, found.take(found.scores > settings.threshold))
