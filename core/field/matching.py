"""Which of a keyframe's detections belongs to which track."""

import numpy as np

from covey.core.boxes import as_boxes, boxes_around, centres_xy, iou
from covey.core.field.track import FieldTrack
from covey.core.identity.sparse import unit
from covey.core.project.clues import Encounter

LEAST_OVERLAP = 0.25
WEAK_OVERLAP = 0.2  # more, for a detection that is itself doubtful
SCORE_GAIN, COLOUR_GAIN, SHOWN_GAIN = 0.1, 2.0, 0.1
USUAL_COLOUR_LIKENESS = 0.93
SEARCH_GROWTH, MOST_GROWTHS = 0.3, 2  # of a box, for each keyframe at which it was missed
GROWN_WEIGHT, HOPELESS_OVERLAP = 0.8, 0.1
PACE_WEIGHT, PACE_GAIN, PACE_PAR = 0.8, 0.5, 0.3
STEADY_OVERLAPS = (0.4, 0.6)
CLOSE_IOU, DOUBT_APART = 0.25, 25


def match_gains(
    tracks: list[FieldTrack],
    keyframes: list[int],
    paths: dict[int, np.ndarray],
    margins: np.ndarray,
    colours: np.ndarray,
) -> np.ndarray:
    """The gain of each pairing. Tracks were carried forwards, and detections back along `paths`."""
    overlap = np.zeros((len(tracks), len(margins)))
    first, last = min(paths), max(paths)
    missed = np.array([sum(key > track.last_seen for key in keyframes[:-1]) for track in tracks])
    grown = 1 + SEARCH_GROWTH * np.minimum(missed, MOST_GROWTHS)[:, None]
    for frame in (first, (first + last) // 2, last):
        carried = as_boxes([track.boxes.get(frame, track.box) for track in tracks])
        wide = boxes_around(centres_xy(carried), carried[:, 2:] * grown)
        found = paths[frame]
        overlap += np.maximum(iou(carried, found), GROWN_WEIGHT * iou(wide, found)) / 3
    at_pace = iou(as_boxes([track.box_at_pace(last) for track in tracks]), paths[last])
    trust = np.interp([track.steadiness for track in tracks], STEADY_OVERLAPS, (0, 1))[:, None]
    overlap = np.maximum(overlap, PACE_WEIGHT * trust * at_pace)
    overlap += PACE_GAIN * trust * (at_pace - PACE_PAR)
    known = np.reshape([track.colours for track in tracks], (len(tracks), colours.shape[1]))
    likeness = unit(known) @ unit(colours).T - USUAL_COLOUR_LIKENESS
    shown = np.array([track.animal > 0 for track in tracks])[:, None]
    gains = overlap - LEAST_OVERLAP - WEAK_OVERLAP * np.clip(-2 * margins, 0, 1)
    extra = SCORE_GAIN * np.clip(margins, 0, 1) + COLOUR_GAIN * likeness + SHOWN_GAIN * shown
    return np.where(overlap > HOPELESS_OVERLAP, gains + extra, -1)


def close_calls(frame: int, tracks: list[FieldTrack]) -> list[Encounter]:
    """The pairs whose boxes overlap. The more they do, the likelier a swap."""
    boxes = as_boxes([track.box for track in tracks])
    overlap = np.triu(iou(boxes, boxes), 1)
    return [
        Encounter(
            frame, tracks[a].fragment, tracks[b].fragment, DOUBT_APART * (1 - overlap[a, b]) ** 2
        )
        for a, b in np.argwhere(overlap > CLOSE_IOU).tolist()
    ]
