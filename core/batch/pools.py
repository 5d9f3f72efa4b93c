"""Where jobs run: in processes here, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import count
from queue import SimpleQueue
from typing import Any, Protocol

import cv2

from covey.core.batch.job import Job
from covey.core.batch.ledger import Outcome
from covey.core.batch.template import Template
from covey.core.errors import CoveyError

CONNECT_S = 10
DIED = "Its process died while tracking it, perhaps for lack of memory."


class Pool(Protocol):
    """Runs jobs, and begins one again if its process dies."""

    def submit(self, job: Job) -> Any:
        """A future, which has `done`."""

    def outcome(self, future: Any) -> Outcome | None: ...

    def close(self) -> None: ...


class LocalPool:
    """Each process is a pool of its own, so that a crash takes no other video with it."""

    def __init__(self, template: Template, processes: int) -> None:
        self._template, self._is_shared = template, processes > 1
        self._threads = ThreadPoolExecutor(processes, "covey-batch", _block_interrupts)
        self._idle: SimpleQueue[ProcessPoolExecutor] = SimpleQueue()
        for _ in range(processes):
            self._idle.put(self._process())

    def submit(self, job: Job) -> Future[Outcome | None]:
        return self._threads.submit(self._run, job)

    def outcome(self, future: Future[Outcome | None]) -> Outcome | None:
        return future.result()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().shutdown()

    def _process(self) -> ProcessPoolExecutor:
        spawn = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, spawn, _prepare_process, (self._is_shared,))

    def _run(self, job: Job) -> Outcome | None:
        for _ in range(2):
            if not job.permit.exists():
                return None
            with self._borrowed() as process:
                return process.submit(job.run, self._template).result()
        return Outcome(error=DIED) if job.permit.exists() else None

    @contextmanager
    def _borrowed(self) -> Iterator[ProcessPoolExecutor]:
        """An idle process. If it dies, the block ends quietly and another takes its place."""
        process = self._idle.get()
        try:
            yield process
        except BrokenProcessPool:
            process.shutdown()
            process = self._process()
        finally:
            self._idle.put(process)


def _block_interrupts() -> None:
    """Processes started from this thread inherit that, so Ctrl+C cannot break their imports."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _prepare_process(is_shared: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the batch stops its jobs at a frame's end
    if is_shared:
        cv2.setNumThreads(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would keep its project locked against the batch that resumes it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class ClusterPool:
    """The workers need this version of Covey, and the files at the same paths."""

    def __init__(self, template: Template, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise CoveyError(
                "A cluster needs Dask. In Covey's source folder, run: "
                "python3 packaging/run.py add cluster"
            ) from None
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CoveyError(f"No Dask scheduler answers at {address}: {error}") from None
        # Sent with each job, as data scattered to a worker would be lost with it.
        self._template, self._priorities = template, count(0, -1)

    def submit(self, job: Job) -> Any:
        parcel, priority = _Parcel(job, self._template), next(self._priorities)
        return self._client.submit(_run_on_worker, parcel, pure=False, priority=priority)

    def outcome(self, future: Any) -> Outcome | None:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Outcome(error=DIED)
        except CancelledError:
            return Outcome(error="The scheduler dropped it, or went away; run the batch again.")
        except Exception as error:
            return Outcome(error=f"The cluster could not run it ({error!r}).")

    def close(self) -> None:
        self._client.close()


class _Parcel:
    """Keeps Dask from taking the job's parts apart in search of tasks."""

    def __init__(self, job: Job, template: Template) -> None:
        self.job, self.template = job, template


def _run_on_worker(parcel: _Parcel) -> Outcome | None:
    folder = parcel.job.permit.parent
    if not folder.is_dir():
        return Outcome(error=f"The worker cannot see {folder.parent}; it must be on a shared disk.")
    cv2.setNumThreads(1)  # the node's other cores belong to other workers
    return parcel.job.run(parcel.template)
