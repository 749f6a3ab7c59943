"""Exact full-softmax skip-gram from the count matrix: one softmax per word type, and Adam.

A slab's exps are written once and never normalised. Each centre's factor goes onto the other side of the two products
that make the gradients, which is far smaller. `softmax_space.py` has the layout.
"""

import numpy as np

from w2vtui_kernels.counts.product import ACROSS, ROWS, STRIP, multiply
from w2vtui_kernels.counts.softmax_space import BAND, Problem, Scratch, Side, Space
from w2vtui_kernels.elementary import exp
from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.pointers import Pointer, pointers, shifted
from w2vtui_kernels.simd import (
    LANES,
    LINE,
    fma,
    load,
    maximum,
    prefetch_far,
    rolled,
    splat,
    sqrt,
    store,
    totals,
    zeros_like,
)
from w2vtui_kernels.team import advance, wait_for

CENTRE_DECAYS, CONTEXT_DECAYS = (0.5, 0.9), (0.9, 0.999)
"""Adam's two decays. A centre row moves once a pass and a context row at every step, so they remember differently."""
FAINTEST = -30.0
"""A term under e^-30 of its row's largest is raised to that. All of them together are below float32's precision."""
DEEPEST = 104
"""So many rows of a strip stay in the first-level cache."""
_HALF, _ONE = ACROSS[: len(ACROSS) // 2], ACROSS[:1]
_EACH_ROW = tuple(range(0, LANES * STRIP, STRIP))


@inline
def _row(table: np.ndarray, row: int) -> Pointer:
    return shifted(pointers(table), row * table.shape[1])


@inline
def _terms(space: Space, slab: int, strip: int) -> Pointer:
    return _row(space.terms, (slab * (len(space.batch) // STRIP) + strip) * space.slab)


@inline
def _gather(problem: Problem, space: Space, centres: np.ndarray, group: int, cursors: np.ndarray) -> None:
    """Copy a group's rows, and list its cells by slab, so that each slab finds its own in one place."""
    starts, depth, first, listed = problem.starts, problem.size + 1, group * LINE, 0
    for b in range(first):
        listed += starts[centres[b] + 1] - starts[centres[b]] if centres[b] >= 0 else 0
    for b in range(first, first + LINE):
        word = centres[b]
        cursors[b - first] = starts[word]
        for j in range(depth):
            value = problem.centre.rows[word, j] if word >= 0 else np.float32(0)
            space.batch[b, j] = space.lanes[b // STRIP * depth + j, b % STRIP] = value
    columns, values = pointers(problem.columns), pointers(problem.values)
    for slab in range(len(space.peaks)):
        space.cuts[group, slab], low = listed, slab * space.slab
        for b in range(first, first + LINE):
            at, end = cursors[b - first], starts[centres[b] + 1]  # an empty place ends at 0
            prefetch_far((columns, values), at, 2 * LINE)
            while at < end and columns[at] < low + space.slab:
                hit = space.hits[np.uint64(listed)]
                hit.place, hit.count = (columns[at] - low) * STRIP + b % STRIP, values[at]
                at, listed = at + 1, listed + 1
            cursors[b - first] = at
    space.cuts[group, -1] = listed


@inline
def _score(problem: Problem, space: Space, slab: int) -> None:
    context, depth, first = problem.context.rows, problem.size + 1, slab * space.slab
    rows = min(space.slab, len(context) - first)
    for strip in range(len(space.batch) // STRIP):
        terms, summary = _terms(space, slab, strip), slab * len(space.batch) + strip * STRIP
        left, right = (_row(context, first), context.shape[1], 1, 0), (_row(space.lanes, strip * depth), STRIP)
        stream = shifted(terms, 4 * ROWS * STRIP), -(-ROWS * STRIP // depth)
        multiply(left, right, (terms, STRIP), (rows, 1, depth), False, ACROSS, stream)
        for group in range(strip * STRIP // LINE, (strip + 1) * STRIP // LINE):
            observed = 0.0
            for at in range(space.cuts[group, slab], space.cuts[group, slab + 1]):
                rolled()
                hit = space.hits[np.uint64(at)]
                observed += np.float64(hit.count) * terms[hit.place]
            space.observed[slab, group] = observed
        peaks = load(terms, 0, ACROSS)
        for at in range(0, rows * STRIP, STRIP):
            peaks = maximum(peaks, load(terms, at, ACROSS))
        sums = zeros_like(peaks)
        for at in range(0, rows * STRIP, STRIP):
            exps = exp(maximum(FAINTEST, fma(peaks, -1.0, load(terms, at, ACROSS))))
            store(terms, at, ACROSS, exps)
            sums = fma(exps, 1.0, sums)
        store(space.peaks, summary, ACROSS, peaks)
        store(space.sums, summary, ACROSS, sums)


@inline
def _normalise(problem: Problem, space: Space, centres: np.ndarray, group: int) -> float:
    """Turn the group's sums into factors, and return its summed loss."""
    slabs, loss = len(space.peaks), 0.0
    for b in range(group * LINE, (group + 1) * LINE):
        peak, whole = space.peaks[0, b], 0.0
        for slab in range(slabs):
            peak = max(peak, space.peaks[slab, b])
        for slab in range(slabs):
            space.peaks[slab, b] = np.exp(max(space.peaks[slab, b] - peak, np.float32(FAINTEST)))
            whole += space.peaks[slab, b] * space.sums[slab, b]
        pairs = problem.totals[centres[b]] if centres[b] >= 0 else 0.0
        loss += pairs * (np.log(whole) + peak)
        for slab in range(slabs):
            space.sums[slab, b] = space.peaks[slab, b] * (problem.unit * pairs / whole)
    for slab in range(slabs):
        loss -= space.observed[slab, group]
    return loss


@inline
def _adam(side: Side, word: int, free: float, gradient: np.ndarray, row: int, rate: float, decays: tuple) -> None:
    width = side.rows.shape[1]
    at, moves = word * width, width if free else 0
    rate = rate * free if free else rate  # a frozen word's bias still moves
    for k in range(0, width, LANES):
        g = load(gradient, row * width, k) * load(side.moves, moves, k)
        first = fma(load(side.first, at, k), decays[0], g * (1 - decays[0]))
        second = fma(load(side.second, at, k), decays[1], g * g * (1 - decays[1]))
        store(side.first, at, k, first)
        store(side.second, at, k, second)
        store(side.rows, at, k, fma(first * (1.0 / sqrt(second + 1e-24)), -rate, load(side.rows, at, k)))


@inline
def _pull(problem: Problem, space: Space, slab: int) -> None:
    """Take the counts from the exps, and find the slab's share of the centres' gradient."""
    context, size, strips, first = problem.context.rows, problem.size, len(space.batch) // STRIP, slab * space.slab
    rows, unit = min(space.slab, len(context) - first), np.float32(problem.unit)
    for at in range(0, rows * STRIP, LINE):
        prefetch_far(_terms(space, slab, 0), at, 0)
    for strip in range(strips):
        terms, factors = _terms(space, slab, strip), shifted(_row(space.sums, slab), strip * STRIP)
        for group in range(strip * STRIP // LINE, (strip + 1) * STRIP // LINE):
            for at in range(space.cuts[group, slab], space.cuts[group, slab + 1]):
                rolled()
                hit = space.hits[np.uint64(at)]
                terms[hit.place] -= unit * hit.count / factors[hit.place % STRIP]
        pulls = _row(space.pulls, (slab * strips + strip) * size), STRIP
        stream = _terms(space, slab, strip + 1), -(-ROWS * STRIP // size)
        for row in range(0, rows, DEEPEST):
            left, right = (_row(context, first + row), 1, context.shape[1], 0), (shifted(terms, row * STRIP), STRIP)
            stream = multiply(left, right, pulls, (size, 1, min(DEEPEST, rows - row)), row > 0, ACROSS, stream)


@inline
def _tail(terms: Pointer, apart: int, tail: np.ndarray, column: int, sums: Pointer) -> None:
    """One column of the gradient for LANES rows. Going across the centres, it wastes no lanes on padding."""
    products = zeros_like(_EACH_ROW)
    for b in range(0, tail.shape[1], LANES):
        rolled()
        u = load(_row(tail, column), b, 0)
        products = fma(load(terms, b // STRIP * apart + b % STRIP, _EACH_ROW), u, products)
    store(sums, 0, 0, totals(products))


@inline
def _move_contexts(problem: Problem, space: Space, slab: int, rate: float, scratch: Scratch) -> None:
    side, gradient, depth, first = problem.context, scratch.gradient, problem.size + 1, slab * space.slab
    (batch, width), apart, whole = space.batch.shape, space.slab * STRIP, depth // LANES * LANES
    for b in range(batch):
        for k in range(0, whole, LANES):
            store(scratch.batch, b * width, k, load(space.batch, b * width, k) * space.sums[slab, b])
        for j in range(whole, depth):
            rolled()
            scratch.tail[j - whole, b] = space.batch[b, j] * space.sums[slab, b]
    stop = min(first + space.slab, len(side.rows))
    for word in range(first, stop, BAND):
        terms, rows, k = shifted(_terms(space, slab, 0), (word - first) * STRIP), min(BAND, stop - word), 0
        left, shape = (terms, STRIP, 1, apart), (rows, batch // STRIP, STRIP)
        while k < whole:
            right, out = (shifted(pointers(scratch.batch), k), width), (shifted(pointers(gradient), k), width)
            stream = _row(side.second if k else side.first, word), -(-ROWS * width // batch)
            if whole - k >= STRIP:
                multiply(left, right, out, shape, False, ACROSS, stream)
                k += STRIP
            elif len(_HALF) > 1 and whole - k >= STRIP // 2:
                multiply(left, right, out, shape, False, _HALF, stream)
                k += STRIP // 2
            else:
                multiply(left, right, out, shape, False, _ONE, stream)
                k += LANES
        sums = _row(scratch.tail, LINE - 1)  # a tail is shorter than a vector, so this row is spare
        for row in range(0, rows, LANES):
            for j in range(whole, depth):
                _tail(shifted(terms, row * STRIP), apart, scratch.tail, j - whole, sums)
                for lane in range(LANES):
                    _row(gradient, row + lane)[j] = sums[lane]
        for row in range(rows):
            _adam(side, word + row, problem.free[word + row], gradient, row, rate, CONTEXT_DECAYS)


@inline
def _move_centres(
    problem: Problem, space: Space, centres: np.ndarray, group: int, rate: float, gradient: np.ndarray
) -> None:
    size, batch = problem.size, len(space.batch)
    for b in range(group * LINE, (group + 1) * LINE, LANES):
        start = b // STRIP * size
        for j in range(start, start + size):
            pull = splat(0.0)
            for slab in range(len(space.sums)):
                share = load(space.pulls, slab * batch * size + j * STRIP, b % STRIP)
                pull = fma(share, load(space.sums, slab * batch, b), pull)
            store(space.pulls, j * STRIP, b % STRIP, pull)
            for lane in range(LANES):
                gradient[lane, j - start] = space.pulls[j, b % STRIP + lane]
        for lane in range(LANES):
            word = centres[b + lane]
            if word >= 0:
                _adam(problem.centre, word, problem.free[word], gradient, lane, rate, CENTRE_DECAYS)


@bare_kernel
def take_steps(
    problem: Problem,
    space: Space,
    batches: np.ndarray,
    rates: np.ndarray,
    losses: np.ndarray,
    board: np.ndarray,
    scratch: Scratch,
) -> None:
    """Run on each thread of a team: a step for each row of `batches`, whose empty places hold -1.

    `rates` has each step's rate for the centres and the contexts, and `losses` takes each group's summed loss.
    `board` has two counters.
    """
    groups, slabs = len(space.batch) // LINE, len(space.peaks)
    each, each_step = groups + slabs, 3 * groups + 2 * slabs
    task = advance(board, 0)
    while task < len(batches) * each_step:
        # A step has five stages, by groups of centres and by slabs in turn. Each waits for the one before.
        step, place = task // each_step, task % each_step
        stage, part = 2 * (place // each), place % each
        if part >= groups:
            stage, part = stage + 1, part - groups
        wait_for(board, 1, task - part)
        if stage == 0:
            _gather(problem, space, batches[step], part, scratch.cursors)
        elif stage == 1:
            _score(problem, space, part)
        elif stage == 2:
            losses[step, part] = _normalise(problem, space, batches[step], part)
        elif stage == 3:
            _pull(problem, space, part)
            _move_contexts(problem, space, part, rates[step, 1], scratch)
        else:
            _move_centres(problem, space, batches[step], part, rates[step, 0], scratch.gradient)
        advance(board, 1)
        task = advance(board, 0)
