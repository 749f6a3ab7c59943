"""The input side of a tile: reading a word's vector, and moving it."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import Pointer, distance, shifted
from w2vtui_kernels.simd import prefetch_shared, rolled
from w2vtui_kernels.window.plan import Windows
from w2vtui_kernels.window.routines import blend, read, scatter, write
from w2vtui_kernels.window.tile import CBOW_MEAN, SKIP_GRAM, Shape, Span, Tile, window_of
from w2vtui_kernels.window.tile_shape import HASH


class Inputs(NamedTuple):
    """A word's vector is the mean of its units: its own row and, for FastText, ngrams[buckets[starts[w]:starts[w+1]]].

    Locks scale the updates of rows, and are indexed modulo their count. Without n-grams, those have no locks.
    """

    words: np.ndarray
    word_locks: np.ndarray
    word_lock_count: int
    ngrams: np.ndarray
    ngram_locks: np.ndarray
    ngram_lock_count: int
    starts: np.ndarray
    buckets: np.ndarray


@inline
def _ngrams(inputs: Inputs, word: int) -> tuple[Pointer, int]:
    if not inputs.ngram_lock_count:
        return inputs.buckets, 0
    return shifted(inputs.buckets, inputs.starts[word]), inputs.starts[word + 1] - inputs.starts[word]


@inline
def _lock(locks: Pointer, count: int, row: int) -> float:
    if count == 1:
        return locks[0]
    rolled()  # or the division is done just in case
    return locks[np.uint64(row) % np.uint64(count)]


@inline
def queue_word(inputs: Inputs, words: Pointer, at: int, last: int, table: Pointer, queue: Pointer, size: int) -> int:
    """Write where the units of words[at] are, counting from `table`. Return their number."""
    word = words[min(at, last)]
    buckets, count = _ngrams(inputs, word)
    queue[0] = distance(table, inputs.words) + word * size
    if inputs.ngram_lock_count:
        prefetch_shared(inputs.starts, words[min(at + 32, last)], (0, 1))
        prefetch_shared(inputs.buckets, inputs.starts[words[min(at + 16, last)]], (0, 16, 32))
        for j in range(count):
            rolled()
            queue[1 + j] = distance(table, inputs.ngrams) + buckets[j] * size
    return 1 + count


@inline
def read_inputs(inputs: Inputs, windows: Windows, span: Span, tile: Tile, shape: Shape) -> None:
    """Copy the tile's words. For CBOW, then take the mean or sum of each window's units."""
    words, means = tile.words, tile.inputs
    for j in range(span.last_word - span.first_word):
        word = windows.words[span.first_word + j]
        buckets, count = _ngrams(inputs, word)
        copy, row = shifted(words.vectors, j * shape.width), shifted(inputs.words, word * shape.size)
        read(shape.code.read, (copy, row, inputs.ngrams, buckets, count))
        words.units[j] = 1 + count
    for i in range(0 if shape.mode == SKIP_GRAM else span.stop - span.start):
        begin, end = window_of(windows, span.start + i)
        means.units[i] = 0
        if end - begin > 1:
            first, mean = begin - span.first_word, shifted(means.vectors, i * shape.width)
            window = shifted(words.vectors, first * shape.width), end - begin - 1, span.start + i - begin
            how = mean, shifted(words.units, first), shape.mode == CBOW_MEAN
            means.units[i] = blend(shape.code.blend, (*window, *how))


@inline
def write_inputs(inputs: Inputs, windows: Windows, span: Span, tile: Tile, shape: Shape) -> None:
    """Give each of a word's units, times its lock, the whole change that the word has gathered."""
    words, means, limit = tile.words, tile.inputs, tile.limits[0]
    for i in range(0 if shape.mode == SKIP_GRAM else span.stop - span.start):
        begin, end = window_of(windows, span.start + i)
        first, change = begin - span.first_word, shifted(means.changes, i * shape.width)
        share = np.float32(1) if shape.mode == CBOW_MEAN else np.float32(1) / means.units[i]
        window = shifted(words.changes, first * shape.width), end - begin - 1, span.start + i - begin
        scatter(shape.code.scatter, (*window, change, share, shifted(words.pulls, first), means.pulls[i]))
        means.pulls[i] = 0
    for j in range(span.last_word - span.first_word):
        rolled()
        tile.pulls[windows.words[span.first_word + j] & HASH] += words.pulls[j]
    for j in range(span.last_word - span.first_word):
        word = windows.words[span.first_word + j]
        if words.pulls[j] != 0:
            buckets, count = _ngrams(inputs, word)
            for unit in range(count if inputs.ngram_lock_count > 1 else 0):
                rolled()
                tile.locks[unit] = _lock(inputs.ngram_locks, inputs.ngram_lock_count, buckets[unit])
            own = shifted(inputs.words, word * shape.size), _lock(inputs.word_locks, inputs.word_lock_count, word)
            change, scale = shifted(words.changes, j * shape.width), limit / max(limit, tile.pulls[word & HASH])
            write(shape.code.write, (change, *own, inputs.ngrams, buckets, tile.locks, count, scale))
    for j in range(span.last_word - span.first_word):
        rolled()
        tile.pulls[windows.words[span.first_word + j] & HASH] = words.pulls[j] = 0
