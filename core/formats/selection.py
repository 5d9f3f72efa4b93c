"""What an export covers, in the forms that writers need."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TextIO

import numpy as np

from covey.core import Progress
from covey.core.errors import CoveyError
from covey.core.project import Naming, Project
from covey.core.project.cover import depth

CHUNK_BOXES, MOST_CHUNK_FRAMES = 25_000, 1000
UNLABELLED = "animal"


def create_text(path: Path, encoding: str = "utf-8") -> TextIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only a file name that is itself wrongly encoded can need replacing.
    return path.open("w", encoding=encoding, errors="replace", newline="")


def lines(template: str, *columns: np.ndarray | list[str]) -> str:
    """The template filled in from each row. A column of several numbers fills several places."""
    places: list[list[object]] = []
    for column in columns:
        places += [list(column)] if isinstance(column, list) else np.atleast_2d(column.T).tolist()
    return "".join([template % values for values in zip(*places, strict=True)])


def looked_up(texts: dict[int, str], keys: np.ndarray) -> list[str]:
    return [texts[key] for key in keys.tolist()]


def rescale(rows: np.ndarray, scale_xy: np.ndarray) -> None:
    """Stretch the rows' boxes and centroids, in place."""
    if (scale_xy != 1).any():
        rows["box"] *= np.tile(scale_xy, 2)
        rows["centroid"] *= scale_xy


class Selection:
    """A project's frames as they stood when an export began. Reading them reports progress."""

    def __init__(
        self,
        project: Project,
        title: str,
        only_verified: bool,
        progress: Progress | None,
        as_stored: bool = False,
    ) -> None:
        self.project, self.title = project, title
        self.size_wh = project.footage.stored_size_wh if as_stored else project.size_wh
        """The picture that the boxes are given in."""
        self.report: Progress = progress or (lambda _: None)
        with project.database.lock:
            self._tracked_until, self._spans = project.next_frame, project.spans()
            self._seen_state = project.next_frame, project.census
            self.complete = project.verified_frames()
            """For each frame, whether every animal on it should have a box."""
        if only_verified and not self.complete.any():
            raise CoveyError("No frame is verified yet; verify some, or export all frames.")
        self.wanted = self.complete.copy()
        """For each frame, whether it is exported."""
        if not only_verified:
            tracked, has_boxes = (
                slice(project.frames.start, self._tracked_until),
                self._boxes_per_frame > 0,
            )
            self.wanted[tracked] = True
            self.wanted |= has_boxes
            # An empty frame may be a miss, or one that an imported file did not cover.
            self.complete[tracked] |= has_boxes[tracked]

    @cached_property
    def _boxes_per_frame(self) -> np.ndarray:
        return depth(self._spans, self.project.frame_count)

    @property
    def box_count(self) -> int:
        return int(self._boxes_per_frame[self.wanted].sum())

    @cached_property
    def names(self) -> dict[int, Naming]:
        """Every animal that has a box on the wanted frames, in order."""
        _, animals, starts, stops = self._spans.T
        before = np.concatenate([[0], self.wanted.cumsum()])
        shown, named = np.unique(animals[before[stops] > before[starts]]), self.project.names
        return {animal: named.get(animal, Naming()) for animal in shown.tolist()}

    @cached_property
    def labels(self) -> list[str]:
        """The classes. They are the whole project's, so that all its exports number them alike."""
        named, everyone = self.project.names, np.unique(self._spans[:, 1]).tolist()
        labels = {named[animal].label if animal in named else "" for animal in everyone}
        return sorted({label or UNLABELLED for label in labels}) or [UNLABELLED]

    @cached_property
    def classes(self) -> np.ndarray:
        """For each identity, its place among the `labels`."""
        places = {label: place for place, label in enumerate(self.labels)}
        classes = np.zeros(max(self.names, default=0) + 1, int)
        classes[list(self.names)] = [places[n.label or UNLABELLED] for n in self.names.values()]
        return classes

    @cached_property
    def unique_names(self) -> dict[int, str]:
        """For formats that know an animal by one text: its name, or else its number."""
        plain = {animal: naming.name or str(animal) for animal, naming in self.names.items()}
        if len(set(plain.values())) == len(plain):
            return plain
        return {a: f"{n.name} ({a})" if n.name else str(a) for a, n in self.names.items()}

    def stretches(self, share: float = 1) -> Iterator[tuple[range, np.ndarray]]:
        """The whole video in stretches, with the wanted rows of each, as this share of the work."""
        crowd = int(self._boxes_per_frame.max(initial=1))
        step = min(max(CHUNK_BOXES // max(crowd, 1), 1), MOST_CHUNK_FRAMES)
        done, total = 0, max(self.wanted.sum(), 1)
        for start in range(0, self.project.frame_count, step):
            frames = range(start, min(start + step, self.project.frame_count))
            if share:
                self.report(share * done / total)
            count = self.wanted[start : frames.stop].sum()
            done += count
            yield frames, self._rows(frames if count else range(0))

    def chunks(self, share: float = 1) -> Iterator[np.ndarray]:
        """The wanted rows, sorted by frame and animal."""
        return (rows for _, rows in self.stretches(share) if len(rows))

    def frames(self, among: np.ndarray, before: float = 0) -> Iterator[tuple[int, np.ndarray]]:
        """Each of these frames with its rows, as the rest of the work after a share `before`."""
        done, total = 0, among.sum()
        for frames, rows in self.stretches(share=0):
            cuts = np.searchsorted(rows["frame"], range(frames.start, frames.stop + 1))
            for place in np.flatnonzero(among[frames.start : frames.stop]).tolist():
                self.report(before + (1 - before) * done / total)
                done += 1
                yield frames[place], rows[cuts[place] : cuts[place + 1]]

    def _rows(self, frames: range) -> np.ndarray:
        with self.project.database.lock:
            self._check_unchanged()
            rows = self.project.rows(frames.start, frames.stop)
        was_there = (rows["frame"] < self._tracked_until) | (rows["fragment"] < 0)
        rows = rows[was_there & self.wanted[rows["frame"]]]
        rescale(rows, np.divide(self.size_wh, self.project.size_wh))
        return rows

    def _check_unchanged(self) -> None:
        """Tracking may run on meanwhile, but one file must not mix two sets of identities."""
        state = self.project.next_frame, self.project.census
        if state != self._seen_state:
            self._seen_state = state
            if self._earlier_part(self._spans) != self._earlier_part(self.project.spans()):
                raise CoveyError("Tracking changed some identities meanwhile; export again.")

    def _earlier_part(self, spans: np.ndarray) -> list[list[int]]:
        part = spans[spans[:, 2] < self._tracked_until, 1:]
        part[:, 2] = np.minimum(part[:, 2], self._tracked_until)
        return sorted(part.tolist())


def encoding_for(project: Project) -> str:
    """Excel garbles accents without a byte-order mark, but some scripts trip over one."""
    is_plain = all((n.name + n.label).isascii() for n in project.names.values())
    return "utf-8" if is_plain else "utf-8-sig"
