"""Moving, adding and removing boxes."""

from itertools import pairwise

import numpy as np

from covey.core.boxes import Box, centres_xy, clip_boxes
from covey.core.errors import CoveyError
from covey.core.project.actions.checks import (
    checked_box,
    checked_identity,
    checked_runs,
    frames_in_words,
)
from covey.core.project.draft import Draft
from covey.core.project.edits import Action, State
from covey.core.project.project import Project
from covey.core.project.rows import END, NO_ROWS, Origin, between, interpolated, make_rows
from covey.core.video.source import check_frame

KEYFRAME_REACH_S = 10.0  # keyframes further apart than this have nothing to do with each other


def place_box(
    project: Project, frame: int, animal: int | None, box: Box, fade_s: float = 0
) -> Action:
    """Make a keyframe: move, resize or add an animal's box. None stands for a new animal.

    Given `fade_s`, its neighbours in time follow. The change dies away over that long, or by the
    nearest drawn or verified box; a gap up to such a box is interpolated.
    """
    check_frame(frame, project.frame_count)
    draft = project.draft()
    animal = checked_identity(draft, animal)
    key = make_rows(frame, animal, checked_box(box, project.size_wh), Origin.DRAWN)
    reach = int(KEYFRAME_REACH_S * project.footage.pace_fps) + 1 if fade_s else 0
    track = draft.track(animal, max(frame - reach, 0), frame + reach + 1)
    old = between(track, frame, frame + 1)
    before, after = between(track, 0, frame)[::-1], between(track, frame + 1, END)
    if len(old):
        key["heading"] = old["heading"]
        fade = max(round(fade_s * project.footage.pace_fps), 1)
        before, after = (_following(side, old[0], key[0], fade) for side in (before, after))
    else:
        before, after = (_towards_keyframe(draft, side, key[0]) for side in (before, after))
    rows = np.concatenate([before[::-1], key, after])
    rows["box"] = inside(rows["box"], project.size_wh)
    draft.lay(rows)
    return draft.action(f"{'Move the box of' if len(old) else 'Add a box for'} {animal}", frame)


def interpolate(project: Project, animal: int, start: int, stop: int) -> Action:
    """Put straight lines through a range, between its ends and any drawn or verified boxes.

    An end that lies in a gap reaches out to the animal's nearest box, so this also fills gaps.
    """
    draft = project.draft()
    runs = checked_runs(draft, animal)
    earlier, later = runs[runs[:, 0] <= start], runs[runs[:, 1] >= stop]
    first = min(earlier[-1, 1] - 1, start) if len(earlier) else runs[0, 0]
    last = max(later[0, 0], stop - 1) if len(later) else runs[-1, 1] - 1
    track = draft.track(animal, int(first), int(last) + 1)
    keys = track[track["verified"] | np.isin(track["frame"], (first, last))]
    for before, after in pairwise(keys):
        draft.lay(interpolated(before, after))
    if not draft.edits:
        raise CoveyError("Select a range, or go to a gap, with a box of the animal on each side.")
    return draft.action(f"Interpolate {animal} {frames_in_words(first, last + 1)}", start)


def delete(project: Project, animal: int, start: int = 0, stop: int = END) -> Action:
    """Remove an animal's boxes over a range of frames: by default, its whole track."""
    draft = project.draft()
    first = int(checked_runs(draft, animal, start, stop)[0, 0])
    draft.erase(animal, start, stop, growing_at=project.next_frame)
    where = frames_in_words(start, stop) if (start, stop) != (0, END) else "altogether"
    return draft.action(f"Delete {animal} {where}", first)


def mark_out_of_view(project: Project, animal: int, start: int, stop: int) -> Action:
    """Remove an animal's boxes, and say that the gap is no mistake."""
    draft = project.draft()
    checked_runs(draft, animal)
    draft.erase(animal, start, stop)
    draft.mark(State.OUT_OF_VIEW, animal, start, stop)
    return draft.action(f"Mark {animal} as out of view {frames_in_words(start, stop)}", start)


def until_back(project: Project, animal: int, frame: int) -> range:
    """From a frame, or the start of the gap that it is in, until an animal's boxes next begin."""
    runs = checked_runs(project.draft(), animal)
    start = min(frame, max(runs[runs[:, 0] <= frame, 1], default=0))
    return range(start, min(runs[runs[:, 0] > frame, 0], default=project.frame_count))


def inside(boxes: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    return np.maximum(clip_boxes(boxes, size_wh), (0, 0, 1, 1))


def _following(side: np.ndarray, old: np.void, key: np.void, fade_frames: int) -> np.ndarray:
    """The rows on one side of a moved box, nearest first, as far as they move with it."""
    distance = np.abs(side["frame"] - key["frame"])
    unbroken = distance == np.arange(1, len(side) + 1)
    fixed = distance[unbroken & side["verified"]]
    share = 1 - distance / fixed.min(initial=fade_frames)
    moved, share = side[unbroken & (share > 0)], share[unbroken & (share > 0), None]
    boxes = moved["box"] + share * (key["box"] - old["box"])
    moved["centroid"] += centres_xy(boxes) - centres_xy(moved["box"])
    moved["box"], moved["origin"] = boxes, Origin.INTERPOLATED
    return moved


def _towards_keyframe(draft: Draft, side: np.ndarray, key: np.void) -> np.ndarray:
    """The rows from a new box, nearest first, to the next one if a person made that too."""
    if not len(side) or not side[0]["verified"]:
        return NO_ROWS
    forwards = side[0]["frame"] > key["frame"]
    rows = interpolated(key, side[0]) if forwards else interpolated(side[0], key)[::-1]
    away = draft.overlay.marks[State.OUT_OF_VIEW].holds(key["animal"], rows["frame"])
    return NO_ROWS if away.any() else rows
