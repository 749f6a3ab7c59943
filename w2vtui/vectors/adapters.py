"""One way to read any model's arrays, with an adapter for each family. Reading is safe during training."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
from gensim.models import Doc2Vec, KeyedVectors, Word2Vec
from gensim.models.fasttext import FastTextKeyedVectors
from scipy import sparse

from w2vtui.errors import InputError
from w2vtui.specs.doc2vec import Doc2VecSettings
from w2vtui.specs.settings import NgramLayout, Settings
from w2vtui.specs.window import CBOWSettings, FastTextSettings, SkipGramSettings, WindowSettings
from w2vtui.vectors.embedding import Embedding, spelled
from w2vtui.vectors.ngrams import buckets_of, check_buckets, compose, flatten
from w2vtui.vectors.tables import Tables


class Adapter:
    """For KeyedVectors alone. What depends only on the vocabulary is read once.

    Words that were added to a gensim model by hand have no count and no rows in its other tables. They get zeros.
    """

    settings: Settings | None = None

    def __init__(self, wv: KeyedVectors) -> None:
        self.wv, (self.words, self.keys) = wv, spelled(wv.index_to_key)
        self.counts = padded(wv.expandos["count"], len(wv)) if "count" in wv.expandos else None
        self.subwords = wv if isinstance(wv, FastTextKeyedVectors) and wv.bucket else None

    def embedding(self) -> Embedding:
        """Its arrays are the model's own wherever no arithmetic is needed: copy them to keep them."""
        vectors, tables, layout = self.vectors(), self.fixed_tables(), None
        if wv := self.subwords:
            tables = replace(tables, whole_words=wv.vectors_vocab, ngrams=wv.vectors_ngrams)
            layout = NgramLayout(wv.min_n, wv.max_n, wv.bucket)
        return Embedding(self.words, vectors, self.counts, self.settings, tables, keys=self.keys, bare_ngrams=layout)

    def vectors(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """These words' vectors as they stand, which in FastText `wv.vectors` may not be."""
        if not (wv := self.subwords):
            return self.wv.vectors if isinstance(rows, slice) and rows == slice(None) else self.wv.vectors[rows]
        members = self.units[rows]
        return compose(wv.vectors_vocab[rows], wv.vectors_ngrams, members.indptr, members.indices)

    def fixed_tables(self) -> Tables:
        """The tables that cost nothing to read."""
        return Tables()

    @cached_property
    def units(self) -> sparse.csr_array:
        """FastText: a row for each word, which lists the buckets of its n-grams."""
        assert self.subwords
        starts, buckets = buckets_of(self.subwords)
        check_buckets(starts, buckets, len(self.words), self.subwords.bucket)
        return sparse.csr_array((np.ones(len(buckets), bool), buckets, starts), (len(self.words), self.subwords.bucket))


class ModelAdapter(Adapter):
    """For a model, which has settings and two sides of vectors."""

    settings: Settings

    def centres(self, rows: np.ndarray) -> np.ndarray:
        """These words' u."""
        return self.vectors(rows)


class WindowAdapter(ModelAdapter):
    """For gensim's Word2Vec and its subclasses, ours among them."""

    def __init__(self, model: Word2Vec) -> None:
        super().__init__(model.wv)
        self.model, self.settings = model, window_settings(model)
        self.paths = huffman_paths(model.wv) if model.hs else Tables()
        self.tags = Adapter(model.dv) if isinstance(model, Doc2Vec) else None

    def embedding(self) -> Embedding:
        embedding = super().embedding()
        words, ngrams = (factors if (factors != 1).any() else None for factors in locks(self.wv))
        tables = replace(embedding.tables, centre=embedding.vectors, locks=words, ngram_locks=ngrams)
        return replace(embedding, tables=tables, documents=self.tags.embedding() if self.tags else None)

    def fixed_tables(self) -> Tables:
        model, tables = self.model, self.paths
        if model.negative:
            tables = replace(tables, context=padded(model.syn1neg, len(self.words)))
        return replace(tables, nodes=padded(model.syn1, len(self.words))) if model.hs else tables


class Adaptable(ABC):
    """A model that brings its own adapter."""

    @abstractmethod
    def _adapter(self) -> ModelAdapter: ...


def model_adapter(model: object) -> ModelAdapter:
    if isinstance(model, Adaptable):
        return model._adapter()
    if isinstance(model, Word2Vec):
        return WindowAdapter(model)
    raise TypeError(f"Expected a model, an Embedding, or the path of a run or a model, not {model!r:.80}.")


def adapter(model: object) -> Adapter:
    return Adapter(model) if isinstance(model, KeyedVectors) else model_adapter(model)


def window_settings(model: Word2Vec) -> WindowSettings:
    if isinstance(model.wv, FastTextKeyedVectors):
        return FastTextSettings.of(model, model.wv)
    if not isinstance(model, Doc2Vec):
        return (SkipGramSettings if model.sg else CBOWSettings).of(model, model.wv)
    settings = Doc2VecSettings.of(model, model.wv)
    return settings.replace(window=1) if settings.untrained_words and not model.window else settings  # DBOW has none


def padded(table: np.ndarray, rows: int) -> np.ndarray:
    missing = rows - len(table)
    return np.concatenate([table, np.zeros((missing, *table.shape[1:]), table.dtype)]) if missing > 0 else table


def huffman_paths(wv: KeyedVectors, rows: np.ndarray | slice = slice(None)) -> Tables:
    """Of these words. A word that was added by hand has an empty path."""
    points, codes = (
        [np.zeros(0) if type(path) is int else path for path in padded(wv.expandos[name], len(wv))[rows].tolist()]
        for name in ("point", "code")
    )
    (starts, nodes), (code_starts, turns) = flatten(points, np.int32), flatten(codes, np.uint8)
    if not np.array_equal(starts, code_starts):
        raise InputError("The model is damaged: its Huffman codes do not fit their paths.")
    return Tables(path_starts=starts, path_nodes=nodes, path_codes=turns)


def locks(wv: KeyedVectors) -> tuple[np.ndarray, np.ndarray]:
    """The factors on updates of whole words' rows and of n-grams' rows, each modulo its length.

    In FastText, `vectors_lockf` holds a word's own row and all of its n-grams.
    """
    words, own, ngrams = (
        np.asarray(getattr(wv, f"vectors{name}_lockf", 1), np.float32).ravel() for name in ("", "_vocab", "_ngrams")
    )
    if not all(len(factors) and np.isfinite(factors).all() for factors in (words, own, ngrams)):
        raise InputError("The locks in wv (vectors_lockf) must be one or more finite numbers.")
    if not isinstance(wv, FastTextKeyedVectors):
        return words, ngrams
    words = np.resize(words, len(wv))
    if len(held := np.flatnonzero(words != 1)):
        own, ngrams = np.resize(own, len(wv)) * words, np.resize(ngrams, max(1, wv.bucket))
        starts, buckets = buckets_of(wv, held)
        np.minimum.at(ngrams, buckets, np.repeat(words[held], np.diff(starts)))
    return own, ngrams
