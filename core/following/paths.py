"""Two ways of carrying one box from frame to frame. Each ends when it loses the animal."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from covey.core.boxes import centres_xy, iou, shared_area
from covey.core.following.correlation import CELL_PX, CELLS, CONTEXT, CorrelationFilter
from covey.core.following.film import Film
from covey.core.project import Origin, Project
from covey.core.project.rows import make_rows
from covey.core.tracking.tracker import Method, Numbering

PULL_IOU, PULL = 0.5, 0.05  # a tracked box on the same animal checks drift, and lends its size
FAINT_MATCH, LOST_S = 0.25, 0.4
IN_PICTURE = 0.35
LINE_WEIGHT, TOLERATED_DRIFT_BODIES = 0.05, 0.3

RowsAt = Callable[[int], np.ndarray]


class Path(Protocol):
    """Yields a row for each of some frames, which lead away from a first row's."""

    def __call__(
        self, first: np.ndarray, frames: range, rows_at: RowsAt
    ) -> Iterator[np.ndarray]: ...


class ByCorrelation:
    """For any footage."""

    def __init__(self, project: Project, film: Film) -> None:
        self._film, self._size_wh = film, project.size_wh
        self._patience = max(LOST_S * project.footage.pace_fps, 3)
        self._factor = 0

    def __call__(self, first: np.ndarray, frames: range, rows_at: RowsAt) -> Iterator[np.ndarray]:
        box = first["box"][0]
        shrinkage = np.sqrt(box[2:].prod()) * CONTEXT / (CELLS * CELL_PX)
        if not shrinkage / 3 < self._factor < 2 * shrinkage:  # else the cached pictures serve
            self._factor = 2 ** max(round(np.log2(shrinkage)), 0)
        factor, direction = self._factor, frames.step
        picture = self._film.picture(int(first["frame"][0]), factor, direction)
        tracker, faint = CorrelationFilter(picture, box / factor), []
        for frame in frames:
            picture = self._film.picture(frame, factor, direction)
            box, match = tracker.locate(picture)
            box = _pulled(box * factor, rows_at(frame)["box"])
            if shared_area(box, (0, 0, *self._size_wh))[0, 0] < IN_PICTURE * box[2:].prod():
                break
            tracker.learn(picture, box / factor)
            faint.append(make_rows(frame, first["animal"], box, Origin.TRACKED))
            faint[-1]["confidence"] = np.clip(match, 0, 1)
            if match > FAINT_MATCH:
                yield from faint
                faint = []
            elif len(faint) > self._patience:
                return
        yield from faint


class ByMethod:
    """The project's own tracker, which in an arena fits the body and sees it through contact."""

    def __init__(self, project: Project, film: Film, method: Method) -> None:
        self._project, self._film, self._method = project, film, method

    def __call__(self, first: np.ndarray, frames: range, rows_at: RowsAt) -> Iterator[np.ndarray]:
        start, animal = int(first["frame"][0]), first["animal"][0]
        others = rows_at(start)
        rows = np.concatenate([first, others[others["animal"] != animal]])
        rows["fragment"] = np.arange(1, len(rows) + 1)
        # The person has said that it is an animal, so the detector's score must not end it.
        settings = self._project.settings.model_copy(
            update={"animals": len(rows), "threshold": -2, "sparse": False}
        )
        tracker = self._method.tracker(Numbering.above(rows))
        tracker.take_over(0, self._film.picture(start, 1, frames.step), rows, rows[:0])
        for count, frame in enumerate(frames, 1):  # to the tracker, time always runs forwards
            found = tracker.step(count, self._film.picture(frame, 1, frames.step), settings).rows
            own = found[found["fragment"] == 1]
            if not len(own):
                return
            own["frame"], own["origin"] = frame, Origin.TRACKED
            if frames.step < 0:  # it learns which end is the head from the way that they move
                own["heading"] = np.nan
            yield own


def _pulled(box: np.ndarray, tracked: np.ndarray) -> np.ndarray:
    overlap = iou(box, tracked)[0]
    if overlap.max(initial=0) < PULL_IOU:
        return box
    return box + PULL * (tracked[overlap.argmax()] - box)


def between_keyframes(ends: np.ndarray, forwards: np.ndarray, backwards: np.ndarray) -> np.ndarray:
    """Boxes for the frames between two rows, from the paths that set out from each.

    Each path's drift is spread along it, and it counts for less the more it has drifted. A
    straight line stands in for paths that were lost.
    """
    frames = np.arange(ends["frame"][0], ends["frame"][1] + 1)
    share = np.linspace(0, 1, len(frames))[:, None]
    line = ends["box"][0] + share * (ends["box"][1] - ends["box"][0])
    total, weights = LINE_WEIGHT * line, np.full_like(share, LINE_WEIGHT)
    for path, order in ((forwards, slice(None)), (backwards, slice(None, None, -1))):
        if not len(path):
            continue
        start, end = ends["box"][order]
        boxes = np.concatenate([[start], path["box"]])
        coast = np.linspace(boxes[-1], end, len(frames) - len(boxes) + 1)[1:]
        boxes = np.concatenate([boxes, coast])
        drift = end - boxes[-1]
        strayed = np.linalg.norm((centres_xy(end) - centres_xy(boxes[-1])) / end[2:])
        doubt = share * (strayed + (len(coast) > 0)) / TOLERATED_DRIFT_BODIES
        weight = (1 - share) / (1 + doubt**2)
        total = total + (weight * (boxes + share * drift))[order]
        weights = weights + weight[order]
    return (total / weights)[1:-1]
