"""Keeping counts within a memory budget."""

import numpy as np
from numpy.typing import DTypeLike

from w2vtui.corpus.spill import ArrayWriter
from w2vtui.machine import free_memory

FREE_SHARE = 0.25


def budget(memory: int | None) -> int:
    """The bytes that were asked for, or else a share of free memory."""
    return int(free_memory() * FREE_SHARE) if memory is None else int(memory)


def writer(dtype: DTypeLike, most: int, memory: float) -> ArrayWriter:
    """For `most` items at most, which go to disk if they take more than `memory` bytes."""
    return ArrayWriter(dtype, min(most, max(0, int(memory)) // np.dtype(dtype).itemsize), "the counts")
