"""Saying, while tracking, who came out of a contact or back into view.

It also gathers the clues that the whole-video pass decides from.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from covey.core.identity.appearance import whitening
from covey.core.identity.samples import SampleDatabase
from covey.core.identity.sparse import Verdict, classify, unit
from covey.core.project.clues import Clues, Encounter, Look, Renaming
from covey.core.settings import Settings

LOOK_FRAMES = (4, 60)  # looks grow from the one length to the other while an animal stays alone
LOOK_GROWTH = 1 / 8
LONGEST_ENCOUNTER_FRAMES = 90
DOUBTFUL = 6.0  # encounters with less doubt than this are put to the classifier
VERDICT_WEIGHT = 2.5  # log odds for each animal that it is sure of
VERDICT_WAIT_FRAMES = 60
RELEARNING_GROWTH = 1.3  # of the number of looks
WOBBLES = (40, 600)  # the fewest and most changes from look to look that set the metric


@dataclass
class _Run:
    """A fragment's frames since its last finished look."""

    animal: int
    start: int
    alone_since: int
    frames: int = 0
    vectors: list[np.ndarray] = field(default_factory=list)
    last_look: np.ndarray | None = None


@dataclass
class _Question:
    """An encounter whose parties have yet to be seen alone."""

    encounter: Encounter
    last_frame: int
    first_frame: int
    looks: dict[int, np.ndarray] = field(default_factory=dict)


class Recogniser:
    """Sparse representation over each animal's samples, in a metric learnt from the video."""

    def __init__(self) -> None:
        self._database = SampleDatabase()
        self._runs: dict[int, _Run] = {}
        self._open: dict[tuple[int, int], _Question] = {}
        self._renamed_at: dict[int, int] = {}
        self._wobbles: deque[np.ndarray] = deque(maxlen=WOBBLES[1])
        self._typical: deque[np.ndarray] = deque(maxlen=WOBBLES[1])
        self._metric: tuple[int, np.ndarray, np.ndarray] | None = None
        self._look_count = 0

    def note(self, encounter: Encounter) -> None:
        """Keep, of a pair's frames in contact, the one where a swap is likeliest."""
        first, second = sorted((encounter.first, encounter.second))
        now = encounter.frame
        question = self._open.setdefault((first, second), _Question(encounter, now, now))
        question.last_frame = now
        question.looks.clear()
        if encounter.doubt < question.encounter.doubt:
            question.encounter = encounter

    def observe(
        self,
        frame: int,
        alone: Mapping[int, np.ndarray | None],
        animals: dict[int, int],
        settings: Settings,
    ) -> Clues:
        """Take the look vectors of the fragments now alone, and each live fragment's animal.

        A vector is None if it was not measured on this frame.
        """
        clues = Clues()
        for fragment in self._runs.keys() - alone.keys():
            self._finish_look(fragment, clues)
            del self._runs[fragment]
        for fragment, vector in alone.items():
            if (run := self._runs.get(fragment)) is None:
                run = self._runs[fragment] = _Run(animals[fragment], frame, frame)
            run.animal, run.frames = animals[fragment], run.frames + 1
            if vector is None:
                continue
            run.vectors.append(vector)
            wanted = (frame - run.alone_since) * LOOK_GROWTH
            if run.frames >= min(max(int(wanted), LOOK_FRAMES[0]), LOOK_FRAMES[1]):
                self._finish_look(fragment, clues)
        for pair, question in list(self._open.items()):
            waited = frame - question.last_frame
            over = len(question.looks) == 2 or not animals.keys() >= set(pair)
            too_long = frame - question.first_frame > LONGEST_ENCOUNTER_FRAMES and not waited
            if over or too_long or waited > VERDICT_WAIT_FRAMES:
                self._answer(self._open.pop(pair), animals, settings, clues)
        return clues

    def flush(self) -> Clues:
        """The clues still being gathered, for when tracking stops."""
        clues = Clues(encounters=[question.encounter for question in self._open.values()])
        for fragment in self._runs:
            self._finish_look(fragment, clues)
        self._open.clear()
        return clues

    def who(self, vector: np.ndarray, animals: list[int], settings: Settings) -> Verdict | None:
        """Which of these animals a look is, or None if that cannot be asked."""
        known = [animal for animal in animals if animal in self._database]
        if not settings.sparse or len(known) < 2 or len(self._wobbles) < WOBBLES[0]:
            return None
        if self._metric is None or self._look_count > RELEARNING_GROWTH * self._metric[0]:
            transform = whitening(np.array(self._wobbles))
            self._metric = self._look_count, np.mean(self._typical, axis=0), transform
        _, centre, transform = self._metric
        atoms, owners = self._database.atoms(known)
        return classify(
            unit((atoms - centre) @ transform), owners, (vector - centre) @ transform, settings
        )

    def _finish_look(self, fragment: int, clues: Clues) -> None:
        run = self._runs[fragment]
        if not run.vectors:
            return
        look = sum(run.vectors[1:], run.vectors[0]) / len(run.vectors)
        clues.looks.append(Look(fragment, run.start, run.start + run.frames, look))
        run.start, run.frames, run.vectors = run.start + run.frames, 0, []
        if run.last_look is not None:
            self._wobbles.append(look - run.last_look)
        run.last_look = look
        self._typical.append(look)
        self._look_count += 1
        questions = [question for pair, question in self._open.items() if fragment in pair]
        for question in questions:
            if run.alone_since > question.last_frame:
                question.looks[fragment] = look
        if all(question.encounter.doubt >= DOUBTFUL for question in questions):
            self._database.add(run.animal, look)

    def _answer(
        self, question: _Question, animals: dict[int, int], settings: Settings, clues: Clues
    ) -> None:
        frame, first, second, doubt = question.encounter
        settled = max(self._renamed_at.get(first, 0), self._renamed_at.get(second, 0)) < frame
        if (
            len(question.looks) == 2
            and doubt < DOUBTFUL
            and settled
            and animals.keys() >= {first, second}
        ):
            pair = [animals[first], animals[second]]
            for fragment, look in question.looks.items():
                verdict = self.who(look, pair, settings)
                if verdict and not verdict.novel:
                    own = float(verdict.support[verdict.classes == animals[fragment]][0])
                    doubt += VERDICT_WEIGHT * (2 * own - 1)
            if doubt < 0:
                clues.renamings += [
                    Renaming(first, frame, pair[1]),
                    Renaming(second, frame, pair[0]),
                ]
                animals[first], animals[second] = pair[1], pair[0]
                self._renamed_at[first] = self._renamed_at[second] = frame
        clues.encounters.append(Encounter(frame, first, second, doubt))
