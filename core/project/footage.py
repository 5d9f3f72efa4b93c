"""A project's link to its video."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from covey.core.errors import CoveyError, VideoNotFoundError
from covey.core.project.database import Database
from covey.core.project.faults import Faults
from covey.core.project.places import Places
from covey.core.video import Video, open_video
from covey.core.video.index import FrameIndex
from covey.core.video.timing import check_capture_fps, mean_fps, pace_fps, retimed


class Footage:
    """What the project knows of its video without opening it, and where to find it."""

    def __init__(self, database: Database) -> None:
        video = database.fact("video")
        if video is None:
            raise CoveyError(f"{database.path} is damaged: it does not say which video it is for.")
        self._database = database
        self.size_wh: tuple[int, int] = tuple(video["size_wh"])
        self.own_times_s = np.array(video["times_s"])
        """By the video's clock, whatever capture rate is set."""
        self.has_own_clock: bool = video["has_clock"]
        self.stored_size_wh: tuple[int, int] = tuple(video.get("stored_size_wh", self.size_wh))
        """Differs from `size_wh` where the file's pixels are not square."""
        self._places = Places(database, video.get("places"))
        self._fingerprint: str | None = database.fact("video_fingerprint")
        self._apply_rate(database.fact("capture_fps"))
        self.faults = Faults(database, self.own_times_s)

    @classmethod
    def record(cls, database: Database, video: Video) -> Self:
        facts: dict[str, object] = {
            "size_wh": video.size_wh,
            "times_s": video.times_s.round(6).tolist(),
        }
        facts |= {"stored_size_wh": video.stored_size_wh, "has_clock": video.has_clock}
        with database.transaction():
            database.set_fact("video", facts)
            footage = cls(database)
            footage._learn(video)
        return footage

    @property
    def paths(self) -> list[Path]:
        """Where the recording's files are, or were last."""
        return self._places.likeliest()

    @property
    def path(self) -> Path:
        return self.paths[0]

    @property
    def stored_scale_xy(self) -> np.ndarray:
        """From Covey's square pixels to the file's own, in which most other tools count."""
        return np.divide(self.stored_size_wh, self.size_wh)

    @property
    def fps(self) -> float:
        return mean_fps(self.times_s)

    @property
    def pace_fps(self) -> float:
        return pace_fps(self.times_s)

    @property
    def capture_fps(self) -> float | None:
        """The rate that the user gave, which overrides the video's clock; or None."""
        return self._capture_fps

    @capture_fps.setter
    def capture_fps(self, fps: float | None) -> None:
        if fps is not None:
            check_capture_fps(fps)
        self._database.set_fact("capture_fps", fps)
        self._apply_rate(fps)

    def _apply_rate(self, fps: float | None) -> None:
        self._capture_fps = fps
        self.times_s = self.own_times_s if fps is None else retimed(self.own_times_s, fps)
        self.has_clock = self.has_own_clock or fps is not None

    def open(self) -> Video:
        """The video, on the project's clock. Damage that it meets is noted in `faults`."""
        refusals = []
        file_bytes = [index.file_bytes if index else None for index in self._indexes]
        for paths in self._places.candidates(file_bytes):
            try:
                return self.open_at(paths)
            except CoveyError as error:
                refusals.append(str(error))
        missing = next((path for path in self.paths if not path.exists()), None)
        if missing or not refusals:
            raise VideoNotFoundError(f"The video {missing} is missing; put it beside the project.")
        raise VideoNotFoundError(refusals[0])

    def relocate(self, paths: Sequence[Path]) -> None:
        """Say where the video is now. Of several files, one will do if the others are with it."""
        if len(paths) == 1 < len(self.paths):
            paths = [paths[0].with_name(path.name) for path in self.paths]
        try:
            self.open_at(paths).close()
        except CoveyError as error:
            raise VideoNotFoundError(error) from None

    def open_at(self, paths: Sequence[Path]) -> Video:
        """As `open`, but from these files, which are remembered if they are the right ones."""
        video = open_video(paths, self._indexes)
        try:
            if difference := self._difference(video):
                raise CoveyError(
                    f"{video.path} is not the video that this project was made for: {difference}."
                )
        except CoveyError:
            video.close()
            raise
        with suppress(CoveyError):  # a read-only project can still be viewed
            self._learn(video)
        video.size_wh, video.times_s, video.has_clock = self.size_wh, self.times_s, self.has_clock
        video.on_damage = self.faults.add_damaged
        return video

    def _difference(self, video: Video) -> str | None:
        if len(video) != len(self.times_s):
            return f"it has {len(video)} frames, not {len(self.times_s)}"
        # A project that was made on unstretched pixels keeps them.
        if self.size_wh not in (video.size_wh, video.stored_size_wh):
            return "it is {} × {} pixels, not {} × {}".format(*video.size_wh, *self.size_wh)
        if self._fingerprint and video.fingerprint() != self._fingerprint:
            return "its pictures differ"
        return None

    @cached_property
    def _indexes(self) -> list[FrameIndex | None]:
        texts = self._database.fact("video_indexes") or []
        return [FrameIndex.from_text(text) if text else None for text in texts]

    def _learn(self, video: Video) -> None:
        """Store what is new. Nothing is written when the video is as and where it was."""
        self._places.remember(video.paths)
        if self._fingerprint is None:
            self._fingerprint = video.fingerprint()
            self._database.set_fact("video_fingerprint", self._fingerprint)
        if [*map(id, video.indexes)] != [*map(id, self._indexes)]:
            self._indexes = video.indexes
            parts = zip(video.paths, video.indexes, strict=True)
            with self._database.transaction():
                self.faults.set_cut_off(
                    [p.name for p, index in parts if index and index.ends_early]
                )
                texts = [index and index.to_text() for index in video.indexes]
                self._database.set_fact("video_indexes", texts)
