"""Skip-gram and CBOW, with or without n-grams or a document's tags, a tile of positions at a time.

Each position has one input: its word for skip-gram, and its window's mean for CBOW. A tile copies its inputs, takes
them through groups of outputs, and then adds to each what it has gathered. The groups are each target's own outputs,
against the inputs that predict it, and then the rows that the inputs share: the top nodes, and the noise.
"""

import numpy as np

from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.pointers import Pointer, pointers, shifted
from w2vtui_kernels.simd import rolled
from w2vtui_kernels.window.batch import find_errors
from w2vtui_kernels.window.documents import Tags, queue_tags, read_tags, write_tags
from w2vtui_kernels.window.fetching import HEAD, restart
from w2vtui_kernels.window.groups import noise_group, own_group, top_group
from w2vtui_kernels.window.hot_rows import borrow, give_back
from w2vtui_kernels.window.inputs import Inputs, queue_word, read_inputs, write_inputs
from w2vtui_kernels.window.outputs import Outputs, Targets, list_targets
from w2vtui_kernels.window.plan import Windows
from w2vtui_kernels.window.recording import record_tile
from w2vtui_kernels.window.routines import gather, score, step
from w2vtui_kernels.window.tile import SKIP_GRAM, Shape, Span, Tile, fill, put_group
from w2vtui_kernels.window.tile_shape import BATCH, HASH, pull_limits

_CACHED = 256
"""So many of the busiest contexts and nodes stay in the cache, and are not fetched."""
_pull_limits = inline(pull_limits)


@inline
def _span(windows: Windows, start: int, noise: int, shape: Shape) -> Span:
    stop = min(start + shape.positions, windows.last)
    low = max(windows.begins[start], start - shape.window)
    high = min(windows.ends[stop - 1], stop + shape.window)
    if shape.mode == SKIP_GRAM:
        return Span(start, stop, start, stop, low, high, noise)
    return Span(start, stop, low, high if shape.window else low, start, stop, noise)


@inline
def _queue_next_tile(
    windows: Windows,
    count: int,
    inputs: Inputs,
    outputs: Outputs,
    targets: Targets,
    span: Span,
    tile: Tile,
    shape: Shape,
    queued: int,
) -> None:
    """The queue already has so many entries."""
    end, pool, n = HEAD + queued, shape.sets * shape.draws, shape.positions
    for at in range(span.last_word, span.last_word + (n if shape.window else 0)):
        end += queue_word(inputs, windows.words, at, count - 1, outputs.contexts, shifted(tile.queue, end), shape.size)
    own = targets.starts[span.last_target], targets.starts[min(span.last_target + n, count)]
    for first, last in own, (span.noise + pool, span.noise + 2 * pool):
        for at in range(first, last):
            rolled()
            name = targets.names[at]
            tile.queue[end], end = targets.offsets[at], end + (name + outputs.node_count * (name < 0) >= _CACHED)
    restart(tile.queue, end)


@inline
def _train_batch(
    groups: int, count: int, rate: float, outputs: Outputs, targets: Targets, tile: Tile, shape: Shape
) -> float:
    """Score the terms, add to the inputs' changes, and move the outputs. Return the summed loss."""
    terms, inputs, code = tile.terms, tile.inputs, shape.code
    batch = terms.groups, groups, outputs.contexts, targets.offsets, tile.queue
    score(code.score, (*batch, inputs.vectors, terms.outputs, terms.products, terms.scores))
    loss = find_errors(terms.scores, terms.targets, terms.weights, count, rate, terms.errors)
    gather(code.gather, (*batch, terms.outputs, terms.errors, inputs.changes, inputs.pulls))
    step(code.step, (*batch, inputs.vectors, terms.errors, targets.names, tile.pulls, tile.limits))
    return loss


@inline
def _forget_pulls(names: Pointer, first: int, last: int, tile: Tile) -> None:
    for at in range(first, last):
        rolled()
        tile.pulls[names[at] & HASH] = 0


@bare_kernel
def train_windows(
    planned: Windows,
    noise: np.ndarray,
    model: tuple[Inputs, Outputs, Targets, Tile],
    shape: Shape,
    first_rate: float,
    last_rate: float,
    watch: np.ndarray,
    records: np.ndarray,
    tags: Tags | None,
) -> tuple[float, int, int]:
    """Train a chunk as the rate moves in a line. Return the summed loss, the pairs and the records that were filled."""
    windows, end = pointers(planned), len(planned.words)
    inputs, outputs, targets, tile = pointers(model[0]), pointers(model[1]), pointers(model[2]), pointers(model[3])
    slope = (last_rate - first_rate) / max(1, windows.last - windows.first)
    zero = np.int64(0)  # for a plain 0, each part that takes it would be compiled twice
    loss, pairs, recorded, merges, drawn = 0.0, 0, zero, model[1].merges, shape.top
    list_targets(outputs, windows.words, end, pointers(noise), len(noise), targets, shape)
    hot = outputs.hot_contexts, outputs.hot_nodes
    merged = borrow(hot, merges, shape.size, shape.width)

    for start in range(windows.first, windows.last, shape.positions):
        span, rate = _span(windows, start, drawn, shape), np.float32(first_rate + slope * (start - windows.first))
        owned = span.last_target - span.first_target
        tile.limits[0], tile.limits[1] = _pull_limits(rate)
        read_inputs(inputs, windows, span, tile, shape)
        queued = zero
        if tags is not None:  # decided as the kernel is compiled
            read_tags(pointers(tags), span, tile, shape)
            following = span.stop, min(span.stop + shape.positions, windows.last)
            queued = queue_tags(pointers(tags), *following, outputs.contexts, shifted(tile.queue, HEAD), shape.size)
        recorded = record_tile(records, recorded, pointers(watch), rate, windows, outputs, targets, span, tile, shape)
        _queue_next_tile(windows, end, inputs, outputs, targets, span, tile, shape, queued)
        fill(tile.pairs, zero, shape.positions + 2, 0.0)
        groups = terms = zero
        last = owned + (shape.sets if shape.draws else 0)
        for g in range(last + 1):
            if g < owned:
                group = own_group(terms, windows, targets, span.first_target + g, span, tile, shape)
                pairs += group.inputs if group.rows or shape.top else 0
            elif g == owned:
                group = top_group(terms, span, tile, shape)
                for i in range(1, shape.positions):
                    rolled()
                    tile.pairs[i] += tile.pairs[i - 1]
            else:
                group = noise_group(terms, windows, targets, g - owned - 1, span, tile, shape)
            put_group(tile.terms, groups, group)
            groups, terms = groups + (group.rows * group.inputs > 0), terms + group.rows * group.inputs
            if terms >= BATCH or g == last:
                loss += _train_batch(groups, terms, rate, outputs, targets, tile, shape)
                groups = terms = zero
        _forget_pulls(targets.names, targets.starts[span.first_target], targets.starts[span.last_target], tile)
        _forget_pulls(targets.names, drawn, drawn + shape.sets * shape.draws, tile)
        _forget_pulls(targets.names, zero, shape.top, tile)
        if tags is not None:
            write_tags(pointers(tags), span, tile, shape)
        write_inputs(inputs, windows, span, tile, shape)
        drawn += shape.sets * shape.draws

    give_back(hot, merges, merged, shape.size, shape.width, pairs * first_rate)
    return loss, pairs, recorded
