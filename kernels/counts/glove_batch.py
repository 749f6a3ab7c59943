"""GloVe's AdaGrad step for a batch of cells: the only count code that is compiled for each vector size.

A batch is a few runs, each of cells that share a row word, and no column word is in it twice. So every cell can be
scored first, and the square roots and divisions then go across the lanes. A column word takes its cell's step, and a
row word one step for its whole run, which halves the stores.
"""

import numpy as np
from numba.types import float32, intp

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import FLOATS, INTS, Pointer, routine, shifted
from w2vtui_kernels.simd import (
    LANES,
    LINE,
    add_within,
    broadcast,
    dot,
    fma,
    load,
    load_within,
    panel,
    prefetch_far,
    rolled,
    splat,
    sqrt,
    store,
    total,
    totals,
    zeros_like,
)

BIAS, BIAS_SUM, SUM, FREE, EXTRAS = range(5)
"""What a row holds after its vector: the bias, the AdaGrad sums of the bias and the vector, and 0 if it is frozen."""
BATCH = 16
AHEAD, RUNS_AHEAD = 32, 6
"""Rows are fetched so many cells early for a column word, and so many runs for a row word."""

PLANNED = 1024
"""The most cells in a plan."""
_PART = PLANNED + AHEAD + LINE
ROWS, COLUMNS, STARTS, PLAN = range(0, 4 * _PART, _PART)
"""Where the whole numbers of a plan are: each cell's two words, and each run's first cell."""
TARGETS, WEIGHTS, _WORK = range(0, 3 * _PART, _PART)
"""Where the floats are: each cell's log X and f(X), and then work space."""
_BIAS, _BIAS_SUM, _SUM, _FREE, _ROW_BIAS, _ERROR, _LOSS, _STEP, _PRODUCTS = range(_WORK, _WORK + 9 * BATCH, BATCH)
GRADIENT = _PRODUCTS + BATCH * LANES
"""The floats end with room for a vector in whole panels."""
_EACH_LANE = tuple(range(0, LANES * LANES, LANES))


@inline
def _width(size: int) -> int:
    return (size + EXTRAS + LINE - 1) // LINE * LINE


@inline
def _fetch(table: Pointer, word: int, size: int, part: int, parts: int) -> None:
    """Start fetching a part of a row. Each loop over the cells asks for one, as a burst would stall them all."""
    for k in range(part * LINE, _width(size), parts * LINE):
        prefetch_far(table, word * _width(size), k)


@inline
def _errors(floats: Pointer, first: int, count: int, rate: float) -> None:
    """Find each cell's error f(X) (score - log X) and twice its loss, and its column word's step and new bias."""
    for n in range(0, count, LANES):
        rolled()
        bias, bias_sum, vector_sum, free, row_bias = load(floats, n, (_BIAS, _BIAS_SUM, _SUM, _FREE, _ROW_BIAS))
        target, weight = load(floats, first + n, (TARGETS, WEIGHTS))
        residual = totals(load(floats, _PRODUCTS + n * LANES, _EACH_LANE)) + (row_bias + bias - target)
        g = weight * residual
        store(floats, n, (_ERROR, _LOSS, _STEP), (g, g * residual, g * (free * -rate / sqrt(vector_sum))))
        store(floats, n, (_BIAS, _BIAS_SUM), (bias - g * (1.0 / sqrt(bias_sum)), fma(g, g, bias_sum)))


@routine(float32, FLOATS, FLOATS, INTS, FLOATS, intp, intp, float32)
def step(
    left: Pointer, right: Pointer, plan: Pointer, floats: Pointer, run: int, stop: int, rate: float, size: int
) -> float:
    """Fit the runs from `run` to `stop`, whose row words are in `left`. Returns twice their loss before the step."""
    first, width, span = plan[STARTS + run], _width(size), LANES * len(panel(size, 0))
    rows, columns, count = shifted(plan, ROWS + first), shifted(plan, COLUMNS + first), plan[STARTS + stop] - first
    for n in range(count):
        rolled()
        x, y, products = shifted(left, rows[n] * width), shifted(right, columns[n] * width), splat(0.0)
        for start in range(0, size, span):
            ks = panel(size, start)
            products = products + dot(load_within(x, 0, ks, size), load_within(y, 0, ks, size))
        store(floats, _PRODUCTS, n * LANES, products)
        _fetch(right, columns[n + AHEAD], size, 0, 4)
        floats[_BIAS + n], floats[_BIAS_SUM + n] = y[size + BIAS], y[size + BIAS_SUM]
        floats[_SUM + n], floats[_FREE + n], floats[_ROW_BIAS + n] = y[size + SUM], y[size + FREE], x[size + BIAS]
    _errors(floats, first, count, rate)

    whole, growth = np.float32(0), rate * rate / np.float32(size)
    for r in range(run, stop):
        begin, end = plan[STARTS + r] - first, plan[STARTS + r + 1] - first
        _fetch(left, plan[ROWS + plan[STARTS + r + RUNS_AHEAD]], size, 0, 1)
        x, xx, gg = shifted(left, rows[begin] * width), splat(0.0), splat(0.0)
        for start in range(0, size, span):
            ks = panel(size, start)
            gradient = zeros_like(ks)
            for n in range(begin, end):
                rolled()
                gradient = fma(broadcast(floats, _ERROR, n), load_within(right, columns[n] * width, ks, size), gradient)
                if not start:
                    _fetch(right, columns[n + AHEAD], size, 1, 4)
            store(floats, GRADIENT, ks, gradient)
            gg = gg + dot(gradient, gradient)
            u = load_within(x, 0, ks, size)
            xx = xx + dot(u, u)
            for n in range(begin, end):
                rolled()
                add_within(right, columns[n] * width, ks, size, broadcast(floats, _STEP, n), u)
                if not start:
                    _fetch(right, columns[n + AHEAD], size, 2, 4)
        errors, squares, weight, loss = np.float32(0), np.float32(0), np.float32(0), np.float32(0)
        column_growth, norm = total(xx) * growth, total(gg)
        for n in range(begin, end):
            rolled()
            _fetch(right, columns[n + AHEAD], size, 3, 4)
            y, g = shifted(right, columns[n] * width + size), floats[_ERROR + n]
            y[BIAS], y[BIAS_SUM] = floats[_BIAS + n], floats[_BIAS_SUM + n]
            y[SUM] = floats[_SUM + n] + g * g * column_growth
            errors, squares = errors + g, squares + g * g
            weight, loss = weight + floats[WEIGHTS + first + n], loss + floats[_LOSS + n]
        # Summed steps could overshoot. The vector's are cut to Polyak's step size, but never to less than their mean,
        # and the bias's to Newton's step. Neither limit touches a run of one cell.
        full = rate * x[size + FREE] / np.sqrt(x[size + SUM])
        scale = max(full / np.float32(end - begin), min(full, loss / (norm + np.float32(1e-30))))
        for start in range(0, size, span):
            ks = panel(size, start)
            add_within(x, 0, ks, size, -scale, load(floats, GRADIENT, ks))
        x[size + BIAS] -= errors / max(np.sqrt(x[size + BIAS_SUM]), weight)
        x[size + BIAS_SUM] += squares
        x[size + SUM] += growth * norm
        whole += loss
    return whole
