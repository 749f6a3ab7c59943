"""Arrays that are built piece by piece: in memory while they are small, and in a mapped file after that."""

import ctypes
import mmap
import tempfile
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from w2vtui.errors import TrainingError
from w2vtui.files.scratch import spill_folder

IN_MEMORY = 1 << 22
"""How many word ids may stay in memory."""


def on_disk(array: np.ndarray) -> bool:
    return isinstance(_owner(array), mmap.mmap)


def release(*parts: np.ndarray) -> None:
    """Drop these slices' pages from resident memory, if they are of a mapped file. They stay in the page cache."""
    for part in parts:
        owner = _owner(part)
        if isinstance(owner, mmap.mmap) and part.size:
            start = part.ctypes.data - np.frombuffer(owner, np.uint8).ctypes.data
            owner.madvise(mmap.MADV_DONTNEED, start - start % mmap.PAGESIZE, part.nbytes + start % mmap.PAGESIZE)


def release_freed() -> None:
    """Give the system what has been freed. glibc would keep arrays of up to 32 MB, in case more are wanted."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. Numba compiles a kernel twice if it is given both read-only and writable arrays."""
    view = array.view()
    view.flags.writeable = False
    return view


def _owner(array: object) -> object:
    while isinstance(array, np.ndarray):
        array = array.base
    return array


class ArrayWriter:
    """Holds up to `room` items in memory. Its file has no name, so it is gone with the array however we end."""

    def __init__(self, dtype: DTypeLike, room: int, contents: str) -> None:
        self.length, self.room, self.contents = 0, room, contents
        self._held = np.empty(0, dtype)
        self._file: IO[bytes] | None = None

    def write(self, items: np.ndarray) -> None:
        end = self.length + len(items)
        if end <= self.room:
            if end > len(self._held):  # a first piece is often the only one, and unwritten pages cost nothing
                held, self._held = self._held, np.empty(self.room if self.length else end, self._held.dtype)
                self._held[: self.length] = held
            self._held[self.length : end] = items
        else:
            try:
                if self._file is None:
                    self._file = tempfile.TemporaryFile(dir=spill_folder())  # noqa: SIM115
                    self._file.write(self._held[: self.length].data)
                    self._held = np.empty(0, self._held.dtype)
                self._file.write(items.data)
                self._file.flush()
            except OSError as error:
                raise TrainingError(
                    f"Cannot keep {self.contents} in {spill_folder()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from error
        self.length = end

    def finish(self) -> np.ndarray:
        if self._file is None:
            self._held.resize(self.length, refcheck=False)
            return self._held
        with self._file:
            return np.ndarray(self.length, self._held.dtype, mmap.mmap(self._file.fileno(), 0))


class IdWriter(ArrayWriter):
    def __init__(self) -> None:
        super().__init__(np.int32, IN_MEMORY, "the corpus's word ids")


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array, or if it is shorter than `length`, a longer copy with zeros at the end."""
    if length <= len(array):
        return array
    longer = np.zeros(2 * length, array.dtype)
    longer[: len(array)] = array
    return longer


def append(array: np.ndarray, used: int, values: np.ndarray) -> np.ndarray:
    """Put the values after the first `used` items, in this array or in a longer copy."""
    array = with_room(array, used + len(values))
    array[used : used + len(values)] = values
    return array
