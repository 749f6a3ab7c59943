"""GloVe by AdaGrad, over tiles of the count matrix.

Words are dealt into blocks, and tile (i, j) holds the cells with a row in block i and a column in block j. Tiles that
share no block share no vector, so they can be fitted at once with the same result as one after another. The matrix is
symmetric: only tiles with i <= j are stored, and (j, i) is (i, j) with the two tables swapped.
"""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import bare_kernel, inline, kernel
from w2vtui_kernels.rng import below, bits
from w2vtui_kernels.simd import LANES, LINE, exp, fma, load, log, maximum, minimum, prefetch, splat, store, total
from w2vtui_kernels.team import advance, wait_for

CELL = np.dtype([("row", np.uint32), ("column", np.uint32), ("count", np.float32)])
BIAS, BIAS_SUM, SUM, FREE, EXTRAS = range(5)
"""What a row holds after its vector: the bias, the AdaGrad sums of the bias and the vector, and 0 if it is frozen."""
RUN = 256
"""Cells whose targets and weights are worked out together. Scratch space is three rows of this length."""
AHEAD = 6


class Objective(NamedTuple):
    size: int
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
def _products(
    left: np.ndarray, p: int, right: np.ndarray, q: int, last: int, tail: object
) -> tuple[float, float, float]:
    """x·y, x·x and y·y. `tail` is 1 in those lanes at offset `last` that are part of the vector, and 0 in the rest."""
    x, y = load(left, p, last) * tail, load(right, q, last) * tail
    xy, xx, yy = x * y, x * x, y * y
    for k in range(0, last, LANES):
        x, y = load(left, p, k), load(right, q, k)
        xy, xx, yy = fma(x, y, xy), fma(x, x, xx), fma(y, y, yy)
    return total(xy), total(xx), total(yy)


@inline
def _tail(size: int, scratch: np.ndarray) -> tuple[int, object]:
    last = (size - 1) // LANES * LANES
    for lane in range(LANES):
        scratch[2, lane] = last + lane < size
    return last, load(scratch, 2 * RUN, 0)


@bare_kernel
def fit_cells(
    cells: np.ndarray,
    start: int,
    stop: int,
    left: np.ndarray,
    right: np.ndarray,
    objective: Objective,
    scratch: np.ndarray,
) -> float:
    """One step for each cell, in order, with one AdaGrad sum a vector. Returns the summed loss before the steps."""
    size, rate, width = objective.size, objective.rate, left.shape[1]
    last, tail = _tail(size, scratch)
    bias, bias_sum, vector_sum = np.uint64(size + BIAS), np.uint64(size + BIAS_SUM), np.uint64(size + SUM)
    free, per_element, loss = np.uint64(size + FREE), rate * rate / np.float32(size), 0.0
    for first in range(start, stop, RUN):
        _weigh(cells, first, min(first + RUN, stop), objective, scratch)
        for n in range(min(RUN, stop - first)):
            cell, soon = cells[np.uint64(first + n)], cells[np.uint64(min(first + n + AHEAD, stop - 1))]
            for k in range(0, width, LINE):
                prefetch(left, soon.row * width, k)
                prefetch(right, soon.column * width, k)
            i, j = cell.row, cell.column
            p, q = i * width, j * width
            a, a_sum, x_sum = left[i, bias], left[i, bias_sum], left[i, vector_sum]
            b, b_sum, y_sum = right[j, bias], right[j, bias_sum], right[j, vector_sum]
            x_rate, y_rate = rate * left[i, free] / np.sqrt(x_sum), rate * right[j, free] / np.sqrt(y_sum)
            xy, xx, yy = _products(left, p, right, q, last, tail)
            residual = xy + (a + b - scratch[0, np.uint64(n)])
            g = scratch[1, np.uint64(n)] * residual
            loss += g * residual
            s, t = splat(-g * x_rate), splat(-g * y_rate)
            for k in range(0, last, LANES):
                x, y = load(left, p, k), load(right, q, k)
                store(left, p, k, fma(s, y, x))
                store(right, q, k, fma(t, x, y))
            x, y = load(left, p, last), load(right, q, last)
            store(left, p, last, fma(s, y * tail, x))
            store(right, q, last, fma(t, x * tail, y))
            left[i, bias], right[j, bias] = a - g / np.sqrt(a_sum), b - g / np.sqrt(b_sum)
            left[i, bias_sum], right[j, bias_sum] = a_sum + g * g, b_sum + g * g
            left[i, vector_sum] = x_sum + per_element * g * g * yy
            right[j, vector_sum] = y_sum + per_element * g * g * xx
    return loss / 2


@inline
def _describe(
    record: np.void, i: int, j: int, centre: np.ndarray, context: np.ndarray, objective: Objective, scratch: np.ndarray
) -> None:
    """Write down the step that cell (i, j) is about to take. `scratch` starts with its target and weight."""
    size, width, target, weight = objective.size, centre.shape[1], scratch[0, 0], scratch[1, 0]
    last, tail = _tail(size, scratch)
    xy, xx, yy = _products(centre, i * width, context, j * width, last, tail)
    score = xy + centre[i, size + BIAS] + context[j, size + BIAS]
    g = weight * (score - target)
    record["centre"], record["context"], record["rate"], record["terms"] = i, j, objective.rate, 1
    record["loss"] = g * (score - target) / 2
    record["centre_gradient"], record["context_gradient"] = abs(g) * np.sqrt(yy), abs(g) * np.sqrt(xx)
    record["outputs"][0], record["targets"][0], record["scores"][0] = j, target, score


@bare_kernel
def fit_tiles(
    cells: np.ndarray,
    tasks: np.ndarray,
    centre: np.ndarray,
    context: np.ndarray,
    objective: Objective,
    watched: np.ndarray,
    records: np.ndarray,
    losses: np.ndarray,
    board: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Run on each thread of a team. A task is (i, j, turn, start, stop): tile (i, j) is at cells[start:stop].

    It waits until both of its blocks have been through `turn` tasks. `board` has two counters a block, and two more.
    If `watched` has a flag for each word, the first step of a tile that moves a watched word's u goes into `records`.
    """
    task = advance(board, 0)
    while task < len(tasks):
        i, j, turn, start, stop = tasks[task, 0], tasks[task, 1], tasks[task, 2], tasks[task, 3], tasks[task, 4]
        left, right = (centre, context) if i <= j else (context, centre)
        wait_for(board, 2 + 2 * i, turn)
        wait_for(board, 3 + 2 * j, turn)
        loss = 0.0
        if len(watched) and board[1, 0] < len(records):
            for at in range(start, stop):
                o, c = (cells[at].row, cells[at].column) if i <= j else (cells[at].column, cells[at].row)
                if watched[o]:
                    loss, start = fit_cells(cells, start, at, left, right, objective, scratch), at
                    slot = advance(board, 1)
                    if slot < len(records):
                        _weigh(cells, at, at + 1, objective, scratch)
                        _describe(records[slot], o, c, centre, context, objective, scratch)
                    break
        losses[task] = loss + fit_cells(cells, start, stop, left, right, objective, scratch)
        advance(board, 2 + 2 * i)
        advance(board, 3 + 2 * j)
        task = advance(board, 0)
