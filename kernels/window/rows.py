"""Routines on the rows of words. A panel of one row stays in registers while other rows stream past it.

Copies of rows are aligned, and padded with zeros to whole panels. The rows of a table are neither.
"""

import numpy as np
from numba.types import CPointer, float32, intp, none, uint32

from w2vtui_kernels.pointers import FLOATS, Pointer, routine
from w2vtui_kernels.simd import (
    LANES,
    add,
    add_within,
    broadcast,
    fma,
    load,
    load_within,
    padded,
    panel,
    rolled,
    store,
    times,
    zeros_like,
)

_ROWS = CPointer(uint32)


@routine(none, FLOATS, FLOATS, FLOATS, _ROWS, intp)
def read(copy: Pointer, row: Pointer, table: Pointer, others: Pointer, count: int, size: int) -> None:
    """Copy the mean of a row and `count` others of a table."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        vector = load_within(row, 0, ks, size)
        if count:
            for j in range(count):
                rolled()
                vector = fma(1.0, load_within(table, others[j] * size, ks, size), vector)
            vector = times(vector, np.float32(1) / np.float32(1 + count))
        store(copy, 0, ks, vector)


@routine(none, FLOATS, FLOATS, float32, FLOATS, _ROWS, FLOATS, intp, float32)
def write(
    change: Pointer,
    row: Pointer,
    lock: float,
    table: Pointer,
    others: Pointer,
    locks: Pointer,
    count: int,
    scale: float,
    size: int,
) -> None:
    """Add a scaled change to a row and to `count` others of a table, each times its lock. Then clear the change."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        vector = load(change, 0, ks)
        store(change, 0, ks, 0.0)
        add_within(row, 0, ks, size, lock * scale, vector)
        for j in range(count):
            rolled()
            add_within(table, others[j] * size, ks, size, locks[j] * scale, vector)


@routine(float32, FLOATS, intp, intp, FLOATS, FLOATS, intp)
def blend(copies: Pointer, count: int, skip: int, result: Pointer, weights: Pointer, mean: bool, size: int) -> float:
    """Write the weighted sum or mean of so many copies, passing over number `skip`. Return the weights' sum."""
    whole = np.float32(0)
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        vector, whole = zeros_like(ks), np.float32(0)
        for j in range(count):
            rolled()
            at = j + (j >= skip)
            vector = fma(broadcast(weights, at, 0), load(copies, at * padded(size), ks), vector)
            whole += weights[at]
        store(result, 0, ks, times(vector, np.float32(1) / whole if mean else np.float32(1)))
    return whole


@routine(none, FLOATS, intp, intp, FLOATS, float32, FLOATS, float32)
def scatter(
    changes: Pointer, count: int, skip: int, change: Pointer, scale: float, pulls: Pointer, pull: float, size: int
) -> None:
    """Add a scaled change to so many changes, passing over number `skip`, and a pull to theirs. Then clear it."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        vector = load(change, 0, ks)
        store(change, 0, ks, 0.0)
        for j in range(count):
            rolled()
            at = j + (j >= skip)
            add(changes, at * padded(size), ks, scale, vector)
            if not start:
                pulls[at] += pull
