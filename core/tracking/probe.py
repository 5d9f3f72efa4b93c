"""Choosing and teaching the method that suits a video."""

from contextlib import suppress

import numpy as np

from covey.core.errors import CoveyError
from covey.core.foreground.calibration import NoForegroundError
from covey.core.foreground.finder import BodyFinder
from covey.core.foreground.survey import Survey, shrink_factor
from covey.core.project import Example
from covey.core.settings import Settings
from covey.core.tracking.body_tracker import BodyMethod
from covey.core.tracking.lu_tracker import LuMethod
from covey.core.tracking.tracker import Method
from covey.core.tracking.window_tracker import WindowMethod
from covey.core.video import Video

SHORTEST_SURVEY_S = 20
MOST_CHANGED_SHARE = 0.16  # of the picture, for a camera to count as fixed
LEAST_ANIMAL_SHARE = 0.7  # of the foreground, for it to be worth using


class Probe:
    """Keeps the survey and the taught method for as long as they hold."""

    def __init__(self, video: Video) -> None:
        self._video = video
        self._survey: tuple[object, Survey] | None = None
        self._method: tuple[object, Method] | None = None

    def still_serves(self, examples: list[Example], settings: Settings) -> bool:
        return self._method is not None and self._method[0] == (examples, settings.proposals)

    def method(self, examples: list[Example], settings: Settings, frames: range) -> Method:
        if self._method is None or not self.still_serves(examples, settings):
            self._method = (examples, settings.proposals), self._teach(examples, settings, frames)
        return self._method[1]

    def _teach(self, examples: list[Example], settings: Settings, frames: range) -> Method:
        if not any(example.is_animal for example in examples):
            raise CoveyError("Draw a box round one animal first.")
        pictures = {n: self._video.read(n) for n in sorted({e.frame for e in examples})}
        if settings.proposals == "windows":
            return WindowMethod(examples, pictures)
        survey = self._surveyed(examples, frames)
        if settings.proposals == "foreground":
            return BodyMethod(BodyFinder(survey, examples, pictures), self._video.fps)
        if settings.proposals == "background-model":
            return LuMethod(BodyFinder(survey, examples, pictures))
        if survey.changed_share < MOST_CHANGED_SHARE:
            with suppress(NoForegroundError):
                finder = BodyFinder(survey, examples, pictures)
                if finder.animal_share > LEAST_ANIMAL_SHARE:
                    return BodyMethod(finder, self._video.fps)
        return WindowMethod(examples, pictures)

    def _surveyed(self, examples: list[Example], frames: range) -> Survey:
        """The first example sets the scale, so that adding another does not survey again."""
        first = next(example for example in examples if example.is_animal)
        if self._survey is None or self._survey[0] != (first, frames):
            box = np.array(first.box)
            # In a short range too many animals never leave their place, so look a little beyond.
            extra = max(round(SHORTEST_SURVEY_S * self._video.fps) - len(frames), 0) // 2
            wider = range(max(frames.start - extra, 0), min(frames.stop + extra, len(self._video)))
            survey = Survey(self._video, wider, shrink_factor(box), box[2:].max())
            self._survey = (first, frames), survey
        return self._survey[1]
