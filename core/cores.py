"""Using the cores that this process may, which OpenCV counts and a batch sets."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8
MOST_SHARERS = 4  # each holds pictures of its own


def thread_count() -> int:
    return min(cv2.getNumThreads(), MOST_THREADS)


def sharer_count() -> int:
    return min(thread_count(), MOST_SHARERS)


def on_all_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """As `map`, for work that mostly releases the GIL."""
    with ThreadPoolExecutor(sharer_count(), "covey-share") as threads:
        return list(threads.map(work, items))
