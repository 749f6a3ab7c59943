"""Why two words are close: the contexts that both have more often than chance would give."""

from typing import Literal, NamedTuple

import numpy as np

from w2vtui.analysis.concordance import windows
from w2vtui.analysis.contexts import predicted, without
from w2vtui.analysis.lookup import row_of
from w2vtui.analysis.neighbours import highest, query_cosines
from w2vtui.errors import InputError
from w2vtui.vectors.distributions import frequencies, kept_frequencies
from w2vtui.vectors.embedding import Embedding

PRIOR = 0.5
"""Added to each count and to its expected count, so that one meeting with a rare word proves little."""
LEAST_RATIO = 1.5
"""A shared context is at least this many times as common around each word as elsewhere."""
PREDICTED_CONTEXTS = 1000
"""The model's predictions weigh as much as this many counted contexts."""
MOST = 50


class Shared(NamedTuple):
    word: str
    tie: float
    """The geometric mean of its smoothed PMI with each of the two words. For a neighbour, the lower cosine."""
    first: float
    second: float


class Reasons(NamedTuple):
    basis: Literal["text", "model", "vectors"]
    """What `first` and `second` are: counts of uses, predicted shares, or the cosines of common neighbours."""
    shared: list[Shared]
    """The strongest tie first. The two words themselves are left out."""


def counted_reasons(embedding: Embedding, first: str, second: str) -> Reasons | None:
    """From the run's text. None if there is no text, or if the words share no context in it."""
    one, other = row_of(embedding, first), row_of(embedding, second)
    if embedding.text is None or one is None or other is None:
        return None
    counts = np.array([_uses_with(embedding, row) for row in (one, other)])
    expected = counts.sum(axis=1, keepdims=True) * frequencies(embedding)
    counts[:, [one, other]] = 0
    shared = _strongest(embedding, _ties(counts, expected), counts)
    return Reasons("text", shared) if shared else None


def _uses_with(embedding: Embedding, row: int) -> np.ndarray:
    """For each word, how many of this word's uses have it in their window."""
    ids = np.sort(np.concatenate(windows(embedding, row)[1]).T)
    return np.bincount(ids[np.diff(ids, prepend=-1) > 0], minlength=len(embedding.words))


def predicted_reasons(embedding: Embedding, first: str, second: str) -> Reasons:
    """From what the model predicts around each word. Vectors that cannot predict give the words near to both."""
    own = [row for word in (first, second) if (row := row_of(embedding, word)) is not None]
    try:
        shares = np.array([without(predicted(embedding, word), own) for word in (first, second)])
        usual = without(kept_frequencies(embedding), own)
    except InputError:
        cosines = np.array([query_cosines(embedding, word) for word in (first, second)])
        return Reasons("vectors", _strongest(embedding, cosines.min(axis=0), cosines))
    ties = _ties(shares * PREDICTED_CONTEXTS, usual * PREDICTED_CONTEXTS)
    return Reasons("model", _strongest(embedding, ties, shares))


def _ties(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    ratios, ties = (counts + PRIOR) / (expected + PRIOR), np.zeros(counts.shape[1])
    both = (ratios >= LEAST_RATIO).all(axis=0)
    ties[both] = np.sqrt(np.log(ratios[:, both]).prod(axis=0))
    return ties


def _strongest(embedding: Embedding, ties: np.ndarray, values: np.ndarray) -> list[Shared]:
    tied = np.flatnonzero(ties > 0)
    rows = tied[highest(ties[tied], MOST)].tolist()
    return [Shared(embedding.words[row], float(ties[row]), *values[:, row].tolist()) for row in rows]
