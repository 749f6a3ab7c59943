"""A document's vector: a weighted mean of its words' vectors."""

from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, get_args

import numpy as np

from w2vtui.analysis.neighbours import unit_rows
from w2vtui.corpus.sentences import UNKNOWN, look_up
from w2vtui.corpus.spill import read_only
from w2vtui.corpus.tables.fields import LONGEST_TOKEN
from w2vtui.documents.encoding import Encoded, encode
from w2vtui.documents.options import Weighting
from w2vtui.errors import InputError, notify
from w2vtui.specs.settings import NgramLayout
from w2vtui.text import plural
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import compose, flatten
from w2vtui.vectors.reading import has_direction
from w2vtui_kernels.text.means import add_words

SMOOTHING = 0.01
"""SIF's `a`: a word with this share of the text has half the weight of a rare one."""
BATCH_SIZE = 1 << 24
"""The most characters in a batch, give or take a document. A token counts as eight."""
BATCH_NUMBERS = 1 << 22
"""The most numbers in a batch's vectors."""


class Embedded(NamedTuple):
    vectors: np.ndarray
    unknown: int
    """How many of the documents have no known word. Their vectors are zero."""


class Embedder:
    """It keeps its own copy of all that it needs, so it can be pickled. No document affects another's vector."""

    def __init__(self, embedding: Embedding, tokens: str, weighting: str = "sif", normalize: bool = True) -> None:
        check_weighting(weighting)
        self._tokens, self._normalize = tokens, normalize
        self._phrases, self._index = embedding.phrases, embedding.index
        self._vectors, alive = np.array(embedding.vectors, np.float32, order="C"), has_direction(embedding.vectors)
        self._vectors[~alive] = 0
        self.size: int = self._vectors.shape[1]
        self._weights, self._common = alive.astype(np.float64), np.zeros(self.size)
        if weighting == "sif":
            shares = _shares(embedding)
            self._weights *= SMOOTHING / (SMOOTHING + shares)
            # The mean of all the text that trained the words stands in for the documents' first principal component.
            self._common = unit_rows((shares * self._weights).astype(np.float32)[None] @ self._vectors)[0]
        self._layout = embedding.ngram_layout if embedding.tables.has_all_ngrams else None
        self._ngrams = np.array(embedding.tables.ngrams)

    def batches(self, documents: Iterable[object]) -> Iterator[Embedded]:
        """The documents' vectors, in order. A batch is yielded before any later document is asked for."""
        batch: list[object] = []
        size = done = 0
        for document in documents:
            batch.append(document.copy() if type(document) is list else document)  # an iterator may reuse its list
            size += len(document) * (1 if isinstance(document, str) else 8) if isinstance(document, Sized) else 0
            if size >= BATCH_SIZE or len(batch) * self.size >= BATCH_NUMBERS:
                yield self.embed(encode(batch, self._tokens, done))
                batch, size, done = [], 0, done + len(batch)
        if batch:
            yield self.embed(encode(batch, self._tokens, done))

    def embed(self, encoded: Encoded) -> Embedded:
        corpus = encoded.corpus
        words = corpus.tokens if {str}.issuperset(map(type, corpus.tokens)) else list(map(str, corpus.tokens))
        if self._phrases and words:
            corpus = self._phrases.join(replace(corpus, tokens=words))
            words = corpus.tokens
        rows, sums = look_up(words, self._index), np.zeros((encoded.documents, self.size + 1))
        text, known = (read_only(corpus.ids), encoded.owners), rows != UNKNOWN
        add_words(*text, rows, np.where(known, self._weights[rows.clip(0)], 0), self._vectors, sums)
        if self._layout and not known.all():
            made = self._from_ngrams(list(compress(words, ~known)), self._layout)
            rows[~known] = np.arange(len(made))
            add_words(*text, rows, (~known & has_direction(made)[rows * ~known]).astype(np.float64), made, sums)
        means, weights = sums[:, :-1], sums[:, -1]
        means -= np.outer(np.einsum("nd,d->n", means, self._common), self._common)
        lengths = np.sqrt(np.einsum("nd,nd->n", means, means)) if self._normalize else weights
        means /= np.where(lengths > 0, lengths, 1)[:, None]
        return Embedded(means.astype(np.float32), int(np.count_nonzero(weights == 0)))

    def _from_ngrams(self, words: list[str], layout: NgramLayout) -> np.ndarray:
        """FastText's vectors for unseen words."""
        from gensim.models.fasttext import ft_ngram_hashes

        spelled = (word.encode(errors="replace").decode() for word in words)
        units = [ft_ngram_hashes(word, *layout) if len(word) <= LONGEST_TOKEN else [] for word in spelled]
        starts, buckets = flatten([np.array(each, np.uint32) for each in units])
        with_own_row = compose(np.zeros((len(words), self.size), np.float32), self._ngrams, starts, buckets)
        return with_own_row * (1 + 1 / np.diff(starts).clip(1)).astype(np.float32)[:, None]


def check_weighting(weighting: object) -> None:
    if weighting not in get_args(Weighting):
        raise InputError(f"weighting must be 'sif' or 'mean', not {weighting!r}.")


def note_unknown(unknown: int, documents: int) -> None:
    if unknown:
        notify(f"{unknown:,} of {plural(documents, 'document')} had no known word. Their vectors are zero.")


def _shares(embedding: Embedding) -> np.ndarray:
    """Each word's share of the text. Without counts, the words are taken to be in order, and to follow Zipf's law."""
    ranks, counts = np.arange(1, len(embedding.words) + 1), embedding.counts
    if counts is None or not counts.any() or np.array_equal(counts, ranks[::-1]):  # as gensim's readers make them up
        counts = 1 / ranks
    return counts / counts.sum()
