"""Every word's exact nearest neighbours, a tile of cosines at a time. Each cosine serves both of its words."""

import threading
from collections.abc import Callable
from itertools import accumulate
from numbers import Integral

import numpy as np
from threadpoolctl import threadpool_limits

from w2vtui.errors import InputError
from w2vtui.machine import free_memory
from w2vtui.text import size
from w2vtui.threads import in_order
from w2vtui_kernels.neighbours import keep_nearest

TILE = 512
TILES_AT_ONCE = 32
"""A thread's task is this many tiles in a row."""


def nearest_rows(
    vectors: np.ndarray, topn: int, workers: int = 1, progress: Callable[[float], object] = lambda share: None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest rows and their cosines, as `w2vtui.all_neighbours` gives them. The table is never copied."""
    for name, value in ("topn", topn), ("workers", workers):
        if not isinstance(value, Integral) or value < 1:
            raise InputError(f"{name} must be a whole number of 1 or more, not {value!r:.60}.")
    words = len(vectors)
    shape = words, min(int(topn), words - 1)
    if (needed := 8 * shape[0] * shape[1]) > free_memory():
        raise InputError(f"{shape[1]:,} neighbours for {words:,} words need {size(needed)} of memory. Ask for fewer.")
    rows, cosines = np.full(shape, -1, np.int32), np.full(shape, -np.inf, np.float32)
    floors, starts = np.full(words, -np.inf, np.float32), range(0, words if shape[1] else 0, TILE)
    locks = {start: threading.RLock() for start in starts}
    with np.errstate(all="ignore"):
        scales = 1 / np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.float64, casting="same_kind"))
        scales = np.where((scales > 0) & (scales < np.finfo(np.float32).max), scales, np.nan).astype(np.float32)

    def unit_block(start: int) -> np.ndarray:
        return np.multiply(vectors[start : start + TILE], scales[start : start + TILE, None], dtype=np.float32)

    def search(task: tuple[int, range]) -> int:
        (top, lefts), room = task, np.empty(TILE * TILE, np.float32)
        with np.errstate(all="ignore"):
            block = unit_block(top)
            for left in lefts:
                other = unit_block(left)
                tile = np.matmul(block, other.T, out=room[: len(block) * len(other)].reshape(len(block), -1))
                with locks[top], locks[left]:
                    keep_nearest(tile, top, left, rows, cosines, floors)
        return len(lefts)

    firsts = ((top, first) for top in range(len(starts)) for first in range(top, len(starts), TILES_AT_ONCE))
    tasks = ((starts[top], starts[first : first + TILES_AT_ONCE]) for top, first in firsts)
    with threadpool_limits(1, "blas"):
        for done in accumulate(in_order(search, tasks, workers)):
            progress(2 * done / (len(starts) * (len(starts) + 1)))
    for part in (slice(start, start + TILE) for start in starts):
        order = np.lexsort((rows[part], -cosines[part]))
        rows[part] = np.take_along_axis(rows[part], order, 1)
        cosines[part] = np.where(rows[part] < 0, np.nan, np.take_along_axis(cosines[part], order, 1).clip(-1, 1))
    return rows, cosines
