"""Doubts about identity where animals met."""

import numpy as np
from scipy.special import expit

from covey.core.project.cover import keys_of
from covey.core.review.doubt import MOST_ANIMALS, Doubt, Kind
from covey.core.review.knots import tie_knots
from covey.core.review.situation import Situation, lead_frames

# The log odds of a switch in a contact: a constant, and the weights of the deepest overlap, the
# log of the overlap over time, the lowest confidence, and the margin that looks and motion give.
ODDS = np.array([-1.3, 2.6, 0.25, -0.45, -0.05])
WIDEST_MARGIN = 20.0
FAINTEST_CONTACT, FAINTEST_KNOT = 0.09, 0.3


def knots_of(contacts: np.ndarray, fps: float) -> np.ndarray:
    """As `tie_knots`, the likeliest first. They go by geometry alone, so no edit changes them."""
    chances = _chances(contacts, np.zeros(len(contacts)))
    order = np.argsort(-chances, kind="stable")
    return tie_knots(contacts, order[chances[order] > FAINTEST_CONTACT], fps, lead_frames(fps))


def contact_doubts(now: Situation, knots: np.ndarray) -> list[Doubt]:
    contacts = now.scan.contacts
    pairs = np.sort(now.overlay.renaming.shown_as(contacts["frame"][:, None], contacts["animals"]))
    margins = _margins(now, pairs, contacts["start"], contacts["stop"])
    chances = np.maximum(_chances(contacts, margins), expit(-margins))
    where = pairs, contacts["frame"][:, None]
    is_open = now.presence.holds(*where).all(1) & ~now.settled.holds(*where).all(1)
    order = np.lexsort((-chances, knots[:, 0]))
    order = order[(is_open & (chances > FAINTEST_CONTACT))[order]]
    if not len(order):
        return []

    firsts = np.flatnonzero(np.diff(knots[order, 0], prepend=-1))
    chance = 1 - np.multiply.reduceat(1 - chances[order], firsts)
    frames, likeliest = contacts["frame"][order[firsts]], pairs[order[firsts]]
    table = np.column_stack(
        [
            firsts,
            np.append(firsts[1:], len(order)),
            np.minimum.reduceat(knots[order, 1], firsts),
            np.maximum.reduceat(knots[order, 2], firsts),
            frames,
            now.shorter_side(likeliest, frames[:, None]).sum(1),
        ]
    )
    animals, listed, doubts = pairs[order].ravel().tolist(), chance > FAINTEST_KNOT, []
    for (first, last, start, stop, frame, stake), likelihood in zip(
        table[listed].tolist(), chance[listed].tolist(), strict=True
    ):
        own = tuple(dict.fromkeys(animals[2 * first : 2 * last]))[:MOST_ANIMALS]
        moment = *now.around(start, stop), frame
        doubts.append(Doubt(Kind.IDENTITY, *moment, own, likelihood, stake, other=own[1]))
    return doubts


def _chances(contacts: np.ndarray, margins: np.ndarray) -> np.ndarray:
    measures = [contacts["overlap"], np.log(contacts["overlap_s"]), contacts["confidence"], margins]
    return expit(ODDS[0] + ODDS[1:] @ np.array(measures))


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
