"""Sorting many short lists side by side, which runs as vectors: many times `np.sort`'s speed."""

import numpy as np
from numba import njit

RANKED_AT_ONCE = 65_536 + 64  # not a power of two, which would crowd the same lines of the cache
SORTED_AT_ONCE = 512


def ranked(images: list[np.ndarray], wanted: list[int] | None = None) -> np.ndarray:
    """The images with each pixel sorted along the list, or only the `wanted` places in it."""
    wanted = wanted or list(range(len(images)))
    flat = [image.ravel() for image in images]
    found = np.empty((len(wanted), images[0].size), images[0].dtype)
    for start in range(0, images[0].size, RANKED_AT_ONCE):
        part = slice(start, start + RANKED_AT_ONCE)
        table = np.array([image[part] for image in flat])
        sort_columns(table)
        found[:, part] = table[wanted]
    return found.reshape(-1, *images[0].shape)


def median(images: list[np.ndarray]) -> np.ndarray:
    return ranked(images, [len(images) // 2])[0]


@njit(cache=True, nogil=True, fastmath=True)
def sort_columns(table: np.ndarray) -> None:
    """An insertion sort in place, on as many columns at once as stay in the cache."""
    for start in range(0, table.shape[1], SORTED_AT_ONCE):
        columns = range(np.uint64(start), np.uint64(min(start + SORTED_AT_ONCE, table.shape[1])))
        for newest in range(1, len(table)):
            for row in range(newest):
                for x in columns:
                    low, high = table[row, x], table[newest, x]
                    table[row, x], table[newest, x] = min(low, high), max(low, high)
