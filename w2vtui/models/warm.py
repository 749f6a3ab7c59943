"""Starting a model from vectors that were trained elsewhere."""

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.fasttext import FastTextKeyedVectors

from w2vtui.errors import InputError, notify
from w2vtui.models.base import Model
from w2vtui.models.layout import NEW, rows_of
from w2vtui.specs.settings import NgramLayout
from w2vtui.vectors.adapters import locks
from w2vtui.vectors.ngrams import buckets_of, set_word_vectors, word_vectors


def warm_start(model: Model | Word2Vec, vectors: KeyedVectors, freeze: bool = False) -> int:
    """Give the model's words the values that `vectors` has for them, and return how many there are.

    The model is any of ours or gensim's, after `build_vocab`. FastText takes the n-grams too, if they are laid out as
    its own are. With `freeze`, training leaves those vectors as they are; in FastText that freezes their n-grams too.
    """
    wv = model.wv
    if vectors.vector_size != wv.vector_size:
        raise InputError(
            f"The starting vectors have {vectors.vector_size} dimensions and the model has {wv.vector_size}. "
            f"Set vector_size (--vector-size) to {vectors.vector_size}."
        )
    origins = rows_of(wv.index_to_key, vectors.index_to_key)
    if (origins == NEW).all():  # a text file spells item numbers as strings
        origins = rows_of(list(map(str, wv.index_to_key)), list(map(str, vectors.index_to_key)))
    rows = np.flatnonzero(origins != NEW)
    values = np.asarray(vectors.vectors[origins[rows]], np.float32)
    usable = np.isfinite(values).all(axis=1)
    rows, values = rows[usable], values[usable]
    if not len(rows):
        raise InputError("The starting vectors have none of the corpus's words. Check letter case and --tokens.")
    if isinstance(model, Model):
        model._check()
    _take_ngrams(wv, vectors)
    if freeze and isinstance(wv, FastTextKeyedVectors):
        wv.vectors_vocab_lockf = _locked(wv.vectors_vocab_lockf, len(wv), rows)
        wv.vectors_ngrams_lockf = _locked(wv.vectors_ngrams_lockf, max(1, wv.bucket), buckets_of(wv, rows)[1])
    elif freeze:
        wv.vectors_lockf = _locked(locks(wv)[0], len(wv), rows)
    if isinstance(model, Model):
        model._put(rows, values)
        model._publish()
    elif isinstance(wv, FastTextKeyedVectors):
        set_word_vectors(wv, rows, values)
        wv.vectors = word_vectors(wv)
    else:
        wv.vectors[rows] = values
    wv.norms = None
    return len(rows)


def _take_ngrams(wv: KeyedVectors, source: KeyedVectors) -> None:
    if not (isinstance(source, FastTextKeyedVectors) and source.bucket):
        return
    layout = NgramLayout(source.min_n, source.max_n, source.bucket)
    if isinstance(wv, FastTextKeyedVectors) and (wv.min_n, wv.max_n, wv.bucket) == layout:
        wv.vectors_ngrams[:] = source.vectors_ngrams
    else:
        needed = ", ".join(f"{name}={value}" for name, value in layout._asdict().items())
        notify(f"The starting vectors' n-grams were left out. Only a FastText model with {needed} can take them.")


def _locked(locks: np.ndarray, length: int, rows: np.ndarray) -> np.ndarray:
    locks = np.resize(locks, length).astype(np.float32)
    locks[rows] = 0
    return locks
