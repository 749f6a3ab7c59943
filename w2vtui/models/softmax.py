"""Skip-gram with the exact full softmax, in gensim's idiom."""

import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.models.counts.job import Counted, CountJob, count_corpus
from w2vtui.models.counts.model import CountModel
from w2vtui.models.counts.pairs_job import PairsJob
from w2vtui.models.counts.softmax_job import CountsJob, SoftmaxJob, exact_loss
from w2vtui.models.counts.tables import scatter
from w2vtui.models.inputs import CorpusFile, Reader, Sentences
from w2vtui.specs.softmax import SoftmaxSettings
from w2vtui.vectors.tables import Tables

MOST_WORDS = 250_000
SAMPLED_FROM = 100_000
"""A corpus of fewer words cannot spare any, and is not subsampled unless that is asked for."""


class SoftmaxSkipGram(CountModel[SoftmaxSettings]):
    """Minimises -log P(context | centre), where P is a softmax over the whole vocabulary.

    method="counts" takes the exact gradient from the count matrix, with Adam and a context bias; `wv` holds u + v.
    method="pairs" is plain SGD pair by pair, for small corpora; it has no bias, and `wv` holds u.

    The rate falls from `alpha` to `min_alpha`: make them equal for a constant one. `alpha`, `weighting` and `sample`
    default to what suits the method. It takes `sentences`, `corpus_file`, `trim_rule`, `sorted_vocab` and `callbacks`
    as gensim's Word2Vec does, and these settings:
    """

    _spec = SoftmaxSettings
    _extras = 1
    entropy_floor = math.nan
    """H(c|o) of the counts last trained on: no model's loss is lower."""
    frequency_loss = math.nan
    """H(c) of the same: the loss of a model that knows only frequencies."""
    _automatic_sample: float | None = None
    """The value of `sample`, if it was chosen from the corpus. It is chosen again for each new vocabulary."""

    @property
    def context_bias(self) -> np.ndarray:
        """All zero under the method "pairs"."""
        return self._columns("context_rows", self.vector_size)

    @property
    def perplexities(self) -> list[float]:
        """For each of `losses`, the number of equally likely words that would leave a guesser as unsure."""
        return np.exp(self.losses).tolist()

    def _tables(self) -> Tables:
        return replace(super()._tables(), context_bias=self.context_bias if self._settings.from_counts else None)

    def _summed_tables(self) -> list[np.ndarray]:
        return super()._summed_tables() if self._settings.from_counts else [self.centre_rows]

    def context_probabilities(self, centre: Hashable) -> np.ndarray:
        """P(context | centre) for each word of `wv`."""
        self._follow_wv()
        scores = (self.context_vectors @ self.centre_vectors[self.wv.get_index(centre)]).astype(np.float64)
        scores += self.context_bias
        terms = np.exp(scores - scores.max())
        return terms / terms.sum()

    def predict_context(self, centre: Hashable, topn: int = 10) -> list[tuple[Any, float]]:
        """The likeliest context words, each with its probability."""
        chances = self.context_probabilities(centre)
        return [(self.wv.index_to_key[row], float(chances[row])) for row in np.argsort(-chances, kind="stable")[:topn]]

    def corpus_loss(self, corpus_iterable: Sentences | None = None, corpus_file: CorpusFile | None = None) -> float:
        """The exact mean loss per pair of the vectors as they stand, on any corpus, counted as for training."""
        self._require_words()
        corpus = Reader().store(corpus_iterable, corpus_file, self._settings.workers).corpus
        self._check()
        return exact_loss(self, count_corpus(corpus, self.wv, self._settings, self._counted))

    def _make_job(self, counted: Counted) -> CountJob[SoftmaxSettings]:
        self.entropy_floor, self.frequency_loss = counted.counts.conditional_entropy, counted.counts.context_entropy
        return super()._make_job(counted)

    def _job_class(self) -> type[SoftmaxJob]:
        return CountsJob if self._settings.from_counts else PairsJob

    def _fill(self, centre: np.ndarray, context: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> None:
        size, counts = self.vector_size, self.wv.expandos["count"]
        if not self._settings.from_counts:
            scatter(centre, size, 1 / size, random)
            return
        for table in (centre, context):
            scatter(table, size, 0.2, random)
        centre[:, size], context[:, size] = 1, np.log(np.maximum(counts[rows], 0.1) / max(counts.mean(), 0.1))

    def _choose_sample(self, word_counts: np.ndarray) -> None:
        automatic = self.sample in (None, self._automatic_sample)
        super()._choose_sample(word_counts)
        self._automatic_sample = self.sample if automatic else None

    def _sample_for(self, word_counts: np.ndarray) -> float:
        if self.sample is not None and self.sample != self._automatic_sample:
            return self.sample
        if not self._settings.from_counts or word_counts.sum() < SAMPLED_FROM:
            return 0.0
        return max(2e-4, round(1000 / int(word_counts.sum()), 4))  # words with up to about 2,600 uses keep them all

    def _check_vocabulary(self, words: int) -> None:
        if words > MOST_WORDS:
            raise InputError(
                f"The vocabulary has {words:,} words, and full softmax takes {MOST_WORDS:,} at most: its time grows "
                "with the square of that. Keep the commonest with --max-final-vocab (max_final_vocab), such as 50000."
            )
