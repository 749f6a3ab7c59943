"""The arrays that full softmax works on.

A step takes a batch of centre words against every context word. The batch is laid out in strips, a centre to a lane;
the context words are cut into slabs, a task each. After its vector, a context row holds its bias, and a centre row a 1.
"""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.counts.product import ROWS, STRIP
from w2vtui_kernels.simd import LINE, aligned

BATCH = 256
LARGEST_SLAB = 768
BAND = 96
"""A slab's rows are moved so many at a time, which keeps their gradient in cache. It is in whole ROWS and vectors."""
HIT = np.dtype([("place", np.uint32), ("count", np.float32)])
"""A cell of the count matrix, by its place among the scores of its strip and slab."""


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
    """What the tasks of one step hand on to each other. A group is LINE centres. Memory is BATCH scores a word."""

    slab: int
    batch: np.ndarray  # the centres' rows
    lanes: np.ndarray  # the same, as [strip, column, centre]
    terms: np.ndarray  # [slab, strip, context, centre]: scores, then exps, then the loss's gradient over its factor
    pulls: np.ndarray  # [slab, strip, column, centre]: each slab's share of the centres' gradient, over its factor
    peaks: np.ndarray  # [slab, centre]: the highest score
    sums: np.ndarray  # [slab, centre]: the sum of exp(score - peak), then the factor that makes those expected counts
    hits: np.ndarray  # the centres' cells, by group and then by slab
    cuts: np.ndarray  # [group, slab]: where those begin
    observed: np.ndarray  # [slab, group]: their sum of count times score


class Scratch(NamedTuple):
    """One thread's own."""

    gradient: np.ndarray  # for a band of rows
    batch: np.ndarray  # the centres' rows, times their factors for one slab
    tail: np.ndarray  # [column, centre]: the same, for the columns after the last whole vector
    cursors: np.ndarray  # for each centre of a group, its next cell


def batch_size(words: int) -> int:
    """A small vocabulary has a small batch, in whole strips on any processor."""
    return min(BATCH, -(-words // 64) * 64)


def space_for(starts: np.ndarray, size: int, width: int) -> Space:
    """For a count matrix whose rows have these starts."""
    words = len(starts) - 1
    slabs = 16 * -(-words // (16 * LARGEST_SLAB))  # a multiple of common thread counts
    slab = max(8, -(-words // (slabs * ROWS))) * ROWS
    slabs, batch = -(-words // slab), batch_size(words)
    strips, groups = batch // STRIP, batch // LINE
    return Space(
        slab,
        batch=aligned(batch, width),
        lanes=aligned(strips * (size + 1), STRIP),
        terms=aligned(slabs * strips * slab + LINE, STRIP),  # rows are read a whole vector of them at a time
        pulls=aligned(slabs * strips * size, STRIP),
        peaks=aligned(slabs, batch),
        sums=aligned(slabs, batch),
        hits=np.empty(np.sort(np.diff(starts))[-batch:].sum(), HIT),
        cuts=np.zeros((groups, slabs + 1), np.int64),
        observed=np.zeros((slabs, groups)),
    )


def scratch_for(space: Space) -> Scratch:
    batch, width = space.batch.shape
    return Scratch(aligned(BAND, width), aligned(batch, width), aligned(LINE, batch), np.zeros(LINE, np.int64))
