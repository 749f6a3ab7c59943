"""Joining a corpus's collocations, such as `new york`, with no settings to choose."""

import msgspec
import numpy as np

from w2vtui.corpus.encoded import Corpus

DELIMITER = "_"

CONNECTOR_WORDS = ("a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to", "with")
"""These may stand inside a phrase, as in `bank_of_england`, and never at its ends."""
LEAST_COUNT = 5
THRESHOLD = 0.5
"""Of normalised pointwise mutual information, which means the same in a corpus of any size."""
COMMON = 0.002
COMMON_THRESHOLD = 0.7
"""Grammar alone takes `did not` past THRESHOLD. So this holds where one word's share of the text is over COMMON, and
the other is mostly found without it."""
MOST_KEYS = 15_000_000
"""With more words and candidates than this, the rarest are forgotten. They take about 1 GB."""


class Collocations(msgspec.Struct, frozen=True):
    """The phrases that were found in one corpus, to be joined in any text."""

    phrases: list[str]
    """The most frequent first."""
    connector_words: list[str]

    def join(self, corpus: Corpus, cut: bool = False) -> Corpus:
        """The same sentences, with these phrases joined. To bound memory, `cut` ends each after 10,000 words."""
        from w2vtui.corpus.key_counts import KeyCounts  # these load Numba
        from w2vtui.corpus.phrasing import Joiner, PhraseText

        return Joiner(KeyCounts.of(self.phrases)).join(PhraseText(corpus, DELIMITER, set(self.connector_words), cut))


def find_collocations(corpus: Corpus, min_count: int = LEAST_COUNT) -> Collocations:
    """Pairs of words that keep each other's company, and would be frequent enough to get a vector."""
    from w2vtui.corpus.phrasing import Joiner, PhraseText

    least, words = max(LEAST_COUNT, min_count), corpus.words

    def test(first: np.ndarray, last: np.ndarray, both: np.ndarray) -> np.ndarray:
        first, last, both = first / words, last / words, both / words
        may_be_grammar = (np.maximum(first, last) > COMMON) & (2 * both < np.minimum(first, last))
        return np.log(both / (first * last)) > np.where(may_be_grammar, COMMON_THRESHOLD, THRESHOLD) * -np.log(both)

    text = PhraseText(corpus, DELIMITER, set(CONNECTOR_WORDS))
    table = text.count(MOST_KEYS)[0]
    joined = np.zeros(len(table), np.int64)  # fewer than a pair's count, where pairs overlap
    for matches in Joiner(table, least, test).matches(text, table.rows(text.tokens)):
        np.add.at(joined, matches.rows, 1)
    rows = np.flatnonzero(joined >= least)
    return Collocations(table.keys(rows[np.argsort(-joined[rows], kind="stable")]), list(CONNECTOR_WORDS))
