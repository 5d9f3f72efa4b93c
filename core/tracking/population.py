"""The tracks among the foreground: which begin, and which end."""

from collections.abc import Sequence

import numpy as np

from covey.core.boxes import as_boxes
from covey.core.detection.candidates import confidence
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.finder import BodyFinder, Found
from covey.core.foreground.scene import Foreground
from covey.core.identity.looks import look_vectors
from covey.core.project import ROW, Origin
from covey.core.project.rows import NO_ROWS, make_rows
from covey.core.settings import Settings
from covey.core.tracking.births import Nursery, absence_after
from covey.core.tracking.body_track import BodyTrack
from covey.core.tracking.roster import Roster
from covey.core.tracking.tracker import Numbering

KEEP_MARGIN = 1.0  # a known animal may score this far below the threshold for a new one
CONFIDENT_SCORE = 0.5
DEBRIS_S = 2.0


def rows_of(number: int, frame: Foreground, found: Sequence[Found | BodyTrack]) -> np.ndarray:
    """Rows in source pixels, as yet of no animal."""
    if not found:
        return NO_ROWS.copy()
    poses = np.array([each.body.pose for each in found])
    boxes = frame.boxes_to_source(as_boxes([each.box for each in found]))
    rows = make_rows(number, 0, boxes, Origin.DETECTED)
    rows["centroid"] = frame.to_source(poses[:, :2])
    rows["heading"] = np.degrees(poses[:, ANGLE]) % 360
    rows["confidence"] = confidence(np.array([each.score for each in found]))
    return rows


class Population:
    """Holds the live tracks, the newcomers that wait, and the animals out of sight."""

    def __init__(
        self, finder: BodyFinder, numbering: Numbering, roster: Roster, fps: float
    ) -> None:
        self._finder, self._numbering, self._roster, self._fps = finder, numbering, roster, fps
        self.tracks: list[BodyTrack] = []
        self.frames_done = 0
        self._nursery, self._has_history = Nursery(), False

    def room(self, settings: Settings) -> int | None:
        return settings.animals and settings.animals - len(self.tracks)

    def take_over(self, frame: Foreground, rows: np.ndarray, absent: np.ndarray) -> None:
        self._has_history = True
        for row, box in zip(rows, frame.boxes_from_source(rows["box"]), strict=True):
            body = self._finder.body_for(frame, box, row["heading"])
            fragment = self._numbering.fragment_after(row)
            self.tracks.append(BodyTrack(int(row["animal"]), fragment, body, box))
        self._roster.lose_all(absent)

    def end_absent(
        self, number: int, frame: Foreground, seen: set[BodyTrack], settings: Settings
    ) -> list[BodyTrack]:
        """Weigh each track's absence, end those that have gone, and give those still seen."""
        kept: list[BodyTrack] = []
        for track in self.tracks:
            detected = track in seen and not track.is_implausibly_buried(self._fps)
            if detected and track.alone_frames:
                detected = track.score > settings.threshold - KEEP_MARGIN
                detected &= not self._is_debris(track)
            track.absence = absence_after(track.absence, detected)
            if track.absence <= settings.tau and len(kept) != settings.animals:
                track.unseen_frames += track not in seen
                kept.append(track)
            else:
                if self._is_debris(track):
                    self._finder.scene.absorb(frame, track.box)
                last_seen = number - 1 - track.unseen_frames
                self._roster.lose(track.animal, last_seen, frame.to_source(track.body.pose[:2]))
        self.tracks = kept
        return [track for track in kept if track in seen]

    def admit(
        self, number: int, frame: Foreground, spare: list[Found], settings: Settings
    ) -> np.ndarray:
        """End the frame: start tracks for spare detections that have lasted. Gives their rows."""
        spare = [each for each in spare if each.score > settings.threshold]
        rows = rows_of(number, frame, spare)
        rows["fragment"] = np.arange(len(spare))  # so that a newcomer's body can be found again
        tau = settings.tau if self._has_history else 0  # at the start, all detections get a track
        self._has_history = True
        self.frames_done += 1
        born = [
            self._begin(frame, sightings, spare[sightings["fragment"][-1]], settings)
            for sightings in self._nursery.admit(rows, tau, self.room(settings))
        ]
        unproven = [track for track in self.tracks if not track.views and track.age_frames > tau]
        if unproven and self._nursery.has_queue(tau):  # one never seen alone makes way
            unproven[-1].absence = np.inf
        return np.concatenate(born, dtype=ROW) if born else NO_ROWS

    def _begin(
        self, frame: Foreground, sightings: np.ndarray, found: Found, settings: Settings
    ) -> np.ndarray:
        look = None
        if found.blob is not None:
            look = look_vectors(frame, np.array([found.blob]), self._finder.usual)[0]
        sightings = self._roster.name(sightings, look, [t.animal for t in self.tracks], settings)
        runs = np.append(0, np.diff(sightings["frame"]) > 1).cumsum()
        sightings["fragment"] = np.fromiter(self._numbering.fragments, int, runs[-1] + 1)[runs]
        animal, fragment = sightings[["animal", "fragment"]][-1].tolist()
        track = BodyTrack(animal, fragment, found.body, found.box, found.score)
        track.unsure_frames = len(sightings)
        self.tracks.append(track)
        return sightings

    def _is_debris(self, track: BodyTrack) -> bool:
        """Whether it appeared from nowhere, has never moved, and is no great likeness."""
        appeared = track.age_frames < self.frames_done - self._fps
        lain = track.age_frames > DEBRIS_S * self._fps and not track.has_moved
        return appeared and lain and track.score < CONFIDENT_SCORE
