"""The one step of SGD behind every window model: a batch of groups of output rows, each against some inputs.

A group's terms go by row, and then by input. The three routines that go through them keep a panel of one row in
registers while the other side streams past, or of two where there are registers enough, which halves the loads.
None stores in its inner loop, since a vector's store costs two or three of its multiplications.
"""

import numpy as np
from numba.types import CPointer, int64, intp, none

from w2vtui_kernels.elementary import exp, log1p
from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import FLOATS, INTS, Pointer, routine, shifted
from w2vtui_kernels.simd import (
    LANES,
    LINE,
    REGISTERS,
    add_within,
    broadcast,
    dot,
    element,
    fma,
    load,
    load_within,
    maximum,
    padded,
    panel,
    prefetch,
    rolled,
    splat,
    store,
    total,
    totals,
    where_negative,
    zeros_like,
)
from w2vtui_kernels.window.fetching import fetch_some
from w2vtui_kernels.window.tile_shape import BATCH, HASH

_FIELDS = tuple(range(6))
"""A group is six numbers, as in `tile.Group`."""
AHEAD = 3
"""While a row is scored, the one so many further on in the list is taken from any other core that has it."""
_PAIRS = -2 if REGISTERS >= 32 else 0
"""A mask that leaves how many of a number of rows go two at a time."""
_WIDE = 16
"""Rows are fetched all through a group with so many inputs, and once after a smaller one."""
_EACH_LANE = tuple(range(0, LANES * LANES, LANES))
_LONGS = CPointer(int64)
_BATCH = _LONGS, intp, FLOATS, _LONGS, _LONGS


@inline
def sum_lanes(products: Pointer, count: int, scores: Pointer) -> None:
    """Turn each vector of products into its score."""
    for j in range(0, count, LANES):
        rolled()
        store(scores, j, 0, totals(load(products, j * LANES, _EACH_LANE)))


@routine(none, *_BATCH, FLOATS, FLOATS, FLOATS, FLOATS)
def score(
    groups: Pointer,
    count: int,
    table: Pointer,
    offsets: Pointer,
    queue: Pointer,
    inputs: Pointer,
    copies: Pointer,
    products: Pointer,
    scores: Pointer,
    size: int,
) -> None:
    """Copy the groups' rows, and score every term. A score waits in `products` as a vector whose lanes add up to it."""
    waiting = 0
    for g in range(count):
        r, rows, first, n, stride, skip = element(groups, g * len(_FIELDS), _FIELDS)
        last = r + rows
        while r < last:
            taken = 2 if (last - r) & _PAIRS else 1
            for ahead in range(r + AHEAD, r + AHEAD + taken):
                for k in range(0, size + LINE - 4, LINE):
                    prefetch(table, offsets[ahead], k)
            for start in range(0, size, LANES * len(panel(size, 0))):
                ks = panel(size, start)
                a = load_within(table, offsets[r], ks, size)
                store(copies, 0, ks, a)
                if taken == 2:
                    b = load_within(table, offsets[r + 1], ks, size)
                    store(copies, padded(size), ks, b)
                    for j in range(n):
                        rolled()
                        u = load(inputs, (first + (j + (j >= skip)) * stride) * padded(size), ks)
                        both, at, apart = (dot(a, u), dot(b, u)), (waiting + j) * LANES, (0, n * LANES)
                        store(products, at, apart, fma(1.0, both, load(products, at, apart)) if start else both)
                else:
                    for j in range(n):
                        rolled()
                        u = load(inputs, (first + (j + (j >= skip)) * stride) * padded(size), ks)
                        one, at = dot(a, u), (waiting + j) * LANES
                        store(products, at, 0, fma(1.0, one, load(products, at, 0)) if start else one)
            if n >= _WIDE:
                fetch_some(queue, table, taken * n, size)
            r, copies, waiting = r + taken, shifted(copies, taken * padded(size)), waiting + taken * n
            if waiting >= BATCH or (r == last and g == count - 1):
                sum_lanes(products, waiting, scores)
                scores, waiting = shifted(scores, waiting), 0


@inline
def find_errors(scores: Pointer, targets: Pointer, weights: Pointer, count: int, rate: float, errors: Pointer) -> float:
    """Turn each score into the rate times (target - weight * sigmoid), and return the summed loss."""
    store((scores, targets, weights), count, 0, 0.0)
    loss = splat(0.0)
    for term in range(0, count, LANES):
        rolled()
        z, target, weight = load((scores, targets, weights), term, 0)
        odds = exp(maximum(-30.0, 0.0 - maximum(0.0 - z, z)))  # of the less likely label
        sigmoid = where_negative(z, odds, 1.0) / (1.0 + odds)
        store(errors, term, 0, (target - weight * sigmoid) * rate)
        # -log σ(-z) = max(z, 0) + log(1 + odds), and -log σ(z) is that less z.
        loss = loss + (weight * (maximum(0.0, z) + log1p(odds)) - target * z)
    return total(loss)


@routine(none, *_BATCH, FLOATS, FLOATS, FLOATS, FLOATS)
def gather(
    groups: Pointer,
    count: int,
    table: Pointer,
    offsets: Pointer,
    queue: Pointer,
    copies: Pointer,
    errors: Pointer,
    changes: Pointer,
    pulls: Pointer,
    size: int,
) -> None:
    """For each term, add its error times its row's copy to its input's change, and the error's size to its pull."""
    for g in range(count):
        _, rows, first, n, stride, skip = element(groups, g * len(_FIELDS), _FIELDS)
        for start in range(0, size, LANES * len(panel(size, 0))):
            ks = panel(size, start)
            for j in range(0, n & _PAIRS, 2):
                rolled()
                p, q = first + (j + (j >= skip)) * stride, first + (j + 1 + (j + 1 >= skip)) * stride
                a, b = load(changes, p * padded(size), ks), load(changes, q * padded(size), ks)
                pull_a, pull_b = pulls[p], pulls[q]
                for r in range(rows):
                    rolled()
                    v, at = load(copies, r * padded(size), ks), r * n + j
                    a, b = fma(broadcast(errors, at, 0), v, a), fma(broadcast(errors, at, 1), v, b)
                    pull_a, pull_b = pull_a + abs(errors[at]), pull_b + abs(errors[at + 1])
                store(changes, p * padded(size), ks, a)
                store(changes, q * padded(size), ks, b)
                if not start:
                    pulls[p], pulls[q] = pull_a, pull_b
                if n >= _WIDE:
                    fetch_some(queue, table, 2 * rows, size)
            for j in range(n & _PAIRS, n):
                rolled()
                p = first + (j + (j >= skip)) * stride
                a, pull_a = load(changes, p * padded(size), ks), pulls[p]
                for r in range(rows):
                    rolled()
                    v, at = load(copies, r * padded(size), ks), r * n + j
                    a, pull_a = fma(broadcast(errors, at, 0), v, a), pull_a + abs(errors[at])
                store(changes, p * padded(size), ks, a)
                if not start:
                    pulls[p] = pull_a
                if n >= _WIDE:
                    fetch_some(queue, table, rows, size)
        copies, errors = shifted(copies, rows * padded(size)), shifted(errors, rows * n)


@inline
def _pulled(pulls: Pointer, name: int, pull: float, limits: Pointer) -> float:
    """Add to an output's pull, and return the factor on its step."""
    pulls[name & HASH] += pull
    limit = limits[np.int64(name < 0)]
    if pulls[name & HASH] <= limit:
        return np.float32(1)
    rolled()  # or every step would wait for the division
    return limit / pulls[name & HASH]


@routine(none, *_BATCH, FLOATS, FLOATS, INTS, FLOATS, FLOATS)
def step(
    groups: Pointer,
    count: int,
    table: Pointer,
    offsets: Pointer,
    queue: Pointer,
    inputs: Pointer,
    errors: Pointer,
    names: Pointer,
    pulls: Pointer,
    limits: Pointer,
    size: int,
) -> None:
    """For each term, add its error times its input to its row, and the error's size to the row's pull.

    A row's step is scaled down by as much as its pull is then over its limit, which is a word's or a node's.
    """
    scale_a = scale_b = np.float32(1)
    for g in range(count):
        row, rows, first, n, stride, skip = element(groups, g * len(_FIELDS), _FIELDS)
        for r in range(row, row + (rows & _PAIRS), 2):
            for start in range(0, size, LANES * len(panel(size, 0))):
                ks = panel(size, start)
                a, b, pull_a, pull_b = zeros_like(ks), zeros_like(ks), np.float32(0), np.float32(0)
                for j in range(n):
                    rolled()
                    u = load(inputs, (first + (j + (j >= skip)) * stride) * padded(size), ks)
                    a, b = fma(broadcast(errors, j, 0), u, a), fma(broadcast(errors, j, n), u, b)
                    pull_a, pull_b = pull_a + abs(errors[j]), pull_b + abs(errors[j + n])
                if not start:
                    scale_a = _pulled(pulls, names[r], pull_a, limits)
                    scale_b = _pulled(pulls, names[r + 1], pull_b, limits)
                add_within(table, offsets[r], ks, size, scale_a, a)
                add_within(table, offsets[r + 1], ks, size, scale_b, b)
            errors = shifted(errors, 2 * n)
            if n >= _WIDE:
                fetch_some(queue, table, 2 * n, size)
        for r in range(row + (rows & _PAIRS), row + rows):
            for start in range(0, size, LANES * len(panel(size, 0))):
                ks = panel(size, start)
                a, pull_a = zeros_like(ks), np.float32(0)
                for j in range(n):
                    rolled()
                    u = load(inputs, (first + (j + (j >= skip)) * stride) * padded(size), ks)
                    a, pull_a = fma(broadcast(errors, j, 0), u, a), pull_a + abs(errors[j])
                if not start:
                    scale_a = _pulled(pulls, names[r], pull_a, limits)
                add_within(table, offsets[r], ks, size, scale_a, a)
            errors = shifted(errors, n)
            if n >= _WIDE:
                fetch_some(queue, table, n, size)
        if rows > 1 and n < _WIDE:
            fetch_some(queue, table, rows * n, size)
