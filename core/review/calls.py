"""How close each decision on identity is, under the corrections so far."""

import numpy as np

from covey.core.identity.evidence import Evidence
from covey.core.identity.search import Call
from covey.core.project.draft import Draft
from covey.core.project.edits import State
from covey.core.project.overlay import Overlay
from covey.core.project.rows import END

ALL_WEIGHED_UP_TO = 1500  # encounters and spans; past this, only the animals that changed are
SURE_GAIN = 1.0  # in log likelihood
MOST_INFERRED = 4


class Calls:
    """Keeps up with the corrections, for one state of the tracker's output."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._margins: dict[tuple[int, int, int], float] = {}  # under the tracker's names
        self._signatures: dict[int, bytes] = {}

    def margins(self, overlay: Overlay) -> tuple[np.ndarray, np.ndarray]:
        """Rows of ``frame, animal, other``, where 0 is a new animal, and the margin of each."""
        evidence, renaming = self._evidence, overlay.renaming
        spans = renaming.of_spans(evidence.tracked_spans)
        signatures = _signatures(spans, overlay)
        changed = [a for a, signature in signatures.items() if self._signatures.get(a) != signature]
        self._signatures = signatures
        if changed and len(evidence.encounters) + len(spans) <= ALL_WEIGHED_UP_TO:
            changed, self._margins = list(signatures), {}
        if changed:
            calls = self._weigh(spans, overlay, changed)
            table = np.array([call[:3] for call in calls], np.int64).reshape(-1, 3)
            table[:, 1:] = renaming.tracked_as(table[:, :1], table[:, 1:])
            for (frame, animal, other), call in zip(table.tolist(), calls, strict=True):
                self._margins.pop((frame, other, animal), None)
                self._margins[frame, animal, other] = call.margin
        table = np.array(list(self._margins), np.int64).reshape(-1, 3)
        table[:, 1:] = renaming.shown_as(table[:, :1], table[:, 1:])
        return table, np.fromiter(self._margins.values(), float)

    def infer(self, draft: Draft, animals: list[int]) -> int:
        """Add the exchanges among some animals that now follow, and say how many there were."""
        for count in range(MOST_INFERRED):
            spans = draft.overlay.renaming.of_spans(self._evidence.tracked_spans)
            calls = [call for call in self._weigh(spans, draft.overlay, animals) if call.other]
            best = min(calls, key=lambda call: call.margin, default=None)
            if best is None or best.margin > -SURE_GAIN:
                return count
            for frame in (best.frame, best.until)[: 1 + (best.until < END)]:
                draft.exchange(frame, best.animal, best.other, inferred=True)
        return MOST_INFERRED

    def _weigh(self, spans: np.ndarray, overlay: Overlay, animals: list[int]) -> list[Call]:
        spans = spans[np.isin(spans[:, 1], animals)]
        if not len(spans):
            return []
        return self._evidence.search(spans, overlay, overlay.marks[State.VERIFIED]).weigh()


def _signatures(spans: np.ndarray, overlay: Overlay) -> dict[int, bytes]:
    """For each animal, bytes that change when anything that bears on its identity does."""
    spans = spans[np.lexsort((spans[:, 2], spans[:, 1]))]
    animals, firsts = np.unique(spans[:, 1], return_index=True)
    vouched = overlay.vouched
    return {
        animal: own.tobytes() + vouched.runs_of(animal).tobytes()
        for animal, own in zip(animals.tolist(), np.split(spans, firsts[1:]), strict=True)
    }
