"""Exact full-softmax skip-gram from the count matrix: one softmax per word type, and Adam.

A step takes a batch of centre words against every context word. The batch is laid out in strips, a centre to a lane;
the context words are cut into slabs, a task each. After its vector, a context row holds its bias, and a centre row a 1.
"""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.counts.product import ROWS, multiply
from w2vtui_kernels.elementary import exp
from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.simd import (
    LANES,
    LINE,
    aligned,
    fma,
    load,
    maximum,
    prefetch_shared,
    splat,
    sqrt,
    store,
    zeros_like,
)
from w2vtui_kernels.team import advance, wait_for

STRIP = 64
BATCH = 4 * STRIP
LARGEST_SLAB = 768
CENTRE_DECAYS, CONTEXT_DECAYS = (0.5, 0.9), (0.9, 0.999)
"""Adam's two decays. A centre row moves once a pass and a context row at every step, so they remember differently."""
FAINTEST = -30.0
"""A term under e^-30 of its row's largest is raised to that. All of them together are below float32's precision."""
_ACROSS = tuple(range(0, STRIP, LANES))


class Side(NamedTuple):
    """The centre or the context table, with Adam's two moments."""

    rows: np.ndarray
    first: np.ndarray
    second: np.ndarray
    moves: np.ndarray
    """1 for each column that may move: the first row is for frozen words, and the second for the rest."""


class Problem(NamedTuple):
    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    totals: np.ndarray
    unit: float
    """The gradient is that of the summed loss times this."""
    size: int
    free: np.ndarray
    centre: Side
    context: Side


class Space(NamedTuple):
    """What the tasks of one step hand on to each other. Memory is BATCH scores for each word."""

    slab: int
    batch: np.ndarray  # the centres' rows
    lanes: np.ndarray  # the same, as [strip, column, centre]
    scores: np.ndarray  # [strip, context, centre]: scores, then their exps, then the loss's gradient for them
    pulls: np.ndarray  # [slab, strip, column, centre]: each slab's share of the centres' gradient
    peaks: np.ndarray  # [slab, centre]: the highest score
    sums: np.ndarray  # [slab, centre]: the sum of exp(score - peak), then the factor that makes those expected counts
    hits: np.ndarray  # [slab, centre]: the sum of count times score
    cuts: np.ndarray  # [slab, centre]: where the centre's cells for the slab begin


def space_for(words: int, size: int, width: int) -> Space:
    slabs = 16 * -(-words // (16 * LARGEST_SLAB))  # a multiple of common thread counts
    slab = max(8, -(-words // (slabs * ROWS))) * ROWS
    slabs, strips = -(-words // slab), -(-min(words, BATCH) // STRIP)
    batch, depth = strips * STRIP, strips * (size + 1)
    tables = aligned(batch, width), aligned(depth, STRIP), aligned(strips * words, STRIP), aligned(slabs * depth, STRIP)
    summaries = aligned(slabs, batch), aligned(slabs, batch), np.zeros((slabs, batch))
    return Space(slab, *tables, *summaries, np.zeros((slabs + 1, batch), np.int64))


@inline
def _gather(problem: Problem, space: Space, centres: np.ndarray, group: int) -> None:
    depth = problem.size + 1
    for b in range(group * LINE, (group + 1) * LINE):
        word = centres[b]
        for j in range(depth):
            value = problem.centre.rows[word, j] if word >= 0 else np.float32(0)
            space.batch[b, j] = space.lanes[b // STRIP * depth + j, b % STRIP] = value
        at, end = (problem.starts[word], problem.starts[word + 1]) if word >= 0 else (0, 0)
        for slab in range(len(space.cuts)):
            while at < end and problem.columns[np.uint64(at)] < slab * space.slab:
                at += 1
            space.cuts[slab, b] = at


@inline
def _cells(problem: Problem, space: Space, slab: int, b: int) -> range:
    soon = space.cuts[slab, min(b + 8, len(space.batch) - 1)]
    prefetch_shared(problem.columns, soon, (0, LINE))
    prefetch_shared(problem.values, soon, (0, LINE))
    return range(space.cuts[slab, b], space.cuts[slab + 1, b])


@inline
def _score(problem: Problem, space: Space, slab: int) -> None:
    context, scores, depth = problem.context.rows, space.scores, problem.size + 1
    (words, width), first = context.shape, slab * space.slab
    rows = min(space.slab, words - first)
    for strip in range(len(space.batch) // STRIP):
        start, summary = (strip * words + first) * STRIP, slab * len(space.batch) + strip * STRIP
        lanes = (space.lanes, strip * depth * STRIP, STRIP)
        multiply((context, first * width, width, 1), lanes, (scores, start, STRIP), (rows, depth, STRIP), rows < 0)
        for b in range(strip * STRIP, (strip + 1) * STRIP):
            hit = 0.0
            for at in _cells(problem, space, slab, b):
                row = np.uint64(strip * words + problem.columns[np.uint64(at)])
                hit += np.float64(problem.values[np.uint64(at)]) * scores[row, np.uint64(b % STRIP)]
            space.hits[slab, b] = hit
        peaks = load(scores, start, _ACROSS)
        for at in range(start, start + rows * STRIP, STRIP):
            peaks = maximum(peaks, load(scores, at, _ACROSS))
        sums = zeros_like(peaks)
        for at in range(start, start + rows * STRIP, STRIP):
            terms = exp(maximum(FAINTEST, fma(peaks, -1.0, load(scores, at, _ACROSS))))
            store(scores, at, _ACROSS, terms)
            sums = fma(terms, 1.0, sums)
        store(space.peaks, summary, _ACROSS, peaks)
        store(space.sums, summary, _ACROSS, sums)


@inline
def _normalise(problem: Problem, space: Space, centres: np.ndarray, group: int, losses: np.ndarray) -> None:
    for b in range(group * LINE, (group + 1) * LINE):
        peak, whole, hit = space.peaks[0, b], 0.0, 0.0
        for slab in range(len(space.peaks)):
            peak = max(peak, space.peaks[slab, b])
        for slab in range(len(space.peaks)):
            space.peaks[slab, b] = np.exp(max(space.peaks[slab, b] - peak, np.float32(FAINTEST)))
            whole += space.peaks[slab, b] * space.sums[slab, b]
            hit += space.hits[slab, b]
        pairs = problem.totals[centres[b]] if centres[b] >= 0 else 0.0
        losses[b] = pairs * (np.log(whole) + peak) - hit
        for slab in range(len(space.peaks)):
            space.sums[slab, b] = space.peaks[slab, b] * (problem.unit * pairs / whole)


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
        store(side.rows, at, k, fma(first / (sqrt(second) + 1e-12), -rate, load(side.rows, at, k)))


@inline
def _move_contexts(problem: Problem, space: Space, slab: int, rate: float, gradient: np.ndarray) -> None:
    context, errors, size, strips = problem.context.rows, space.scores, problem.size, len(space.batch) // STRIP
    (words, width), first = context.shape, slab * space.slab
    rows, unit = min(space.slab, words - first), np.float32(problem.unit)
    for strip in range(strips):
        start = (strip * words + first) * STRIP
        factors = load(space.sums, slab * len(space.batch) + strip * STRIP, _ACROSS)
        for at in range(start, start + rows * STRIP, STRIP):
            store(errors, at, _ACROSS, fma(load(errors, at, _ACROSS), factors, 0.0))
        for b in range(strip * STRIP, (strip + 1) * STRIP):
            for at in _cells(problem, space, slab, b):
                place = np.uint64(strip * words + problem.columns[np.uint64(at)])
                errors[place, np.uint64(b % STRIP)] -= unit * problem.values[np.uint64(at)]
        pulls = (space.pulls, (slab * strips + strip) * (size + 1) * STRIP, STRIP)
        multiply((context, first * width, 1, width), (errors, start, STRIP), pulls, (size, rows, STRIP), rows < 0)
        batch = (space.batch, strip * STRIP * width, width)
        multiply((errors, start, STRIP, 1), batch, (gradient, 0, width), (rows, STRIP, size + 1), strip > 0)
    for row in range(rows):
        _adam(problem.context, first + row, problem.free[first + row], gradient, row, rate, CONTEXT_DECAYS)


@inline
def _move_centres(
    problem: Problem, space: Space, centres: np.ndarray, group: int, rate: float, gradient: np.ndarray
) -> None:
    depth, slabs = problem.size + 1, len(space.peaks)
    for b in range(group * LINE, (group + 1) * LINE, LANES):
        start = b // STRIP * depth
        for j in range(start, start + problem.size):
            pull = splat(0.0)
            for slab in range(slabs):
                pull = pull + load(space.pulls, (slab * len(space.lanes) + j) * STRIP, b % STRIP)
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
    gradient: np.ndarray,
) -> None:
    """Run on each thread of a team: a step for each row of `batches`, whose empty places hold -1.

    `rates` has each step's rate for the centres and the contexts, and `losses` takes each centre's summed loss.
    `board` has two counters. `gradient` is this thread's own: a slab of rows.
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
            _gather(problem, space, batches[step], part)
        elif stage == 1:
            _score(problem, space, part)
        elif stage == 2:
            _normalise(problem, space, batches[step], part, losses[step])
        elif stage == 3:
            _move_contexts(problem, space, part, rates[step, 1], gradient)
        else:
            _move_centres(problem, space, batches[step], part, rates[step, 0], gradient)
        advance(board, 1)
        task = advance(board, 0)
