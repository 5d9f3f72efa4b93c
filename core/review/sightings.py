"""Where to look at the animals of a question."""

import numpy as np

from covey.core.boxes import Box, as_boxes, boxes_around
from covey.core.project import Project
from covey.core.project.cover import Cover, nearest_frame

Sighting = tuple[int, Box]
"""A frame, and a box on it."""

SURROUNDINGS_BODIES = 1.5


def before_and_after(
    project: Project, animals: tuple[int, ...], start: int, stop: int
) -> list[tuple[Sighting | None, Sighting | None]]:
    """Each animal's last box by the middle of a range and its first after, as far out as can be."""
    presence, middle = Cover.of(project.spans()[:, 1:]), (start + stop) // 2

    def nearest(animal: int, frame: int, runs: np.ndarray) -> Sighting | None:
        if not len(runs):
            return None
        rows = project.rows_at(found := nearest_frame(runs, frame))
        return next(((found, Box(*box)) for box in rows["box"][rows["animal"] == animal]), None)

    return [
        (
            nearest(animal, start, presence.runs_of(animal, 0, max(middle, start + 1))),
            nearest(animal, stop - 1, presence.runs_of(animal, middle)),
        )
        for animal in animals
    ]


def scene_of(
    project: Project, animals: tuple[int, ...], start: int, stop: int, box: Box | None = None
) -> Box:
    """The part of the picture that some animals, or a box, keep to over a range."""
    rows = project.rows(start, stop)
    boxes = as_boxes([*rows["box"][np.isin(rows["animal"], animals)], *([box] if box else [])])
    if not len(boxes):
        return Box(0, 0, *project.size_wh)
    low, high = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
    size = np.minimum(
        high - low + 2 * SURROUNDINGS_BODIES * np.median(boxes[:, 2:].max(1)), project.size_wh
    )
    centre = np.clip((low + high) / 2, size / 2, project.size_wh - size / 2)
    return Box(*boxes_around(centre, size).tolist())
