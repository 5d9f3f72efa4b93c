"""One pass over the tracker's boxes, for what their geometry alone says. It suits imports too."""

from dataclasses import dataclass

import numpy as np

from covey.core.boxes import centres_xy
from covey.core.project import Project
from covey.core.project.cover import keys_of
from covey.core.project.tracked import CHUNK_FRAMES

TOUCHING_IOU = 0.1
PARTED_S = 0.3
JUMP_BODIES, JUMP_OVER_NEIGHBOURS = 0.8, 3.0

CONTACT = np.dtype(
    [
        ("animals", np.int64, 2),
        ("start", np.int64),
        ("stop", np.int64),
        ("frame", np.int64),  # at which their boxes overlap most
        ("overlap", np.float64),
        ("overlap_s", np.float64),  # the overlap, summed over time
        ("confidence", np.float64),  # the lowest of either
    ]
)


@dataclass(frozen=True)
class Scan:
    """Animals go by the tracker's own names."""

    contacts: np.ndarray
    jumps: np.ndarray
    """Rows of ``frame, animal, bodies``."""
    confidence_sums: np.ndarray
    """By fragment."""
    box_counts: np.ndarray

    @classmethod
    def of(cls, project: Project) -> "Scan":
        fps, size = project.footage.pace_fps, project.tracked.last_fragment() + 1
        contacts, jumps = [np.empty(0, CONTACT)], [np.empty((0, 3))]
        sums, counts = np.zeros(size), np.zeros(size)
        for start in range(0, project.frame_count, CHUNK_FRAMES):
            stop = start + CHUNK_FRAMES
            wider = project.tracked.rows(start - 2, stop + 1)
            wider = wider[wider["fragment"] < size]  # tracking may have gone on meanwhile
            found = _jumps(wider, project)
            jumps.append(found[(found[:, 0] >= start) & (found[:, 0] < stop)])
            rows = wider[(wider["frame"] >= start) & (wider["frame"] < stop)]
            contacts.append(_joined(_touches(rows, fps), PARTED_S * fps))
            sums += np.bincount(rows["fragment"], rows["confidence"], size)
            counts += np.bincount(rows["fragment"], minlength=size)
        joined = _joined(np.concatenate(contacts), PARTED_S * fps)
        return cls(joined, np.concatenate(jumps), sums, counts)


def _touches(rows: np.ndarray, fps: float) -> np.ndarray:
    """A contact of one frame for each pair of boxes that overlap, found by a sweep along x."""
    rows = rows.take(np.lexsort((rows["box"][:, 0], rows["frame"])))
    frames, (left, top, width, height) = rows["frame"], rows["box"].T.copy()
    found, one, step = [np.empty(0, CONTACT)], np.arange(len(rows)), 0
    while len(one := one[one + (step := step + 1) < len(rows)]):
        one = one[(frames[one] == frames[one + step]) & (left[one + step] < (left + width)[one])]
        two = one + step
        across = np.minimum(left[one] + width[one], left[two] + width[two]) - left[two]
        down = np.minimum(top[one] + height[one], top[two] + height[two])
        shared = across * (down - np.maximum(top[one], top[two])).clip(0)
        areas = width[one] * height[one] + width[two] * height[two]
        overlap = shared / np.maximum(areas - shared, 1e-9)
        pairs = np.column_stack([one, two])[overlap > TOUCHING_IOU]
        touches = np.empty(len(pairs), CONTACT)
        touches["animals"] = np.sort(rows["animal"][pairs])
        touches["start"] = touches["frame"] = frames[pairs[:, 0]]
        touches["stop"], touches["overlap"] = touches["start"] + 1, overlap[overlap > TOUCHING_IOU]
        touches["overlap_s"] = touches["overlap"] / fps
        touches["confidence"] = rows["confidence"][pairs].min(1)
        found.append(touches)
    return np.concatenate(found)


def _joined(contacts: np.ndarray, parted_frames: float) -> np.ndarray:
    """Make one of a pair's contacts that follow each other closely."""
    if not len(contacts):
        return contacts
    contacts = contacts[np.lexsort((contacts["start"], keys_of(*contacts["animals"].T)))]
    is_new = np.diff(contacts["animals"], axis=0).any(1)
    is_new = np.append(
        True, is_new | (contacts["start"][1:] - contacts["stop"][:-1] > parted_frames)
    )
    firsts = np.flatnonzero(is_new)
    joined = contacts[np.lexsort((-contacts["overlap"], is_new.cumsum()))[firsts]]
    joined["start"] = contacts["start"][firsts]
    for name, combine in (("stop", np.maximum), ("overlap_s", np.add), ("confidence", np.minimum)):
        joined[name] = combine.reduceat(contacts[name], firsts)
    return joined


def _jumps(rows: np.ndarray, project: Project) -> np.ndarray:
    """Steps over the ground that are long for the body, and beside the steps before and after."""
    if len(rows) < 2:
        return np.empty((0, 3))
    order = np.argsort(keys_of(rows["animal"], rows["frame"]))
    frames, animals, boxes = rows["frame"][order], rows["animal"][order], rows["box"][order]
    places = project.camera.as_seen_on(int(frames.min()), frames, centres_xy(boxes))
    steps = np.hypot(*np.diff(places, axis=0).T) / np.maximum(boxes[1:, 2], boxes[1:, 3]).clip(1)
    steps[(np.diff(frames) != 1) | (np.diff(animals) != 0)] = 0
    usual = np.minimum(np.append(0, steps[:-1]), np.append(steps[1:], 0))
    odd = np.flatnonzero(steps > np.maximum(JUMP_BODIES, JUMP_OVER_NEIGHBOURS * usual))
    return np.column_stack([frames[odd + 1], animals[odd + 1], steps[odd]])
