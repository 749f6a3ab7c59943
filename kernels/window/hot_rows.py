"""Private copies, a chunk long, of the output rows that nearly every window writes.

Left in place, such rows spend their time travelling between the cores' caches.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import LANES, aligned, fma, load, load_within, padded, store, store_within

UNSEEN_RATE = 1.5
"""The most that the rates of a row's unseen updates may add up to."""


class HotRows(NamedTuple):
    """One thread's copies of `rows`, which is a view of a shared table."""

    rows: np.ndarray
    visits: np.ndarray
    """In what share of the windows each row is used."""
    copies: np.ndarray
    before: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, visits: np.ndarray) -> "HotRows":
        return cls(rows, visits, *(aligned(len(rows), padded(rows.shape[1])) for _ in range(2)))


@register_jitable
def overlap_factor(unseen: Any, averaging: Any) -> Any:
    """For changes made without seeing updates of this summed rate. At `averaging`, they cannot overshoot."""
    return np.maximum(UNSEEN_RATE / np.maximum(unseen, UNSEEN_RATE), averaging)


@inline
def borrow(hot: HotRows, size: int) -> None:
    for row in range(len(hot.rows)):
        for k in range(0, size, LANES):
            vector = load_within(hot.rows, row * size, k, size)
            store((hot.copies, hot.before), row * padded(size), k, vector)


@inline
def give_back(hot: HotRows, size: int, others: int, summed_rate: float) -> None:
    """Add the copies' change to the table. Since `borrow`, so many other chunks like this one have added theirs."""
    for row in range(len(hot.rows)):
        factor = overlap_factor(others * summed_rate * hot.visits[row], 1 / (others + 1))
        for k in range(0, size, LANES):
            change = load(hot.copies, row * padded(size), k) - load(hot.before, row * padded(size), k)
            store_within(hot.rows, row * size, k, size, fma(factor, change, load_within(hot.rows, row * size, k, size)))
