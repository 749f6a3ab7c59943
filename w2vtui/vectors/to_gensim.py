"""An Embedding as a stock gensim object."""

from typing import TYPE_CHECKING, Any

import numpy as np

from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from gensim.models import KeyedVectors


def keyed_vectors(embedding: Embedding) -> "KeyedVectors":
    """It shares the embedding's arrays. Unknown counts fall by one a row, as in gensim's own readers."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import FastTextKeyedVectors

    count, size = embedding.vectors.shape
    tables, settings = embedding.tables, embedding.settings
    wv = KeyedVectors(size)
    if settings and has_all_ngrams(embedding):
        wv = FastTextKeyedVectors(size, settings.min_n, settings.max_n, len(tables["ngrams"]))
        wv.vectors_vocab, wv.vectors_ngrams = np.asarray(tables["whole_words"]), np.asarray(tables["ngrams"])
    wv.index_to_key, wv.next_index = list(embedding.keys or embedding.words), count
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    wv.vectors = np.ascontiguousarray(embedding.vectors)
    wv.expandos["count"] = np.arange(count, 0, -1) if embedding.counts is None else np.array(embedding.counts)
    if isinstance(wv, FastTextKeyedVectors):
        wv.recalc_char_ngram_buckets()
    return wv


def make_cum_table(model: Any, domain: int = 2**31 - 1) -> None:
    """gensim's table for drawing noise words. One that has no count is never drawn."""
    model.wv.allocate_vecattrs()
    counts = model.wv.expandos.get("count", np.zeros(0)).astype(np.float64)
    running = np.cumsum(np.power(counts, float(model.ns_exponent), out=np.zeros_like(counts), where=counts > 0))
    model.cum_table = np.round(running / (running.max(initial=0) or 1) * domain).astype(np.uint32)


def has_all_ngrams(embedding: Embedding) -> bool:
    return {"whole_words", "ngrams"} <= embedding.tables.keys() and "ngram_buckets" not in embedding.tables
