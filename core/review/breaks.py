"""Doubts where a track begins, ends, pauses or jumps."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from covey.core.boxes import iou
from covey.core.project import Origin
from covey.core.project.cover import Cover
from covey.core.project.edits import State
from covey.core.review.doubt import Doubt, Kind
from covey.core.review.situation import Situation

EDGE_BODIES = 0.25  # a box this near the picture's edge may simply be coming or going
START_S = 0.5  # the tracker may take this long to find an animal, or to lose it
GAP_CHANCE, BIRTH_CHANCE, DEATH_CHANCE, JUMP_CHANCE = 0.6, 0.5, 0.5, 0.3
FAINTEST = 0.15
LOOKS_TEMPERATURE = 3.0  # margins across a gap are surer than they should be
USUAL_STAKE_S = 2.0
USUAL_JUMPS = 3  # where animals jump more often than this each, only the longest are odd


def break_doubts(now: Situation, suspects: set[int]) -> Iterator[Doubt]:
    """`suspects` may be no animals at all, so nobody is taken to be one of them."""
    runs, alternatives = now.runs.tolist(), _alternatives(now, suspects)
    starts = {now.stage.frames.start, *now.stage.cuts}
    stops = {now.stage.frames.stop, *now.stage.cuts}
    slack = START_S * now.fps
    for index, (animal, start, stop) in enumerate(runs):
        left = runs[index - 1][2] if index and runs[index - 1][0] == animal else None
        is_last = index + 1 == len(runs) or runs[index + 1][0] != animal
        opens_scene = left is None and any(0 <= start - frame <= slack for frame in starts)
        if not (opens_scene or now.answered.holds(animal, start)):
            yield from _arrival(
                now, animal, left, start, *alternatives.get((start, animal), (0, 0))
            )
        ends_scene = any(0 <= frame - stop <= slack for frame in stops)
        if is_last and not (ends_scene or now.answered.holds(animal, stop - 1)):
            yield from _death(now, animal, stop)


def jump_doubts(now: Situation) -> Iterator[Doubt]:
    frames, names = now.scan.jumps[:, :2].astype(int).T
    animals, lengths = now.overlay.renaming.shown_as(frames, names), now.scan.jumps[:, 2]
    is_habit = len(frames) >= USUAL_JUMPS * now.evidence.census.animals
    odd = lengths > (3 * np.median(lengths) if len(frames) and is_habit else 0)
    odd &= now.presence.holds(animals, frames) & ~now.settled.holds(animals, frames)
    odd &= animals == now.overlay.renaming.shown_as(frames - 1, names)  # or a person mended it
    odd &= ~np.isin(animals, _alone_in_arenas(now))
    jumps = np.column_stack([frames, animals])[odd]
    jumpers = Cover.of(np.column_stack([jumps[:, 1], jumps[:, 0], jumps[:, 0] + 1]))
    crowded = np.bincount(jumps[:, 0]) > 1
    paired = set()
    for frame, animal in jumps.tolist():
        if (frame, animal) not in paired:
            other = _jumped_from(now, jumpers, frame, animal) if crowded[frame] else None
            paired.add((frame, other))
            both = (animal, other) if other else (animal,)
            stake = int(now.shorter_side(both, frame).sum())
            chance = 1 - (1 - JUMP_CHANCE) ** len(both) ** 2
            yield Doubt(
                Kind.JUMP, *now.around(frame - 1, frame + 1), frame, both, chance, stake, other
            )


def _alone_in_arenas(now: Situation) -> list[int]:
    """The animals that have an arena to themselves, and so nobody to be mistaken for."""
    arenas = now.stage.arenas
    homes = {(arenas[run], animal) for run, animal in now.spans[:, :2].tolist() if run in arenas}
    sharing = Counter(arena for arena, _ in homes)
    return [animal for arena, animal in homes if sharing[arena] == 1]


def _jumped_from(now: Situation, jumpers: Cover, frame: int, animal: int) -> int | None:
    """Another animal that jumped at once, from the place where this one lands."""
    before, landed = now.project.rows_at(frame - 1), now.row(animal, frame)
    before = before[jumpers.holds(before["animal"], frame) & (before["animal"] != animal)]
    overlap = iou(landed["box"] if landed is not None else [], before["box"]).ravel()
    return int(before["animal"][overlap.argmax()]) if overlap.any() else None


def _arrival(
    now: Situation, animal: int, left: int | None, frame: int, other: int, confusion: float
) -> Iterator[Doubt]:
    """The doubt when an animal appears: for the first time, or having `left` before."""
    said_away = now.overlay.marks[State.OUT_OF_VIEW].holds(animal, max(frame - 1, 0))
    if now.overlay.marks[State.LINKED].holds(animal, frame):
        confusion = 0
    ends = [frame] if left is None else [left - 1, frame]
    expected = said_away or all(_can_be_door(now, animal, end) for end in ends)
    chance = max(confusion, 0 if expected else BIRTH_CHANCE if left is None else GAP_CHANCE)
    if chance < FAINTEST:
        return
    other = other if confusion >= FAINTEST / 3 else 0
    own = int(np.diff(now.presence.runs_of(animal, frame)).sum())
    unboxed = min(frame, USUAL_STAKE_S * now.fps) if left is None else frame - left
    stake = (confusion * own + (not expected) * chance * unboxed) / chance
    first = frame if left is None or expected else left - 1
    yield Doubt(
        Kind.BIRTH if left is None else Kind.GAP,
        *now.around(first, frame + 1),
        frame,
        (animal, other) if other else (animal,),
        chance,
        max(round(stake), 1),
        other=other or None,
        last_seen=None if left is None else left - 1,
    )


def _death(now: Situation, animal: int, stop: int) -> Iterator[Doubt]:
    said_away = now.overlay.marks[State.OUT_OF_VIEW].holds(animal, stop)
    if not (said_away or _can_be_door(now, animal, stop - 1)):
        left = now.stage.frames.stop - stop
        stake = left if now.stage.closed else min(left, round(USUAL_STAKE_S * now.fps))
        yield Doubt(
            Kind.DEATH, *now.around(stop - 1, stop), stop - 1, (animal,), DEATH_CHANCE, stake
        )


def _can_be_door(now: Situation, animal: int, frame: int) -> bool:
    """Whether a track may well begin or end on this box: at an open edge, or on a drawn box."""
    row = now.row(animal, frame)
    if row is None or int(row["origin"]) == Origin.DRAWN:
        return True
    corner, size = row["box"][:2], row["box"][2:]
    room = np.minimum(corner, now.stage.size_wh - corner - size)
    return not now.stage.closed and bool(room.min() < EDGE_BODIES * now.stage.body_px)


def _alternatives(now: Situation, suspects: set[int]) -> dict[tuple[int, int], tuple[int, float]]:
    """By frame and animal, the likeliest other identity that was free then, and its chance."""
    frames, animals, others = now.calls.T
    free = ~now.presence.holds(others, frames) & ~now.presence.holds(animals, (frames - 1).clip(0))
    free &= (others == 0) | np.isin(others, np.setdiff1d(now.runs[:, 0], list(suspects)))
    order = np.flatnonzero(free)[np.argsort(-now.margins[free])]
    chances = expit(-now.margins[order] / LOOKS_TEMPERATURE).tolist()
    calls = now.calls[order].tolist()
    return {(f, animal): (other, c) for (f, animal, other), c in zip(calls, chances, strict=True)}
