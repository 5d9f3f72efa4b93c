"""Scores against ground truth: CLEAR MOT, IDF1 and HOTA, as TrackEval defines them."""

from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from covey.core.boxes import centres_xy, iou
from covey.core.errors import CoveyError
from covey.core.formats.mot import read_mot
from covey.core.formats.selection import rescale
from covey.core.project import Project

MATCH = 0.5
HOTA_THRESHOLDS = np.arange(0.05, 0.99, 0.05)
EPSILON = np.finfo(float).eps


@dataclass(frozen=True)
class Scores:
    """Percentages, but for `switches` and `tracks`. MT and ML are shares of the true tracks."""

    mota: float
    motp: float
    recall: float
    precision: float
    mostly_tracked: float
    mostly_lost: float
    switches: int
    idf1: float
    hota: float
    tracks: int

    def named(self) -> dict[str, float]:
        """The scores under their usual names."""
        names = (
            "MOTA",
            "MOTP",
            "recall",
            "precision",
            "MT",
            "ML",
            "switches",
            "IDF1",
            "HOTA",
            "tracks",
        )
        return dict(zip(names, astuple(self), strict=True))


class Switch(NamedTuple):
    """A true animal that was last matched to one identity is now matched to another."""

    last_frame: int
    frame: int
    was: int
    animal: int


@dataclass(frozen=True)
class Comparison:
    """How well each true box on a frame matches each found one. Ids count from 0, in order."""

    number: int
    true_ids: np.ndarray
    found_ids: np.ndarray
    similarity: np.ndarray


def evaluate_project(project: Project, truth: Path | str, body_px: float | None = None) -> Scores:
    """Score the project's frames against a MOTChallenge truth file."""
    if body_px is not None and not body_px > 0:
        raise CoveyError(f"The body length must be above 0 pixels, not {body_px:g}.")
    rows, frames = read_mot(truth), project.frames
    if rows["frame"].min() < 0 or rows["frame"].max() >= project.frame_count:
        raise CoveyError(f"{truth} has frames outside the video's 1 to {project.frame_count}.")
    rows = rows[(rows["frame"] >= frames.start) & (rows["frame"] < frames.stop)]
    rescale(rows, 1 / project.footage.stored_scale_xy)
    return evaluate(project.rows(frames.start, frames.stop), rows, body_px)


def evaluate(found: np.ndarray, truth: np.ndarray, body_px: float | None = None) -> Scores:
    """Compare two arrays of rows. True rows of confidence 0 are unknown and ignored.

    Boxes match at an IoU of 0.5 or, given `body_px`, with centres within half of that.
    """
    if len(np.unique(truth[["frame", "animal"]])) < len(truth):
        raise CoveyError("The truth has one identity twice in a frame.")
    if not truth["confidence"].any():
        raise CoveyError("The truth has no boxes on the tracked frames.")
    frames = compare(found, truth, body_px)
    true_counts = np.bincount(np.concatenate([frame.true_ids for frame in frames]))
    found_counts = np.bincount(np.concatenate([frame.found_ids for frame in frames]), minlength=1)
    true_total, found_total = true_counts.sum(), found_counts.sum()

    hits, overlap, switches = _clear(frames, len(true_counts))
    matched = hits.sum()
    coverage = hits[true_counts > 0] / true_counts[true_counts > 0]
    together = np.zeros((len(true_counts), len(found_counts)))
    for frame in frames:
        together[np.ix_(frame.true_ids, frame.found_ids)] += frame.similarity >= MATCH
    identified = together[linear_sum_assignment(-together)].sum()
    return Scores(
        mota=float(100 * (2 * matched - found_total - len(switches)) / true_total),
        motp=float(100 * overlap / max(matched, 1)),
        recall=float(100 * matched / true_total),
        precision=float(100 * matched / max(found_total, 1)),
        mostly_tracked=float(100 * np.mean(coverage > 0.8)),
        mostly_lost=float(100 * np.mean(coverage < 0.2)),
        switches=len(switches),
        idf1=float(200 * identified / (true_total + found_total)),
        hota=100 * _hota(frames, true_counts, found_counts),
        tracks=len(np.unique(found["animal"])),
    )


def find_switches(
    found: np.ndarray, truth: np.ndarray, body_px: float | None = None
) -> list[Switch]:
    """The identity switches that `evaluate` counts."""
    animals = np.unique(found["animal"]).tolist()
    switches = _clear(compare(found, truth, body_px), len(np.unique(truth["animal"])))[2]
    return [s._replace(was=animals[s.was], animal=animals[s.animal]) for s in switches]


def compare(found: np.ndarray, truth: np.ndarray, body_px: float | None) -> list[Comparison]:
    numbers = np.union1d(found["frame"], truth["frame"])

    def by_frame(rows: np.ndarray) -> list[np.ndarray]:
        rows = rows[np.argsort(rows["frame"], kind="stable")]
        rows["animal"] = np.unique(rows["animal"], return_inverse=True)[1]
        return np.split(rows, np.searchsorted(rows["frame"], numbers[1:]))

    frames = []
    for number, true, ours in zip(numbers.tolist(), by_frame(truth), by_frame(found), strict=True):
        if body_px:
            offsets = centres_xy(true["box"])[:, None] - centres_xy(ours["box"])
            similarity = (1 - np.linalg.norm(offsets, axis=2) / body_px).clip(0)
        else:
            similarity = iou(true["box"], ours["box"])
        # An unknown row excuses the one box that is matched to it.
        known, kept = true["confidence"] != 0, np.ones(len(ours), bool)
        i, j = linear_sum_assignment(-similarity)
        kept[j[~known[i] & (similarity[i, j] >= (EPSILON if body_px else MATCH))]] = False
        similarity = similarity[known][:, kept]
        frames.append(Comparison(number, true["animal"][known], ours["animal"][kept], similarity))
    return frames


def _clear(frames: list[Comparison], true_tracks: int) -> tuple[np.ndarray, float, list[Switch]]:
    """Matches per true track, their total similarity, and the identity switches."""
    hits, overlap, switches = np.zeros(true_tracks), 0.0, []
    latest_frame = np.zeros(true_tracks, int)
    latest, on_last_frame = np.full(true_tracks, -1), np.full(true_tracks, -1)
    for frame in frames:
        if not frame.similarity.size:
            continue
        continues = on_last_frame[frame.true_ids, None] == frame.found_ids
        gain = (1000 * continues + frame.similarity) * (frame.similarity >= MATCH - EPSILON)
        i, j = linear_sum_assignment(-gain)
        i, j = i[gain[i, j] > 0], j[gain[i, j] > 0]
        true, found = frame.true_ids[i], frame.found_ids[j]
        for n in np.flatnonzero((latest[true] >= 0) & (latest[true] != found)):
            since, was = int(latest_frame[true[n]]), int(latest[true[n]])
            switches.append(Switch(since, frame.number, was, int(found[n])))
        latest_frame[true] = frame.number
        hits[true] += 1
        overlap += frame.similarity[i, j].sum()
        on_last_frame[:] = -1
        latest[true] = on_last_frame[true] = found
    return hits, overlap, switches


def _hota(frames: list[Comparison], true_counts: np.ndarray, found_counts: np.ndarray) -> float:
    either = true_counts[:, None] + found_counts
    shared = np.zeros(either.shape)
    for frame in frames:
        near = frame.similarity
        rivals = near.sum(0) + near.sum(1)[:, None] - near
        shared[np.ix_(frame.true_ids, frame.found_ids)] += near / np.maximum(rivals, EPSILON)
    alignment = shared / np.maximum(either - shared, EPSILON)

    pairs, similarities = [], []
    for frame in frames:
        gain = alignment[np.ix_(frame.true_ids, frame.found_ids)] * frame.similarity
        i, j = linear_sum_assignment(-gain)
        pairs.append(frame.true_ids[i] * len(found_counts) + frame.found_ids[j])
        similarities.append(frame.similarity[i, j])
    pair, similarity = np.concatenate(pairs), np.concatenate(similarities)

    scores = []
    for threshold in HOTA_THRESHOLDS:
        which, hits = np.unique(pair[similarity >= threshold - EPSILON], return_counts=True)
        association = np.sum(hits**2 / (either.ravel()[which] - hits))
        scores.append(np.sqrt(association / (true_counts.sum() + found_counts.sum() - hits.sum())))
    return float(np.mean(scores))
