"""The field's tracks: how they are carried, begun, shown and ended."""

import numpy as np

from covey.core.boxes import as_boxes, boxes_around, centres_xy, clip_boxes, iou, shared_area
from covey.core.field.flow import Flow
from covey.core.field.track import FieldTrack
from covey.core.project import ROW
from covey.core.project.rows import END
from covey.core.settings import Settings
from covey.core.tracking.roster import Roster
from covey.core.tracking.tracker import Numbering

REVISABLE_KEYFRAMES = 12
MOST_MISSED_KEYFRAMES = 6
# A track is shown above one weight, and ends below another.
WEIGHT_PER_TAU, OPENING_WEIGHT = 0.25, 0.6
GONE_WEIGHT, UNSHOWN_GONE_WEIGHT = -0.9, -0.4
NEWCOMER_IOU, DUPLICATE_IOU = 0.5, 0.7
BESIDE_BODIES = 3
IN_PICTURE = 0.5  # of its area, for an animal to be in view
PACE_QUANTILE = 0.75


class Herd:
    """The live tracks, and those that ended on frames still open to revision."""

    def __init__(self, numbering: Numbering, roster: Roster, size_wh: tuple[int, int]) -> None:
        self._numbering, self._roster, self._size_wh = numbering, roster, size_wh
        self.tracks: list[FieldTrack] = []
        self.keyframes: list[int] = []
        self.revisable_from: int | None = None
        self._ended: list[FieldTrack] = []

    @property
    def boxes(self) -> np.ndarray:
        return as_boxes([track.box for track in self.tracks])

    @property
    def shown(self) -> list[FieldTrack]:
        return [track for track in self.tracks if track.animal]

    def take_over(
        self, frame: int, rows: np.ndarray, colours: np.ndarray, absent: np.ndarray
    ) -> None:
        for row, own in zip(rows, colours, strict=True):
            fragment, animal = self._numbering.fragment_after(row), int(row["animal"])
            self.tracks.append(
                FieldTrack(fragment, {frame: row["box"]}, own, frame, animal, weight=1)
            )
        self.keyframes, self.revisable_from = [frame], frame + 1
        self._roster.lose_all(absent)

    def carry(self, frame: int, flow: Flow) -> float:
        """Move every track on by a frame. Gives the box widths that the quicker ones moved."""
        if flow.is_cut:
            for track in list(self.tracks):
                self._end(track, frame)
            self.keyframes = []
            self._roster.forget()
            return 0
        for track, *motion in zip(
            self.tracks, flow.with_camera(self.boxes), flow.shifts_xy, flow.trust, strict=True
        ):
            track.carry(frame, *motion)
        paces = [np.hypot(*track.velocity_xy / track.box[2:]) for track in self.shown]
        for track, seen in zip(
            list(self.tracks), clip_boxes(self.boxes, self._size_wh).tolist(), strict=True
        ):
            if track.share_in_view(seen, self._size_wh) < IN_PICTURE:
                self._end(track, frame)
        return float(np.quantile(paces or [0], PACE_QUANTILE))

    def start(self, path: dict[int, np.ndarray], colours: np.ndarray) -> FieldTrack | None:
        """Follow a spare detection, as yet unshown, unless a track already covers it."""
        frame, start = max(path), min(path)
        if iou(path[frame], self.boxes).max(initial=0) >= NEWCOMER_IOU:
            return None
        # Beside a track just missed it may be that animal, so the two must not coexist.
        missed = as_boxes([track.box for track in self.shown if track.last_seen < frame])
        beside = boxes_around(centres_xy(path[frame]), BESIDE_BODIES * path[frame][2:])
        if shared_area(beside, missed).any():
            start = (start + frame) // 2
        path = {n: box for n, box in path.items() if n > start or n == frame}
        fragment = next(self._numbering.fragments)
        self.tracks.append(FieldTrack(fragment, path, colours, frame, detected_on={frame}))
        return self.tracks[-1]

    def drop_lost(self, frame: int) -> None:
        overlap, weights = iou(self.boxes, self.boxes), np.array([t.weight for t in self.tracks])
        doubled = ((overlap > DUPLICATE_IOU) & (weights > weights[:, None])).sum(1).tolist()
        for track, is_double in zip(list(self.tracks), doubled, strict=True):
            missed = [key for key in self.keyframes if key > track.last_seen]
            gone = track.weight < (GONE_WEIGHT if track.animal else UNSHOWN_GONE_WEIGHT)
            if gone or len(missed) > MOST_MISSED_KEYFRAMES or (is_double and missed):
                self._end(track, (track.last_seen + missed[0]) // 2 + 1 if missed else frame)

    def confirm(self, settings: Settings) -> None:
        """Show the tracks whose weight has passed τ, from as far back as can be revised."""
        needed = WEIGHT_PER_TAU * settings.tau
        if len(self.keyframes) == 1:  # a scene's first sure detections are shown at once
            needed = min(needed, OPENING_WEIGHT)
        for track in sorted(self.tracks, key=lambda track: -track.weight):
            if track.animal or track.weight <= needed:
                continue
            present = [other.animal for other in self.shown]
            if len(present) >= (settings.animals or np.inf):
                return
            rows = track.rows(self.revisable_from or 0)
            inside = shared_area(rows["box"], (0, 0, *self._size_wh))[:, 0]
            outside = (inside < IN_PICTURE * rows["box"][:, 2:].prod(1))[:-1]
            rows = rows[rows["frame"] > rows["frame"][:-1][outside].max(initial=-1)]
            rows = self._roster.name(rows, track.colours, present, settings)
            track.animal = int(rows["animal"][0])
            track.keep(rows["frame"][0], rows["frame"][-1] + 1)

    def rows(self, start: int) -> np.ndarray:
        """All that is shown from a frame on, within the picture."""
        tracks = self._ended + self.shown
        rows = np.concatenate([np.empty(0, ROW), *(t.rows(start) for t in tracks)], dtype=ROW)
        rows["box"] = clip_boxes(rows["box"], self._size_wh)
        rows["box"][:, 2:] = np.maximum(rows["box"][:, 2:], 1)
        rows["centroid"] = centres_xy(rows["box"])
        return rows

    def close_old_frames(self) -> None:
        self.keyframes = self.keyframes[-REVISABLE_KEYFRAMES:]
        start = self.revisable_from = max(self.revisable_from or 0, self.keyframes[0])
        for track in self.tracks + self._ended:
            track.keep(start, END)
        self._ended = [track for track in self._ended if track.boxes]

    def _end(self, track: FieldTrack, stop: int) -> None:
        self.tracks.remove(track)
        if track.animal:
            last_frame = max(stop, self.revisable_from or 0) - 1
            self._roster.lose(track.animal, last_frame, centres_xy(track.box))
            track.keep(0, stop)
            self._ended.append(track)
