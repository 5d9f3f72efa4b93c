"""Finding the identities that best explain both looks and motion.

An identity is a chain of pieces that never overlap in time. The one move exchanges two
identities over a span of frames, so none is ever in two places. The video is taken in a stretch
at a time, which keeps each identity's past clean enough to judge its next pieces by, and keeps
the time linear in the video's length.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from covey.core.identity.appearance import Appearance
from covey.core.identity.pieces import Links, Pieces
from covey.core.project.clues import Encounter
from covey.core.project.rows import END

STRETCH_PIECES_PER_ANIMAL = 6
REVISITED_STRETCHES = 2
MOST_SPAN_ENDS = 6
MOST_ABSENT_RIVALS = 12
MOST_ROUNDS = 6
STRONGEST_LOOKS = 20.0  # however sure they seem, light, cover or posture may be the cause
LEAST_GAIN = 1e-6
NO_MOVE = (-np.inf, 0, END)


class Call(NamedTuple):
    """Two identities could be exchanged from `frame` up to `until`. `other` is 0 for a new one."""

    frame: int
    animal: int
    other: int
    margin: float
    """By how much, in log likelihood, things as they are beat that."""
    until: int


@dataclass
class _Chain:
    """One identity's pieces, and their evidence summed up to each."""

    sums: list[np.ndarray]
    pieces: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)

    def piece(self, index: int) -> int | None:
        return self.pieces[index] if 0 <= index < len(self.pieces) else None


class IdentitySearch:
    """Improves the identities of pieces, starting from those that they have."""

    def __init__(
        self,
        pieces: Pieces,
        encounters: list[Encounter],
        links: Links,
        appearance: Appearance,
        locked: np.ndarray,
    ) -> None:
        """The pieces that are `locked` keep their identities."""
        self.pieces, self.locked = pieces, locked
        self._links, self._appearance = links, appearance
        self._start, self._stop = pieces.start.tolist(), pieces.stop.tolist()
        self._given = pieces.animal.tolist()
        self._chains: dict[int, _Chain] = defaultdict(
            lambda: _Chain([np.zeros(appearance.evidence.shape[1])])
        )
        self._continues = {animal: animal for animal in self._given}
        self._spare = max(self._given) + 1
        self.animals = [0] * len(pieces)
        self._locked_starts: dict[int, list[int]] = defaultdict(list)
        for piece in np.flatnonzero(locked).tolist():
            self._locked_starts[self._given[piece]].append(self._start[piece])

        self._rivals: dict[int, list[int]] = defaultdict(list)
        table = np.array([e[:3] for e in encounters], int).reshape(-1, 3)
        met = zip(*(pieces.holding(table[:, n], table[:, 0]).tolist() for n in (1, 2)), strict=True)
        for first, second in met:
            if min(first, second) >= 0:
                self._rivals[max(first, second)].append(min(first, second))
        in_view = np.sum(pieces.stop - pieces.start) / (pieces.stop.max() - pieces.start.min())
        self._stretch = STRETCH_PIECES_PER_ANIMAL * int(np.ceil(in_view))

    def run(self) -> Iterator[float]:
        """Search, yielding the share done."""
        count, admitted = len(self.animals), 0
        while admitted < count:
            # Pieces that start on one frame go in together.
            last = min(admitted + self._stretch, count) - 1
            until = bisect_left(self._start, self._start[last] + 1)
            for piece in range(admitted, until):
                self._append(self._continues[self._given[piece]], piece)
            self._improve(range(max(admitted - REVISITED_STRETCHES * self._stretch, 0), until))
            admitted = until
            yield 0.8 * admitted / count
        self._improve(range(count))

    def weigh(self) -> list[Call]:
        """Instead of searching, weigh each exchange against the identities as they are given."""
        for piece, animal in enumerate(self._given):
            self._append(animal, piece)
        calls = []
        for piece, (animal, frame) in enumerate(zip(self._given, self._start, strict=True)):
            for other in self._others(piece):
                gain, _, until = self._best_with(animal, other, frame)
                calls.append(Call(frame, animal, other * (other != self._spare), -gain, until))
        return calls

    def _append(self, animal: int, piece: int) -> None:
        chain = self._chains[animal]
        chain.pieces.append(piece)
        chain.starts.append(self._start[piece])
        chain.sums.append(chain.sums[-1] + self._appearance.evidence[piece])
        self.animals[piece] = animal

    def _improve(self, pieces: range) -> None:
        """Make the best moves first, weighing again only what they may have changed."""
        waiting: list[int] = list(pieces)
        for _ in range(MOST_ROUNDS):
            gains = [(self._best_move(piece)[0], piece) for piece in waiting]
            touched = set()
            for _, piece in sorted(
                (entry for entry in gains if entry[0] > LEAST_GAIN), reverse=True
            ):
                gain, other, until = self._best_move(piece)
                if gain > LEAST_GAIN:
                    touched |= {self.animals[piece], other}
                    self._exchange(self.animals[piece], other, self._start[piece], until)
            waiting = [
                piece
                for piece in pieces
                if any(self.animals[p] in touched for p in (piece, *self._rivals.get(piece, ())))
                or (touched and self._links.opens(piece))
            ]
            if not waiting:
                break

    def _best_move(self, piece: int) -> tuple[float, int, int]:
        """The gain of the best exchange that begins with this piece, with whom, and until when."""
        animal, frame = self.animals[piece], self._start[piece]
        moves = (self._best_with(animal, other, frame) for other in self._others(piece))
        return max(moves, default=NO_MOVE)

    def _others(self, piece: int) -> list[int]:
        """The identities that this piece could have instead."""
        if self._start[piece] < self._links.stage.fixed_until:
            return []
        others = [self.animals[rival] for rival in self._rivals.get(piece, ())]
        if self._links.opens(piece):
            others += self._absent_at(self._start[piece], piece)
        return others

    def _best_with(self, animal: int, other: int, frame: int) -> tuple[float, int, int]:
        limit = min(self._next_lock(animal, frame), self._next_lock(other, frame))
        ends = [end for end in self._span_ends(animal, other, frame) if end <= limit]
        if not ends:
            return NO_MOVE
        gains = self._gains(self._chains[animal], self._chains[other], frame, ends)
        return float(gains.max()), other, ends[int(gains.argmax())]

    def _next_lock(self, animal: int, frame: int) -> int:
        starts = self._locked_starts.get(animal, [])
        index = bisect_left(starts, frame)
        return starts[index] if index < len(starts) else END

    def _absent_at(self, frame: int, piece: int) -> list[int]:
        """The likeliest identities that are free on a frame, and an unused one if allowed."""
        evidence, coherence = self._appearance.evidence[piece], self._appearance.coherence
        free, pasts, costs = [], [], []
        for animal, chain in self._chains.items():
            index = bisect_left(chain.starts, frame)
            before = chain.piece(index - 1)
            if before is None or animal == self.animals[piece]:
                continue
            if self._stop[before] <= frame and self._links.closes(before):
                free.append(animal)
                pasts.append(chain.sums[index])
                costs.append(self._links.cost(before, piece))
        if len(free) > MOST_ABSENT_RIVALS:
            past = np.array(pasts)
            fit = coherence(past + evidence) - coherence(past) - costs
            free = [free[n] for n in np.argsort(-fit)[:MOST_ABSENT_RIVALS]]
        while self._chains[self._spare].pieces:
            self._spare += 1
        return free if self._links.stage.closed else [*free, self._spare]

    def _span_ends(self, animal: int, other: int, frame: int) -> list[int]:
        """The next frames at which the two could change back, and the end of the video."""
        ends = []
        for one, two in ((animal, other), (other, animal)):
            chain, rival_chain = self._chains[one], self._chains[two]
            first = bisect_left(chain.starts, frame + 1)
            for piece in chain.pieces[first : first + 4 * MOST_SPAN_ENDS]:
                if any(self.animals[rival] == two for rival in self._rivals.get(piece, ())):
                    ends.append(self._start[piece])
                elif self._links.opens(piece):
                    before = rival_chain.piece(
                        bisect_left(rival_chain.starts, self._start[piece]) - 1
                    )
                    if before is None or self._stop[before] <= self._start[piece]:
                        ends.append(self._start[piece])
        return [*sorted(set(ends))[:MOST_SPAN_ENDS], END]

    def _gains(self, one: _Chain, two: _Chain, frame: int, ends: list[int]) -> np.ndarray:
        a, b = bisect_left(one.starts, frame), bisect_left(two.starts, frame)
        moved, saved = [one.sums[0]], []
        for end in ends:
            c, d = bisect_left(one.starts, end), bisect_left(two.starts, end)
            moved.append(two.sums[d] - two.sums[b] - one.sums[c] + one.sums[a])
            now = self._joins(one, a, c, one, a, c) + self._joins(two, b, d, two, b, d)
            then = self._joins(one, a, c, two, b, d) + self._joins(two, b, d, one, a, c)
            saved.append(now - then)
        change = np.array(moved)
        both = self._appearance.coherence(np.array([one.sums[-1] + change, two.sums[-1] - change]))
        coherence = both[0] + both[1]
        return STRONGEST_LOOKS * np.tanh((coherence[1:] - coherence[0]) / STRONGEST_LOOKS) + saved

    def _joins(self, outer: _Chain, a: int, c: int, inner: _Chain, b: int, d: int) -> float:
        """The cost of the joins when `inner`'s pieces b to d stand in for `outer`'s a to c."""
        cost, before, after = self._links.cost, outer.piece(a - 1), outer.piece(c)
        if b == d:
            return cost(before, after)
        return cost(before, inner.pieces[b]) + cost(inner.pieces[d - 1], after)

    def _exchange(self, animal: int, other: int, frame: int, until: int) -> None:
        tails = {}
        for name in (animal, other):
            chain = self._chains[name]
            index = bisect_left(chain.starts, frame)
            tails[name] = chain.pieces[index:]
            del chain.pieces[index:], chain.starts[index:], chain.sums[index + 1 :]
        for name, giver in ((animal, other), (other, animal)):
            taken = [piece for piece in tails[giver] if self._start[piece] < until]
            for piece in taken + [piece for piece in tails[name] if self._start[piece] >= until]:
                self._append(name, piece)
        if until == END:
            traded = {animal: other, other: animal}
            self._continues = {
                given: traded.get(now, now) for given, now in self._continues.items()
            }
