"""The words that stand near a word: as counted in the corpus, and as the model predicts."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2vtui.analysis.lookup import row_of, word_vector
from w2vtui.analysis.neighbours import highest
from w2vtui.analysis.sampling import counts_of, noise_distribution, survivors, text_of, weighting_of
from w2vtui.objectives.forward import settings_of, softmax
from w2vtui.specs.settings import Settings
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
_latest: list[tuple[np.ndarray, Settings | None, Observed]] = []


def observed(embedding: Embedding, purpose: str = "Counting pairs") -> Observed:
    """The latest counts are kept, since every snapshot of a run has the same text."""
    text, size = text_of(embedding, purpose), len(embedding.words)
    from w2vtui.corpus.cooccurrence import count_cooccurrences

    with _counting:
        for earlier, settings, found in _latest:
            if settings == embedding.settings and len(found.totals) == size and np.array_equal(earlier, text):
                return found
        settings = embedding.settings or Settings(model="sgns")
        counts = count_cooccurrences(
            text[survivors(embedding, text)], size, settings.window or 1, weighting_of(settings)
        )
        scale = max(1.0, float(counts_of(embedding).sum() / max(np.count_nonzero(text >= 0), 1)))
        _latest[:] = [(text, settings, Observed(counts.matrix(), counts.totals, scale))]
        return _latest[0][2]


def predicted(embedding: Embedding, word: str | int) -> np.ndarray:
    """P(c | word) for every c, as the model has it. The word is typed, or a row.

    Negative sampling fits u·v to log(P(c|o) / (K noise(c))), so its P is noise(c) exp(u·v), normalised. GloVe fits log
    counts, so its P is the fitted count over the row's real total, where that is known.
    """
    settings, tables = settings_of(embedding, "Predicting contexts"), embedding.tables
    row = row_of(embedding, word) if isinstance(word, str) else word
    u = np.asarray(word_vector(embedding, str(word)) if row is None else tables["centre"][row])
    with np.errstate(all="ignore"):
        if "context" not in tables:
            return _along_paths(embedding, u)
        scores = np.asarray(tables["context"] @ u, np.float64) + tables.get("context_bias", 0)
        if settings.negative:
            scores += np.log(noise_distribution(embedding))
        if settings.model == "glove" and embedding.text is not None and row is not None:
            counts = observed(embedding)
            if counts.totals[row]:
                return np.exp(scores + tables["centre_bias"][row]) / (counts.totals[row] * counts.scale)
        return softmax(scores)[0]


def predicted_contexts(embedding: Embedding, word: str, limit: int = 10) -> list[Context]:
    """The contexts that are likeliest by the model or by the corpus, with both shares."""
    model, row, seen = predicted(embedding, word), row_of(embedding, word), None
    if embedding.text is not None and row is not None and (counts := observed(embedding)).totals[row]:
        seen = counts.row(row) / counts.totals[row]
    rows = highest(np.nan_to_num(model if seen is None else np.fmax(model, seen)), limit).tolist()
    return [Context(embedding.words[c], float(model[c]), None if seen is None else float(seen[c])) for c in rows]


def _along_paths(embedding: Embedding, u: np.ndarray) -> np.ndarray:
    """Hierarchical softmax: the product of the turns on each word's path."""
    tables = embedding.tables
    scores = np.asarray(tables["nodes"] @ u, np.float64)
    turns = -np.logaddexp(0, np.array([-scores, scores]))[tables["path_codes"], tables["path_nodes"]]
    sums = np.append(0, np.cumsum(turns))[tables["path_starts"]]
    return np.exp(np.diff(sums))
