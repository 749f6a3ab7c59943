"""Settings chosen from a corpus. Each model's figures are in its spec. `choose` loads neither gensim nor Numba."""

import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.tokens import BASKETS, ITEM_MODES
from w2vtui.errors import InputError
from w2vtui.specs.items import item_settings
from w2vtui.specs.rules import SAMPLES, Choice, CorpusStatistics
from w2vtui.specs.settings import Settings, spec_named
from w2vtui.specs.window import model_for
from w2vtui.vectors.distributions import keep_chances, lowest_kept_count


def suggest(
    corpus: str | os.PathLike[str] | Iterable[Iterable[Hashable]], model: str | None = None, **settings: Any
) -> dict[str, Any]:
    """Keyword arguments for the model's class, with the rate, epochs, subsampling and window that suit the corpus.

    `corpus` is a Corpus, lists of tokens, or a file as `read_corpus` reads it. `model` is as on the command line, and
    so skip-gram by default. Any other settings are kept as they are given, and the rest are chosen to go with them.
    """
    given = spec_named(model or model_for(settings.get("sg")))(**settings)
    given.check()
    if isinstance(corpus, Corpus) and corpus.mode in ITEM_MODES:
        return given.replace(**item_settings(given, corpus.words, baskets=corpus.mode == BASKETS)).arguments()
    return given.replace(**choose(given, _counts(corpus))).arguments()


def choose(settings: Settings, counts: np.ndarray) -> Choice:
    """Values for settings that were not given, for a text whose distinct words have these counts."""
    return settings.for_text(statistics(counts[vocabulary_of(counts, settings.min_count, settings.max_final_vocab)]))


def statistics(counts: np.ndarray) -> CorpusStatistics:
    """Of a vocabulary whose words have these counts."""
    words = int(counts.sum())
    kept = {sample: float(counts @ keep_chances(counts, sample)) / max(1, words) for sample in SAMPLES}
    return CorpusStatistics(words, kept, int(counts.max(initial=0)) / max(1, words))


def vocabulary_of(counts: np.ndarray, min_count: int, max_final_vocab: int | None) -> np.ndarray:
    """The places of the words that a model would keep, the most frequent first."""
    order = np.argsort(-counts, kind="stable")
    return order[counts[order] >= lowest_kept_count(counts, min_count, max_final_vocab)]


def _counts(corpus: str | os.PathLike[str] | Iterable[Iterable[Hashable]]) -> np.ndarray:
    if isinstance(corpus, str | os.PathLike):
        from w2vtui.corpus.reading import read_corpus  # loads Numba

        corpus = read_corpus(corpus)
    if isinstance(corpus, Corpus):
        return corpus.counts
    if isinstance(corpus, Iterator):
        raise InputError("An iterator would be used up before training. Pass Corpus.from_sentences(it) to both.")
    from w2vtui.models.inputs import check_sentence  # loads gensim

    counts: Counter[Hashable] = Counter()
    for number, sentence in enumerate(corpus, 1):
        check_sentence(number, sentence)
        counts.update(iter(sentence))
    return np.fromiter(counts.values(), np.int64)
