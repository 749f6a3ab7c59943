"""Doc2Vec's part of a tile: a document's tags join the input of each of its positions.

In DM they stand beside the words of the window. In DBOW there is no window, and each tag is an input by itself.
"""

import math
from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline, kernel
from w2vtui_kernels.pointers import Pointer, distance, shifted
from w2vtui_kernels.simd import LANES, load, rolled, store
from w2vtui_kernels.window.plan import BREAK, Windows, survivor
from w2vtui_kernels.window.routines import read, write
from w2vtui_kernels.window.tile import CBOW_MEAN, Shape, Span, Tile, fill
from w2vtui_kernels.window.tile_shape import HASH


class Tags(NamedTuple):
    """Position p has counts[p] tags. They are listed in `rows` from firsts[p] on, and their locks in `locks`."""

    vectors: np.ndarray
    rows: np.ndarray
    locks: np.ndarray
    firsts: np.ndarray
    counts: np.ndarray


@kernel
def place_tags(
    ids: np.ndarray,
    span: tuple[int, int],
    lookup: np.ndarray,
    keep: np.ndarray,
    seed: np.uint64,
    windows: Windows,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """`firsts` and `counts` for a planned chunk. The tags of its d-th document are those from starts[d] on."""
    firsts, counts = np.empty(windows.last + 1, np.int64), np.empty(windows.last + 1, np.int64)
    p, document = windows.first, 0
    for at in range(span[0], span[1]):
        firsts[p], counts[p] = starts[document], starts[document + 1] - starts[document]
        p += survivor(ids, np.uint64(at), lookup, keep, seed)[1]
        document += ids[np.uint64(at)] == BREAK
    return firsts, counts


@kernel
def deal_out(windows: Windows, firsts: np.ndarray, counts: np.ndarray) -> tuple[Windows, np.ndarray, np.ndarray]:
    """For DBOW: a position for each word and tag, in an order that spreads every document over the whole chunk.

    A tile's inputs learn nothing from each other, so a tile of one document would be a single, overlong step.
    """
    total = 0
    for p in range(windows.first, windows.last):
        total += counts[p]
    step = max(1, int(0.618 * total))
    while math.gcd(step, total) > 1:
        step += 1
    words, zeros, ends = np.empty(total, np.int32), np.empty(total, np.int32), np.empty(total, np.int32)
    tags, ones, at = np.empty(total, np.int64), np.empty(total, np.int64), 0
    for p in range(windows.first, windows.last):
        for tag in range(firsts[p], firsts[p] + counts[p]):
            words[at], tags[at] = windows.words[p], tag
            at += step - total if at + step >= total else step
    for at in range(total):
        zeros[at], ends[at], ones[at] = 0, total, 1
    return Windows(words, zeros, ends, zeros, 0, total), tags, ones


@inline
def mix(a: Pointer, a_factor: float, b: Pointer, b_factor: float, width: int) -> None:
    """Replace the copy `a` with a weighted sum of the two."""
    for k in range(0, width, LANES):
        rolled()
        store(a, 0, k, a_factor * load(a, 0, k) + b_factor * load(b, 0, k))


@inline
def queue_tags(tags: Tags, start: int, stop: int, table: Pointer, queue: Pointer, size: int) -> int:
    """Write where the first tags of these positions are, counting from `table`. Return their number."""
    count = 0
    for p in range(start, stop):
        if tags.counts[p] and tags.firsts[p] != tags.firsts[p - 1]:
            queue[count], count = distance(table, tags.vectors) + tags.rows[tags.firsts[p]] * size, count + 1
    return count


@inline
def _same_tags(tags: Tags, p: int, other: int) -> bool:
    return tags.firsts[p] == tags.firsts[other] and tags.counts[p] == tags.counts[other]


@inline
def read_tags(tags: Tags, span: Span, tile: Tile, shape: Shape) -> None:
    """Add each position's tags to the mean or sum of its window."""
    inputs, mean = tile.inputs, tile.terms.outputs  # free until the first batch
    for p in range(span.start, span.stop):
        i, rows, count = p - span.start, shifted(tags.rows, tags.firsts[p]), tags.counts[p]
        if count:
            if not i or not _same_tags(tags, p, p - 1):
                first = shifted(tags.vectors, rows[0] * shape.size)
                read(shape.code.read, (mean, first, tags.vectors, shifted(rows, 1), count - 1))
            words, units = inputs.units[i], inputs.units[i] + np.float32(count)
            factors = np.float32(words > 0), np.float32(count)
            if shape.mode == CBOW_MEAN:
                factors = words / units, np.float32(count) / units
            mix(shifted(inputs.vectors, i * shape.width), factors[0], mean, factors[1], shape.width)
            inputs.units[i] = units


@inline
def write_tags(tags: Tags, span: Span, tile: Tile, shape: Shape) -> None:
    """Give each tag the changes of its positions. Its pull is its share of theirs, and has a word's limit."""
    inputs, change, limit = tile.inputs, tile.terms.outputs, tile.limits[0]
    for p in range(span.start, span.stop):
        for tag in range(tags.firsts[p], tags.firsts[p] + tags.counts[p]):
            rolled()
            tile.pulls[tags.rows[tag] & HASH] += inputs.pulls[p - span.start] / inputs.units[p - span.start]
    fill(change, 0, shape.width, 0.0)
    for p in range(span.start, span.stop):
        i, rows, count = p - span.start, shifted(tags.rows, tags.firsts[p]), tags.counts[p]
        if count:
            share = np.float32(1) if shape.mode == CBOW_MEAN else np.float32(1) / inputs.units[i]
            mix(change, np.float32(1), shifted(inputs.changes, i * shape.width), share, shape.width)
            if p + 1 == span.stop or not _same_tags(tags, p, p + 1):
                pull, locks = limit, shifted(tags.locks, tags.firsts[p])
                for tag in range(count):
                    rolled()
                    pull = max(pull, tile.pulls[rows[tag] & HASH])
                first = shifted(tags.vectors, rows[0] * shape.size), locks[0]
                others = tags.vectors, shifted(rows, 1), shifted(locks, 1), count - 1
                write(shape.code.write, (change, *first, *others, limit / pull))
    for p in range(span.start, span.stop):
        for tag in range(tags.firsts[p], tags.firsts[p] + tags.counts[p]):
            rolled()
            tile.pulls[tags.rows[tag] & HASH] = 0
