"""The table of measures: a row for each animal, or for each animal and bin of time."""

import csv
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from covey.core.cells import guarded
from covey.core.errors import CoveyError
from covey.core.project import Project
from covey.core.regions.layout import read_layout
from covey.core.study.scenery import camera_wanders

if TYPE_CHECKING:
    from covey.core.study.measures import Measures

MOVING_CAMERA = "The camera moves, so these are distances in the picture, not over the ground."
OTHER_ARENAS = "The tracks do not keep to the present arenas; re-track to apply them."
FIXED_CAMERA_BODIES = 0.5


def write_summary(project: Project, text_file: TextIO, bin_s: float | None = None) -> None:
    """Write the table as CSV. For a video with no clock, `bin_s` counts frames."""
    Summary(project).write(text_file, bin_s)


def measure(project: Project, bin_s: float | None = None) -> list[dict[str, Any]]:
    """The table's rows by column name, with NaN for what was not observed."""
    return list(Summary(project).rows(bin_s))


class Summary:
    """A project's measures, as its tracks and layout were when this was made."""

    def __init__(self, project: Project) -> None:
        # The list of export formats imports this module, and must not wait for the compiler.
        from covey.core.study.measures import Units
        from covey.core.study.paths import Paths

        self._project, self.layout = project, read_layout(project)
        self.paths, self.units = Paths(project), Units.of(project, self.layout)

    def measures(self, bin_s: float | None = None) -> "Measures":
        from covey.core.study.measures import Measures

        return Measures(self.paths, self.layout, self.units, bin_s)

    @cached_property
    def note(self) -> str:
        """What a reader of the numbers must know."""
        project, notes = self._project, []
        if self.paths.places and self._camera_moves():
            notes.append(MOVING_CAMERA)
        if self.paths.ignores_arenas:
            notes.append(OTHER_ARENAS)
        if project.frames.start < project.next_frame < project.frames.stop:
            notes.append(f"Tracking stopped at frame {project.next_frame}.")
        return " ".join(notes)

    def rows(self, bin_s: float | None = None) -> Iterator[dict[str, Any]]:
        measures = self.measures(bin_s)
        columns = _columns(measures)
        for who, numbers in self._by_animal(measures):
            for values in numbers:
                yield dict(zip(columns, [*who, *values, self.note], strict=True))

    def write(self, text_file: TextIO, bin_s: float | None = None) -> None:
        measures, writer = self.measures(bin_s), csv.writer(text_file, lineterminator="\n")
        writer.writerow(_columns(measures))
        for who, numbers in self._by_animal(measures):
            words = [guarded(str(each)) for each in who]
            writer.writerows([*words, *map(_number, values), self.note] for values in numbers)

    def _by_animal(self, measures: "Measures") -> Iterator[tuple[list[object], list[list[float]]]]:
        names, video = self._project.names, self._project.video_path.name
        for animal in self.paths.places:
            words = [names[animal].name, names[animal].label] if animal in names else ["", ""]
            numbers = np.column_stack(list(measures.of(animal).values()))
            yield [video, animal, *words, self.paths.arenas[animal]], numbers.tolist()

    def _camera_moves(self) -> bool:
        project, frames = self._project, self.paths.frames
        limit_px = FIXED_CAMERA_BODIES * self.paths.body_px
        if project.camera.is_recorded:
            sampled = np.linspace(frames.start, frames.stop - 1, 200).astype(int)[:, None]
            corners = np.broadcast_to([(0.0, 0.0), project.size_wh], (len(sampled), 2, 2))
            seen = project.camera.as_seen_on(frames.start, sampled.repeat(2, 1), corners)
            return bool(project.camera.cuts() or np.abs(seen - corners).max() > limit_px)
        first = next(iter(self.paths.places.values()))["frame"][0]
        rows = project.rows_at(int(first))
        if (np.isfinite(rows["heading"]) & (rows["fragment"] > 0)).any():
            return False  # only the method for fixed cameras gives headings
        with suppress(CoveyError), project.open_video() as video:  # it may have been archived
            return camera_wanders(video, frames, limit_px)
        return False


def _columns(measures: "Measures") -> list[str]:
    return ["video", "id", "name", "label", "arena", *measures.columns(), "note"]


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{round(value, 9) + 0:.7g}"
