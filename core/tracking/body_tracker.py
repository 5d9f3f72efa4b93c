"""Tracking the foreground of a fixed camera, with a body for each animal."""

from copy import copy
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from covey.core.boxes import as_boxes, boxes_around, centres_xy
from covey.core.detection.candidates import Candidates, confidence
from covey.core.foreground.blobs import ANGLE
from covey.core.foreground.body import Body, bodies_of
from covey.core.foreground.finder import BodyFinder, Found, body_in
from covey.core.foreground.fitting import Clump
from covey.core.foreground.scene import Foreground
from covey.core.identity.clues import Clues, Encounter
from covey.core.project import ROW, Origin
from covey.core.project.rows import make_rows
from covey.core.settings import Settings
from covey.core.tracking import contact
from covey.core.tracking.association import assign_to_blobs
from covey.core.tracking.births import Nursery, absence_after
from covey.core.tracking.body_track import Agility, BodyTrack
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Numbering

OVERSIZE = 1.45  # a blob this much larger than its one animal holds something else too
KEEP_MARGIN = 1.0  # a known animal may score this far below the threshold for a new one
BURIED_NEED = 0.12
BURIED_S = 1.5
ADAPT_EVERY_S, ADAPT_RATE = 0.5, 0.08
FIRST_RETRAINING_S = 4.0  # each later one waits three times as long
VIEW_EVERY_FRAMES = 2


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

    def tracker(self, numbering: Numbering, explain: bool = False) -> "BodyTracker":
        return BodyTracker(self.finder, numbering, self._fps, explain)


@dataclass
class _Contact:
    """The tracks in one blob, and the bodies fitted for them."""

    tracks: list[BodyTrack]
    bodies: list[Body]
    needed: np.ndarray
    spreads: np.ndarray
    blob: np.void
    newcomers: list[Body] = field(default_factory=list)


class BodyTracker:
    """Each frame: segment, assign tracks to blobs, untangle contacts, then births and deaths."""

    def __init__(self, finder: BodyFinder, numbering: Numbering, fps: float, explain: bool) -> None:
        self._finder, self._numbering, self._fps, self._explain = finder, numbering, fps, explain
        self._scene = copy(finder.scene)  # it adapts to this run's frames
        self._tracks: list[BodyTrack] = []
        self._agility = Agility(finder.usual.length)
        self._nursery = Nursery()
        self._frames_done = 0
        self._retrain_at = round(FIRST_RETRAINING_S * fps)

    def take_over(self, picture: np.ndarray, rows: np.ndarray, settings: Settings) -> None:
        frame = self._scene.segment(picture)
        for row, box in zip(rows, frame.boxes_from_source(rows["box"]), strict=True):
            body = self._finder.body_for(frame, box, row["heading"])
            self._tracks.append(
                BodyTrack(int(row["animal"]), next(self._numbering.fragments), body, box)
            )

    def step(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        foreground = self._scene.segment(picture)
        spreads = np.array([self._agility.spread(track)[0] for track in self._tracks])
        owners = assign_to_blobs(self._tracks, spreads, foreground.blobs, self._finder.usual.area)
        unowned = np.delete(foreground.blobs.table, list(owners))
        alone, contacts = self._sort_out(foreground, owners, settings)
        result = self._untangle(frame, picture, foreground, contacts, settings)
        self._move_alone(foreground, alone)

        seen = [track for tracks in owners.values() for track in tracks]
        self._score(foreground, seen, settings)
        seen = self._bury_and_drop(seen, settings)
        spare = self._finder.find(frame, foreground, unowned, settings)
        spare += [
            f
            for c in contacts
            for f in self._finder.scored(foreground, c.newcomers, c.blob, settings)
        ]
        found = [Found(t.body, t.box, t.score, 0) for t in seen] + spare
        born, earlier = self._births(frame, foreground, spare, settings)
        self._learn(foreground, found, settings)

        rows = _rows(frame, foreground, [Found(t.body, t.box, t.score, 0) for t in seen + born])
        rows["animal"] = [track.animal for track in seen + born]
        rows["fragment"] = [track.fragment for track in seen + born]
        rows["origin"][: len(seen)][[not track.alone_frames for track in seen]] = Origin.TRACKED
        scored = _result(frame, picture, foreground, found, settings)
        self.last = foreground, seen
        return replace(
            result,
            candidates=scored.candidates,
            detections=scored.detections,
            rows=rows,
            earlier_rows=earlier,
        )

    def _room(self, settings: Settings) -> int:
        return settings.animals - len(self._tracks) if settings.animals else 1000

    def _sort_out(
        self, frame: Foreground, owners: dict[int, list[BodyTrack]], settings: Settings
    ) -> tuple[dict[int, BodyTrack], list[_Contact]]:
        """Part the animals that have a blob to themselves from those that share one."""
        alone, contacts, usual = {}, [], self._finder.usual
        for index, tracks in owners.items():
            blob = frame.blobs.table[index]
            spare_area = blob["area"] - sum(track.body.area for track in tracks)
            roomy = spare_area > (OVERSIZE - 1) * max(usual.area, tracks[0].body.area)
            if len(tracks) == 1 and not (roomy and blob["area"] > self._finder.clump_area):
                alone[index] = tracks[0]
                continue
            clump = Clump(frame, blob, max(track.body.length for track in tracks))
            spreads = np.array([self._agility.spread(track) for track in tracks])
            fit = contact.place_bodies(clump, tracks, spreads)
            newcomers = clump.newcomers(fit, usual, min(self._room(settings), 2)) if roomy else []
            if len(tracks) == 1 and not newcomers and blob["area"] < 1.5 * self._finder.clump_area:
                alone[index] = tracks[0]
            else:
                contacts.append(_Contact(tracks, fit.bodies, fit.needed, spreads, blob, newcomers))
        return alone, contacts

    def _move_alone(self, frame: Foreground, alone: dict[int, BodyTrack]) -> None:
        blobs, tracks = frame.blobs.table[list(alone)], list(alone.values())
        poses = [
            t.oriented(blob["pose"], blob["taper"]) for t, blob in zip(tracks, blobs, strict=True)
        ]
        bodies = bodies_of(frame, blobs, np.array(poses).reshape(-1, 4))
        for track, body, box in zip(tracks, bodies, blobs["box"], strict=True):
            if track.alone_frames:
                self._agility.observe(track.expected(), body.pose)
            self._renumber_after_gap(track)
            track.move(body, box, alone=True)
            track.buried_frames = 0

    def _untangle(
        self,
        number: int,
        picture: np.ndarray,
        frame: Foreground,
        contacts: list[_Contact],
        settings: Settings,
    ) -> FrameResult:
        result = FrameResult(number, picture, Candidates(), Candidates())
        tracks = [track for each in contacts for track in each.tracks]
        bodies = [body for each in contacts for body in each.bodies]
        responses, nudges = np.zeros((len(tracks), len(tracks))), np.zeros((len(tracks), 2))
        if tracks and settings.multitask:
            answer = contact.respond(frame, tracks, bodies, self._finder, settings)
            responses, nudges = answer.to_bodies.astype(float), answer.nudges_xy
            points = frame.to_source(answer.points_xy)
            views = {t.animal: answer.trackers.view(n, points[n]) for n, t in enumerate(tracks)}
            result = replace(result, trackers=views, kept_features=answer.trackers.kept_features)
        first = 0
        for each in contacts:
            own = slice(first, first + len(each.tracks))
            first = own.stop
            costs = contact.match_costs(each.tracks, each.bodies, each.spreads, responses[own, own])
            order = contact.best_order(costs)
            for track, index in zip(each.tracks, order, strict=True):
                fitted = each.bodies[index]
                pose = (
                    fitted.pose
                    if fitted.template is track.body.template
                    else track.oriented(fitted.pose, fitted.taper)
                )
                body = track.body.at(pose + np.append(nudges[own][index], (0, 0)))
                self._renumber_after_gap(track)
                track.move(body, _within(body.box(frame.outline), each.blob["box"]), alone=False)
                track.buried_frames = (
                    track.buried_frames + 1 if each.needed[index] < BURIED_NEED else 0
                )
            costs = costs[:, order]
            for a, b in combinations(range(len(order)), 2):
                doubt = costs[a, b] + costs[b, a] - costs[a, a] - costs[b, b]
                result.clues.encounters.append(
                    Encounter(number, each.tracks[a].fragment, each.tracks[b].fragment, doubt)
                )
        return result

    def _renumber_after_gap(self, track: BodyTrack) -> None:
        if track.unseen_frames:
            track.fragment = next(self._numbering.fragments)

    def _score(self, frame: Foreground, seen: list[BodyTrack], settings: Settings) -> None:
        features = self._finder.describe(
            frame, np.array([t.body.pose for t in seen]).reshape(-1, 4)
        )
        scores = self._finder.detector.score(features, settings).tolist()
        for track, view, score in zip(seen, features, scores, strict=True):
            track.score = score
            if track.alone_frames % VIEW_EVERY_FRAMES == 1:
                track.views.append(view)

    def _bury_and_drop(self, seen: list[BodyTrack], settings: Settings) -> list[BodyTrack]:
        """Weigh each track's absence, end those that have gone, and return those still seen."""
        visible = set(seen)
        for track in self._tracks:
            detected = track in visible and track.buried_frames <= BURIED_S * self._fps
            if detected and track.alone_frames:
                detected = track.score > settings.threshold - KEEP_MARGIN
            track.absence = absence_after(track.absence, detected)
            track.unseen_frames += track not in visible
        self._tracks = [track for track in self._tracks if track.absence <= settings.tau]
        self._tracks = self._tracks[: settings.animals]
        return [track for track in self._tracks if track in visible]

    def _births(
        self, number: int, frame: Foreground, spare: list[Found], settings: Settings
    ) -> tuple[list[BodyTrack], np.ndarray]:
        spare = [each for each in spare if each.score > settings.threshold]
        rows = _rows(number, frame, spare)
        rows["fragment"] = np.arange(len(spare))  # so that a newcomer's body can be found again
        born, earlier = [], [np.empty(0, ROW)]
        for sightings in self._nursery.admit(rows, settings.tau, self._room(settings)):
            found = spare[sightings["fragment"][-1]]
            track = BodyTrack(next(self._numbering.animals), 0, found.body, found.box, found.score)
            # A fragment is unbroken, so each run of sightings gets its own.
            runs = np.append(0, np.diff(sightings["frame"]) > 1).cumsum()
            fragments = np.array([next(self._numbering.fragments) for _ in range(runs[-1] + 1)])
            sightings["animal"], sightings["fragment"] = track.animal, fragments[runs]
            track.fragment = int(fragments[-1])
            born.append(track)
            earlier.append(sightings[:-1])
        self._tracks += born
        return born, np.concatenate(earlier)

    def _learn(self, frame: Foreground, found: list[Found], settings: Settings) -> None:
        """Now and then, let the floor follow the scene and the detector follow the animals."""
        self._frames_done += 1
        if self._frames_done % max(round(ADAPT_EVERY_S * self._fps), 1) == 0:
            doubtful = [each.box for each in found if each.score > settings.threshold - KEEP_MARGIN]
            self._scene.adapt(frame, as_boxes(doubtful + [t.box for t in self._tracks]), ADAPT_RATE)
        if self._frames_done >= self._retrain_at and not self._explain:
            sure = [v for t in self._tracks if t.facing > 1 and t.score > 0.5 for v in t.views]
            if sure:
                self._finder.retrain(frame, np.array(sure))
                self._retrain_at = 4 * self._frames_done


def _within(box: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """A fitted box cut down to its blob's, unless little would be left."""
    near, far = np.maximum(box[:2], limit[:2]), np.minimum(box[:2] + box[2:], limit[:2] + limit[2:])
    return np.concatenate([near, far - near]) if np.all(far - near > box[2:] / 3) else box


def _rows(number: int, frame: Foreground, found: list[Found]) -> np.ndarray:
    poses = np.array([each.body.pose for each in found]).reshape(-1, 4)
    boxes = frame.boxes_to_source(as_boxes([each.box for each in found]))
    rows = make_rows(number, 0, boxes, Origin.DETECTED)
    rows["centroid"], rows["heading"] = (
        frame.to_source(poses[:, :2]),
        np.degrees(poses[:, ANGLE]) % 360,
    )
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
