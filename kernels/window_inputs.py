"""The input side of a window: private, aligned copies of its words' vectors.

A word is read as it enters the window, and its change is added back as it leaves. So FastText composes a word once for
all of its pairs, and threads seldom write to the same row. A word that stands in the window twice has one copy.
"""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import LANES, fma, load, load_first, prefetch_row, store, store_first


class Inputs(NamedTuple):
    """A word's vector is the mean of its units: its own row and, for FastText, ngrams[buckets[starts[w]:starts[w+1]]].

    Locks scale the updates of rows, and are indexed modulo their length.
    """

    words: np.ndarray
    word_locks: np.ndarray
    ngrams: np.ndarray
    ngram_locks: np.ndarray
    starts: np.ndarray
    buckets: np.ndarray


@inline
def _span(inputs: Inputs, word: int) -> tuple[int, int]:
    if len(inputs.buckets) == 0:
        return 0, 0
    return inputs.starts[np.uint64(word)], inputs.starts[np.uint64(word + 1)]


@inline
def _lock(locks: np.ndarray, row: int) -> float:
    return locks[0] if len(locks) == 1 else locks[np.uint64(row) % np.uint64(len(locks))]


@inline
def fetch_word(inputs: Inputs, word: int) -> None:
    size = inputs.words.shape[1]
    prefetch_row(inputs.words, word * size, size)
    first, last = _span(inputs, word)
    for unit in range(first, last):
        prefetch_row(inputs.ngrams, np.int64(inputs.buckets[np.uint64(unit)]) * size, size)


@inline
def read_word(inputs: Inputs, word: int, copies: np.ndarray, place: int, width: int) -> tuple[float, float]:
    """Put the word's vector at `place`, and again `width` further on. Return its number of units and their mean lock."""
    size = inputs.words.shape[1]
    first, last = _span(inputs, word)
    units, locks = np.float32(1 + last - first), _lock(inputs.word_locks, word)
    for unit in range(first, last):
        locks += _lock(inputs.ngram_locks, inputs.buckets[np.uint64(unit)])
    share = np.float32(1) / units
    for k in range(0, size, LANES):
        vector = load_first(inputs.words, word * size, k, size - k)
        for unit in range(first, last):
            vector = vector + load_first(inputs.ngrams, np.int64(inputs.buckets[np.uint64(unit)]) * size, k, size - k)
        store(copies, (place, place + width), k, vector * share)
    return units, locks * share


@inline
def write_word(inputs: Inputs, word: int, copies: np.ndarray, place: int, width: int, gain: float) -> None:
    """Give each unit, times its lock, the whole error that the copy has gathered since `read_word`."""
    if gain == 0:
        return
    size = inputs.words.shape[1]
    first, last = _span(inputs, word)
    table, row, lock = inputs.words, word, _lock(inputs.word_locks, word)
    for unit in range(first, last + 1):
        for k in range(0, size, LANES):
            change = load(copies, place, k) - load(copies, place + width, k)
            moved = fma(change, lock / gain, load_first(table, row * size, k, size - k))
            store_first(table, row * size, k, moved, size - k)
        if unit < last:
            table, row = inputs.ngrams, np.int64(inputs.buckets[np.uint64(unit)])
            lock = _lock(inputs.ngram_locks, row)
