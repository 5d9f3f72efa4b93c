"""Turning one drawn box into a stretch of track, joined to whatever it meets."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from covey.core.boxes import Box, centres_xy, iou
from covey.core.following.paths import Path, between_keyframes
from covey.core.project import Origin, Project
from covey.core.project.actions.boxes import inside
from covey.core.project.actions.checks import checked_box, checked_identity, checked_runs
from covey.core.project.actions.identities import merge_into
from covey.core.project.cover import nearest_frame
from covey.core.project.draft import Draft
from covey.core.project.edits import Action, State
from covey.core.project.rows import END, NO_ROWS, between, interpolated, make_rows
from covey.core.video.source import check_frame

FURTHEST_S = 60.0
MEETING_IOU, MEETING_S = 0.45, 0.4  # to coincide with a track so well, for so long, is to meet it
REJOIN_IOU = 0.7


@dataclass(frozen=True)
class _Side:
    rows: np.ndarray
    """Nearest first."""
    met: int | None = None


class Pursuit:
    """One box, followed both ways until it meets a track or a person's box, or is lost.

    Make it, `run` it on any thread, and then do its `action`. With no `box` it sets out from the
    animal's own. `frames` limits how far it goes.
    """

    def __init__(
        self,
        project: Project,
        frame: int,
        animal: int | None,
        box: Box | None,
        frames: range | None = None,
    ) -> None:
        check_frame(frame, project.frame_count)
        self._project, self._draft, self.frame = project, project.draft(), frame
        self.animal = checked_identity(self._draft, animal)
        if box is None:
            checked_runs(self._draft, self.animal, frame, frame + 1)
            self._key = self._draft.track(self.animal, frame, frame + 1)
        else:
            box = checked_box(box, project.size_wh)
            self._key = make_rows(frame, self.animal, box, Origin.DRAWN)
        self.box = Box(*self._key["box"][0].tolist())
        # Given a range, all of it is tracked again, even where the old boxes seem right.
        self._rejoins = frames is None
        reach = int(FURTHEST_S * project.footage.pace_fps) + 1
        frames = range(frame - reach, frame + reach) if frames is None else frames
        away = self._draft.overlay.marks[State.OUT_OF_VIEW].runs_of(self.animal)
        walls = [0, project.frame_count, frames.start, frames.stop, *project.camera.cuts()]
        walls += [project.frames.start, project.frames.stop, *away.ravel().tolist()]
        self._frames = range(
            max(wall for wall in walls if wall <= frame),
            min(wall for wall in walls if wall > frame),
        )
        self._rows_at = lru_cache(None)(lambda number: self._draft.rows(number, number + 1))
        self._sides = dict.fromkeys((1, -1), _Side(NO_ROWS))

    def run(self, paths: list[Path], go_on: Callable[[int], bool] = lambda _: True) -> None:
        """Use the first of `paths` that gets anywhere. `go_on` is told of each frame reached."""
        own = self._draft.track(self.animal, self._frames.start, self._frames.stop)
        fixed = own[own["verified"]]
        for step, last, keys in (
            (1, self._frames.stop, between(fixed, self.frame + 1, END)[:1]),
            (-1, self._frames.start - 1, between(fixed, 0, self.frame)[-1:]),
        ):
            frames = range(self.frame + step, last, step)
            for path in paths:
                if len(keys):
                    side = self._to_keyframe(path, keys, step, go_on)
                else:
                    side = self._onwards(path, frames, go_on)
                self._sides[step] = side
                if side.met or len(side.rows) >= min(len(frames), self._meeting_frames):
                    break

    def action(self) -> Action:
        draft = self._project.draft()
        animal = self._as_now_called(draft, self.animal, self.frame) or self.animal
        rows = np.concatenate([self._sides[-1].rows[::-1], self._key, self._sides[1].rows])
        rows["animal"] = animal
        rows["box"] = inside(rows["box"], self._project.size_wh)
        first, stop = int(rows["frame"][0]), int(rows["frame"][-1]) + 1
        kept = draft.track(animal, first, stop)  # a person may have been at work meanwhile
        kept = kept["frame"][kept["verified"] & (kept["frame"] != self.frame)]
        draft.lay(rows[~np.isin(rows["frame"], kept)])
        for side, start, until in ((self._sides[1], stop, END), (self._sides[-1], 0, first)):
            if side.met and side.met != self.animal:
                met = self._as_now_called(draft, side.met, start or until - 1)
                if met and met != animal:
                    animal = _join(draft, animal, met, start, until)
        self.animal = animal
        return draft.action(f"Follow {animal} from frame {first} to {stop - 1}", self.frame)

    def _as_now_called(self, draft: Draft, animal: int, frame: int) -> int | None:
        """Who has an animal's box nearest to a frame, now that names may have changed."""
        runs = self._draft.presence(animal).runs_of(animal)
        if not len(runs):
            return None
        frame = nearest_frame(runs, frame)
        then, now = self._rows_at(frame), draft.rows(frame, frame + 1)
        same = now["animal"][(now["box"] == then["box"][then["animal"] == animal]).all(1)].tolist()
        return animal if animal in same else next(iter(same), None)

    @property
    def _meeting_frames(self) -> int:
        return max(round(MEETING_S * self._project.footage.pace_fps), 3)

    def _onwards(self, path: Path, frames: range, go_on: Callable[[int], bool]) -> _Side:
        # An animal that is elsewhere on the drawn frame can only be crossing the path.
        elsewhere = set(self._rows_at(self.frame)["animal"].tolist()) - {self.animal}
        rows, last, streak = [NO_ROWS], None, 0
        for row in path(self._key, frames, self._rows_at):
            rows.append(row)
            there = self._rows_at(int(row["frame"][0]))
            there = there[~np.isin(there["animal"], list(elsewhere))]
            overlap = iou(row["box"], there["box"])[0]
            near = int(there["animal"][overlap.argmax()]) if len(there) else None
            is_own = near == self.animal
            if overlap.max(initial=0) < (REJOIN_IOU if is_own else MEETING_IOU) or (
                is_own and not self._rejoins
            ):
                near = None
            last, streak = near, streak + 1 if near == last else 1
            if near and streak >= self._meeting_frames:
                there = self._rows_at(int(rows[-streak]["frame"][0]))
                miss = there["box"][there["animal"] == near] - rows[-streak]["box"]
                return _Side(_steered(np.concatenate(rows[:-streak]), miss), near)
            if not go_on(int(row["frame"][0])):
                break
        return _Side(np.concatenate(rows))

    def _to_keyframe(
        self, path: Path, key: np.ndarray, step: int, go_on: Callable[[int], bool]
    ) -> _Side:
        """Follow from both ends, so that the boxes run into each without a jump."""
        ends = np.concatenate([self._key, key][::step])
        first, last = ends["frame"].tolist()
        if last - first == 1:
            return _Side(NO_ROWS, self.animal)
        both = []
        for start, frames in (
            (ends[:1], range(first + 1, last + 1)),
            (ends[1:], range(last - 1, first - 1, -1)),
        ):
            found = [NO_ROWS]
            for row in path(start, frames, self._rows_at):
                found.append(row)
                if not go_on(int(row["frame"][0])):
                    return _Side(NO_ROWS, self.animal)
            both.append(np.concatenate(found))
        rows = interpolated(*ends)
        rows["box"], rows["origin"] = between_keyframes(ends, *both), Origin.TRACKED
        rows["centroid"] = centres_xy(rows["box"])
        return _Side(rows[::step], self.animal)


def _steered(rows: np.ndarray, miss: np.ndarray) -> np.ndarray:
    """Spread along a path what it misses the next box by, so that it joins without a jump."""
    change = np.linspace(0, 1, len(rows) + 2)[1:-1, None] * miss
    rows["box"] += change
    rows["centroid"] += centres_xy(change)
    return rows


def _join(draft: Draft, animal: int, met: int, start: int, stop: int) -> int:
    """Make `met` part of `animal` over a range, and give the number that the two have."""
    presence = draft.presence()
    own, other = presence.runs_of(animal), presence.runs_of(met)
    shared = sum(np.diff(presence.runs_of(met, *run)).sum() for run in own.tolist())
    if shared > min(np.diff(own).sum(), np.diff(other).sum()) / 4:
        draft.exchange(start, animal, met)
        if stop < END:
            draft.exchange(stop, animal, met)
        return animal
    kept, gone = (met, animal) if animal in draft.overlay.made_up_animals else (animal, met)
    merge_into(draft, kept, gone)
    return kept
