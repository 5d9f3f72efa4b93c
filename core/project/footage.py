"""A project's link to its video."""

import os
from pathlib import Path
from typing import Self

import numpy as np

from covey.core.errors import CoveyError
from covey.core.project.database import Database
from covey.core.video import Video, open_video
from covey.core.video.source import ASSUMED_FPS


class Footage:
    """What the project knows of its video without opening it, and where to find it."""

    def __init__(self, database: Database) -> None:
        video = database.fact("video")
        if video is None:
            raise CoveyError(f"{database.path} is damaged: it does not say which video it is for.")
        self.size_wh: tuple[int, int] = tuple(video["size_wh"])
        self.times_s = np.array(video["times_s"])
        self.has_clock: bool = video["has_clock"]
        self._places = [database.path.parent / place for place in video["places"]]

    @classmethod
    def record(cls, database: Database, video: Video) -> Self:
        source, project = video.path.resolve(), database.path.resolve()
        places = [str(source), source.name]
        if source.drive == project.drive:
            places.insert(0, os.path.relpath(source, project.parent))
        facts = {"size_wh": video.size_wh, "times_s": video.times_s.round(6).tolist()}
        database.set_fact("video", facts | {"places": places, "has_clock": video.has_clock})
        return cls(database)

    @property
    def path(self) -> Path:
        """Where the video is: relative to the project, at its old place, or beside the project."""
        return next((place for place in self._places if place.exists()), self._places[-2]).resolve()

    @property
    def fps(self) -> float:
        span_s = self.times_s[-1] - self.times_s[0]
        return float((len(self.times_s) - 1) / span_s) if span_s > 0 else ASSUMED_FPS

    def open(self) -> Video:
        if not self.path.exists():
            raise CoveyError(f"The video {self.path} is missing; put it beside the project.")
        video = open_video(self.path)
        if not self.fits(video):
            video.close()
            raise CoveyError(f"{self.path} is not the video that this project was made for.")
        return video

    def fits(self, video: Video) -> bool:
        return (len(video), video.size_wh) == (len(self.times_s), self.size_wh)
