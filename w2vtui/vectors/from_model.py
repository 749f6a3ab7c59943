"""A model's current arrays as an Embedding. Nothing here changes the model, so it is safe during training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.specs.settings import Settings
from w2vtui.vectors.embedding import Embedding, spelled


class ModelView:
    """Reads one of our models, a gensim model or KeyedVectors. What depends only on the vocabulary is read once.

    Words that were added to a gensim model by hand have no count and no rows in its other tables. They get zeros.
    """

    def __init__(self, model: Any) -> None:
        if hasattr(model, "_follow_wv"):
            model._follow_wv()
        self.model, self.wv = model, getattr(model, "wv", model)
        self.words, self.keys = spelled(self.wv.index_to_key)
        self.counts = word_counts(self.wv)
        self.paths = huffman_paths(self.wv) if getattr(model, "hs", 0) else {}
        self.units = flatten(self.wv.buckets_word, np.uint32) if getattr(self.wv, "bucket", 0) else None

    def embedding(self) -> Embedding:
        """Its arrays are the model's own wherever no arithmetic is needed: copy them to keep them."""
        model, wv = self.model, self.wv
        tables: dict[str, np.ndarray] = {}
        vectors = wv.vectors
        if hasattr(model, "tables"):
            tables, vectors = model.tables(), model.current_vectors()
        elif self.units is not None:
            vectors = compose(wv.vectors_vocab, wv.vectors_ngrams, *self.units)
            tables = {"whole_words": wv.vectors_vocab, "ngrams": wv.vectors_ngrams}
        if hasattr(model, "sg"):
            tables["centre"] = vectors
            tables |= {name: rows for name, rows in locks(wv).items() if (rows != 1).any()}
            if model.negative:
                tables["context"] = padded(model.syn1neg, len(vectors))
            if model.hs:
                tables |= {"nodes": padded(model.syn1, len(vectors)), **self.paths}
        if model is not wv:
            settings: Settings | None = Settings.of(model)
        else:
            settings = self.units and Settings(model="fasttext", min_n=wv.min_n, max_n=wv.max_n, bucket=wv.bucket)
        return Embedding(self.words, vectors, self.counts, settings, tables, keys=self.keys)


def word_counts(wv: Any) -> np.ndarray | None:
    return padded(wv.expandos["count"], len(wv)) if "count" in wv.expandos else None


def padded(table: np.ndarray, rows: int) -> np.ndarray:
    missing = rows - len(table)
    return np.concatenate([table, np.zeros((missing, *table.shape[1:]), table.dtype)]) if missing > 0 else table


def flatten(rows: Sequence[np.ndarray], dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """Ragged rows as (starts, values)."""
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    return starts, np.concatenate([np.empty(0, dtype), *rows], dtype=dtype, casting="unsafe")


def huffman_paths(wv: Any) -> dict[str, np.ndarray]:
    """A word that was added by hand has an empty path."""
    points, codes = (
        [np.zeros(0) if type(path) is int else path for path in padded(wv.expandos[name], len(wv)).tolist()]
        for name in ("point", "code")
    )
    (starts, nodes), (code_starts, turns) = flatten(points, np.int32), flatten(codes, np.uint8)
    if not np.array_equal(starts, code_starts):
        raise InputError("The model is damaged: its Huffman codes do not fit their paths.")
    return {"path_starts": starts, "path_nodes": nodes, "path_codes": turns}


def compose(whole_words: np.ndarray, ngrams: np.ndarray, starts: np.ndarray, buckets: np.ndarray) -> np.ndarray:
    """FastText's word vectors: the mean of each word's own row and its n-grams' rows."""
    from w2vtui_kernels.text.subwords import add_ngrams

    fits = len(starts) == len(whole_words) + 1 and whole_words.shape[1:] == ngrams.shape[1:]
    if not fits or (len(buckets) and buckets.max() >= len(ngrams)):
        raise InputError("The FastText model is damaged: its n-gram table does not fit its words.")
    vectors = np.array(whole_words, np.float32, order="C")
    add_ngrams(vectors, np.asarray(ngrams, np.float32), starts, buckets)
    vectors /= (np.diff(starts) + 1).astype(np.float32)[:, None]
    return vectors


def locks(wv: Any) -> dict[str, np.ndarray]:
    """The factors on updates of whole words' rows and of n-grams' rows, each modulo its length.

    In FastText, `vectors_lockf` holds a word's own row and all of its n-grams.
    """
    words, own, ngrams = (
        np.asarray(getattr(wv, f"vectors{name}_lockf", 1), np.float32).ravel() for name in ("", "_vocab", "_ngrams")
    )
    if not all(len(factors) and np.isfinite(factors).all() for factors in (words, own, ngrams)):
        raise InputError("The locks in wv (vectors_lockf) must be one or more finite numbers.")
    if not hasattr(wv, "bucket"):
        return {"locks": words, "ngram_locks": ngrams}
    words = np.resize(words, len(wv))
    if len(held := np.flatnonzero(words != 1)):
        own, ngrams = np.resize(own, len(wv)) * words, np.resize(ngrams, max(1, wv.bucket))
        starts, buckets = flatten([wv.buckets_word[row] for row in held], np.uint32)
        np.minimum.at(ngrams, buckets, np.repeat(words[held], np.diff(starts)))
    return {"locks": own, "ngram_locks": ngrams}
