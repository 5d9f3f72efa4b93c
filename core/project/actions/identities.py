"""Saying who is who."""

import numpy as np

from covey.core.boxes import centres_xy, shared_area
from covey.core.errors import CoveyError
from covey.core.project.actions.checks import checked_identity, checked_runs, frames_in_words
from covey.core.project.cover import Cover
from covey.core.project.draft import Draft
from covey.core.project.edits import Action, Name, Naming, State
from covey.core.project.project import Project
from covey.core.project.rows import END
from covey.core.project.tracked import CHUNK_FRAMES

LONGEST_NAME = 200
LONGEST_STRAYING_S = 1.0  # of a track that has lost its animal, before it ends


def swap(project: Project, frame: int, animal: int, other: int | None, stop: int = END) -> Action:
    """From a frame up to `stop`, `animal` is `other` and `other` is `animal`.

    So it also reassigns: `other` need not be in view, and None stands for a new identity.
    """
    draft = project.draft()
    checked_runs(draft, animal, frame, stop)
    if other == animal:
        raise CoveyError("Choose two different animals.")
    other = checked_identity(draft, other)
    both = len(draft.presence(other).runs_of(other, frame, stop))
    draft.exchange(frame, animal, other)
    if stop < project.frame_count:
        draft.exchange(stop, animal, other)
    what = f"Swap {animal} and {other}" if both else f"Reassign {animal} to {other}"
    return draft.action(f"{what} {frames_in_words(frame, stop)}", frame)


def split(project: Project, frame: int, animal: int) -> Action:
    """From this frame on it is a new animal."""
    if checked_runs(project.draft(), animal)[0, 0] >= frame:
        raise CoveyError(f"Animal {animal} has no boxes before this frame to split from.")
    label = f"Split {animal} at frame {frame}"
    return swap(project, frame, animal, None).model_copy(update={"label": label})


def merge(project: Project, animal: int, other: int) -> Action:
    """Two tracks are one animal, which keeps the number of the one that begins first."""
    draft = project.draft()
    if other == animal:
        raise CoveyError("Choose two different animals.")
    kept, gone = sorted((animal, other), key=lambda one: (checked_runs(draft, one)[0, 0], one))
    frame = int(checked_runs(draft, gone)[0, 0])
    _check_never_apart(draft, kept, gone, LONGEST_STRAYING_S * project.footage.pace_fps)
    merge_into(draft, kept, gone)
    if gone in project.names and kept not in project.names:
        draft.add(Name(animal=kept, naming=project.names[gone]))
    return draft.action(f"Merge {gone} into {kept}", frame)


def merge_into(draft: Draft, kept: int, gone: int) -> None:
    """Where both have a box, a person's stays, and else that of the longer track."""
    runs = {one: checked_runs(draft, one) for one in (kept, gone)}
    by_length = sorted(runs, key=lambda one: np.diff(runs[one]).sum())
    presence = draft.presence(kept)
    for first, last in runs[gone].tolist():
        for start, stop in presence.runs_of(kept, first, last).tolist():
            loser = min(by_length, key=lambda one: _checked_frames(draft, one, start, stop))
            draft.erase(loser, start, stop)
    while len(left := draft.presence(gone).runs_of(gone)):
        draft.exchange(int(left[0, 0]), gone, kept)


def _checked_frames(draft: Draft, animal: int, start: int, stop: int) -> int:
    """Roughly: an imported file's own flags are read on the first frame only."""
    said = Cover.union(draft.overlay.marks[State.VERIFIED], draft.overlay.laid.cover)
    flagged = draft.track(animal, start, start + 1)["verified"].sum()
    return int(np.diff(said.runs_of(animal, start, stop)).sum() + flagged)


def _check_never_apart(draft: Draft, animal: int, other: int, longest: float) -> None:
    """Merging two animals that are really there would lose one of them."""
    presence = draft.presence(other)
    for run in checked_runs(draft, animal).tolist():
        for start, stop in presence.runs_of(other, *run).tolist():
            if stop - start > longest:
                rows = draft.rows(frame := (start + stop) // 2, frame + 1)
                if not shared_area(*rows["box"][np.isin(rows["animal"], (animal, other))]).any():
                    raise CoveyError(
                        f"{animal} and {other} are in different places on frame {frame}, so they "
                        "are not one animal. Delete or split the wrong part first."
                    )


def name(project: Project, animal: int, naming: Naming) -> Action:
    if max(len(naming.name), len(naming.label)) > LONGEST_NAME:
        raise CoveyError(f"A name or a label can have at most {LONGEST_NAME} characters.")
    draft = project.draft()
    frame = int(checked_runs(draft, animal)[0, 0])
    anchors = tuple(filter(None, [draft.anchor(frame, animal)]))
    draft.add(Name(animal=animal, naming=naming, anchors=anchors))
    return draft.action(f"Name animal {animal}", frame)


def next_contact(project: Project, frame: int, animal: int, other: int | None) -> int:
    """When two animals, once apart, are next closest while touching; or `END`.

    If `other` is not in view, any animal counts.
    """
    anyone = other not in project.rows_at(frame)["animal"].tolist()
    apart = np.full(project.frame_count - frame, np.inf)
    for start in range(frame, project.frame_count, CHUNK_FRAMES):
        rows = project.rows(start, start + CHUNK_FRAMES)
        own = rows[rows["animal"] == animal]
        rest = rows[rows["animal"] != animal if anyone else rows["animal"] == other]
        rest = rest[np.isin(rest["frame"], own["frame"])]
        beside = own["box"][np.searchsorted(own["frame"], rest["frame"])]
        offsets = np.abs(centres_xy(rest["box"]) - centres_xy(beside))
        reach = (rest["box"][:, 2:] + beside[:, 2:]) / 2
        np.minimum.at(apart, rest["frame"] - frame, (offsets / reach).max(1))
        changes = np.flatnonzero(np.diff(apart < 1, prepend=True, append=False))
        if len(changes) > 2 and frame + changes[2] < start + CHUNK_FRAMES:
            return int(frame + changes[1] + apart[changes[1] : changes[2]].argmin())
    return END
