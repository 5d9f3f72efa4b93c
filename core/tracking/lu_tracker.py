"""Lu et al.'s method from end to end: subtract the background, then recognise each region."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from covey.core.boxes import centres_xy, iou
from covey.core.detection.candidates import Candidates
from covey.core.foreground.blobs import Blobs, find_blobs
from covey.core.foreground.distortion import BLACK_LEVEL
from covey.core.foreground.finder import BodyFinder
from covey.core.foreground.horprasert import StatisticalBackground
from covey.core.foreground.shrinking import shrunk
from covey.core.identity.samples import SampleDatabase
from covey.core.identity.sparse import classify, unit
from covey.core.project import Origin
from covey.core.project.clues import Clues
from covey.core.project.rows import make_rows
from covey.core.settings import Settings
from covey.core.tracking.assignment import match
from covey.core.tracking.foresight import Foresight
from covey.core.tracking.results import FrameResult
from covey.core.tracking.tracker import Numbering

HISTOGRAM_BINS = 16
OVERLAP_GROWTH = 1.5  # a region this much larger than the animals that it covers is an overlap
SMALLEST_AREA = 0.4
COVERED_IOU, STILL_MERGED_AREA = 0.1, 0.9
POSITION_SCALE = 4


@dataclass(frozen=True)
class _Regions:
    boxes: np.ndarray
    areas: np.ndarray
    colours: np.ndarray
    places: np.ndarray


def stacked_histograms(picture: np.ndarray, blobs: Blobs, blob: np.void) -> np.ndarray:
    """RGB histograms of a region's upper half and then its lower, of unit length together."""
    x, y = blobs.pixels_of(blob).T
    lower = y >= blob["box"][1] + blob["box"][3] / 2
    bins = picture[y, x].astype(int) * HISTOGRAM_BINS // 256
    index = bins + HISTOGRAM_BINS * (np.arange(3) + 3 * lower[:, None])
    return unit(np.bincount(index.ravel(), minlength=6 * HISTOGRAM_BINS).astype(float))


class LuMethod:
    """The drawn box gives only the animals' size and how dark or pale they are."""

    summary = "Covey subtracts the background and recognises each animal by colour and position."

    def __init__(self, finder: BodyFinder) -> None:
        scene, contrast = finder.scene, finder.scene.contrast
        self._factor, self._gap_px = scene.survey.factor, contrast.gap_px
        self._smallest_area = SMALLEST_AREA * finder.usual.area
        darkest = 1 - contrast.darker / 2
        brightest = 1 + contrast.brighter / 2 / (np.median(scene.floor) + BLACK_LEVEL)
        self._background = StatisticalBackground(scene.survey, scene.floor, darkest, brightest)

    def regions(self, source: np.ndarray) -> _Regions:
        picture = shrunk(source, self._factor)
        mask = self._background.foreground(picture, self._gap_px)
        blobs = find_blobs(mask.astype(np.float32), mask, self._smallest_area)
        colours = [stacked_histograms(picture, blobs, blob) for blob in blobs.table]
        boxes = blobs.table["box"] * self._factor
        # As angles, so that every place weighs alike once samples are normalised.
        angles = np.pi * centres_xy(boxes) / max(source.shape)
        places = np.hstack([np.cos(angles), np.sin(angles)]) / np.sqrt(2)
        return _Regions(boxes, blobs.table["area"], np.array(colours), places)

    def detect(self, frame: int, picture: np.ndarray, settings: Settings) -> FrameResult:
        return _result(frame, picture, self.regions(picture))

    def tracker(self, numbering: Numbering) -> "LuTracker":
        return LuTracker(self, numbering)


class LuTracker:
    """Has no motion model: each frame's regions are classified afresh."""

    def __init__(self, method: LuMethod, numbering: Numbering) -> None:
        self._method, self._numbering = method, numbering
        self._database, self._foresight = SampleDatabase(), Foresight[_Regions]()
        self._areas: dict[int, float] = {}
        self._fragments: dict[int, int] = {}
        self._before = np.empty((0, 4)), np.empty(0), np.empty(0, bool)

    def take_over(
        self, frame: int, picture: np.ndarray, rows: np.ndarray, absent: np.ndarray
    ) -> None:
        regions = self._method.regions(picture)
        for index, row in match(iou(regions.boxes, rows["box"])):
            self._remember(int(rows["animal"][row]), regions, index)

    def flush(self) -> Clues:
        return Clues()

    def foresee(self, frame: int, picture: np.ndarray, helper: Executor) -> None:
        self._foresight.offer(frame, partial(self._method.regions, picture), helper)

    def step(
        self, frame: int, picture: np.ndarray, settings: Settings, explain: bool = False
    ) -> FrameResult:
        regions = self._foresight.result(frame, partial(self._method.regions, picture))
        overlaps = self._overlaps(regions)
        named = self._recognise(frame, regions, np.flatnonzero(~overlaps), settings)
        for animal, (index, _) in named.items():
            self._remember(animal, regions, index)
        self._fragments = {
            a: self._fragments.get(a) or next(self._numbering.fragments) for a in named
        }
        self._before = regions.boxes, regions.areas, overlaps
        boxes = regions.boxes[[index for index, _ in named.values()]]
        rows = make_rows(frame, list(named), boxes, Origin.DETECTED)
        rows["fragment"] = list(self._fragments.values())
        rows["confidence"] = [support for _, support in named.values()]
        return replace(_result(frame, picture, regions), rows=rows)

    def _overlaps(self, regions: _Regions) -> np.ndarray:
        """The regions that have swallowed another and grown, or still hold such an overlap."""
        boxes, areas, overlapped = self._before
        covered = iou(regions.boxes, boxes) > COVERED_IOU
        largest = (covered * areas).max(1, initial=0)
        merged = (covered.sum(1) > 1) & (regions.areas > OVERLAP_GROWTH * largest)
        lasting = (covered * areas * overlapped).max(1, initial=0)
        return merged | ((lasting > 0) & (regions.areas > STILL_MERGED_AREA * lasting))

    def _recognise(
        self, frame: int, regions: _Regions, wanted: np.ndarray, settings: Settings
    ) -> dict[int, tuple[int, float]]:
        """Each animal's region and support. Of two claims on one animal, the surer wins."""
        claims: list[tuple[float, int, int | None]] = [(1.0, index, None) for index in wanted]
        if self._areas and len(wanted):
            atoms, owners = self._database.atoms(self._areas)
            weights = np.repeat(
                [1, settings.position_weight * POSITION_SCALE], [6 * HISTOGRAM_BINS, 4]
            )
            samples = np.hstack([regions.colours, regions.places])[wanted] * weights
            verdicts = [classify(atoms * weights, owners, sample, settings) for sample in samples]
            full = len(self._areas) >= (settings.animals or np.inf)
            claims = [
                (float(v.support.max()), index, None if v.novel and not full else v.best)
                for v, index in zip(verdicts, wanted, strict=True)
            ]
        named: dict[int, tuple[int, float]] = {}
        for support, index, animal in sorted(claims, key=lambda claim: -claim[0]):
            if animal is None or animal in named:
                if len(self._areas.keys() | named.keys()) >= (settings.animals or np.inf):
                    continue
                animal = self._numbering.new_animal(
                    make_rows(frame, 0, regions.boxes[index], Origin.DETECTED)[0]
                )
            named[animal] = index, support
        return named

    def _remember(self, animal: int, regions: _Regions, index: int) -> None:
        self._database.add(animal, regions.colours[index], regions.places[index])
        self._areas[animal] = regions.areas[index]


def _result(frame: int, picture: np.ndarray, regions: _Regions) -> FrameResult:
    found = Candidates(regions.boxes, np.ones(len(regions.boxes)))
    return FrameResult(frame, picture, found, found)
