"""All that bears on who is who: looks, motion, and what a person has said."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from covey.core.boxes import centres_xy
from covey.core.identity.appearance import learn_appearance
from covey.core.identity.census import take_census
from covey.core.identity.pieces import MOST_DOUBT, Links, Pieces, Stage
from covey.core.identity.search import IdentitySearch
from covey.core.project import Project
from covey.core.project.clues import Census, Encounter
from covey.core.project.cover import Cover, keys_of
from covey.core.project.overlay import Overlay
from covey.core.regions.fence import fence_of

# Seen from the side, an animal's look changes with its pose and its ground for long spells.
DRIFT_IN_ARENAS, DRIFT_OUTDOORS = 1.0, 6.5
PERSONS_WORD = 1e5  # in log likelihood; no evidence comes near it


class Evidence:
    """Gathered once for a state of the tracker's output, which must have some boxes.

    The model of looks is learnt under the corrected identities, so corrections teach it.
    """

    def __init__(self, project: Project, fps: float) -> None:
        with project.database.lock:
            self.overlay, self.tracked_spans = project.overlay, project.tracked.spans()
            self.first_rows, self.last_rows = project.tracked.fragment_ends()
            self.encounters = project.clues.encounters()
            next_frame = project.next_frame
        self.spans = self.overlay.renaming.of_spans(self.tracked_spans)
        self._encounter_table = np.array([e[:3] for e in self.encounters], np.int64).reshape(-1, 3)
        self.ends = self._ends(project)
        sizes = [max(e.box[2:]) for e in project.examples if e.is_animal]
        fence = fence_of(project)
        homes = fence.nearest(self.first_rows["centroid"]).tolist() if fence else []
        stage = Stage(
            range(self.spans[:, 2].min(), next_frame),
            fps,
            project.size_wh,
            float(np.median(sizes or self.first_rows["box"][:, 2:].max(1))),
            cuts=tuple(project.camera.cuts()),
            outdoors=project.camera.is_recorded,
            fence=fence,
            arenas=dict(zip(self.first_rows["fragment"].tolist(), homes, strict=False)),
        )
        given = project.settings.animals
        census = Census(given, closed=True) if given else take_census(self.spans, self.ends, stage)
        if stage.outdoors:
            census = replace(census, closed=bool(given) and not stage.cuts)
        self.census, self.stage = census, replace(stage, closed=census.closed)

        self._pieces = Pieces.cut(self.spans, self.encounters)
        fragments, starts, stops, vectors = project.clues.looks()
        owners = self._pieces.holding(fragments, starts)
        kept = owners >= 0
        self._appearance = learn_appearance(
            vectors[kept],
            starts[kept],
            (stops - starts)[kept],
            owners[kept],
            self._pieces.animal,
            stage.fps,
            DRIFT_OUTDOORS if stage.outdoors else DRIFT_IN_ARENAS,
        )

    def search(
        self, spans: np.ndarray, overlay: Overlay, named: Cover, fixed_until: int = 0
    ) -> IdentitySearch:
        """A search among some of the tracker's spans, under their corrected names.

        It keeps to the links that a person has vouched for, and renames nothing that is `named`.
        """
        near = np.isin(self._encounter_table[:, 1:], spans[:, 0]).any(1)
        encounters = [self.encounters[index] for index in np.flatnonzero(near)]
        encounters += _unexplained_trades(spans, overlay)
        pieces = Pieces.cut(spans, encounters)
        stage = replace(self.stage, fixed_until=fixed_until)
        links = _VouchedLinks(pieces, encounters, self.ends, stage)
        links.vouched = _vouched_links(pieces, overlay)
        parents = self._pieces.holding(pieces.fragment, pieces.start)
        share = (pieces.stop - pieces.start) / (self._pieces.stop - self._pieces.start)[parents]
        evidence = self._appearance.evidence[parents] * np.minimum(share, 1)[:, None]
        locked = named.meets(pieces.animal, pieces.start, pieces.stop)
        appearance = replace(self._appearance, evidence=evidence)
        return IdentitySearch(pieces, encounters, links, appearance, locked)

    def _ends(self, project: Project) -> dict[int, np.ndarray]:
        """Each fragment's first and last centre in the picture, then over the ground."""
        both = self.first_rows, self.last_rows
        centres = np.stack([centres_xy(rows["box"]) for rows in both], axis=1)
        frames = np.column_stack([rows["frame"] for rows in both])
        ground = project.camera.as_seen_on(frames.min(), frames, centres)
        places = np.concatenate([centres, ground], axis=1)
        return dict(zip(self.first_rows["fragment"].tolist(), places, strict=True))


class _VouchedLinks(Links):
    vouched: set[tuple[int | None, int | None]]

    def cost(self, before: int | None, after: int | None) -> float:
        return -PERSONS_WORD if (before, after) in self.vouched else super().cost(before, after)


def _vouched_links(pieces: Pieces, overlay: Overlay) -> set[tuple[int | None, int | None]]:
    """The steps from piece to piece that lie where a person has checked or made the track."""
    said = overlay.vouched
    vouched: set[tuple[int | None, int | None]] = set()
    for animal in np.intersect1d(said.runs[:, 0], pieces.animal):
        own = np.flatnonzero(pieces.animal == animal)
        lasts = np.append(pieces.start[own[0]], pieces.stop[own]) - 1
        firsts = np.append(pieces.start[own], pieces.stop[own[-1]])
        touched = said.holds(animal, np.maximum(lasts, 0)) | said.holds(animal, firsts)
        steps = pairwise([None, *own.tolist(), None])
        vouched |= {step for step, is_said in zip(steps, touched, strict=True) if is_said}
    return vouched


def _unexplained_trades(spans: np.ndarray, overlay: Overlay) -> list[Encounter]:
    """Where a person's names part from the tracker's, so that the search can move that moment."""
    trades = overlay.renaming.trades
    keys = keys_of(spans[:, 1], spans[:, 2])
    order = np.argsort(keys)
    wanted = keys_of(trades[:, 1:], trades[:, :1])
    found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    both = (keys[found] == wanted).all(1)
    return [
        Encounter(frame, first, second, 2 * MOST_DOUBT)
        for frame, (first, second) in zip(
            trades[both, 0].tolist(), spans[found[both], 0].tolist(), strict=True
        )
    ]
