"""Tracking the foreground of a fixed camera, with a body for each animal."""

from collections.abc import Sequence
from concurrent.futures import Executor
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from covey.core.boxes import as_boxes
from covey.core.detection.candidates import Candidates
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import bodies_of
from covey.core.foreground.finder import BodyFinder, Found
from covey.core.foreground.scene import Foreground
from covey.core.identity.looks import look_vectors
from covey.core.identity.recogniser import Recogniser
from covey.core.project import ROW, Origin
from covey.core.project.clues import Clues, Turning
from covey.core.settings import Settings
from covey.core.tracking.association import assign_to_blobs, stray_pieces
from covey.core.tracking.body_track import Agility, BodyTrack
from covey.core.tracking.foresight import Foresight
from covey.core.tracking.population import CONFIDENT_SCORE, KEEP_MARGIN, Population, rows_of
from covey.core.tracking.responses import REMEMBERED_VIEWS, Responses
from covey.core.tracking.results import FrameResult
from covey.core.tracking.roster import Roster
from covey.core.tracking.tracker import Numbering
from covey.core.tracking.untangling import Untangler

ADAPT_EVERY_S, ADAPT_RATE = 0.5, 0.08
FIRST_RETRAINING_S, RETRAINING_GROWTH = 6.0, 4  # each wait is longer than the last
# An animal that has been alone for a while changes slowly, so it is studied only now and then:
# its shape, its look and its score.
STUDY_EVERY_S, SETTLED_STUDIES = 0.16, 4
SETTLED_SCORE_STUDIES = 3  # the score is the dearest, and changes least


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
        scored = _candidates(foreground, found)
        return FrameResult(frame, picture, scored, scored.above(settings.threshold))

    def tracker(self, numbering: Numbering) -> "BodyTracker":
        return BodyTracker(self.finder, numbering, self._fps)


class BodyTracker:
    """Each frame: segment, assign tracks to blobs, untangle contacts, then deaths and births."""

    def __init__(self, finder: BodyFinder, numbering: Numbering, fps: float) -> None:
        self._finder, self._numbering, self._fps = finder.learner(), numbering, fps
        self._agility, self._recogniser = Agility(finder.usual), Recogniser()
        self._untangler = Untangler(self._finder, self._agility)
        body_px = finder.usual.length * finder.scene.survey.factor
        roster = Roster(numbering, self._recogniser, body_px, fps)
        self._population = Population(self._finder, numbering, roster, fps)
        self._retrain_at = FIRST_RETRAINING_S * fps
        self._study_every = max(round(STUDY_EVERY_S * fps), 1)
        self._settled_frames = SETTLED_STUDIES * self._study_every
        self._foresight = Foresight[Foreground]()

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        self._population.take_over(self._finder.scene.segment(picture), rows, absent)

    def flush(self) -> Clues:
        return self._recogniser.flush()

    def foresee(self, frame: int, picture: np.ndarray, helper: Executor) -> None:
        # The copy keeps the floor as it is now, whenever the work is done.
        self._foresight.offer(frame, partial(copy(self._finder.scene).segment, picture), helper)

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        finder, population = self._finder, self._population
        foreground = self._foresight.result(frame, partial(finder.scene.segment, picture))
        foreground, owners = self._assign(foreground)
        seen = [track for tracks in owners.values() for track in tracks]
        for track in seen:
            if track.unseen_frames:  # a fragment is unbroken
                track.fragment = next(self._numbering.fragments)

        alone, contacts = self._untangler.sort_out(foreground, owners, population.room(settings))
        solved, encounters = self._untangler.untangle(frame, foreground, contacts, settings)
        for encounter in encounters:
            self._recogniser.note(encounter)
        turnings = self._move_alone(frame, foreground, alone)
        studied = self._study(foreground, alone)
        self._score(foreground, seen, settings)
        seen = population.end_absent(frame, foreground, set(seen), settings)
        clues = self._recognise(frame, foreground, alone, studied, seen, settings)
        clues.turnings = turnings

        table = foreground.blobs.table
        unowned = table.take([index for index in range(len(table)) if index not in owners])
        spare = finder.find(frame, foreground, unowned, settings)
        newcomers = [(body, contact.blob) for contact in contacts for body in contact.newcomers]
        spare += finder.scored(foreground, newcomers, settings)
        rows = rows_of(frame, foreground, seen)
        rows["animal"], rows["fragment"] = [t.animal for t in seen], [t.fragment for t in seen]
        rows["origin"][[not track.alone_frames for track in seen]] = Origin.TRACKED
        born = population.admit(frame, foreground, spare, settings)
        if len(born):
            rows = np.concatenate([rows, born[born["frame"] == frame]], dtype=ROW)
            born = born[born["frame"] < frame]
        self._learn(foreground, spare, settings)

        scored = _candidates(foreground, [*seen, *spare])
        detections = scored.above(settings.threshold)
        result = FrameResult(
            frame, picture, scored, detections, rows, earlier_rows=born, clues=clues
        )
        if explain and seen:
            everyone = self._untangler.respond(foreground, seen, settings)
            result = _with_trackers(result, everyone, seen)
        return _with_trackers(result, *solved) if solved else result

    def _assign(self, frame: Foreground) -> tuple[Foreground, dict[int, list[BodyTrack]]]:
        """The frame with broken animals made whole, and the tracks in each of its blobs."""
        tracks = self._population.tracks
        spreads = np.array([self._agility.spread(track)[0] for track in tracks])
        owners = assign_to_blobs(tracks, spreads, frame.blobs, self._finder.usual.area)
        if pieces := stray_pieces(owners, frame.blobs):
            labels = frame.blobs.table["label"][list(owners)]
            frame = replace(frame, blobs=frame.blobs.joined(frame.evidence, pieces))
            rows = np.searchsorted(frame.blobs.table["label"], labels).tolist()
            owners = dict(zip(rows, owners.values(), strict=True))
        return frame, owners

    def _move_alone(
        self, number: int, frame: Foreground, alone: dict[int, BodyTrack]
    ) -> list[Turning]:
        blobs, turnings = frame.blobs.table.take(list(alone)), []
        found = zip(blobs["pose"], blobs["taper"].tolist(), blobs["box"], strict=True)
        for track, (heavy, taper, box) in zip(alone.values(), found, strict=True):
            pose = track.oriented(heavy, taper)
            if self._agility.faces_backwards(track, pose is heavy, taper):
                turnings.append(Turning(track.fragment, number - track.unsure_frames, number))
                track.turn_round()
                pose = track.oriented(heavy, taper)
            self._agility.observe(track, pose, heavy[ANGLE])
            track.move(pose, box, alone=True)
            track.note_buried(False)
        return turnings

    @property
    def _is_routine(self) -> bool:
        return self._population.frames_done % self._study_every == 0

    def _study(self, frame: Foreground, alone: dict[int, BodyTrack]) -> list[int]:
        """Learn the shapes of the lone animals that are due. Gives their blobs."""
        routine, settled = self._is_routine, self._settled_frames
        due = [index for index, track in alone.items() if routine or track.alone_frames <= settled]
        if due:
            poses = np.array([alone[index].body.pose for index in due])
            bodies = bodies_of(frame, frame.blobs.table.take(due), poses)
            for track, body in zip((alone[index] for index in due), bodies, strict=True):
                frames = self._study_every if track.alone_frames > settled else 1
                track.learn_shape(body, self._finder.usual.area, frames)
        return due

    def _score(self, frame: Foreground, seen: list[BodyTrack], settings: Settings) -> None:
        """Score all now and then, and on every frame those that are new or about to be lost."""
        routine, settled = self._is_routine, self._settled_frames
        is_round = self._population.frames_done % (SETTLED_SCORE_STUDIES * self._study_every) == 0
        due = [
            track
            for track in seen
            if is_round
            or (routine and (track.alone_frames <= settled or len(track.views) < REMEMBERED_VIEWS))
            or (track.alone_frames and (not track.views or track.score < settings.threshold))
        ]
        if not due:
            return
        features = self._finder.describe(frame, [track.body for track in due])
        scores = self._finder.detector.score(features, settings).tolist()
        for track, view, score in zip(due, features, scores, strict=True):
            track.score = score
            if track.alone_frames and (routine or not track.views):
                track.views.append(view)

    def _recognise(
        self,
        number: int,
        frame: Foreground,
        alone: dict[int, BodyTrack],
        studied: list[int],
        seen: list[BodyTrack],
        settings: Settings,
    ) -> Clues:
        animals, table = {track.fragment: track.animal for track in seen}, frame.blobs.table
        whole = frame.is_whole(table["box"]) & (table["area"] > self._finder.build.least_whole_area)
        whole = whole.tolist()
        clear = {n: t.fragment for n, t in alone.items() if whole[n] and t.fragment in animals}
        studied = [index for index in studied if index in clear]
        vectors = look_vectors(frame, table.take(studied), self._finder.usual)
        looks: dict[int, np.ndarray | None] = dict.fromkeys(clear.values())
        looks.update(zip(map(clear.__getitem__, studied), vectors, strict=True))
        clues = self._recogniser.observe(number, looks, animals, settings)
        for track in seen:
            track.animal = animals[track.fragment]
        return clues

    def _learn(self, frame: Foreground, spare: list[Found], settings: Settings) -> None:
        """Now and then, let the floor follow the scene and the detector follow the animals."""
        done, tracks = self._population.frames_done, self._population.tracks
        if done % max(round(ADAPT_EVERY_S * self._fps), 1) == 0:
            possible = [each.box for each in spare if each.score > settings.threshold - KEEP_MARGIN]
            self._finder.scene.adapt(
                frame, as_boxes(possible + [t.box for t in tracks]), ADAPT_RATE
            )
        if done >= self._retrain_at:
            sure = [t for t in tracks if t.has_moved and t.score > CONFIDENT_SCORE]
            if views := [view for track in sure for view in track.views]:
                self._finder.retrain(frame, np.array(views), sure[0].body)
                self._retrain_at = RETRAINING_GROWTH * done


def _candidates(frame: Foreground, found: Sequence[Found | BodyTrack]) -> Candidates:
    boxes = frame.boxes_to_source(as_boxes([each.box for each in found]))
    return Candidates(boxes, np.array([each.score for each in found]))


def _with_trackers(
    result: FrameResult, responses: Responses, tracks: list[BodyTrack]
) -> FrameResult:
    kept = result.kept_features or responses.trackers.kept_features
    return replace(
        result,
        trackers=result.trackers | responses.views([track.animal for track in tracks]),
        kept_features=kept,
    )
