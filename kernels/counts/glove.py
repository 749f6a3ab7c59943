"""GloVe by AdaGrad, over tiles of the count matrix.

Words are dealt into blocks, and tile (i, j) holds the cells with a row in block i and a column in block j. Tiles that
share no block share no vector, so they can be fitted at once with the same result as one after another. The matrix is
symmetric: only tiles with i <= j are stored, and (j, i) is (i, j) with the two tables swapped.
"""

from typing import Any, NamedTuple

import numpy as np

from w2vtui_kernels.elementary import exp, log
from w2vtui_kernels.jit import bare_kernel, inline, kernel
from w2vtui_kernels.rng import below, bits
from w2vtui_kernels.simd import LANES, LINE, fma, load, maximum, minimum, prefetch, splat, store, total
from w2vtui_kernels.team import advance, wait_for

CELL = np.dtype([("row", np.uint32), ("column", np.uint32), ("count", np.float32)])
BIAS, BIAS_SUM, SUM, FREE, EXTRAS = range(5)
"""What a row holds after its vector: the bias, the AdaGrad sums of the bias and the vector, and 0 if it is frozen."""
RUN = 256
"""Cells whose targets and weights are worked out together. Scratch space is two rows of this length."""
AHEAD = 16

Tables = tuple[np.ndarray, np.ndarray]
"""The centre rows and the context rows."""


class Objective(NamedTuple):
    log_x_max: np.float32
    power: np.float32
    rate: np.float32


@inline
def _block(word: int, shift: int) -> int:
    """Each run of 2^shift words is dealt one place further round, or a block's rows would share a few cache sets."""
    return (word + (word >> shift)) & ((1 << shift) - 1)


@kernel
def cut_tiles(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, block: int, shift: int, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """The lengths of tiles (block, 0), (block, 1) and so on, and their cells, shuffled within each tile."""
    blocks, words = 1 << shift, len(starts) - 1
    lengths, cursors = np.zeros(blocks, np.int64), np.zeros(blocks, np.int64)
    for run in range(0, words, blocks):
        row = run + ((block - (run >> shift)) & (blocks - 1))
        if row < words:
            for at in range(starts[row], starts[row + 1]):
                lengths[np.uint64(_block(columns[np.uint64(at)], shift))] += 1
    count = 0
    for other in range(block, blocks):
        cursors[other], count = count, count + lengths[other]
    lengths[:block], cursors[:block] = 0, count  # these cells all go to a spare place, which saves a branch
    cells = np.empty(count + 1, CELL)
    for run in range(0, words, blocks):
        row = run + ((block - (run >> shift)) & (blocks - 1))
        if row < words:
            for at in range(starts[row], starts[row + 1]):
                other = _block(columns[np.uint64(at)], shift)
                cell = cells[np.uint64(cursors[np.uint64(other)])]
                cell.row, cell.column, cell.count = row, columns[np.uint64(at)], values[np.uint64(at)]
                cursors[np.uint64(other)] += other >= block
    for other in range(block, blocks):
        first = cursors[other] - lengths[other]
        for n in range(1, lengths[other]):
            a, b = cells[np.uint64(first + n)], cells[np.uint64(first + below(bits(seed, first + n), n + 1))]
            a.row, a.column, a.count, b.row, b.column, b.count = b.row, b.column, b.count, a.row, a.column, a.count
    return lengths, cells[:count]


@inline
def _weigh(cells: np.ndarray, start: int, stop: int, objective: Objective, scratch: np.ndarray) -> None:
    """Put log X in the first row of `scratch`, and f(X) in the second."""
    for n in range(stop - start):
        scratch[0, np.uint64(n)] = cells[np.uint64(start + n)].count
    for n in range(0, stop - start, LANES):
        target = log(load(scratch, 0, n))
        store(scratch, 0, n, target)
        store(scratch, RUN, n, exp(maximum(-80.0, minimum(0.0, target - objective.log_x_max) * objective.power)))


@inline
def _width(size: int) -> int:
    return (size + EXTRAS + LINE - 1) // LINE * LINE


@inline
def _last(size: int) -> int:
    """The offset of a row's last lanes that hold part of its vector. They may hold extras too."""
    return (size - 1) // LANES * LANES


@inline
def _products(left: np.ndarray, i: int, right: np.ndarray, j: int, size: int, tail: Any) -> tuple[float, float, float]:
    """x·y, x·x and y·y. `tail` is 1 in those of the last lanes that are part of the vector, and 0 in the rest."""
    p, q = i * _width(size), j * _width(size)
    x, y = load(left, p, _last(size)) * tail, load(right, q, _last(size)) * tail
    xy, xx, yy = x * y, x * x, y * y
    for k in range(0, _last(size), LANES):
        x, y = load(left, p, k), load(right, q, k)
        xy, xx, yy = fma(x, y, xy), fma(x, x, xx), fma(y, y, yy)
    return total(xy), total(xx), total(yy)


@inline
def _step(
    left: np.ndarray, i: int, right: np.ndarray, j: int, size: int, tail: Any, target: float, weight: float, rate: float
) -> float:
    """One AdaGrad step, with one sum for a whole vector. Returns twice the loss before it."""
    bias, bias_sum, vector_sum = np.uint64(size + BIAS), np.uint64(size + BIAS_SUM), np.uint64(size + SUM)
    a, a_sum, x_sum, x_free = left[i, bias], left[i, bias_sum], left[i, vector_sum], left[i, np.uint64(size + FREE)]
    b, b_sum, y_sum, y_free = right[j, bias], right[j, bias_sum], right[j, vector_sum], right[j, np.uint64(size + FREE)]
    xy, xx, yy = _products(left, i, right, j, size, tail)
    residual = xy + (a + b - target)
    g = weight * residual
    s, t = splat(-g * (rate * x_free / np.sqrt(x_sum))), splat(-g * (rate * y_free / np.sqrt(y_sum)))
    p, q = i * _width(size), j * _width(size)
    for k in range(0, _last(size), LANES):
        x, y = load(left, p, k), load(right, q, k)
        store(left, p, k, fma(s, y, x))
        store(right, q, k, fma(t, x, y))
    x, y = load(left, p, _last(size)), load(right, q, _last(size))
    store(left, p, _last(size), fma(s, y * tail, x))
    store(right, q, _last(size), fma(t, x * tail, y))
    left[i, bias], right[j, bias] = a - g / np.sqrt(a_sum), b - g / np.sqrt(b_sum)
    left[i, bias_sum], right[j, bias_sum] = a_sum + g * g, b_sum + g * g
    growth = rate * rate / np.float32(size) * g * g
    left[i, vector_sum], right[j, vector_sum] = x_sum + growth * yy, y_sum + growth * xx
    return g * residual


@inline
def _describe(record: Any, o: int, c: int, tables: Tables, size: int, tail: Any, scratch: np.ndarray) -> None:
    """Write down the step that cell (o, c) is about to take. `scratch` starts with its target and weight."""
    (centre, context), target, weight = tables, scratch[0, 0], scratch[1, 0]
    xy, xx, yy = _products(centre, o, context, c, size, tail)
    score = xy + centre[o, size + BIAS] + context[c, size + BIAS]
    g = weight * (score - target)
    record["centre"], record["context"], record["loss"], record["terms"] = o, c, g * (score - target) / 2, 1
    record["centre_gradient"], record["context_gradient"] = abs(g) * np.sqrt(yy), abs(g) * np.sqrt(xx)
    record["outputs"][0], record["targets"][0], record["scores"][0] = c, target, score


@inline
def _words(cell: Any, swapped: bool) -> tuple[int, int]:
    return (cell.column, cell.row) if swapped else (cell.row, cell.column)


@bare_kernel
def fit_tiles(
    cells: np.ndarray,
    tasks: np.ndarray,
    tables: Tables,
    size: int,
    objective: Objective,
    watched: np.ndarray,
    records: np.ndarray,
    losses: np.ndarray,
    board: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Run on each thread of a team. `size` is a Constant, and `losses` takes each task's summed loss.

    A task is (i, j, turn, start, stop): tile (i, j) is at cells[start:stop], and waits until both of its blocks have
    been through `turn` tasks. `board` has two counters a block, after one for tasks and one for records.
    If `watched` has a flag for each word, the first step of a tile that moves a watched word's u goes into `records`.
    """
    for lane in range(LANES):
        scratch[0, lane] = _last(size) + lane < size
    tail, task = load(scratch, 0, 0), advance(board, 0)
    while task < len(tasks):
        i, j, turn, start, stop = tasks[task, 0], tasks[task, 1], tasks[task, 2], tasks[task, 3], tasks[task, 4]
        left, right = (tables[1], tables[0]) if i > j else tables
        recorded, loss = start if len(watched) and board[1, 0] < len(records) else stop, 0.0
        while recorded < stop and not watched[_words(cells[recorded], i > j)[0]]:
            recorded += 1
        wait_for(board, 2 + 2 * i, turn)
        wait_for(board, 3 + 2 * j, turn)
        while start < stop:
            end = min(start + RUN, recorded if start < recorded else stop)
            _weigh(cells, start, end, objective, scratch)
            slot = advance(board, 1) if start == recorded else len(records)
            if slot < len(records):
                o, c = _words(cells[start], i > j)
                _describe(records[slot], o, c, tables, size, tail, scratch)
                records[slot]["rate"] = objective.rate
            for n in range(end - start):
                cell, soon = cells[np.uint64(start + n)], cells[np.uint64(min(start + n + AHEAD, stop - 1))]
                for k in range(0, _width(size), LINE):
                    prefetch(left, soon.row * _width(size), k)
                    prefetch(right, soon.column * _width(size), k)
                target, weight = scratch[0, np.uint64(n)], scratch[1, np.uint64(n)]
                loss += _step(left, cell.row, right, cell.column, size, tail, target, weight, objective.rate)
            start = end
        losses[task] = loss / 2
        advance(board, 2 + 2 * i)
        advance(board, 3 + 2 * j)
        task = advance(board, 0)
