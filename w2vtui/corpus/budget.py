"""Arrays that are built piece by piece, and move to a scratch file when they outgrow a memory budget."""

import mmap
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Any, TypeVar

import numpy as np
import psutil

from w2vtui.errors import TrainingError

T = TypeVar("T")
FREE_SHARE = 0.25


def budget(memory: int | None) -> int:
    """The bytes that were asked for, or else a share of free memory."""
    return int(psutil.virtual_memory().available * FREE_SHARE) if memory is None else int(memory)


class Spill:
    """Takes at most `most` items, and keeps them in memory for as long as they fit in `memory` bytes."""

    def __init__(self, dtype: Any, most: int, memory: float) -> None:
        self.dtype, self.length = np.dtype(dtype), 0
        self.held = np.empty(min(most, int(memory) // self.dtype.itemsize), dtype)  # untouched pages cost nothing
        self.file: IO[bytes] | None = None

    def append(self, items: np.ndarray) -> None:
        if self.length + len(items) <= len(self.held):
            self.held[self.length : self.length + len(items)] = items
        else:
            try:
                if self.file is None:
                    self.file = tempfile.TemporaryFile(prefix="w2vtui-")  # noqa: SIM115 (closed by `finish`)
                    self.file.write(self.held[: self.length].data)
                    self.held = np.empty(0, self.dtype)
                self.file.write(items.data)
                self.file.flush()
            except OSError as error:
                raise TrainingError(
                    f"Cannot spill the counts to {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room, or raise the memory budget (--memory)."
                ) from error
        self.length += len(items)

    def finish(self) -> np.ndarray:
        """Everything that was appended. The file has no name, and lasts as long as the array."""
        if self.file is None:
            self.held.resize(self.length, refcheck=False)
            return self.held
        with self.file:
            return np.ndarray(self.length, self.dtype, mmap.mmap(self.file.fileno(), 0))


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
