"""Skip-gram with the exact full softmax, in gensim's idiom."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.models.counts.model import CountModel, scatter
from w2vtui.models.counts.pairs_job import PairsJob
from w2vtui.models.counts.softmax_job import CountsJob, SoftmaxJob, exact_loss
from w2vtui.models.inputs import Reader
from w2vtui.models.vocabulary import TrimRule
from w2vtui.training.loop import reports_errors

MOST_WORDS = 250_000
SAMPLED_FROM = 100_000
"""A corpus of fewer words cannot spare any, and is not subsampled unless that is asked for."""


class SoftmaxSkipGram(CountModel):
    """Minimises -log P(context | centre), where P is a softmax over the whole vocabulary.

    method="counts" takes the exact gradient from the count matrix, with Adam and a context bias; `wv` holds u + v.
    method="pairs" is plain SGD pair by pair, for small corpora; it has no bias, and `wv` holds u.

    The rate falls from `alpha` to `min_alpha`: make them equal for a constant one. `alpha`, `weighting` and `sample`
    default to what suits the method. Counts of more than `memory` bytes go to disk. The other arguments are those of
    gensim's Word2Vec.
    """

    kind = "softmax"
    extras = 1
    method: str
    min_alpha: float
    entropy_floor = math.nan
    """H(c|o) of the counts last trained on: no model's loss is lower."""
    frequency_loss = math.nan
    """H(c) of the same: the loss of a model that knows only frequencies."""
    automatic_sample: float | None = None
    """The value of `sample`, if it was chosen from the corpus. It is chosen again for each new vocabulary."""

    @reports_errors
    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: Any = None,
        vector_size: int = 100,
        *,
        method: str = "counts",
        alpha: float | None = None,
        min_alpha: float = 0.0001,
        window: int = 5,
        weighting: str | None = None,
        epochs: int = 15,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        max_final_vocab: int | None = None,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        sample: float | None = None,
        seed: int = 1,
        workers: int = 3,
        memory: int | None = None,
        callbacks: Iterable[Any] = (),
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "__class__")}
        defaults = _defaults(method, vector_size)
        super().__init__(**given | {name: value for name, value in defaults.items() if given[name] is None})

    @property
    def context_bias(self) -> np.ndarray:
        """All zero under the method "pairs"."""
        return self._columns("context_rows", self.vector_size)

    @property
    def perplexities(self) -> list[float]:
        """For each of `losses`, the number of equally likely words that would leave a guesser as unsure."""
        return np.exp(self.losses).tolist()

    def tables(self) -> dict[str, np.ndarray]:
        return super().tables() | ({"context_bias": self.context_bias} if self.method == "counts" else {})

    def _summed_tables(self) -> list[np.ndarray]:
        return super()._summed_tables() if self.method == "counts" else [self.centre_rows]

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

    def corpus_loss(self, corpus_iterable: Any = None, corpus_file: Any = None) -> float:
        """The exact mean loss per pair of the vectors as they stand, on any corpus, counted as for training."""
        self._require_words()
        corpus = Reader().store(corpus_iterable, corpus_file, self.workers).corpus
        self._check()
        return exact_loss(self, self._count(corpus))

    def _job_class(self) -> type[SoftmaxJob]:
        return CountsJob if self.method == "counts" else PairsJob

    def _fill(self, centre: np.ndarray, context: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> None:
        size, counts = self.vector_size, self.wv.expandos["count"]
        if self.method == "pairs":
            scatter(centre, size, 1 / size, random)
            return
        for table in (centre, context):
            scatter(table, size, 0.2, random)
        centre[:, size], context[:, size] = 1, np.log(np.maximum(counts[rows], 0.1) / max(counts.mean(), 0.1))

    def _choose_sample(self, word_counts: np.ndarray) -> None:
        automatic = self.sample in (None, self.automatic_sample)
        super()._choose_sample(word_counts)
        self.automatic_sample = self.sample if automatic else None

    def sample_for(self, word_counts: np.ndarray) -> float:
        if self.sample is not None and self.sample != self.automatic_sample:
            return self.sample
        if self.method == "pairs" or word_counts.sum() < SAMPLED_FROM:
            return 0.0
        return max(2e-4, round(1000 / int(word_counts.sum()), 4))  # words with up to about 2,600 uses keep them all

    def _check_vocabulary(self, words: int) -> None:
        if words > MOST_WORDS:
            raise InputError(
                f"The vocabulary has {words:,} words, and full softmax takes {MOST_WORDS:,} at most: its time grows "
                "with the square of that. Keep the commonest with --max-final-vocab (max_final_vocab), such as 50000."
            )


def _defaults(method: str, vector_size: int) -> dict[str, Any]:
    if method == "pairs":
        return {"alpha": 0.05, "weighting": "flat"}
    if method == "counts":  # Adam moves each coordinate by about the rate, so a longer vector needs a lower one
        return {"alpha": round(2 / math.sqrt(max(100, vector_size)), 3), "weighting": "linear"}
    raise InputError(f"method must be counts or pairs, not {method!r}.")
