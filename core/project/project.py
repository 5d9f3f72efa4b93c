"""The project as its users see it: tracked boxes with corrections applied."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from covey.core.errors import CoveyError
from covey.core.project.camera import CameraPath
from covey.core.project.clue_store import ClueStore
from covey.core.project.clues import Census, Clues
from covey.core.project.corrections import Corrections
from covey.core.project.cover import depth, keys_of, split_spans
from covey.core.project.database import Database
from covey.core.project.draft import Draft
from covey.core.project.earlier_runs import EarlierRuns
from covey.core.project.edits import Action, Example, Naming, Retrack, State
from covey.core.project.footage import Footage
from covey.core.project.history import History
from covey.core.project.overlay import Overlay
from covey.core.project.rows import END
from covey.core.project.tracked import CHUNK_FRAMES, TrackedBoxes
from covey.core.settings import Settings
from covey.core.video import Video


class Project:
    """One video's examples, settings, tracks and corrections. Threads may share it.

    There is nothing to save: every change is a transaction. Make one with `create` or `open`.
    """

    def __init__(self, database: Database) -> None:
        self.path = database.path
        self.database = database
        self.tracked = TrackedBoxes(database)
        self.clues = ClueStore(database)
        self.camera = CameraPath(database)
        self._earlier_runs = EarlierRuns(database)
        self.history = History(database)
        self._corrections = Corrections(self.history, self.tracked)
        self.footage = Footage(database)
        self.size_wh, self.frame_count = self.footage.size_wh, len(self.footage.times_s)
        self._settings = Settings.model_validate(database.fact("settings") or {})
        self._promised_animals: set[int] = set()
        database.on_rollback = self._forget_unsaved

    def _forget_unsaved(self) -> None:
        self.history.read()
        self.tracked.forget_cached()
        self._corrections.tracks_changed()

    @classmethod
    def create(cls, path: Path | str, video: Video, settings: Settings | None = None) -> Self:
        """Start a project. An existing file is never replaced."""
        with cls.creating(path, video, settings) as project:
            return project

    @classmethod
    @contextmanager
    def creating(
        cls, path: Path | str, video: Video, settings: Settings | None = None
    ) -> Iterator[Self]:
        """As `create`, but the project appears with all that the block adds, or not at all."""
        database = Database(Path(path), new=True)
        with database.transaction():
            Footage.record(database, video)
            project = cls(database)
            project.settings = settings or Settings()
            project.frames = range(len(video))
            yield project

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
        return self.footage.path

    @property
    def times_s(self) -> np.ndarray:
        return self.footage.times_s

    @property
    def has_clock(self) -> bool:
        return self.footage.has_clock

    def open_video(self) -> Video:
        return self.footage.open()

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been drawn, set or tracked, so that nothing is lost with it."""
        touched = self.history.to_undo or self.history.to_redo or self.settings != Settings()
        touched = touched or self.database.fact("layout") is not None
        return not (touched or self.footage.capture_fps) and self.next_frame == self.frames.start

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
        return self.overlay.examples

    @property
    def names(self) -> dict[int, Naming]:
        """By animal, for those that have a name or a label."""
        imported = self.database.fact("names") or {}
        return {int(key): Naming(**value) for key, value in imported.items()} | self.overlay.names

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
            return self._corrections.spans()

    def verified_frames(self) -> np.ndarray:
        """For each frame, whether a person has passed all that is on it."""
        with self.database.lock:
            verified, spans = self.overlay.marks[State.VERIFIED], self.spans()
        spans = split_spans(spans, 1, verified.edges)
        unverified = spans[~verified.holds(spans[:, 1], spans[:, 2])]
        count = self.frame_count
        return (depth(verified.runs, count) > 0) & (depth(unverified, count) == 0)

    @property
    def overlay(self) -> Overlay:
        with self.database.lock:
            return self._corrections.overlay()

    def draft(self) -> Draft:
        """Somewhere to build an action, one edit on another, before it is done."""
        return Draft(self.tracked, self.overlay, self.database.lock, self.new_animal)

    def new_animal(self, sighting: np.void | None = None) -> int:
        """An identity that nobody has: the one seen there before a re-track, or else the lowest."""
        with self.database.lock:
            taken = self.tracked.animals() | self._promised_animals | self.overlay.made_up_animals
            animal = None
            if sighting is not None:
                animal = self._earlier_runs.namesake(int(sighting["frame"]), sighting["box"])
            if animal is None or animal in taken:
                taken |= self._earlier_runs.animals()
                animal = next(number for number in count(1) if number not in taken)
            self._promised_animals.add(animal)
            return animal

    def do(self, action: Action) -> None:
        """Apply one of the actions in `covey.core.project.actions`."""
        with self.database.lock:
            self.history.do(action)

    def undo(self) -> Action | None:
        """Take the last action back. A re-track cannot be undone while the engine runs."""
        with self.database.transaction():
            return self._stepped(self.history.undo())

    def redo(self) -> Action | None:
        with self.database.transaction():
            return self._stepped(self.history.redo())

    def _stepped(self, action: Action | None) -> Action | None:
        if action and (retrack := action.retrack):
            self._earlier_runs.exchange(retrack.run, retrack.frame)
            self.tracked.forget_cached()
            self._corrections.tracks_changed()
        return action

    def add_tracked(
        self,
        rows: np.ndarray,
        clues: Clues,
        next_frame: int,
        used: dict[int, Settings],
        replacing_from: int = END,
    ) -> None:
        """Store the tracker's output up to a frame, with the settings that came into use."""
        with self.database.transaction(durable=False) as connection:
            if replacing_from < self.next_frame:
                self.tracked.drop_from(replacing_from)
            self.tracked.add(rows)
            self.camera.add(clues.camera)
            self.tracked.name(clues.renamings)
            self.tracked.turn(clues.turnings)
            self.clues.add(clues)
            connection.executemany(
                "REPLACE INTO settings VALUES (?, ?)",
                [(frame, settings.model_dump_json()) for frame, settings in used.items()],
            )
            self.database.set_fact("next_frame", next_frame)
            changed = [
                replacing_from,
                rows["frame"].min(initial=next_frame),
                *(r.frame for r in clues.renamings),
            ]
            self._corrections.tracks_changed(min(changed), next_frame)

    def add_imported(self, rows: np.ndarray, names: Mapping[int, Naming]) -> None:
        """Fill a project that has no tracks with another program's: a row per animal and frame."""
        if self.tracked.last_fragment():
            raise CoveyError(f"{self.path} already has tracks; import into a new project.")
        keys = keys_of(rows["animal"], rows["frame"])
        order = np.argsort(keys)
        rows["fragment"][order] = np.cumsum(np.diff(keys[order], prepend=-1) != 1)
        with self.database.transaction():
            self.add_tracked(rows, Clues(), self.frames.stop, {})
            self.database.set_fact("names", {int(a): n.model_dump() for a, n in names.items()})
            self.database.set_fact("census", [len(self.tracked.animals()), False])

    @property
    def census(self) -> Census | None:
        """What the whole-video pass concluded, or None if it has not seen the present tracks."""
        found = self.database.fact("census")
        return Census(*found) if found else None

    def summary(self, spans: np.ndarray) -> str:
        """What has been found, in a sentence, given its `spans`."""
        count, census, done = (
            len(np.unique(spans[:, 1])),
            self.census,
            self.next_frame - self.frames.start,
        )
        found = f"{count} track{'s' * (count != 1)} over {done} frame{'s' * (done != 1)}"
        if not count:
            return f"{found}: try another example, or a lower threshold or tau."
        if self.settings.animals:
            return f"{found}, of the {self.settings.animals} animals that you gave."
        if census is None or self.camera.is_recorded or not self.examples:
            return f"{found}."
        scene = "closed arena" if census.closed else "scene that animals enter and leave"
        return f"{found}, in a {scene}."

    def settle(self, spans: np.ndarray, bridges: np.ndarray, census: Census) -> None:
        """Store the whole-video pass's new names for the tracker's spans, and its new rows."""
        with self.database.transaction():
            self.tracked.add(bridges, are_bridges=True)
            self.tracked.name(spans[:, [0, 2, 1]].tolist())
            self.database.set_fact("census", [census.animals, census.closed])
            self._corrections.tracks_changed()

    @property
    def fixed_until(self) -> int:
        """Identities before this frame were settled once and seen, so they stay as they are."""
        return self.database.fact("fixed_until") or 0

    def fix_settled(self) -> None:
        """Call this before tracking on from a project that may have been settled."""
        if self.census:
            with self.database.transaction():
                self.database.set_fact("fixed_until", self.next_frame)
                self.database.set_fact("census", None)

    def retrack_from(self, frame: int) -> None:
        """Set the tracker's boxes aside from a frame on, as one step of undo. Corrections stay."""
        with self.database.transaction() as connection:
            draft = self.draft()
            draft.keep_verified(frame, END)
            draft.add(Retrack(frame=frame, run=self._earlier_runs.keep(frame)))
            self.fix_settled()
            for part in (self.tracked, self.clues, self.camera):
                part.drop_from(frame)
            connection.execute("DELETE FROM settings WHERE frame >= ?", [frame])
            self.database.set_fact("next_frame", min(frame, self.next_frame))
            self.database.set_fact("fixed_until", min(frame, self.fixed_until))
            self._promised_animals.clear()
            self._corrections.tracks_changed()
            self.do(draft.action(f"Re-track from frame {frame}", frame))
