"""A model's current arrays as an Embedding. Nothing here changes the model, so it is safe during training."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.settings import Settings
from w2vtui.vectors.embedding import Embedding


class ModelView:
    """Reads one of our models, a gensim model or KeyedVectors. What depends only on the vocabulary is read once."""

    def __init__(self, model: Any) -> None:
        self.model, self.wv = model, getattr(model, "wv", model)
        self.words = [str(word) for word in self.wv.index_to_key]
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
                tables["context"] = model.syn1neg
            if model.hs:
                tables |= {"nodes": model.syn1, **self.paths}
        if model is not wv:
            settings: Settings | None = Settings.of(model)
        else:
            settings = self.units and Settings(model="fasttext", min_n=wv.min_n, max_n=wv.max_n, bucket=wv.bucket)
        return Embedding(self.words, vectors, wv.expandos.get("count"), settings, tables)


def flatten(rows: Sequence[np.ndarray], dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """Ragged rows as (starts, values)."""
    starts = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=starts[1:])
    return starts, np.concatenate([np.empty(0, dtype), *rows], dtype=dtype, casting="unsafe")


def huffman_paths(wv: Any) -> dict[str, np.ndarray]:
    starts, nodes = flatten(wv.expandos["point"], np.int32)
    return {"path_starts": starts, "path_nodes": nodes, "path_codes": flatten(wv.expandos["code"], np.uint8)[1]}


def compose(whole_words: np.ndarray, ngrams: np.ndarray, starts: np.ndarray, buckets: np.ndarray) -> np.ndarray:
    """FastText's word vectors: the mean of each word's own row and its n-grams' rows."""
    from w2vtui_kernels.subwords import add_ngrams

    fits = len(starts) == len(whole_words) + 1 and whole_words.shape[1:] == ngrams.shape[1:]
    if not fits or (len(buckets) and buckets.max() >= len(ngrams)):
        raise InputError("The FastText model is damaged: its n-gram table does not fit its words.")
    vectors = np.array(whole_words, np.float32, order="C")
    add_ngrams(vectors, np.asarray(ngrams, np.float32), starts, buckets)
    vectors /= (np.diff(starts) + 1).astype(np.float32)[:, None]
    return vectors


def locks(wv: Any) -> dict[str, np.ndarray]:
    """The factors on updates of whole words' rows and of n-grams' rows."""
    whole = "vectors_vocab_lockf" if hasattr(wv, "bucket") else "vectors_lockf"
    names = {"locks": whole, "ngram_locks": "vectors_ngrams_lockf"}
    return {key: np.asarray(getattr(wv, name, 1), np.float32).ravel() for key, name in names.items()}
