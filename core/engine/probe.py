"""Choosing and teaching the method that suits a video."""

from collections.abc import Callable
from contextlib import suppress

import cv2
import numpy as np

from covey.core.boxes import as_boxes, centres_xy
from covey.core.engine.fenced import FencedMethod
from covey.core.errors import CoveyError
from covey.core.field.chooser import Chooser, NothingOfferedError
from covey.core.field.tracker import FieldMethod
from covey.core.field.views import View
from covey.core.foreground.calibration import NoForegroundError
from covey.core.foreground.finder import BodyFinder
from covey.core.foreground.survey import Survey, changes_at_once, shrink_factor
from covey.core.network import weights
from covey.core.network.detr import Detr, Proposals, accelerators
from covey.core.project import Example
from covey.core.project.blank import is_blank
from covey.core.regions.fence import Fence
from covey.core.settings import Settings
from covey.core.tracking.body_tracker import BodyMethod
from covey.core.tracking.lu_tracker import LuMethod
from covey.core.tracking.tracker import Method
from covey.core.tracking.window_tracker import WindowMethod
from covey.core.video import Video

SHORTEST_SURVEY_S = 20
MOST_CHANGED_SHARE = 0.16  # of the picture, for a camera to count as fixed
SWARM_ALLOWANCE = 1.5  # small animals can be so many that a glance counts their paths too
LEAST_ANIMAL_SHARE = 0.7  # of the foreground, for it to be worth using
# A fixed camera still looks on a field if sizes vary with depth and the scenery is rich.
FIELD_SIZE_SPREAD, FIELD_LUMA_SPREAD, FIELD_CHROMA_SPREAD = 0.33, 25, 4
SMALLEST_FOR_NETWORK_PX = 16
BLIND_NETWORK_FINDS = 2  # at most, the drawn animal included

Pictures = dict[int, np.ndarray]


class Probe:
    """Keeps the survey, the network and the taught method for as long as they hold.

    `get_network` is called if the network is wanted and not installed. It installs it, or
    raises a `CoveyError` that says why not.
    """

    def __init__(self, video: Video, get_network: Callable[[], None]) -> None:
        self._video, self._get_network = video, get_network
        self._survey: tuple[object, Survey] | None = None
        self._method: tuple[object, Method] | None = None
        self._fence: Fence | None = None
        self._network: Detr | None = None
        self._looked_at: dict[tuple[int, View], Proposals] = {}

    def still_serves(
        self, examples: list[Example], settings: Settings, fence: Fence | None
    ) -> bool:
        return self._method is not None and self._method[0] == _terms(examples, settings, fence)

    def method(
        self, examples: list[Example], settings: Settings, frames: range, fence: Fence | None = None
    ) -> Method:
        if self._method is None or not self.still_serves(examples, settings, fence):
            self._fence = fence
            if fence:
                fence.check_trackable(
                    centres_xy(as_boxes([e.box for e in examples if e.is_animal]))
                )
            method = self._teach(examples, settings, frames)
            if fence:
                method = FencedMethod(method, fence, max(_first_animal(examples).box[2:]))
            self._method = _terms(examples, settings, fence), method
        return self._method[1]

    def _teach(self, examples: list[Example], settings: Settings, frames: range) -> Method:
        if not any(example.is_animal for example in examples):
            raise CoveyError("Draw a box round one animal first.")
        pictures = {n: self._video.read(n) for n in sorted({e.frame for e in examples})}
        # A person may correct a track where its animal cannot be seen, which teaches nothing.
        blank = {e for e in examples if e.is_animal and is_blank(pictures[e.frame], e.box)}
        examples = [e for e in examples if e not in blank or e is _first_animal(examples)]
        match settings.proposals:
            case "windows":
                return WindowMethod(examples, pictures)
            case "network":
                return self.field_method(examples, pictures)
            case "auto":
                return self._choose(examples, pictures, frames)
        finder = BodyFinder(self._surveyed(examples, frames), examples, pictures)
        return (
            BodyMethod(finder, self._video.pace_fps)
            if settings.proposals == "foreground"
            else LuMethod(finder)
        )

    def _choose(self, examples: list[Example], pictures: Pictures, frames: range) -> Method:
        """Foreground in an arena; else the network; and failing that, what needs no download."""
        finder, lacking = self._usable_foreground(examples, pictures, frames), ""
        large = max(_first_animal(examples).box[2:]) >= SMALLEST_FOR_NETWORK_PX
        if large and (finder is None or _has_depth(finder)):
            try:
                field = self.field_method(examples, pictures)
                if not (finder and self._finds_far_more(finder, field, examples, pictures)):
                    return field
            except NothingOfferedError:
                lacking = " The network sees nothing like them."
            except CoveyError as error:
                lacking = f" A pretrained network would do better. {error}"
        method = (
            BodyMethod(finder, self._video.pace_fps) if finder else WindowMethod(examples, pictures)
        )
        method.summary += lacking
        return method

    def _finds_far_more(
        self, finder: BodyFinder, field: FieldMethod, examples: list[Example], pictures: Pictures
    ) -> bool:
        """Animals of mixed sizes in a dish look like depth, but the network does not know them."""
        frame = _first_animal(examples).frame
        by_foreground, by_network = (
            len(method.detect(frame, pictures[frame], Settings()).detections)
            for method in (BodyMethod(finder, self._video.pace_fps), field)
        )
        return by_network <= min(BLIND_NETWORK_FINDS, by_foreground / 2)

    def _usable_foreground(
        self, examples: list[Example], pictures: Pictures, frames: range
    ) -> BodyFinder | None:
        first = _first_animal(examples)
        factor = shrink_factor(np.array(first.box))
        most = MOST_CHANGED_SHARE * (SWARM_ALLOWANCE if factor == 1 else 1)
        if changes_at_once(self._video, first.frame, factor, self._fence) > most:
            return None
        survey = self._surveyed(examples, frames)
        if survey.changed_share < MOST_CHANGED_SHARE:
            with suppress(NoForegroundError):
                finder = BodyFinder(survey, examples, pictures)
                return finder if finder.animal_share > LEAST_ANIMAL_SHARE else None
        return None

    def field_method(self, examples: list[Example], pictures: Pictures) -> FieldMethod:
        chooser = Chooser(self._loaded_network(), examples, pictures, self._looked_at)
        return FieldMethod(
            chooser, {e.frame for e in examples if e.is_animal}, self._video.pace_fps
        )

    def _loaded_network(self) -> Detr:
        if self._network is None:
            if not weights.graph_path().exists():
                self._get_network()
            graph = weights.graph_path()
            if not accelerators():  # they are quicker in floats, and processors in integers
                with suppress(CoveyError):  # a read-only cache may lack the twin
                    graph = weights.integer_graph()
            self._network = Detr(graph)
        return self._network

    def _surveyed(self, examples: list[Example], frames: range) -> Survey:
        """The first example sets the scale, so that adding another does not survey again."""
        first = _first_animal(examples)
        wanted = first, frames, self._fence and self._fence.regions
        if self._survey is None or self._survey[0] != wanted:
            box = np.array(first.box)
            # In a short range too many animals never leave their place, so look a little beyond.
            extra = max(round(SHORTEST_SURVEY_S * self._video.pace_fps) - len(frames), 0) // 2
            wider = range(max(frames.start - extra, 0), min(frames.stop + extra, len(self._video)))
            survey = Survey(self._video, wider, shrink_factor(box), box[2:].max(), self._fence)
            self._survey = wanted, survey
        return self._survey[1]


def _terms(examples: list[Example], settings: Settings, fence: Fence | None) -> object:
    """What a person can change that a taught method depends on."""
    return examples, settings.proposals, fence and fence.regions


def _first_animal(examples: list[Example]) -> Example:
    return next(example for example in examples if example.is_animal)


def _has_depth(finder: BodyFinder) -> bool:
    luma, *chroma = cv2.meanStdDev(cv2.cvtColor(finder.scene.floor, cv2.COLOR_RGB2YCrCb))[1].ravel()
    rich = luma > FIELD_LUMA_SPREAD and max(chroma) > FIELD_CHROMA_SPREAD
    return bool(rich and finder.build.spread > FIELD_SIZE_SPREAD)
