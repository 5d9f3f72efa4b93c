"""What a set-up project teaches, in a form that can be sent to other processes and videos."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from covey.core.batch.likeness import Match, Pattern
from covey.core.batch.ranking import FirstLook, Tally
from covey.core.boxes import Box, as_boxes, centres_xy, iou
from covey.core.engine.fenced import FencedMethod
from covey.core.engine.probe import Probe
from covey.core.errors import CoveyError
from covey.core.field.tracker import FieldMethod
from covey.core.project import Example, Origin, Project
from covey.core.regions.fence import NOWHERE, Fence, fence_of, fence_round
from covey.core.regions.layout import Layout, read_layout
from covey.core.settings import Settings
from covey.core.study.scenery import glance, shift_px, thumbnail, usual_picture
from covey.core.tracking.body_tracker import BodyMethod
from covey.core.tracking.window_tracker import WindowMethod
from covey.core.video import Video

MOST_EXAMPLES = 12  # of animals, and again of other things
# The least likeness of the first animal, of a further one, and of anything that never moves.
FAIR, GOOD, CLOSE = 0.5, 0.7, 0.85
NETWORK_FRAMES = 2
PROPOSALS: dict[type, str] = {
    BodyMethod: "foreground",
    FieldMethod: "network",
    WindowMethod: "windows",
}


def without_download() -> None:
    raise CoveyError("The pretrained network is not installed; track the set-up to fetch it.")


@dataclass(frozen=True)
class Template:
    """Settings, layout and capture rate go over as they are. Each example's like is sought."""

    path: Path
    settings: Settings
    layout: Layout
    size_wh: tuple[int, int]
    examples: tuple[Example, ...]
    jpegs: dict[int, np.ndarray]
    """The examples' pictures, by frame."""
    scene: np.ndarray
    tally: Tally | None
    """How tracking went in the set-up, if it has been tracked."""
    capture_fps: float | None = None
    stray_share: float = 0

    @classmethod
    def of(cls, project: Project) -> Self:
        animals = [example for example in project.examples if example.is_animal]
        others = [example for example in project.examples if not example.is_animal]
        if not animals:
            raise CoveyError(f"{project.path} has no example; draw a box round one animal there.")
        examples = (*animals[:MOST_EXAMPLES], *others[:MOST_EXAMPLES])
        tracked, layout = project.next_frame > project.frames.start, read_layout(project)
        with project.open_video() as video:
            frames = sorted({example.frame for example in examples})
            jpegs = {n: cv2.imencode(".jpg", video.read(n))[1] for n in frames}
            greys = glance(video, project.frames)
            settings = _with_method(project, video)
        usual = usual_picture(list(greys.values()))
        tally = Tally.of(project) if tracked else None
        scene = thumbnail(usual)
        made = cls(
            project.path.resolve(),
            settings,
            layout,
            project.size_wh,
            examples,
            jpegs,
            scene,
            tally,
            project.footage.capture_fps,
        )
        if fence := fence_round(layout.fenced, project.size_wh):
            matches = made._pattern(animals[0], project.size_wh).search(greys, usual)
            return replace(made, stray_share=_stray_share(matches, fence))
        return made

    @property
    def signature(self) -> str:
        """Changes with whatever bears on tracking."""
        said = [
            each.model_dump_json() for each in (self.settings, *self.examples, *self.layout.fenced)
        ]
        return hashlib.sha256(repr((said, self.capture_fps)).encode()).hexdigest()[:16]

    def examples_in(self, video: Video) -> tuple[list[Example], FirstLook]:
        """Boxes in another video that teach what the set-up's do, if it has such animals."""
        if video.size_wh != self.size_wh and (self.layout.regions or self.layout.scale):
            sizes = ["×".join(map(str, size)) for size in (video.size_wh, self.size_wh)]
            raise CoveyError(
                "Its picture is {}, but the set-up's regions and scale are for {}.".format(*sizes)
            )
        fence, greys = (
            fence_round(self.layout.fenced, video.size_wh),
            glance(video, range(len(video))),
        )
        usual = usual_picture(list(greys.values()))
        found: list[Match] = []
        if self.settings.proposals == "network" and video.size_wh == self.size_wh:
            found = self._by_network(video, list(greys), fence)
        patterns: list[Pattern] = []
        strays = 0.0
        for example in self.examples if not found else ():
            if example.is_animal:
                pattern, matches = self._searched(example, greys, usual)
                if fence and not patterns:
                    strays = _stray_share(matches, fence) - self.stray_share
                patterns.append(pattern)
                found += _best_animal(matches, found, fence, video.size_wh)
        examples = [Example(frame=match.frame, box=match.box) for match in found]
        for example in self.examples if found else ():
            if not example.is_animal:
                examples += self._denied(example, greys, usual, patterns, found)
        shifts = [0.0]
        if self.layout.regions:
            shifts += [shift_px(self.scene, grey) for grey in greys.values()]
        likeness = max((match.likeness for match in found), default=0)
        body_px = max(self.examples[0].box[2:])
        return examples, FirstLook(likeness, max(shifts), max(strays, 0), body_px)

    def _picture(self, frame: int) -> np.ndarray:
        return np.asarray(cv2.imdecode(self.jpegs[frame], cv2.IMREAD_COLOR))

    def _pattern(self, example: Example, size_wh: tuple[int, int]) -> Pattern:
        """The example as it would look if the same view were filmed at this size."""
        zoom = max(size_wh) / max(self.size_wh)
        grey = cv2.cvtColor(self._picture(example.frame), cv2.COLOR_RGB2GRAY)
        return Pattern(
            cv2.resize(grey, None, fx=zoom, fy=zoom), Box(*np.multiply(example.box, zoom))
        )

    def _searched(
        self, example: Example, greys: dict[int, np.ndarray], usual: np.ndarray
    ) -> tuple[Pattern, list[Match]]:
        """A picture of another size may show the same view, or another at the same scale."""
        sizes = {self.size_wh, (usual.shape[1], usual.shape[0])}
        patterns = [self._pattern(example, size) for size in sorted(sizes)]
        tried = [(pattern, pattern.search(greys, usual)) for pattern in patterns]
        return max(tried, key=lambda each: max((m.likeness for m in each[1]), default=0))

    def _denied(
        self,
        example: Example,
        greys: dict[int, np.ndarray],
        usual: np.ndarray,
        animals: list[Pattern],
        taken: list[Match],
    ) -> list[Example]:
        """What was marked as no animal, if it is here too and is more like that than an animal."""
        pattern, matches = self._searched(example, greys, usual)
        frame = next(iter(greys))
        if usual.shape[::-1] == self.size_wh:
            matches.append(pattern.at(frame, greys[frame], centres_xy(np.array(example.box))))
        for match in sorted(matches, key=lambda match: -match.likeness)[:3]:
            rivals = [a.at(match.frame, greys[match.frame], match.centre_xy) for a in animals]
            clear = all(match.likeness > rival.likeness + 0.05 for rival in rivals)
            if match.likeness > CLOSE and clear and _is_free(match, taken):
                return [Example(frame=match.frame, box=match.box, is_animal=False)]
        return []

    def _by_network(self, video: Video, frames: list[int], fence: Fence | None) -> list[Match]:
        """The surest detections of a method taught by the set-up's own pictures."""
        # Frames below 0 are never this video's own.
        examples = [e.model_copy(update={"frame": -1 - e.frame}) for e in self.examples]
        pictures = {-1 - frame: self._picture(frame) for frame in self.jpegs}
        method = Probe(video, without_download).field_method(examples, pictures)
        drawn = as_boxes([example.box for example in examples if example.is_animal])
        candidates = []
        for frame in frames[:: -(-len(frames) // NETWORK_FRAMES)]:
            seen = method.detect(frame, video.read(frame), self.settings).detections
            for box, score in zip(seen.boxes, seen.scores.tolist(), strict=True):
                alone = np.sum(iou(box, seen.boxes) > 0.1) == 1
                candidates.append(Match(frame, Box(*box.tolist()), score + 0.2 * alone, True))
        found: list[Match] = []
        for size_wh in drawn[:, 2:]:
            usable = [m for m in candidates if _is_usable(m, found, fence, video.size_wh)]
            merits = [m.likeness - np.abs(np.log(m.box[2:] / size_wh)).mean() for m in usable]
            with suppress(ValueError):  # there may be fewer animals than examples
                found.append(replace(usable[np.argmax(merits)], likeness=1))
        return found


def _with_method(project: Project, video: Video) -> Settings:
    """What auto chooses for the set-up holds for every video, so that their numbers compare."""
    settings = project.settings
    if settings.proposals != "auto":
        return settings
    if project.camera.is_recorded:
        return settings.changed({"proposals": "network"})
    firsts = project.tracked.fragment_ends()[0]
    if np.isfinite(firsts["heading"][firsts["origin"] != Origin.IMPORTED]).any():
        return settings.changed({"proposals": "foreground"})  # nothing else gives headings
    probe = Probe(video, without_download)
    method = probe.method(project.examples, settings, project.frames, fence_of(project))
    chosen = method.method if isinstance(method, FencedMethod) else method
    return settings.changed({"proposals": PROPOSALS[type(chosen)]})


def _best_animal(
    matches: list[Match], taken: list[Match], fence: Fence | None, size_wh: tuple[int, int]
) -> list[Match]:
    least = GOOD if taken else FAIR
    usable = [
        match
        for match in matches
        if match.likeness > (least if match.has_moved else CLOSE)
        and _is_usable(match, taken, fence, size_wh)
    ]
    return sorted(usable, key=lambda match: match.likeness + 0.3 * match.has_moved)[-1:]


def _is_usable(
    match: Match, taken: list[Match], fence: Fence | None, size_wh: tuple[int, int]
) -> bool:
    x, y, w, h = match.box
    whole = min(x, y) >= 0 and x + w <= size_wh[0] and y + h <= size_wh[1]
    inside = fence is None or fence.arena_at(match.centre_xy) != NOWHERE
    return bool(whole and inside and _is_free(match, taken))


def _is_free(match: Match, taken: list[Match]) -> bool:
    return not iou(match.box, [other.box for other in taken if other.frame == match.frame]).any()


def _stray_share(matches: list[Match], fence: Fence) -> float:
    """How many of the moving things that look like animals are outside the arenas."""
    points = [match.centre_xy for match in matches if match.has_moved and match.likeness > GOOD]
    return float(np.mean(fence.arena_at(np.array(points)) == NOWHERE)) if points else 0.0
