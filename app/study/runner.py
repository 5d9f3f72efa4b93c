"""Running a batch on a thread, and putting its state into words."""

import threading
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from PySide6.QtCore import QObject, Qt, Signal

from covey.app.errors import explain
from covey.core.batch import ledger, tables
from covey.core.batch.ledger import Entry, Outcome
from covey.core.batch.running import Batch
from covey.core.batch.template import Template
from covey.core.project import Project

REVIEW = "Click one to review it. After corrections, Start brings the table up to date."


@dataclass(frozen=True)
class Line:
    """One video, as the queue shows it."""

    video: Path
    name: str
    project: Path | None = None
    tracks: str = ""
    need: str = ""
    state: str = "Waiting"

    @classmethod
    def of(cls, entry: Entry, name: str, outcome: Outcome | None, share: float | None) -> Self:
        known = entry.video, name, entry.project
        if outcome is None:
            return cls(*known) if share is None else cls(*known, state=f"Tracking, {share:.0%}")
        if outcome.error:
            return cls(*known, state=f"Failed: {outcome.error.replace(str(entry.video), 'It')}")
        reasons = "; ".join(outcome.reasons) or "done"
        numbers = str(outcome.tracks), f"{outcome.need:.1f}"
        return cls(*known, *numbers, reasons[0].upper() + reasons[1:])

    @classmethod
    def ranked(
        cls, names: dict[Entry, str], outcomes: dict[Entry, Outcome], running: dict[Entry, float]
    ) -> list[Self]:
        done = [entry for entry, _ in ledger.ranked(list(names), outcomes)]
        rest = sorted((e for e in names if e not in outcomes), key=lambda e: e not in running)
        return [cls.of(e, names[e], outcomes.get(e), running.get(e)) for e in done + rest]

    @classmethod
    def all_in(cls, out: Path) -> list[Self]:
        entries = ledger.entries_in(out)
        outcomes = {entry: outcome for entry in entries if (outcome := entry.last_outcome())}
        return cls.ranked(ledger.video_names(entries), outcomes, {})


class BatchRunner(QObject):
    """Its signals arrive on the main thread."""

    advanced = Signal(object, float, str)
    """The lines in order, the share done, and words for it."""
    ended = Signal(str)
    _ending = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread: threading.Thread | None = None
        self._stopping = threading.Event()
        self._ending.connect(self._end, Qt.ConnectionType.QueuedConnection)

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    def start(
        self, videos: list[Path], setup: Path, out: Path, again: bool, in_use: Project | None
    ) -> None:
        """`in_use` is the project that the window has open, which nothing else can open."""

        def run() -> None:
            try:
                is_open = in_use and in_use.path.resolve() == setup.resolve()
                with nullcontext(in_use) if in_use and is_open else Project.open(setup) as project:
                    batch = Batch(videos, Template.of(project), out, again)
                    batch.take_open(project)
                if in_use and not is_open:
                    batch.take_open(in_use)
                self._ending.emit(self._follow(batch))
            except Exception as error:
                self._ending.emit(explain(error))

        self._stopping.clear()
        self._thread = threading.Thread(target=run, name="covey-queue")
        self._thread.start()

    def stop(self, wait: bool = False) -> None:
        self._stopping.set()
        if wait and self._thread:
            self._thread.join()

    def _follow(self, batch: Batch) -> str:
        total = len(batch.entries)
        with closing(batch.run()) as reports:
            for progress in reports:
                if self._stopping.is_set():
                    break
                lines = Line.ranked(batch.names, batch.outcomes, progress.running)
                words = f"{len(batch.outcomes)} of {total} done{progress.time_left}"
                self.advanced.emit(lines, progress.share, words)
        self.advanced.emit(Line.ranked(batch.names, batch.outcomes, {}), 1, "")
        good = sum(not outcome.error for outcome in batch.outcomes.values())
        advice = REVIEW if len(batch.outcomes) == total else "Start carries on."
        return f"{good} of {total} videos are in {tables.SUMMARY}. {advice}"

    def _end(self, words: str) -> None:
        self.stop(wait=True)
        self._thread = None
        self.ended.emit(words)
