"""Saying that boxes are right, or that an animal is covered."""

from collections.abc import Sequence

from covey.core.errors import CoveyError
from covey.core.project.actions.checks import checked_runs, frames_in_words
from covey.core.project.cover import EVERYONE
from covey.core.project.edits import Action, Mark, State
from covey.core.project.project import Project


def verify(
    project: Project, animals: Sequence[int], start: int, stop: int, on: bool = True
) -> Action:
    """Pass some animals' boxes over a range or, given no animals, the frames as a whole."""
    draft, stop = project.draft(), min(stop, project.frame_count)
    for animal in animals:
        checked_runs(draft, animal, start, stop)
    present = draft.presence().runs
    present[:, 1:] = present[:, 1:].clip(start, stop)
    runs = [run for run in present.tolist() if run[1] < run[2] and run[0] in (animals or run[:1])]
    if not animals:
        # What the tracker has yet to reach cannot have been checked.
        stop = min(stop, max([project.next_frame, *(run[2] for run in runs)]))
        if start >= stop:
            raise CoveyError("Those frames have not been tracked.")
        runs.append([EVERYONE, start, stop])
    draft.add(*(Mark(state=State.VERIFIED, animal=a, start=b, stop=c, on=on) for a, b, c in runs))
    if not on and not animals:
        draft.mark(State.SEALED, EVERYONE, start, stop, on=False)
    if on and project.census is None:  # identities have yet to be settled
        draft.keep_verified(start, stop)
    who = " and ".join(map(str, animals)) or "everything"
    verb = "Verify" if on else "Unverify"
    return draft.action(f"{verb} {who} {frames_in_words(start, stop)}", start)


def hide(project: Project, animal: int, start: int, stop: int, on: bool = True) -> Action:
    """The animal is where its boxes say, but something covers it."""
    draft = project.draft()
    runs = checked_runs(draft, animal, start, stop)
    first, last = int(runs[0, 0]), int(runs[-1, 1])
    draft.mark(State.HIDDEN, animal, first, last, on)
    draft.mark(State.IN_SIGHT, animal, first, last, not on)
    state = "hidden" if on else "not hidden"
    return draft.action(f"Mark {animal} as {state} {frames_in_words(first, last)}", first)
