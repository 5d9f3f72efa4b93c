"""Doubts about identity where animals met."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from covey.core.project.cover import keys_of
from covey.core.review.doubt import MOST_ANIMALS, MOST_FRAMES, Doubt, Kind
from covey.core.review.situation import Situation

# The log odds of a switch in a contact: a constant, and the weights of the deepest overlap, the
# log of the overlap over time, the lowest confidence, and the margin that looks and motion give.
ODDS = np.array([-1.3, 2.6, 0.25, -0.45, -0.05])
WIDEST_MARGIN = 20.0
FAINTEST_CONTACT, FAINTEST_KNOT = 0.09, 0.3
LONGEST_KNOT_S, KNOT_SLACK_S = 6.0, 0.5


@dataclass
class _Knot:
    """Contacts close in time that share animals, which one look settles."""

    animals: list[int]
    start: int
    stop: int
    frame: int
    chance: float


def contact_doubts(now: Situation) -> list[Doubt]:
    contacts, renaming = now.scan.contacts, now.overlay.renaming
    pairs = np.sort(renaming.shown_as(contacts["frame"][:, None], contacts["animals"]))
    margins = _margins(now, pairs, contacts["start"], contacts["stop"])
    measures = [contacts["overlap"], np.log(contacts["overlap_s"]), contacts["confidence"], margins]
    chances = np.maximum(expit(ODDS[0] + ODDS[1:] @ np.array(measures)), expit(-margins))
    where = pairs, contacts["frame"][:, None]
    is_open = now.presence.holds(*where).all(1) & ~now.settled.holds(*where).all(1)

    longest = min(round(LONGEST_KNOT_S * now.fps), MOST_FRAMES - 2 * now.lead_frames)
    knots: list[_Knot] = []
    knots_of: dict[tuple[int, int], list[_Knot]] = {}  # by animal and stretch of time
    order = np.argsort(-chances, kind="stable")
    for index in order[(is_open & (chances > FAINTEST_CONTACT))[order]].tolist():
        pair, (_, start, stop, frame, *_) = pairs[index].tolist(), contacts[index].item()
        start = max(start, min(frame - longest // 2, stop - longest))
        stop, stretch = min(stop, start + longest), frame // max(longest, 1)
        near = [k for a in pair for n in (-1, 0, 1) for k in knots_of.get((a, stretch + n), ())]
        fitting = [k for k in near if _fits(k, pair, start, stop, longest, KNOT_SLACK_S * now.fps)]
        if fitting:
            knot = max(fitting, key=lambda knot: len({*pair} & {*knot.animals}))
            knot.start, knot.stop = min(knot.start, start), max(knot.stop, stop)
            knot.chance += (1 - knot.chance) * float(chances[index])
        else:
            knots.append(knot := _Knot([], start, stop, frame, float(chances[index])))
        for animal in (animal for animal in pair if animal not in knot.animals):
            knot.animals.append(animal)
            knots_of.setdefault((animal, stretch), []).append(knot)
    return [
        Doubt(
            Kind.IDENTITY,
            *now.around(knot.start, knot.stop),
            knot.frame,
            tuple(knot.animals),
            knot.chance,
            sum(now.shorter_side(animal, knot.frame) for animal in knot.animals[:2]),
            other=knot.animals[1],
        )
        for knot in knots
        if knot.chance > FAINTEST_KNOT
    ]


def _fits(knot: _Knot, pair: list[int], start: int, stop: int, longest: int, slack: float) -> bool:
    return (
        len({*knot.animals, *pair}) <= MOST_ANIMALS
        and max(knot.stop, stop) - min(knot.start, start) <= longest
        and max(knot.start, start) - min(knot.stop, stop) <= slack
    )


def _margins(
    now: Situation, pairs: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """The closest call between each pair while they were in contact."""
    called = np.sort(now.calls[:, 1:])
    _, kinds = np.unique(keys_of(*np.concatenate([pairs, called]).T), return_inverse=True)
    own, theirs = kinds[: len(pairs)], kinds[len(pairs) :]
    margins = np.full(len(pairs), WIDEST_MARGIN)
    if len(pairs):
        keys = keys_of(own, np.maximum(starts - now.lead_frames, 0))
        order = np.argsort(keys)
        during = order[np.searchsorted(keys[order], keys_of(theirs, now.calls[:, 0]), "right") - 1]
        late = now.calls[:, 0] - stops[during]
        inside = (own[during] == theirs) & (late < now.lead_frames)
        inside &= now.calls[:, 0] >= starts[during] - now.lead_frames
        np.minimum.at(margins, during[inside], now.margins[inside])
    return margins
