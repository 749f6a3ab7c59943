"""Private copies, a chunk long, of the output rows that nearly every window writes.

Left in place, such rows spend their time travelling between the cores' caches.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from w2vtui.models.crowding import overlap_factors
from w2vtui_kernels.simd import aligned, padded

MOST = 256
AMPLE_RATE = 200
"""Averaging T copies divides a row's rate by T. Below this sum of rates over the whole run, that costs quality."""


def hottest(visits: np.ndarray, summed_rate: float, threads: int) -> np.ndarray:
    """The visits of the leading rows that can afford copies."""
    ample = (visits[:MOST] * summed_rate >= AMPLE_RATE * threads) & (threads > 1)
    return visits[: np.cumprod(ample).sum()].astype(np.float32)


class HotRows:
    """`rows` is a view of the shared table, and `visits` says in what share of the windows each is used."""

    def __init__(self, rows: np.ndarray, visits: np.ndarray) -> None:
        self.rows, self.visits = rows, visits
        self.merges, self.lock = 0, threading.Lock()

    @contextmanager
    def borrowed(self, summed_rate: float) -> Iterator[np.ndarray]:
        """Yield a copy with padded rows, and add its change to the table afterwards."""
        count, size = self.rows.shape
        if not count:
            yield self.rows
            return
        copy = aligned(count, padded(size))
        with self.lock:
            copy[:, :size] = before = self.rows.copy()
            merges = self.merges
        yield copy
        change = copy[:, :size] - before
        with self.lock, np.errstate(all="ignore"):
            if others := self.merges - merges:
                change *= overlap_factors(others * summed_rate * self.visits, 1 / (others + 1))[:, None]
            self.rows += change
            self.merges += 1
