"""A batch from start to end: the jobs, the progress, and the tables."""

import hashlib
import math
import time
from collections.abc import Generator, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from covey.core.batch import ledger, tables
from covey.core.batch.adoption import adopt
from covey.core.batch.gathering import enter, videos_among
from covey.core.batch.job import Job, report
from covey.core.batch.ledger import Entry, Outcome
from covey.core.batch.pools import ClusterPool, LocalPool, Pool
from covey.core.batch.template import Template
from covey.core.errors import CoveyError
from covey.core.project import Project

POLL_S = 0.1


@dataclass(frozen=True)
class Progress:
    """Where a batch stands."""

    share: float
    seconds_left: float | None
    running: dict[Entry, float]
    """The share done of each video that is being tracked."""
    finished: list[Entry]
    """Since the last report."""

    @property
    def time_left(self) -> str:
        """Words to put after others, or none while it is unknown."""
        if not self.seconds_left:
            return ""
        if self.seconds_left < 90:
            return f", about {5 * math.ceil(self.seconds_left / 5)} s left"
        hours, minutes = divmod(round(self.seconds_left / 60), 60)
        return f", about {f'{hours} h ' * (hours > 0)}{minutes} min left"


class Batch:
    """Tracks videos like a set-up, into a folder that may hold earlier work on them.

    With `again`, videos that an earlier set-up tracked are tracked anew, unless a person has
    worked on them.
    """

    def __init__(
        self, videos: Iterable[Path | str], template: Template, out: Path | str, again: bool = False
    ) -> None:
        wanted = videos_among([videos] if isinstance(videos, str | Path) else videos)
        if not wanted:
            raise CoveyError("Name at least one video.")
        self.out = Path(out).resolve()
        if not template.layout.bin_s and (self.out / tables.BY_TIME).exists():  # keep it up to date
            layout = template.layout.changed(bin_s=ledger.last_bin_s(self.out))
            template = replace(template, layout=layout)
        self._template, self._again = template, again
        try:
            (self.out / ledger.FOLDER).mkdir(parents=True, exist_ok=True)
            tables.check_tables(self.out)
            self.entries = enter(wanted, self.out)
            ledger.note_setup(self.out, template.path, template.layout.bin_s)
        except OSError as error:
            raise CoveyError(f"{out} cannot be written to: {error.strerror}.") from None
        self.names = ledger.video_names(self.entries)
        said = template.signature, template.layout.model_dump_json(), template.tally, again
        self._setup = hashlib.sha256(repr(said).encode()).hexdigest()[:16]
        self.outcomes = {
            entry: outcome for entry in self.entries if (outcome := entry.kept_outcome(self._setup))
        }

    def take_open(self, project: Project) -> None:
        """Measure a project that this program has open, and so no job could open.

        If it is the set-up, and its video is in the batch, its corrections count.
        """
        is_setup = project.path.resolve() == self._template.path
        for entry in self.entries:
            if is_setup and entry.video == project.video_path.resolve():
                with suppress(CoveyError):  # the job will meet that too, and name it
                    if adopt(project, self._template, entry):
                        self.outcomes.pop(entry, None)
            if entry.project == project.path.resolve():
                self.outcomes[entry] = report(project, self._template, entry)

    def ranking(self) -> list[tuple[Entry, Outcome]]:
        return ledger.ranked(self.entries, self.outcomes)

    def run(
        self, processes: int | None = None, scheduler: str | None = None
    ) -> Generator[Progress, None, None]:
        """Close the generator to stop. Either way the tables then hold all that is finished."""
        waiting = [entry for entry in self.entries if entry not in self.outcomes]
        # The longest first, so that no core is left alone with one at the end.
        sizes = {entry: ledger.size_bytes(entry.video) for entry in waiting}
        waiting.sort(key=lambda entry: -sizes[entry])
        from joblib import cpu_count  # slow to import, and one video never needs it

        pool: Pool = (
            ClusterPool(self._template, scheduler)
            if scheduler
            else LocalPool(self._template, max(min(processes or cpu_count(), len(waiting)), 1))
        )
        permit = self.out / ledger.FOLDER / f"{uuid4().hex}.running"
        try:
            with closing(pool):
                try:
                    permit.touch()
                    for entry in waiting:
                        entry.note()  # clears what a killed run left
                    futures = {e: pool.submit(Job(e, permit, self._again)) for e in waiting}
                    yield from self._follow(pool, futures, sizes)
                finally:
                    permit.unlink(missing_ok=True)
        finally:
            binned = bool(self._template.layout.bin_s)
            tables.write_tables(self.out, self.ranking(), self.names, binned)

    def _follow(
        self, pool: Pool, futures: dict[Entry, Any], sizes: dict[Entry, int]
    ) -> Generator[Progress, None, None]:
        """Work is weighed by file size, which is known without opening anything."""
        whole, begun = sum(sizes.values()), time.monotonic()
        shares = dict.fromkeys(futures, 0.0)
        resumed_at: dict[Entry, float] = {}
        while futures:
            time.sleep(POLL_S)
            finished = [entry for entry, future in futures.items() if future.done()]
            for entry in finished:
                outcome = pool.outcome(futures.pop(entry)) or Outcome(error="It was stopped.")
                entry.note(self._setup, outcome)
                self.outcomes[entry], shares[entry] = outcome, 1
                resumed_at.setdefault(entry, 1.0)  # it was never tracked, so says nothing of pace
            for entry in ledger.in_progress(self.out, futures):
                if counts := entry.progress():
                    shares[entry] = counts[0] / counts[1]
                    resumed_at.setdefault(entry, shares[entry])
            done = sum(sizes[entry] * share for entry, share in shares.items())
            before = sum(sizes[entry] * share for entry, share in resumed_at.items())
            pace = (done - before) / (time.monotonic() - begun)
            running = {entry: shares[entry] for entry in futures if entry in resumed_at}
            left = (whole - done) / pace if pace > 0 else None
            yield Progress(done / whole, left, running, finished)


def track_like(
    videos: Iterable[Path | str],
    like: Project,
    out: Path | str,
    *,
    again: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> dict[Path, Outcome]:
    """Run a batch to its end. Gives each video's outcome, the one that needs most review first.

    It starts processes, so a script must call it under ``if __name__ == "__main__"``.
    """
    batch = Batch(videos, Template.of(like), out, again)
    batch.take_open(like)
    for _ in batch.run(jobs, scheduler):
        pass
    return {entry.video: outcome for entry, outcome in batch.ranking()}
