"""Holding any method to the arenas.

The method tracks as it always does, under numbers of its own. Its rows are then cut into runs that
each lie in one arena, and every run takes one of that arena's identities.
"""

from collections import defaultdict
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from covey.core.boxes import centres_xy
from covey.core.detection.candidates import Candidates
from covey.core.engine.seats import Claimant, Seat, Seating
from covey.core.project.clues import Clues, Encounter, Renaming
from covey.core.regions.fence import NOWHERE, Fence
from covey.core.settings import Settings
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Foreseeing, Method, Numbering

FIRST_PRIVATE_NUMBER = 2**30  # above those of the stored rows that a tracker takes over
SLACK_BODIES = 0.5  # a track starts inside its arena, and may then lean this far over the line
REMEMBERED_FRAMES = 1000


class FencedMethod:
    """A method that shows nothing outside the arenas."""

    def __init__(self, method: Method, fence: Fence, body_px: float) -> None:
        self.method, self.fence, self.body_px = method, fence, body_px
        self.summary = method.summary

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        return _inside(self.method.detect(frame, picture, settings), self.fence)

    def tracker(self, numbering: Numbering) -> "FencedTracker":
        return FencedTracker(self, numbering)


@dataclass
class _Run:
    """A stored fragment. It is empty if all of it has been revised away."""

    fragment: int
    seat: Seat
    start: int
    stop: int


class FencedTracker:
    """No identity leaves its arena, and no arena shows more animals than it holds."""

    def __init__(self, method: FencedMethod, numbering: Numbering) -> None:
        self._fence, self._body_px = method.fence, method.body_px
        self._fragments = numbering.fragments
        animals = count(FIRST_PRIVATE_NUMBER)
        private = Numbering(lambda _: next(animals), count(FIRST_PRIVATE_NUMBER))
        self._tracker = method.method.tracker(private)
        self._seating = Seating(self._fence.counts, numbering.new_animal)
        # By the tracker's own numbers.
        self._claimants: dict[int, Claimant] = {}
        self._runs: dict[int, list[_Run]] = defaultdict(list)

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        self._tracker.take_over(frame, picture, rows, absent)
        known = np.concatenate([rows, absent])
        for row, arena in zip(known, self._fence.nearest(known["centroid"]).tolist(), strict=True):
            animal, fragment = int(row["animal"]), int(row["fragment"])
            who = Claimant(row["centroid"].tolist(), frame, 1, row["confidence"], has_moved=True)
            self._claimants[animal] = who
            seat = self._seating.add(row, animal, arena, who)
            if row["frame"] == frame and fragment > 0:
                self._runs[fragment].append(_Run(fragment, seat, frame, frame + 1))

    def foresee(self, frame: int, picture: np.ndarray, helper: Executor) -> None:
        if isinstance(self._tracker, Foreseeing):
            self._tracker.foresee(frame, picture, helper)

    def flush(self) -> Clues:
        return self._translated(self._tracker.flush())

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        # What lies outside the arenas must not use up the number of animals.
        unlimited = settings.model_copy(update={"animals": None})
        result = self._tracker.step(frame, picture, unlimited, explain)
        if result.revised_from is not None and result.revised_from < frame:
            self._rewind(result.revised_from)
        renamings = self._exchanged(result.clues.renamings, frame)
        rows = np.concatenate([result.earlier_rows, result.rows])
        by_frame = [rows[rows["frame"] == number] for number in np.unique(rows["frame"])]
        rows = np.concatenate([rows[:0], *(self._seated(r, settings.animals) for r in by_frame)])
        shown_as = {
            animal: run.seat.animal
            for animal, fragment in result.rows[["animal", "fragment"]].tolist()
            if animal in result.trackers and (run := self._run_at(fragment, frame))
        }
        if frame % REMEMBERED_FRAMES == 0:
            self._forget(frame - REMEMBERED_FRAMES)
        return replace(
            _inside(result, self._fence),
            rows=rows[rows["frame"] == frame],
            earlier_rows=rows[rows["frame"] < frame],
            trackers={shown: result.trackers[own] for own, shown in shown_as.items()},
            clues=replace(self._translated(result.clues), renamings=renamings),
        )

    def _seated(self, rows: np.ndarray, total: int | None) -> np.ndarray:
        """One frame's rows under their stored numbers, less those that have no place."""
        frame, points = int(rows["frame"][0]), rows["centroid"].tolist()
        inside = self._fence.arena_at(rows["centroid"]).tolist()
        near = self._fence.arena_at(rows["centroid"], SLACK_BODIES * self._body_px).tolist()
        numbers, waiting = np.zeros((len(rows), 2), int), []

        def extend(run: _Run, index: int) -> None:
            run.stop, run.seat.last_frame, run.seat.last_xy = frame + 1, frame, points[index]
            numbers[index] = run.seat.animal, run.fragment

        own = rows[["animal", "fragment", "confidence"]].tolist()
        for index, (animal, fragment, confidence) in enumerate(own):
            who = self._claimants.get(animal) or Claimant(points[index])
            self._claimants[animal] = who
            who.see(frame, points[index], confidence, self._body_px)
            run = self._run_at(fragment, frame - 1)
            if run and run.seat.arena == near[index] and not run.seat.is_contested:
                extend(run, index)
            elif inside[index] != NOWHERE:
                waiting.append((index, fragment, who))
        # Where there is room for all, numbers follow the order of the wells.
        waiting.sort(key=lambda w: (0 if total else inside[w[0]], -w[2].merit))
        for index, fragment, who in waiting:
            if seat := self._seating.claim(rows[index], inside[index], who, total):
                extend(self._begun(fragment, seat, frame), index)
        rows["animal"], rows["fragment"] = numbers.T
        return rows[rows["animal"] > 0]

    def _begun(self, fragment: int, seat: Seat, frame: int) -> _Run:
        """A revised run takes its number again, so that the clues stored about it still hold."""
        runs = self._runs[fragment]
        run = next((run for run in runs if run.start == run.stop), None)
        if run is None:
            runs.append(run := _Run(next(self._fragments), seat, frame, frame))
        run.seat, run.start = seat, frame
        return run

    def _run_at(self, fragment: int, frame: int) -> _Run | None:
        for run in reversed(self._runs.get(fragment, ())):
            if run.start <= frame < run.stop:
                return run
        return None

    def _rewind(self, frame: int) -> None:
        self._seating.rewind(frame)
        for runs in self._runs.values():
            for run in runs:
                run.stop = max(min(run.stop, frame), run.start)

    def _forget(self, before: int) -> None:
        recent = {key: [r for r in runs if r.stop > before] for key, runs in self._runs.items()}
        self._runs = defaultdict(list, {key: runs for key, runs in recent.items() if runs})
        self._claimants = {
            animal: who
            for animal, who in self._claimants.items()
            if who.seats or who.last_frame > before
        }

    def _exchanged(self, renamings: list[Renaming], now: int) -> list[Renaming]:
        """Renamings come in pairs. Those within one arena are followed."""
        followed = []
        for pair in zip(renamings[::2], renamings[1::2], strict=True):
            frame = pair[0].frame
            one, two = (self._run_at(renaming.fragment, frame - 1) for renaming in pair)
            if one and two and one.seat.arena == two.seat.arena and one.stop == two.stop == now:
                one.seat, two.seat = two.seat, one.seat
                followed += [Renaming(run.fragment, frame, run.seat.animal) for run in (one, two)]
            elif all(renaming.animal in self._claimants for renaming in pair):
                # Each fragment stays who it was, though the tracker now calls it otherwise.
                first, second = (renaming.animal for renaming in pair)
                claimants = self._claimants
                claimants[first], claimants[second] = claimants[second], claimants[first]
        return followed

    def _translated(self, clues: Clues) -> Clues:
        stored = replace(clues, looks=[], encounters=[], renamings=[], turnings=[])
        for look in clues.looks:
            if run := self._run_at(look.fragment, look.start):
                stored.looks.append(
                    look._replace(fragment=run.fragment, stop=min(look.stop, run.stop))
                )
        for turning in clues.turnings:
            stored.turnings += [
                turning._replace(fragment=run.fragment)
                for run in self._runs.get(turning.fragment, ())
            ]
        for frame, first, second, doubt in clues.encounters:
            one, two = self._run_at(first, frame), self._run_at(second, frame)
            if one and two and one.seat.arena == two.seat.arena:
                stored.encounters.append(Encounter(frame, one.fragment, two.fragment, doubt))
        return stored


def _inside(result: FrameResult, fence: Fence) -> FrameResult:
    def kept(found: Candidates) -> Candidates:
        return found.take(fence.arena_at(centres_xy(found.boxes)) != NOWHERE)

    return replace(result, candidates=kept(result.candidates), detections=kept(result.detections))
