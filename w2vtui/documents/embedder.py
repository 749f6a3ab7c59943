"""A document's vector: a weighted mean of its words' vectors."""

from collections.abc import Iterable, Iterator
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
from w2vtui_kernels.simd import LINE, aligned
from w2vtui_kernels.text.means import weighted_means

SMOOTHING = 0.01
"""SIF's `a`: a word with this share of the text has half the weight of a rare one."""
BATCH_CHARACTERS = 1 << 24
BATCH_NUMBERS = 1 << 24
"""A batch ends when its texts reach the one, or its vectors the other."""


class Embedded(NamedTuple):
    vectors: np.ndarray
    unknown: int
    """How many of the documents have no known word. Their vectors are zero."""


class Embedder:
    """It keeps its own copy of all that it needs, so it can be pickled. No document affects another's vector."""

    def __init__(self, embedding: Embedding, tokens: str, weighting: str = "sif", normalize: bool = True) -> None:
        check_weighting(weighting)
        self._tokens, self._normalize = tokens, bool(normalize)
        self._phrases, self._index = embedding.phrases, embedding.index
        self.size: int = embedding.vectors.shape[1]
        self._vectors, alive = _padded(embedding.vectors), has_direction(embedding.vectors)
        self._vectors[~alive] = 0
        self._weights, self._common = alive.astype(np.float64), np.zeros(self._vectors.shape[1])
        if weighting == "sif":
            shares = _shares(embedding)
            self._weights *= SMOOTHING / (SMOOTHING + shares)
            # The mean of all the text that trained the words stands in for the documents' first principal component.
            self._common[:] = unit_rows((shares * self._weights).astype(np.float32)[None] @ self._vectors)[0]
        self._layout = embedding.ngram_layout if embedding.tables.has_all_ngrams else None
        self._ngrams = np.array(embedding.tables.ngrams)

    def batches(self, documents: Iterable[object]) -> Iterator[Embedded]:
        """The documents' vectors, in order. A batch is yielded before any later document is asked for."""
        documents, done, most = iter(documents), 0, BATCH_NUMBERS / self.size
        while (batch := encode(documents, self._tokens, done, most, BATCH_CHARACTERS)).documents:
            yield self._embed(batch)
            done += batch.documents

    def _embed(self, batch: Encoded) -> Embedded:
        corpus = batch.corpus
        words = corpus.tokens if {str}.issuperset(map(type, corpus.tokens)) else list(map(str, corpus.tokens))
        if self._phrases and words:
            corpus = self._phrases.join(replace(corpus, tokens=words))
            words = corpus.tokens
        assert corpus.sentences == len(batch.owners)  # the kernel checks no bounds
        rows = look_up(words, self._index).astype(np.int64)
        unseen, made = rows == UNKNOWN, self._vectors[:0]
        weights = np.where(unseen, 0, self._weights[rows.clip(0)])
        if self._layout and unseen.any():
            made = _padded(self._from_ngrams(list(compress(words, unseen)), self._layout))
            rows[unseen], weights[unseen] = ~np.arange(len(made)), has_direction(made)
        out = np.zeros((batch.documents, self.size), np.float32)
        tables = read_only(self._vectors), read_only(made), read_only(self._common)
        text, scratch = (read_only(corpus.ids), batch.owners), (aligned(1, made.shape[1])[0], np.zeros(made.shape[1]))
        found = weighted_means(*text, rows, weights, *tables, self._normalize, *scratch, out)
        return Embedded(out, len(out) - found)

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


def _padded(vectors: np.ndarray) -> np.ndarray:
    table = aligned(len(vectors), -(-vectors.shape[1] // LINE) * LINE)
    table[:, : vectors.shape[1]] = vectors
    return table


def _shares(embedding: Embedding) -> np.ndarray:
    """Each word's share of the text. Without counts, the words are taken to be in order, and to follow Zipf's law."""
    ranks, counts = np.arange(1, len(embedding.words) + 1), embedding.counts
    if counts is None or not counts.any() or np.array_equal(counts, ranks[::-1]):  # as gensim's readers make them up
        counts = 1 / ranks
    return counts / counts.sum()
