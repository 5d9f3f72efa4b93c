"""Tracking the foreground of a fixed camera, with a body for each animal."""

from dataclasses import replace

import numpy as np

from covey.core.boxes import as_boxes
from covey.core.detection.candidates import Candidates, confidence
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import bodies_of
from covey.core.foreground.finder import BodyFinder, Found
from covey.core.foreground.fitting import Clump
from covey.core.foreground.patches import describe_poses, window_places
from covey.core.foreground.scene import Foreground
from covey.core.identity.clues import Clues, Turning
from covey.core.identity.looks import look_vectors
from covey.core.identity.recogniser import Recogniser
from covey.core.project import ROW, Origin
from covey.core.project.rows import make_rows
from covey.core.settings import Settings
from covey.core.tracking.association import assign_to_blobs, stray_pieces
from covey.core.tracking.births import Nursery, absence_after
from covey.core.tracking.body_track import Agility, BodyTrack
from covey.core.tracking.contact import Contact, place_bodies
from covey.core.tracking.responses import STEPS, Responses, respond
from covey.core.tracking.results import FrameResult
from covey.core.tracking.roster import Roster
from covey.core.tracking.tracker import Numbering

SPARE_AREA = 0.45  # a blob this much larger than its animals may hold something else too
KEEP_MARGIN = 1.0  # a known animal may score this far below the threshold for a new one
ADAPT_EVERY_S, ADAPT_RATE = 0.5, 0.08
FIRST_RETRAINING_S = 6.0  # the wait is four times as long each time
CONFIDENT_SCORE = 0.5
DEBRIS_S = 2.0
NUDGE = 0.3  # of the way to the peak of a tracker's response


class BodyMethod:
    """Finds animals by how they differ from the empty scene."""

    summary = (
        "The camera is fixed, so Covey looks for animals in what differs from the empty scene."
    )

    def __init__(self, finder: BodyFinder, fps: float) -> None:
        self.finder, self._fps = finder, fps

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        foreground = self.finder.scene.segment(picture)
        found = self.finder.find(frame, foreground, foreground.blobs.table, settings)
        return _result(frame, picture, foreground, found, settings)

    def tracker(self, numbering: Numbering) -> "BodyTracker":
        return BodyTracker(self.finder, numbering, self._fps)


class BodyTracker:
    """Each frame: segment, assign tracks to blobs, untangle contacts, then deaths and births."""

    def __init__(self, finder: BodyFinder, numbering: Numbering, fps: float) -> None:
        self._finder, self._numbering, self._fps = finder.learner(), numbering, fps
        self._tracks: list[BodyTrack] = []
        self._agility = Agility(finder.usual)
        self._nursery = Nursery()
        self._recogniser = Recogniser()
        body_px = finder.usual.length * finder.scene.survey.factor
        self._roster = Roster(numbering, self._recogniser, body_px, fps)
        self._frames_done, self._has_history = 0, False
        self._retrain_at = FIRST_RETRAINING_S * fps

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        foreground, self._has_history = self._finder.scene.segment(picture), True
        for row, box in zip(rows, foreground.boxes_from_source(rows["box"]), strict=True):
            body = self._finder.body_for(foreground, box, row["heading"])
            self._tracks.append(
                BodyTrack(int(row["animal"]), self._numbering.fragment_after(row), body, box)
            )
        self._roster.lose_all(absent)

    def flush(self) -> Clues:
        return self._recogniser.flush()

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        finder = self._finder
        foreground, owners = self._assign(finder.scene.segment(picture))
        seen = [track for tracks in owners.values() for track in tracks]
        for track in seen:
            if track.unseen_frames:  # a fragment is unbroken
                track.fragment = next(self._numbering.fragments)

        alone, contacts = self._sort_out(foreground, owners, settings)
        responses = self._untangle(frame, foreground, contacts, settings)
        turnings = self._move_alone(frame, foreground, alone)
        self._score(foreground, seen, settings)
        seen = self._end_absent_tracks(frame, foreground, set(seen), settings)
        clues = self._recognise(frame, foreground, alone, seen, settings)

        spare = finder.find(
            frame, foreground, np.delete(foreground.blobs.table, list(owners)), settings
        )
        spare += finder.scored(
            foreground, [(b, c.blob) for c in contacts for b in c.newcomers], settings
        )
        found = [Found(track.body, track.box, track.score) for track in seen]
        rows = _rows(frame, foreground, found)
        rows["animal"], rows["fragment"] = [t.animal for t in seen], [t.fragment for t in seen]
        rows["origin"][[not track.alone_frames for track in seen]] = Origin.TRACKED
        born = self._births(frame, foreground, spare, settings)
        self._learn(foreground, found + spare, settings)

        result = replace(
            _result(frame, picture, foreground, found + spare, settings),
            rows=np.concatenate([rows, born[born["frame"] == frame]]),
            earlier_rows=born[born["frame"] < frame],
            clues=replace(clues, turnings=turnings),
        )
        if explain and seen:
            result = _with_trackers(result, self._respond(foreground, seen, None, settings), seen)
        touching = [track for contact in contacts for track in contact.tracks]
        return _with_trackers(result, responses, touching) if responses else result

    def _assign(self, frame: Foreground) -> tuple[Foreground, dict[int, list[BodyTrack]]]:
        """The frame with broken animals made whole, and the tracks in each of its blobs."""
        spreads = np.array([self._agility.spread(track)[0] for track in self._tracks])
        owners = assign_to_blobs(self._tracks, spreads, frame.blobs, self._finder.usual.area)
        if pieces := stray_pieces(owners, frame.blobs):
            labels = frame.blobs.table["label"][list(owners)]
            frame = replace(frame, blobs=frame.blobs.joined(frame.evidence, pieces))
            rows = np.searchsorted(frame.blobs.table["label"], labels).tolist()
            owners = dict(zip(rows, owners.values(), strict=True))
        return frame, owners

    def _room(self, settings: Settings) -> int | None:
        return settings.animals and settings.animals - len(self._tracks)

    def _sort_out(
        self, frame: Foreground, owners: dict[int, list[BodyTrack]], settings: Settings
    ) -> tuple[dict[int, BodyTrack], list[Contact]]:
        """Part the animals that have a blob to themselves from those that share one."""
        alone, contacts, finder, room = {}, [], self._finder, self._room(settings)
        for index, tracks in owners.items():
            blob, areas = frame.blobs.table[index], [track.body.area for track in tracks]
            roomy = blob["area"] > max(
                finder.build.clump_area, sum(areas) + SPARE_AREA * finder.usual.area
            )
            if len(tracks) == 1 and not roomy:
                alone[index] = tracks[0]
                continue
            clump = Clump(frame, blob, max(track.body.length for track in tracks))
            spreads = np.array([self._agility.spread(track) for track in tracks])
            fit = place_bodies(clump, tracks, spreads)
            most = 2 if room is None else min(room, 2)
            newcomers = clump.newcomers(fit, finder.usual, most) if roomy else []
            if len(tracks) == 1 and not newcomers and blob["area"] < 1.5 * finder.build.clump_area:
                alone[index] = tracks[0]  # only stretched, or joined to its shadow
            else:
                contacts.append(Contact(blob, tracks, spreads, fit, newcomers))
        return alone, contacts

    def _respond(
        self,
        frame: Foreground,
        tracks: list[BodyTrack],
        poses: list[np.ndarray] | None,
        settings: Settings,
    ) -> Responses:
        placed = np.array(poses or [track.body.pose for track in tracks])
        finder = self._finder
        windows = describe_poses(frame, placed, finder.usual, STEPS)
        places = frame.to_source(window_places(placed, finder.usual, STEPS))
        return respond(
            windows, places, [track.views for track in tracks], finder.detector, settings
        )

    def _untangle(
        self, number: int, frame: Foreground, contacts: list[Contact], settings: Settings
    ) -> Responses | None:
        tracks = [track for contact in contacts for track in contact.tracks]
        responses = None
        to_bodies, nudges = np.zeros((len(tracks), len(tracks))), np.zeros((len(tracks), 2))
        if tracks and settings.multitask:
            poses = [body.pose for contact in contacts for body in contact.fit.bodies]
            responses = self._respond(frame, tracks, poses, settings)
            to_bodies, nudges = responses.to_centres, NUDGE * responses.peaks_xy / frame.factor
        own = slice(0, 0)
        for contact in contacts:
            own = slice(own.stop, own.stop + len(contact.tracks))
            costs = contact.settle(to_bodies[own, own], nudges[own], frame.outline)
            contact.note_buried(self._finder.usual.area)
            for encounter in contact.encounters(number, costs):
                self._recogniser.note(encounter)
        return responses

    def _move_alone(
        self, number: int, frame: Foreground, alone: dict[int, BodyTrack]
    ) -> list[Turning]:
        blobs, tracks = frame.blobs.table[list(alone)], list(alone.values())
        poses, turnings = [], []
        for track, blob in zip(tracks, blobs, strict=True):
            if self._agility.faces_backwards(track, blob):
                turnings.append(Turning(track.fragment, number - track.unsure_frames, number))
                track.turn_round()
            poses.append(track.oriented(blob["pose"], blob["taper"]))
        bodies = bodies_of(frame, blobs, np.array(poses).reshape(-1, 4))
        for track, body, blob in zip(tracks, bodies, blobs, strict=True):
            self._agility.observe(track, body.pose, blob)
            track.move(body, blob["box"], alone=True, usual_area=self._finder.usual.area)
            track.note_buried(False)
        return turnings

    def _score(self, frame: Foreground, seen: list[BodyTrack], settings: Settings) -> None:
        features = self._finder.describe(frame, [track.body for track in seen])
        scores = self._finder.detector.score(features, settings).tolist()
        for track, view, score in zip(seen, features, scores, strict=True):
            track.score = score
            if track.alone_frames % 2:
                track.views.append(view)

    def _end_absent_tracks(
        self, number: int, frame: Foreground, seen: set[BodyTrack], settings: Settings
    ) -> list[BodyTrack]:
        """Weigh each track's absence, end those that have gone, and give those still seen."""
        kept: list[BodyTrack] = []
        for track in self._tracks:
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
        self._tracks = kept
        return [track for track in kept if track in seen]

    def _is_debris(self, track: BodyTrack) -> bool:
        """Whether it appeared from nowhere, has never moved, and is no great likeness."""
        appeared = track.age_frames < self._frames_done - self._fps
        lain = track.age_frames > DEBRIS_S * self._fps and not track.has_moved
        return appeared and lain and track.score < CONFIDENT_SCORE

    def _recognise(
        self,
        number: int,
        frame: Foreground,
        alone: dict[int, BodyTrack],
        seen: list[BodyTrack],
        settings: Settings,
    ) -> Clues:
        animals = {track.fragment: track.animal for track in seen}
        whole = frame.is_whole(frame.blobs.table["box"])
        whole &= frame.blobs.table["area"] > self._finder.build.least_whole_area
        clear = {index: t for index, t in alone.items() if whole[index] and t.fragment in animals}
        vectors = look_vectors(frame, frame.blobs.table[list(clear)], self._finder.usual)
        looks = {track.fragment: look for track, look in zip(clear.values(), vectors, strict=True)}
        clues = self._recogniser.observe(number, looks, animals, settings)
        for track in seen:
            track.animal = animals[track.fragment]
        return clues

    def _births(
        self, number: int, frame: Foreground, spare: list[Found], settings: Settings
    ) -> np.ndarray:
        """Start tracks for spare detections that have lasted, and give all their rows."""
        spare = [each for each in spare if each.score > settings.threshold]
        rows = _rows(number, frame, spare)
        rows["fragment"] = np.arange(len(spare))  # so that a newcomer's body can be found again
        born = [np.empty(0, ROW)]
        tau = settings.tau if self._has_history else 0  # at the start, all detections get a track
        self._has_history = True
        for sightings in self._nursery.admit(rows, tau, self._room(settings)):
            found, look = spare[sightings["fragment"][-1]], None
            if found.blob is not None:
                look = look_vectors(frame, np.array([found.blob]), self._finder.usual)[0]
            sightings = self._roster.name(
                sightings, look, [t.animal for t in self._tracks], settings
            )
            runs = np.append(0, np.diff(sightings["frame"]) > 1).cumsum()
            sightings["fragment"] = np.fromiter(self._numbering.fragments, int, runs[-1] + 1)[runs]
            animal, fragment = sightings[["animal", "fragment"]][-1].tolist()
            track = BodyTrack(animal, fragment, found.body, found.box, found.score)
            track.unsure_frames = len(sightings)
            self._tracks.append(track)
            born.append(sightings)
        unproven = [track for track in self._tracks if not track.views and track.age_frames > tau]
        if unproven and self._nursery.has_queue(tau):  # one never seen alone makes way
            unproven[-1].absence = np.inf
        return np.concatenate(born)

    def _learn(self, frame: Foreground, found: list[Found], settings: Settings) -> None:
        """Now and then, let the floor follow the scene and the detector follow the animals."""
        self._frames_done += 1
        if self._frames_done % max(round(ADAPT_EVERY_S * self._fps), 1) == 0:
            possible = [each.box for each in found if each.score > settings.threshold - KEEP_MARGIN]
            self._finder.scene.adapt(
                frame, as_boxes(possible + [t.box for t in self._tracks]), ADAPT_RATE
            )
        if self._frames_done >= self._retrain_at:
            sure = [t for t in self._tracks if t.has_moved and t.score > CONFIDENT_SCORE]
            if views := [view for track in sure for view in track.views]:
                self._finder.retrain(frame, np.array(views), sure[0].body)
                self._retrain_at = 4 * self._frames_done


def _rows(number: int, frame: Foreground, found: list[Found]) -> np.ndarray:
    poses = np.array([each.body.pose for each in found]).reshape(-1, 4)
    rows = make_rows(
        number, 0, frame.boxes_to_source(as_boxes([f.box for f in found])), Origin.DETECTED
    )
    rows["centroid"] = frame.to_source(poses[:, :2])
    rows["heading"] = np.degrees(poses[:, ANGLE]) % 360
    rows["confidence"] = confidence(np.array([each.score for each in found]))
    return rows


def _result(
    number: int, picture: np.ndarray, frame: Foreground, found: list[Found], settings: Settings
) -> FrameResult:
    boxes = frame.boxes_to_source(as_boxes([each.box for each in found]))
    candidates = Candidates(boxes, np.array([each.score for each in found]))
    return FrameResult(
        number, picture, candidates, candidates.take(candidates.scores > settings.threshold)
    )


def _with_trackers(
    result: FrameResult, responses: Responses, tracks: list[BodyTrack]
) -> FrameResult:
    kept = result.kept_features or responses.trackers.kept_features
    return replace(
        result,
        trackers=result.trackers | responses.views([track.animal for track in tracks]),
        kept_features=kept,
    )
