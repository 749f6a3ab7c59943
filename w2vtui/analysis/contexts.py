"""The words that stand near a word: as counted in the corpus, and as the model predicts."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2vtui.analysis.lookup import row_of, word_vector
from w2vtui.analysis.neighbours import highest
from w2vtui.objectives.base import objective_of
from w2vtui.specs.settings import Settings
from w2vtui.vectors.distributions import survivors
from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from scipy import sparse


class Context(NamedTuple):
    """P(word | centre). Without the corpus nothing is observed."""

    word: str
    predicted: float
    observed: float | None


@dataclass(frozen=True, eq=False)
class Observed:
    """Pairs in the corpus sample, counted as the model meets them: after subsampling, and weighted by distance."""

    matrix: "sparse.csr_array"
    totals: np.ndarray
    scale: float
    """How many times longer the corpus is than the sample."""

    def row(self, word: int) -> np.ndarray:
        return self.matrix[[word]].toarray()[0].astype(np.float64)

    def count(self, word: int, other: int) -> float:
        """X for the whole corpus: exact if the sample is all of it, and otherwise an estimate."""
        cells = slice(*self.matrix.indptr[word : word + 2])
        return float(self.matrix.data[cells][self.matrix.indices[cells] == other].sum()) * self.scale


_counting = threading.Lock()
_latest: list[tuple[np.ndarray, Settings, Observed]] = []


def observed(embedding: Embedding, purpose: str = "Counting pairs") -> Observed:
    """The latest counts are kept, since every snapshot of a run has the same text."""
    (text, settings), size = embedding.require_text(purpose), len(embedding.words)
    from w2vtui.corpus.cooccurrence import count_cooccurrences

    with _counting:
        for earlier, earlier_settings, found in _latest:
            if earlier_settings == settings and len(found.totals) == size and np.array_equal(earlier, text):
                return found
        counts = count_cooccurrences(
            text[survivors(embedding, text)], size, settings.window, settings.distance_weighting
        )
        scale = max(1.0, float(embedding.require_counts().sum() / max(np.count_nonzero(text >= 0), 1)))
        _latest[:] = [(text, settings, Observed(counts.matrix(), counts.totals, scale))]
        return _latest[0][2]


def predicted(embedding: Embedding, word: str | int) -> np.ndarray:
    """P(c | word) for every c, as the model has it. The word is typed, or a row."""
    objective = objective_of(embedding, "Predicting contexts")
    row = row_of(embedding, word) if isinstance(word, str) else word
    u = np.asarray(word_vector(embedding, str(word)) if row is None else embedding.tables.centre[row])

    def total() -> float:
        return 0 if embedding.text is None else (counts := observed(embedding)).totals[row] * counts.scale

    with np.errstate(all="ignore"):
        return objective.predicted(embedding, u, row, total)


def predicted_contexts(embedding: Embedding, word: str, limit: int = 10, *, itself: bool = True) -> list[Context]:
    """The contexts that are likeliest by the model or by the corpus, with both shares.

    A word often predicts itself far above all else. Without `itself`, the shares are of its other contexts.
    """
    model, row, seen = predicted(embedding, word), row_of(embedding, word), None
    if embedding.text is not None and row is not None and (counts := observed(embedding)).totals[row]:
        seen = counts.row(row) / counts.totals[row]
    left_out = [] if itself or row is None else [row]
    if left_out:
        model, seen = without(model, left_out), None if seen is None else without(seen, left_out)
    best = highest(np.nan_to_num(model if seen is None else np.fmax(model, seen)), limit).tolist()
    rows = (c for c in best if c not in left_out)
    return [Context(embedding.words[c], float(model[c]), None if seen is None else float(seen[c])) for c in rows]


def without(shares: np.ndarray, rows: list[int]) -> np.ndarray:
    """Each word's share of what is left without these words."""
    rest = shares.copy()
    rest[rows] = 0
    with np.errstate(all="ignore"):
        return rest / (rest.sum() or 1)
