"""Listing a tile's groups of outputs, each with the targets and weights of its terms from number `term` on.

Each target's own outputs come first, since they count up what the shared ones are weighted by.
"""

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import shifted
from w2vtui_kernels.simd import LANES, load, rolled, store
from w2vtui_kernels.window.outputs import Targets
from w2vtui_kernels.window.plan import Windows
from w2vtui_kernels.window.tile import SKIP_GRAM, Group, Shape, Span, Tile, fill, window_of
from w2vtui_kernels.window.tile_shape import HASH, TOP


@inline
def _predictors(windows: Windows, p: int, span: Span, tile: Tile, shape: Shape) -> tuple[int, int, int]:
    """The tile's inputs that predict position p: the first, how many, and which to pass over."""
    if shape.mode != SKIP_GRAM:
        return p - span.start, np.int64(tile.inputs.units[p - span.start] > 0), 1
    begin, end = window_of(windows, p)
    begin, end = min(max(begin, span.start), span.stop), max(min(end, span.stop), span.start)
    inside = (begin <= p) & (p < end)
    return begin - span.start, end - begin - inside, p - begin if inside else end - begin


@inline
def own_group(term: int, windows: Windows, targets: Targets, p: int, span: Span, tile: Tile, shape: Shape) -> Group:
    """List position p's own outputs, and count it as a target of its inputs."""
    first, count, skip = _predictors(windows, p, span, tile, shape)
    names, rows = targets.starts[p], targets.starts[p + 1] - targets.starts[p]
    tile.targeted[windows.words[p] & HASH] = span.start
    for r in range(rows):
        rolled()
        fill(tile.terms.targets, term + r * count, count, targets.labels[names + r])
    fill(tile.terms.weights, term, rows * count, 1.0)
    if shape.top:
        for j in range(count):
            rolled()
            at = 2 * TOP * (first + j + (j >= skip))
            for k in range(0, 2 * TOP, LANES):
                store(tile.tops, at, k, load(tile.tops, at, k) + load(targets.tops, 2 * TOP * p, k))
    tile.pairs[first] += 1  # as differences, which are summed before the noise is weighed
    tile.pairs[first + min(skip, count)] -= 1
    tile.pairs[first + min(skip, count) + 1] += 1
    tile.pairs[first + count + 1] -= 1
    return Group(names, rows, first, count, np.int64(1), skip)


@inline
def top_group(term: int, span: Span, tile: Tile, shape: Shape) -> Group:
    """List the top nodes. A term counts once for each of its input's targets whose path crosses the node."""
    count = span.stop - span.start
    for r in range(shape.top):
        for i in range(count):
            rolled()
            tile.terms.targets[term + r * count + i] = tile.tops[2 * TOP * i + r]
            tile.terms.weights[term + r * count + i] = tile.tops[2 * TOP * i + TOP + r]
    fill(tile.tops, 0, 2 * TOP * count if shape.top else 0, 0.0)
    return Group(np.int64(0), shape.top, np.int64(0), count, np.int64(1), count)


@inline
def noise_group(
    term: int, windows: Windows, targets: Targets, first: int, span: Span, tile: Tile, shape: Shape
) -> Group:
    """List the set of noise whose first input is `first`. A word does not count against a pair whose target it is."""
    names, count = span.noise + first * shape.draws, max(0, -((span.start + first - span.stop) // shape.sets))
    weights, share = shifted(tile.terms.weights, term), np.float32(shape.negative) / np.float32(shape.draws)
    fill(tile.terms.targets, term, shape.draws * count, 0.0)
    for j in range(count):  # the errors are free until the batch is scored
        rolled()
        tile.terms.errors[j] = share * np.float32(tile.pairs[first + j * shape.sets])
    for r in range(shape.draws):
        for k in range(0, count, LANES):
            rolled()
            store(weights, r * count, k, load(tile.terms.errors, 0, k))
        word = targets.names[names + r]
        for p in range(span.first_target, span.last_target if tile.targeted[word & HASH] == span.start else 0):
            rolled()
            if windows.words[p] == word:
                start, inputs, skip = _predictors(windows, p, span, tile, shape)
                for j in range(inputs):
                    turn, rest = divmod(start + j + (j >= skip), shape.sets)
                    if rest == first:
                        weights[r * count + turn] -= share
    return Group(names, shape.draws, first, count, shape.sets, count)
