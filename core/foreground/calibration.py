"""Learning the segmentation from the user's boxes."""

from dataclasses import dataclass, replace

import numpy as np

from covey.core.cores import on_all_cores
from covey.core.errors import CoveyError
from covey.core.foreground import floor as floors
from covey.core.foreground import resting
from covey.core.foreground.blobs import find_blobs
from covey.core.foreground.body import Body, bodies_of, typical
from covey.core.foreground.build import Build
from covey.core.foreground.scene import Contrast, Foreground, Scene, working_boxes
from covey.core.foreground.shrinking import shrunk
from covey.core.foreground.survey import Survey
from covey.core.project import Example

ROUGH_OUTLINE = 0.25


class NoForegroundError(CoveyError):
    """The example does not stand out from the scene."""

    def __init__(self) -> None:
        super().__init__("Nothing in the drawn box stands out from the background.")


@dataclass(frozen=True)
class Shown:
    """An example, with its frame's picture at working size."""

    example: Example
    picture: np.ndarray

    @classmethod
    def of(cls, example: Example, source: np.ndarray, survey: Survey) -> "Shown":
        return cls(example, shrunk(source, survey.factor))

    def sighting(self, survey: Survey) -> floors.Sighting:
        motion = survey.motion(self.picture)
        box = working_boxes(np.array(self.example.box), survey.factor, motion)
        return survey.steadier.steadied(self.picture, motion), box

    def seen_in(self, scene: Scene) -> tuple[Foreground, Body | None]:
        frame = scene.segment_shrunk(self.picture)
        return frame, body_in(frame, frame.boxes_from_source(np.array(self.example.box)))


def calibrate(survey: Survey, shown: list[Shown]) -> tuple[Scene, Build]:
    """The floor without animals, how they contrast with it, and how they are built."""
    animals = [each for each in shown if each.example.is_animal]
    sightings = [each.sighting(survey) for each in animals]
    dark = floors.looks_dark(survey, sightings[0])
    painted = floors.without_bodies(survey, dark)
    rough = replace(floors.learn_contrast(survey, painted, sightings), outline=ROUGH_OUTLINE)
    floor = floors.uncovered_floor(survey, painted, dark, rough.levels)
    still = Scene(survey, painted, rough).segment_shrunk(survey.median)
    floor = resting.painted_over(
        floor, still, resting.boxed(still, np.array([b for _, b in sightings]))
    )

    contrast = _fine_contrast(survey, floor, sightings)
    drawn = typical(_drawn_bodies(Scene(survey, floor, contrast), animals))
    scene = Scene(survey, floor, contrast, drawn.area, drawn.width)
    frames = on_all_cores(scene.segment_shrunk, survey.pictures[::2])
    build = Build.learn(_drawn_bodies(scene, animals), frames)

    sizes = min(build.usual.area, build.least_drawn_area), drawn.width
    still = Scene(survey, painted, contrast, *sizes).segment_shrunk(survey.median)
    bared = scene.segment_shrunk(survey.median).blobs.labels > 0
    at_rest = [resting.lookalikes(still, build.usual), resting.shifting(still, bared, build.usual)]
    if survey.fence:
        at_rest += [resting.owed(still, frames, build.usual, survey.fence, np.concatenate(at_rest))]
    floor = resting.painted_over(floor, still, np.concatenate(at_rest))
    for each in shown:
        if not each.example.is_animal:
            where = floors.box_slices(each.sighting(survey)[1], 2)
            floor[where] = survey.median[where]
    return Scene(survey, floor, contrast, *sizes, build.narrowest_px), build


def _fine_contrast(survey: Survey, floor: np.ndarray, sightings: list[floors.Sighting]) -> Contrast:
    contrast = floors.learn_contrast(survey, floor, sightings)
    faintest = Scene(survey, floor, replace(contrast, outline=floors.OUTLINES[0]))
    frames = on_all_cores(faintest.segment_shrunk, survey.pictures[::3])
    contrast = replace(contrast, outline=floors.learn_outline(frames))
    scene = Scene(survey, floor, contrast)
    gaps = [floors.learn_gap(scene.segment_shrunk(picture), box) for picture, box in sightings]
    return replace(contrast, gap_px=max(gaps))


def _drawn_bodies(scene: Scene, animals: list[Shown]) -> list[Body]:
    bodies = [body for each in animals if (body := each.seen_in(scene)[1])]
    if not bodies:
        raise NoForegroundError
    return bodies


def body_in(frame: Foreground, box: np.ndarray) -> Body | None:
    """The animal in a drawn box: its largest piece of foreground, less any neighbour beyond."""
    where = floors.box_slices(box, 0.2 * box[2:].max())
    mask = np.zeros(frame.evidence.shape, np.uint8)
    mask[where] = frame.blobs.mask[where]
    blobs = find_blobs(frame.evidence, mask)
    inside = blobs.labels[floors.box_slices(box)]
    if not inside.any():
        return None
    label = np.bincount(inside[inside > 0]).argmax()
    return bodies_of(replace(frame, blobs=blobs), blobs.table[blobs.table["label"] == label])[0]
