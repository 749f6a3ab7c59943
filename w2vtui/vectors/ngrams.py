"""FastText's character n-grams, and the word vectors that are made from them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from gensim.models.fasttext import FastTextKeyedVectors


def ngrams(word: str, min_n: int, max_n: int) -> list[str]:
    """FastText's n-grams of a word between `<` and `>`, the shortest first."""
    marked = f"<{word}>"
    spans = ((start, n) for n in range(max(min_n, 1), max_n + 1) for start in range(len(marked) - n + 1))
    return [marked[start : start + n] for start, n in spans if n > 1 or 0 < start < len(marked) - 1]


def ngram_bucket(ngram: str, buckets: int) -> int:
    """FastText's hash: 32-bit FNV-1a over bytes that it takes as signed."""
    value = 0x811C9DC5
    for byte in memoryview(ngram.encode(errors="replace")).cast("b"):
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return value % buckets


def ngram_rows(embedding: Embedding, word: str) -> tuple[list[str], np.ndarray]:
    """A FastText word's n-grams and their rows of the `ngrams` table: -1 for a bucket that was not kept."""
    layout, kept = embedding.ngram_layout, embedding.tables.ngram_buckets
    if not (word and layout and embedding.tables.has_ngrams):
        return [], np.empty(0, np.int64)
    units = ngrams(word, layout.min_n, layout.max_n)
    buckets = np.array([ngram_bucket(unit, layout.bucket) for unit in units], np.int64)
    if kept is None:
        return units, buckets
    places = np.minimum(np.searchsorted(kept, buckets.astype(kept.dtype)), len(kept) - 1)
    return units, np.where(kept[places] == buckets, places, -1)


def ngram_vectors(embedding: Embedding, word: str) -> tuple[list[str], np.ndarray]:
    """A word's n-grams and a vector for each; zeros for a bucket that was not kept."""
    units, rows = ngram_rows(embedding, word)
    return units, embedding.tables.ngrams[rows] * (rows >= 0)[:, None]


def flatten(rows: Sequence[np.ndarray], dtype: type = np.uint32) -> tuple[np.ndarray, np.ndarray]:
    """Ragged rows as (starts, values)."""
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    return starts, np.concatenate([np.empty(0, dtype), *rows], dtype=dtype, casting="unsafe")


def buckets_of(wv: "FastTextKeyedVectors", rows: Iterable[int] | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The buckets of these words, or of all, as (starts, buckets)."""
    return flatten(wv.buckets_word if rows is None else [wv.buckets_word[row] for row in rows])


def check_buckets(starts: np.ndarray, buckets: np.ndarray, words: int, rows: int, same_width: bool = True) -> None:
    if not same_width or len(starts) != words + 1 or (len(buckets) and buckets.max() >= rows):
        raise InputError("The FastText model is damaged: its n-gram table does not fit its words.")


def compose(whole_words: np.ndarray, ngrams: np.ndarray, starts: np.ndarray, buckets: np.ndarray) -> np.ndarray:
    """FastText's word vectors: the mean of each word's own row and its n-grams' rows."""
    from w2vtui_kernels.text.subwords import add_ngrams

    check_buckets(starts, buckets, len(whole_words), len(ngrams), whole_words.shape[1:] == ngrams.shape[1:])
    vectors = np.array(whole_words, np.float32, order="C")
    add_ngrams(vectors, np.asarray(ngrams, np.float32), starts, buckets)
    vectors /= (np.diff(starts) + 1).astype(np.float32)[:, None]
    return vectors


def word_vectors(wv: "FastTextKeyedVectors") -> np.ndarray:
    """What `wv.vectors` should be. gensim's own `adjust_vectors` takes seconds."""
    return compose(wv.vectors_vocab, wv.vectors_ngrams, *buckets_of(wv)) if wv.bucket else wv.vectors_vocab


def set_word_vectors(wv: "FastTextKeyedVectors", rows: np.ndarray, vectors: np.ndarray) -> None:
    """Give these words these vectors: a word's own row takes up whatever its n-grams lack."""
    if wv.bucket:
        starts, buckets = buckets_of(wv, rows)
        from_ngrams = compose(np.zeros_like(vectors), wv.vectors_ngrams, starts, buckets)
        vectors = (vectors - from_ngrams) * (np.diff(starts) + 1)[:, None]
    wv.vectors_vocab[rows] = vectors
