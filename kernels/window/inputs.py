"""The input side of a window: private, aligned copies of its words' vectors.

A word is read as it enters the window, and its change is added back as it leaves. So FastText composes a word once for
all of its pairs, and threads seldom write to the same row. A word that stands in the window twice has one copy.
"""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import (
    LANES,
    fma,
    load,
    load_within,
    padded,
    prefetch_row,
    rolled,
    store,
    store_within,
    tile,
    times,
)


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
def _bucket(inputs: Inputs, unit: int) -> int:
    return np.int64(inputs.buckets[np.uint64(unit)])


@inline
def _lock(locks: np.ndarray, row: int) -> float:
    return locks[0] if len(locks) == 1 else locks[np.uint64(row) % np.uint64(len(locks))]


@inline
def fetch_word(inputs: Inputs, word: int, size: int) -> None:
    prefetch_row(inputs.words, word * size, size)
    first, last = _span(inputs, word)
    for unit in range(first, last):
        rolled()
        prefetch_row(inputs.ngrams, _bucket(inputs, unit) * size, size)


@inline
def read_word(inputs: Inputs, word: int, copies: np.ndarray, place: int, size: int) -> tuple[float, float]:
    """Put the word's vector at `place`, twice in a row. Return its number of units, and their mean lock."""
    first, last = _span(inputs, word)
    units, locks, share = np.float32(1 + last - first), _lock(inputs.word_locks, word), np.float32(1)
    if last > first:
        share /= units
        if len(inputs.ngram_locks) == 1:
            locks += (units - np.float32(1)) * inputs.ngram_locks[0]
        else:
            for unit in range(first, last):
                rolled()
                locks += _lock(inputs.ngram_locks, _bucket(inputs, unit))
    for start in range(0, size, LANES * len(tile(size, 0))):
        ks = tile(size, start)
        vector = load_within(inputs.words, word * size, ks, size)
        for unit in range(first, last):
            rolled()
            vector = fma(1.0, load_within(inputs.ngrams, _bucket(inputs, unit) * size, ks, size), vector)
        vector = times(vector, share)
        store(copies, place, ks, vector)
        store(copies, place + padded(size), ks, vector)
    return units, locks * share


@inline
def write_word(inputs: Inputs, word: int, copies: np.ndarray, place: int, size: int, gain: float) -> None:
    """Give each unit, times its lock, the whole error that the copy has gathered since `read_word`."""
    if gain == 0:
        return
    first, last = _span(inputs, word)
    scale = np.float32(1) / gain
    for start in range(0, size, LANES * len(tile(size, 0))):
        ks = tile(size, start)
        error = times(fma(-1.0, load(copies, place + padded(size), ks), load(copies, place, ks)), scale)
        moved = fma(error, _lock(inputs.word_locks, word), load_within(inputs.words, word * size, ks, size))
        store_within(inputs.words, word * size, ks, size, moved)
        for unit in range(first, last):
            rolled()
            row = _bucket(inputs, unit)
            moved = fma(error, _lock(inputs.ngram_locks, row), load_within(inputs.ngrams, row * size, ks, size))
            store_within(inputs.ngrams, row * size, ks, size, moved)
