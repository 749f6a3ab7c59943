"""An Embedding as a stock gensim object."""

from typing import TYPE_CHECKING

import numpy as np

from w2vtui.vectors.distributions import noise_weights
from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from gensim.models import KeyedVectors, Word2Vec


def keyed_vectors(embedding: Embedding) -> "KeyedVectors":
    """It shares the embedding's arrays. Unknown counts fall by one a row, as in gensim's own readers."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import FastTextKeyedVectors

    count, size = embedding.vectors.shape
    tables, layout = embedding.tables, embedding.ngram_layout
    wv = KeyedVectors(size)
    if layout and tables.has_all_ngrams:
        wv = FastTextKeyedVectors(size, *layout)
        wv.vectors_vocab, wv.vectors_ngrams = np.asarray(tables.whole_words), np.asarray(tables.ngrams)
    wv.index_to_key, wv.next_index = list(embedding.keys or embedding.words), count
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    wv.vectors = np.ascontiguousarray(embedding.vectors)
    wv.expandos["count"] = np.arange(count, 0, -1) if embedding.counts is None else np.array(embedding.counts)
    if isinstance(wv, FastTextKeyedVectors):
        wv.recalc_char_ngram_buckets()
    return wv


def make_cum_table(model: "Word2Vec", domain: int = 2**31 - 1) -> None:
    """gensim's table for drawing noise words. One that has no count is never drawn."""
    model.wv.allocate_vecattrs()
    running = np.cumsum(noise_weights(model.wv.expandos.get("count", np.zeros(0)), model.ns_exponent))
    model.cum_table = np.round(running / (running.max(initial=0) or 1) * domain).astype(np.uint32)
