"""One recording that is split over several files."""

import hashlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np

from covey.core import limits
from covey.core.errors import CoveyError
from covey.core.video.index import FrameIndex
from covey.core.video.source import Video, check_frame
from covey.core.video.stack import TiffStack
from covey.core.video.timing import usual_step_s


class JoinedVideo(Video):
    """Each part starts one frame after the last ends. Only one file is open at a time."""

    def __init__(self, parts: Iterable[Video], folder: Path | None = None) -> None:
        self._parts: list[Video] = []
        self._folder = folder
        times_s, starts, start_s = [], [0], 0.0
        for part in parts:
            part.close()
            self._parts.append(part)
            first = self._parts[0]
            if part.size_wh != first.size_wh:
                raise CoveyError(
                    f"{part.path} differs in size from {first.path.name}, "
                    "so they are not one recording."
                )
            part.on_damage = partial(self._report_damage_in_part, starts[-1])
            times_s.append(part.times_s + start_s)
            start_s = times_s[-1][-1] + usual_step_s((part if len(part) > 1 else first).times_s)
            starts.append(starts[-1] + len(part))
            limits.check_frame_count(starts[-1], f"The recording that starts with {first.path}")
        self._starts, self._in_use = np.array(starts), first
        self.path, self.size_wh = folder or first.path, first.size_wh
        self.times_s = np.concatenate(times_s)
        self.has_clock = all(part.has_clock for part in self._parts)
        self._share_contrast()

    def _share_contrast(self) -> None:
        """Brightness must not jump from one stack to the next."""
        stacks = [part for part in self._parts if isinstance(part, TiffStack)]
        if stacks:
            sampled = [stacks[number] for number in super().spread(3, range(len(stacks)))]
            blacks, whites = zip(*(stack.levels for stack in sampled), strict=True)
            for stack in stacks:
                stack.levels = min(blacks), max(whites)
            self.close()

    @property
    def paths(self) -> list[Path]:
        return [self._folder] if self._folder else [part.path for part in self._parts]

    @property
    def parts(self) -> list[Video]:
        return self._parts

    @property
    def indexes(self) -> list[FrameIndex | None]:
        return [None] if self._folder else [part.indexes[0] for part in self._parts]

    @property
    def stored_size_wh(self) -> tuple[int, int]:
        return self._parts[0].stored_size_wh

    def read(self, frame: int) -> np.ndarray:
        check_frame(frame, len(self))
        number = self._starts.searchsorted(frame, "right") - 1
        return self._use(self._parts[number]).read(frame - int(self._starts[number]))

    def read_all(
        self, frames: list[int], prepare: Callable[[np.ndarray], np.ndarray]
    ) -> list[np.ndarray]:
        pictures = []
        for part, start in zip(self._parts, self._starts.tolist(), strict=False):
            if own := [frame - start for frame in frames if 0 <= frame - start < len(part)]:
                pictures += self._use(part).read_all(own, prepare)
        return pictures

    def spread(self, count: int, frames: range) -> list[int]:
        chosen = []
        for part, start in zip(self._parts, self._starts.tolist(), strict=False):
            own = range(max(frames.start - start, 0), min(frames.stop - start, len(part)))
            if own:
                share = -(-count * len(own) // len(frames))
                chosen += [start + frame for frame in part.spread(share, own)]
        return [chosen[number] for number in super().spread(count, range(len(chosen)))]

    def fingerprint(self) -> str:
        prints = "".join(self._use(part).fingerprint() for part in self._parts)
        return hashlib.sha256(prints.encode()).hexdigest()

    def favour_seeking(self) -> None:
        for part in self._parts:
            part.favour_seeking()

    def close(self) -> None:
        for part in self._parts:
            part.close()

    def _use(self, part: Video) -> Video:
        if part is not self._in_use:
            self._in_use.close()
        self._in_use = part
        return part

    def _report_damage_in_part(self, start: int, frame: int) -> None:
        self._report_damage(start + frame)
