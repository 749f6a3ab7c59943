"""What a spec needs in order to choose settings from a corpus: the corpus's statistics, and a table by size."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

CHOSEN = ("alpha", "epochs", "sample", "window")
SAMPLES = (1e-5, 2e-5, 3e-5, 5e-5, 1e-4, 2e-4, 3e-4, 5e-4, 1e-3, 2e-3, 3e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2)
"""The values of `sample` that a rule chooses among."""
TINY_CORPUS = 200
"""A corpus of fewer words has none to spare for subsampling."""
REPETITIVE = 0.25
"""A word with a larger share of a text fills its windows, and the sum of its steps overshoots at a high rate."""

Choice = dict[str, int | float]
"""Settings by name."""


class CorpusStatistics(NamedTuple):
    words: int
    """How often the vocabulary's words occur in all."""
    kept: Mapping[float, float]
    """For each of SAMPLES, the share of those that subsampling leaves."""
    commonest: float
    """The share of them that the most frequent word has."""

    def sample_keeping(self, share: float) -> float:
        """The lowest `sample` that leaves this share. So a language or a small vocabulary gets its own threshold."""
        if self.words < TINY_CORPUS or share >= 1:
            return 0.0
        return min((sample for sample, kept in self.kept.items() if kept >= share), default=0.0)


class Tuned(NamedTuple):
    """What suits a model on a text of some size."""

    words: float
    alpha: float
    epochs: float
    window: float
    kept: float
    """The share of the text that subsampling should leave."""


def interpolate(table: Sequence[Tuned], corpus: CorpusStatistics) -> Choice:
    """Each setting goes as a power of the corpus's size between two rows, and is level beyond the table's ends."""
    words = min(max(corpus.words, table[0].words), table[-1].words)
    low, high = next(rows for rows in pairwise(table) if words <= rows[1].words)
    along = math.log(words / low.words) / math.log(high.words / low.words)
    row = Tuned(*(first ** (1 - along) * second**along for first, second in zip(low, high, strict=True)))
    values = round(row.alpha, 3), round(row.epochs), corpus.sample_keeping(row.kept), round(row.window)
    return dict(zip(CHOSEN, values, strict=True))
