"""The project as its users see it: tracked boxes with corrections applied."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from covey.core.errors import CoveyError
from covey.core.project.database import Database
from covey.core.project.edits import Action, Draw, Example, Exchange, ForgetExample
from covey.core.project.history import History
from covey.core.project.overlay import Overlay
from covey.core.project.rows import END, ROW
from covey.core.project.tracked import TrackedBoxes
from covey.core.settings import Settings
from covey.core.video import Video, open_video

PROJECT_SUFFIX = ".covey"
CHUNK_FRAMES = 1000


class Project:
    """One video's examples, settings, tracks and corrections. Threads may share it.

    There is nothing to save: every change is a transaction. Make one with `create` or `open`.
    """

    def __init__(self, database: Database) -> None:
        self.path = database.path
        self.database = database
        self.tracked = TrackedBoxes(database)
        self.history = History(database)
        video = database.fact("video")
        if video is None:
            raise CoveyError(f"{self.path} is damaged: it does not say which video it is for.")
        self.size_wh: tuple[int, int] = tuple(video["size_wh"])
        self.times_s = np.array(video["times_s"])
        self.has_clock: bool = video["has_clock"]
        self.frame_count = len(self.times_s)
        self._video_places = [self.path.parent / place for place in video["places"]]
        self._settings = Settings.model_validate(database.fact("settings") or {})
        self._overlay: Overlay | None = None
        self._promised_animals: set[int] = set()

    @classmethod
    def create(cls, path: Path | str, video: Video, settings: Settings | None = None) -> Self:
        """Start a project. An existing file is never replaced."""
        path = Path(path)
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise CoveyError(f"{path} already exists; open it, or choose another name.") from None
        except OSError as error:
            raise CoveyError(f"{path} cannot be created: {error.strerror}.") from None
        database = Database(path, new=True)
        source = video.path.resolve()
        places = [str(source), source.name]
        if source.drive == path.resolve().drive:
            places.insert(0, os.path.relpath(source, path.resolve().parent))
        facts = {"size_wh": video.size_wh, "times_s": video.times_s.round(6).tolist()}
        with database.transaction():
            database.set_fact("video", facts | {"places": places, "has_clock": video.has_clock})
            project = cls(database)
            project.settings = settings or Settings()
            project.frames = range(len(video))
        return project

    @classmethod
    def open(cls, path: Path | str) -> Self:
        if not Path(path).is_file():
            raise CoveyError(f"There is no project at {path}.")
        return cls(Database(Path(path), new=False))

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def video_path(self) -> Path:
        """Where the video is: relative to the project, at its old place, or beside the project."""
        places = self._video_places
        return next((place for place in places if place.exists()), places[-2]).resolve()

    def open_video(self) -> Video:
        if not self.video_path.exists():
            raise CoveyError(f"The video {self.video_path} is missing; put it beside the project.")
        video = open_video(self.video_path)
        if (len(video), video.size_wh) != (self.frame_count, self.size_wh):
            video.close()
            raise CoveyError(f"{self.video_path} is not the video that this project was made for.")
        return video

    @property
    def settings(self) -> Settings:
        """The settings for the next frame to be tracked. A running engine follows changes."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.database.set_fact("settings", settings.model_dump())
        self._settings = settings

    def settings_history(self) -> dict[int, Settings]:
        """The settings that were really used, by the frame from which they applied."""
        stored = self.database.query("SELECT frame, json FROM settings ORDER BY frame")
        return {frame: Settings.model_validate_json(text) for frame, text in stored}

    @property
    def frames(self) -> range:
        """The frames to track."""
        return range(*self.database.fact("frames"))

    @frames.setter
    def frames(self, frames: range) -> None:
        self.database.set_fact("frames", [frames.start, frames.stop])

    @property
    def next_frame(self) -> int:
        """The first frame not yet tracked."""
        return max(self.database.fact("next_frame") or 0, self.frames.start)

    @property
    def examples(self) -> list[Example]:
        examples: list[Example] = []
        for edit in self.history.edits:
            if isinstance(edit, Example):
                examples.append(edit)
            elif isinstance(edit, ForgetExample):
                examples = [example for example in examples if example != edit.example]
        return examples

    def rows(self, start: int = 0, stop: int = END) -> np.ndarray:
        """Corrected boxes as a `ROW` array, sorted by frame and animal."""
        with self.database.lock:
            return self.overlay.apply(self.tracked.rows(start, stop), start, stop)

    def rows_at(self, frame: int) -> np.ndarray:
        return self.rows(frame, frame + 1)

    def row_chunks(self) -> Iterator[np.ndarray]:
        """All rows, a stretch of frames at a time."""
        for start in range(0, self.frame_count, CHUNK_FRAMES):
            yield self.rows(start, start + CHUNK_FRAMES)

    def spans(self) -> np.ndarray:
        """Where each animal has boxes: columns ``fragment, animal, start, stop``, by start."""
        with self.database.lock:
            overlay, fragments = self.overlay, self.tracked.fragments()
        # Between turning points an edit treats all of a fragment's boxes alike, so one row
        # can stand for each piece.
        cuts = np.append(overlay.turning_points(), END)
        first_cut = np.searchsorted(cuts, fragments[:, 2], "right")
        pieces = np.searchsorted(cuts, fragments[:, 3]) - first_cut + 1
        fragment, animal, start, _ = np.repeat(fragments, pieces, axis=0).T
        nth = np.arange(len(start)) - np.repeat(pieces.cumsum() - pieces, pieces)
        heads = np.zeros(len(start), ROW)
        heads["fragment"], heads["animal"] = fragment, animal
        heads["frame"] = np.where(nth, cuts[np.repeat(first_cut, pieces) + nth - 1], start)
        heads = overlay.apply(heads, 0, END)
        ends = dict(fragments[:, [0, 3]].tolist())
        stops = np.minimum(
            cuts[np.searchsorted(cuts, heads["frame"], "right")],
            np.array([ends.get(key, END) for key in heads["fragment"].tolist()], int),
        )
        return np.column_stack([heads["fragment"], heads["animal"], heads["frame"], stops])

    @property
    def overlay(self) -> Overlay:
        with self.database.lock:
            if self._overlay is None:
                self._overlay = Overlay(self.history.edits, lambda n: self.tracked.rows(n, n + 1))
            return self._overlay

    def unused_animals(self) -> Iterator[int]:
        """Identities that neither the tracker nor a person has taken, lowest first."""
        taken = self.tracked.animals()
        for animal in count(1):
            with self.database.lock:
                if animal in taken or animal in self._promised_animals or self._made_up(animal):
                    continue
                self._promised_animals.add(animal)
            yield animal

    def _made_up(self, animal: int) -> bool:
        edits = self.history.edits
        return any(isinstance(e, Draw | Exchange) and e.new_animal == animal for e in edits)

    def do(self, action: Action) -> None:
        """Apply one of the actions in `covey.core.project.actions`."""
        with self.database.lock:
            self.history.do(action)
            self._overlay = None

    def undo(self) -> Action | None:
        with self.database.lock:
            self._overlay = None
            return self.history.undo()

    def redo(self) -> Action | None:
        with self.database.lock:
            self._overlay = None
            return self.history.redo()

    def add_tracked(self, rows: np.ndarray, next_frame: int, used: dict[int, Settings]) -> None:
        """Store the tracker's rows up to a frame, with the settings that came into use."""
        with self.database.transaction() as connection:
            self.tracked.add(rows)
            connection.executemany(
                "REPLACE INTO settings VALUES (?, ?)",
                [(frame, settings.model_dump_json()) for frame, settings in used.items()],
            )
            self.database.set_fact("next_frame", next_frame)
            if self._overlay and len(rows):
                stale = self._overlay.depends_on(rows["frame"].min(), next_frame)
                self._overlay = None if stale else self._overlay

    def forget_tracking_from(self, frame: int) -> None:
        """Drop the tracker's boxes from a frame on. Corrections stay."""
        with self.database.transaction() as connection:
            self.tracked.drop_from(frame)
            connection.execute("DELETE FROM settings WHERE frame >= ?", [frame])
            self.database.set_fact("next_frame", min(frame, self.next_frame))
            self._overlay = None
            self._promised_animals.clear()
