"""All the arithmetic on whole rows, and the only code that is compiled for each vector size.

A panel of one row stays in registers while other rows stream past it. Copies of rows are aligned, and padded with
zeros to whole panels. The rows of a table are neither.

Several routines go through `count` copies that are `stride` rows apart, and pass over the one numbered `skip`.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba.types import CPointer, float32, int64, intp, none, uint32

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import FLOATS, INTS, Pointer, routine, shifted
from w2vtui_kernels.simd import (
    LANES,
    REGISTERS,
    add,
    add_within,
    broadcast,
    dot,
    fma,
    load,
    load_within,
    padded,
    panel,
    prefetch_row,
    rolled,
    store,
    times,
    zeros_like,
)
from w2vtui_kernels.window.fetching import fetch_some
from w2vtui_kernels.window.tile_shape import HASH

AHEAD = 4
"""While a row is scored, the one so many further on in the list is brought into the first-level cache."""
_IN_PAIRS = REGISTERS >= 32
"""Whether two rows' panels fit in the registers, so that each row that streams past is loaded once for both."""
_ROWS, _OFFSETS, _SERIES = CPointer(uint32), CPointer(int64), (FLOATS, intp, intp, intp)


@routine(none, FLOATS, FLOATS, FLOATS, _ROWS, intp)
def _read(copy: Pointer, row: Pointer, table: Pointer, others: Pointer, count: int, size: int) -> None:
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
def _write(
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


@routine(float32, *_SERIES, FLOATS, FLOATS, intp)
def _blend(
    copies: Pointer, count: int, stride: int, skip: int, result: Pointer, weights: Pointer, mean: bool, size: int
) -> float:
    """Write the weighted sum or mean of the copies, and return the sum of their weights."""
    whole = np.float32(0)
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        vector, whole = zeros_like(ks), np.float32(0)
        for j in range(count):
            rolled()
            at = (j + (j >= skip)) * stride
            vector = fma(broadcast(weights, at, 0), load(copies, at * padded(size), ks), vector)
            whole += weights[at]
        store(result, 0, ks, times(vector, np.float32(1) / whole if mean else np.float32(1)))
    return whole


@routine(none, *_SERIES, FLOATS, float32, FLOATS, float32)
def _scatter(
    changes: Pointer,
    count: int,
    stride: int,
    skip: int,
    change: Pointer,
    scale: float,
    pulls: Pointer,
    pull: float,
    size: int,
) -> None:
    """Add a scaled change to each of the changes, and a pull to each one's pull. Then clear that change."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        vector = load(change, 0, ks)
        store(change, 0, ks, 0.0)
        for j in range(count):
            rolled()
            at = (j + (j >= skip)) * stride
            add(changes, at * padded(size), ks, scale, vector)
            if not start:
                pulls[at] += pull


@inline
def _paired(count: int) -> int:
    """How many of so many rows go two at a time."""
    return count & -2 if _IN_PAIRS else 0


@routine(none, *_SERIES, FLOATS, _OFFSETS, intp, FLOATS, FLOATS, _OFFSETS)
def _score(
    inputs: Pointer,
    count: int,
    stride: int,
    skip: int,
    table: Pointer,
    offsets: Pointer,
    rows: int,
    copies: Pointer,
    products: Pointer,
    queue: Pointer,
    size: int,
) -> None:
    """Copy some rows. For each of them and each input, write a vector whose lanes add up to their dot product."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        for r in range(0, _paired(rows), 2):
            rolled()
            a, b = load_within(table, offsets[r], ks, size), load_within(table, offsets[r + 1], ks, size)
            if not start:
                prefetch_row(table, offsets[r + AHEAD], size)
                prefetch_row(table, offsets[r + AHEAD + 1], size)
                fetch_some(queue, table, 2 * count, size)
            store(copies, r * padded(size), ks, a)
            store(copies, (r + 1) * padded(size), ks, b)
            for j in range(count):
                rolled()
                u, at = load(inputs, (j + (j >= skip)) * stride * padded(size), ks), (r * count + j) * LANES
                both, apart = (dot(a, u), dot(b, u)), (0, count * LANES)
                store(products, at, apart, fma(1.0, both, load(products, at, apart)) if start else both)
        for r in range(_paired(rows), rows):
            rolled()
            a = load_within(table, offsets[r], ks, size)
            if not start:
                prefetch_row(table, offsets[r + AHEAD], size)
                fetch_some(queue, table, count, size)
            store(copies, r * padded(size), ks, a)
            for j in range(count):
                rolled()
                product = dot(a, load(inputs, (j + (j >= skip)) * stride * padded(size), ks))
                at = (r * count + j) * LANES
                store(products, at, 0, fma(1.0, product, load(products, at, 0)) if start else product)


@routine(none, *_SERIES, FLOATS, _OFFSETS, intp, FLOATS, INTS, FLOATS, float32, float32, _OFFSETS)
def _step(
    inputs: Pointer,
    count: int,
    stride: int,
    skip: int,
    table: Pointer,
    offsets: Pointer,
    rows: int,
    errors: Pointer,
    names: Pointer,
    pulls: Pointer,
    word_limit: float,
    node_limit: float,
    queue: Pointer,
    size: int,
) -> None:
    """Add errors[r * count + j] times input j to row r, and the error's size to the row's pull.

    A row's step is scaled down by as much as its pull is then over its limit.
    """
    ones = np.float32(1), np.float32(1)
    for r in range(0, _paired(rows), 2):
        scales = ones
        fetch_some(queue, table, 2 * count, size)
        for start in range(0, size, LANES * len(panel(size, 0))):
            ks = panel(size, start)
            a, b, pull_a, pull_b = zeros_like(ks), zeros_like(ks), np.float32(0), np.float32(0)
            for j in range(count):
                rolled()
                u, at = load(inputs, (j + (j >= skip)) * stride * padded(size), ks), r * count + j
                a, b = fma(broadcast(errors, at, 0), u, a), fma(broadcast(errors, at, count), u, b)
                pull_a, pull_b = pull_a + abs(errors[at]), pull_b + abs(errors[at + count])
            if not start:
                scales = (
                    _pulled(pulls, names[r], pull_a, word_limit, node_limit),
                    _pulled(pulls, names[r + 1], pull_b, word_limit, node_limit),
                )
            add_within(table, offsets[r], ks, size, scales[0], a)
            add_within(table, offsets[r + 1], ks, size, scales[1], b)
    for r in range(_paired(rows), rows):
        scale = ones[0]
        fetch_some(queue, table, count, size)
        for start in range(0, size, LANES * len(panel(size, 0))):
            ks = panel(size, start)
            a, pull_a = zeros_like(ks), np.float32(0)
            for j in range(count):
                rolled()
                u, at = load(inputs, (j + (j >= skip)) * stride * padded(size), ks), r * count + j
                a, pull_a = fma(broadcast(errors, at, 0), u, a), pull_a + abs(errors[at])
            if not start:
                scale = _pulled(pulls, names[r], pull_a, word_limit, node_limit)
            add_within(table, offsets[r], ks, size, scale, a)


@inline
def _pulled(pulls: Pointer, name: int, pull: float, word_limit: float, node_limit: float) -> float:
    """Add to an output's pull, and return the factor on its step."""
    pulls[name & HASH] += pull
    limit = node_limit if name < 0 else word_limit
    if pulls[name & HASH] <= limit:
        return np.float32(1)
    rolled()  # or every step waits for the division
    return limit / pulls[name & HASH]


@routine(none, *_SERIES, FLOATS, intp, FLOATS, FLOATS, FLOATS, _OFFSETS)
def _gather(
    changes: Pointer,
    count: int,
    stride: int,
    skip: int,
    copies: Pointer,
    rows: int,
    errors: Pointer,
    pulls: Pointer,
    table: Pointer,
    queue: Pointer,
    size: int,
) -> None:
    """Add errors[r * count + j] times copy r to change j, and the error's size to that change's pull."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        for j in range(0, _paired(count), 2):
            rolled()
            p, q = (j + (j >= skip)) * stride, (j + 1 + (j + 1 >= skip)) * stride
            a, b, pull_a, pull_b = load(changes, p * padded(size), ks), load(changes, q * padded(size), ks), pulls[p], pulls[q]
            for r in range(rows):
                rolled()
                v, at = load(copies, r * padded(size), ks), r * count + j
                a, b = fma(broadcast(errors, at, 0), v, a), fma(broadcast(errors, at, 1), v, b)
                pull_a, pull_b = pull_a + abs(errors[at]), pull_b + abs(errors[at + 1])
            store(changes, p * padded(size), ks, a)
            store(changes, q * padded(size), ks, b)
            if not start:
                pulls[p], pulls[q] = pull_a, pull_b
                if rows > 1:
                    fetch_some(queue, table, 2 * rows, size)
        for j in range(_paired(count), count):
            rolled()
            p = (j + (j >= skip)) * stride
            a, pull_a = load(changes, p * padded(size), ks), pulls[p]
            for r in range(rows):
                rolled()
                v, at = load(copies, r * padded(size), ks), r * count + j
                a, pull_a = fma(broadcast(errors, at, 0), v, a), pull_a + abs(errors[at])
            store(changes, p * padded(size), ks, a)
            if not start:
                pulls[p] = pull_a
                if rows > 1:
                    fetch_some(queue, table, rows, size)


_ROUTINES = _read, _write, _blend, _scatter, _score, _step, _gather
read, write, blend, scatter, score, step, gather = (each.call for each in _ROUTINES)


class Code(NamedTuple):
    """Where each routine is, for one vector size."""

    read: int
    write: int
    blend: int
    scatter: int
    score: int
    step: int
    gather: int


@cache
def code_for(size: int) -> Code:
    return Code(*(each.address(size) for each in _ROUTINES))
