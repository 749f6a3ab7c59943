"""Keeping counts within a memory budget."""

import mmap
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from w2vtui.corpus.spill import ArrayWriter
from w2vtui.machine import free_memory

T = TypeVar("T")
FREE_SHARE = 0.25


def budget(memory: int | None) -> int:
    """The bytes that were asked for, or else a share of free memory."""
    return int(free_memory() * FREE_SHARE) if memory is None else int(memory)


def writer(dtype: Any, most: int, memory: float) -> ArrayWriter:
    """For `most` items at most, which go to disk if they take more than `memory` bytes."""
    return ArrayWriter(dtype, min(most, max(0, int(memory)) // np.dtype(dtype).itemsize), "the counts")


def on_disk(array: np.ndarray) -> bool:
    return isinstance(array.base, mmap.mmap)


def release(*arrays: np.ndarray) -> None:
    """Hand back the pages of those arrays that were spilled. They are read again when they are needed."""
    for array in arrays:
        if isinstance(array.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            array.base.madvise(mmap.MADV_DONTNEED)


def in_order(function: Callable[[Any], T], items: Iterable[Any], workers: int) -> Iterator[T]:
    """`map` on threads, holding only a few results at a time."""
    pending: deque[Future[T]] = deque()
    with ThreadPoolExecutor(workers, "w2vtui") as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
