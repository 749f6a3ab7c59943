"""Starting a model from vectors that were trained elsewhere."""

from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.vectors.from_model import compose, flatten


def warm_start(model: Any, vectors: Any, freeze: bool = False) -> int:
    """Give the model's words the values that the KeyedVectors `vectors` has for them, and return how many there are.

    The model is any of ours or gensim's, after `build_vocab`. With `freeze`, training leaves those vectors as they are;
    in FastText that freezes their n-grams too.
    """
    wv = model.wv
    if vectors.vector_size != wv.vector_size:
        raise InputError(
            f"The starting vectors have {vectors.vector_size} dimensions and the model has {wv.vector_size}. "
            f"Set vector_size (--vector-size) to {vectors.vector_size}."
        )
    rows = np.array([row for row, word in enumerate(wv.index_to_key) if word in vectors.key_to_index], np.int64)
    values = np.asarray(vectors.vectors[[vectors.key_to_index[wv.index_to_key[row]] for row in rows]], np.float32)
    usable = np.isfinite(values).all(axis=1)
    rows, values = rows[usable], values[usable]
    if not len(rows):
        raise InputError("The starting vectors have none of the corpus's words. Check letter case and --tokens.")
    if hasattr(model, "start_from"):
        model.start_from(rows, values, freeze)
    elif hasattr(wv, "bucket"):
        _start_fasttext(wv, rows, values, freeze)
    else:
        wv.vectors[rows] = values
        if freeze:
            wv.vectors_lockf = _locked(wv.vectors_lockf, len(wv), rows)
    wv.norms = None
    return len(rows)


def _start_fasttext(wv: Any, rows: np.ndarray, values: np.ndarray, freeze: bool) -> None:
    """A word's own row takes up whatever its n-grams lack."""
    starts, buckets = flatten([wv.buckets_word[row] for row in rows], np.uint32)
    from_ngrams = compose(np.zeros_like(values), wv.vectors_ngrams, starts, buckets)
    wv.vectors_vocab[rows] = (values - from_ngrams) * (np.diff(starts) + 1)[:, None]
    wv.vectors[rows] = values
    if freeze:
        wv.vectors_vocab_lockf = _locked(wv.vectors_vocab_lockf, len(wv), rows)
        wv.vectors_ngrams_lockf = _locked(wv.vectors_ngrams_lockf, max(1, wv.bucket), buckets)


def _locked(locks: np.ndarray, length: int, rows: np.ndarray) -> np.ndarray:
    locks = np.resize(locks, length).astype(np.float32)
    locks[rows] = 0
    return locks
