"""Private copies, a chunk long, of the output rows that nearly every tile writes.

Left in place, such rows spend their time travelling between the cores' caches.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import aligned, padded
from w2vtui_kernels.team import advance, count_of, wait_for

UNSEEN_RATE = 1.5
"""The most that the rates of a row's unseen updates may add up to."""
_BEGUN, _FINISHED = range(2)
"""The two counters of merges."""


class HotRows(NamedTuple):
    """One thread's copies of `rows`, which is a view of a shared table from row `first` up to row `last`."""

    rows: np.ndarray
    first: int
    last: int
    visits: np.ndarray
    """In what share of the windows each row is used."""
    copies: np.ndarray
    before: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, first: int, visits: np.ndarray) -> "HotRows":
        last, copies = first + len(visits), (aligned(len(visits), padded(table.shape[1])) for _ in range(2))
        return cls(table[first:last], first, last, visits.astype(np.float32), *copies)


@register_jitable
def overlap_factor(unseen: Any, averaging: Any) -> Any:
    """For changes made without seeing updates of this summed rate. At `averaging`, they cannot overshoot."""
    return np.maximum(UNSEEN_RATE / np.maximum(unseen, UNSEEN_RATE), averaging)


@inline
def borrow(tables: tuple[HotRows, ...], merges: np.ndarray, size: int, width: int) -> int:
    """Copy the rows. Return how many chunks have given theirs back so far."""
    merged = count_of(merges, _FINISHED)
    for hot in tables:
        for row in range(hot.last - hot.first):
            for k in range(size):
                hot.copies[row * width + k] = hot.before[row * width + k] = hot.rows[row * size + k]
    return merged


@inline
def give_back(
    tables: tuple[HotRows, ...], merges: np.ndarray, merged: int, size: int, width: int, summed_rate: float
) -> None:
    """Add the copies' change to the tables. Threads take turns, so that none writes over another's change."""
    turn = advance(merges, _BEGUN)
    wait_for(merges, _FINISHED, turn)
    others = turn - merged
    for hot in tables:
        for row in range(hot.last - hot.first):
            factor = np.float32(overlap_factor(others * summed_rate * hot.visits[row], 1 / (others + 1)))
            for k in range(size):
                hot.rows[row * size + k] += factor * (hot.copies[row * width + k] - hot.before[row * width + k])
    advance(merges, _FINISHED)
