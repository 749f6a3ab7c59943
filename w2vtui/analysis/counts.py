"""What the counts say, beside what the model has made of them: ratios of probabilities, and the fit of u·v."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from w2vtui.analysis.contexts import Observed, observed, predicted
from w2vtui.analysis.lookup import find_word
from w2vtui.analysis.neighbours import highest
from w2vtui.errors import InputError
from w2vtui.objectives.base import objective_of
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

Tie = Literal["first", "second", "both", "neither", "chosen"]
Share = TypeVar("Share", float, np.ndarray)
ENOUGH = 5
"""A cell with a smaller count is mostly chance, and is left out of the fit while there are others."""
NORMALISED_WORDS = 2_000_000
"""A fit that needs a softmax for each centre word takes about this many exponentials."""


class Probe(NamedTuple):
    """A word x, with P(x|a), P(x|b), their ratio, and the ratio that the model predicts."""

    word: str
    given_first: float
    given_second: float
    ratio: float
    predicted: float
    tie: Tie


class Fit(NamedTuple):
    """Cells of the count matrix: what the model's optimum would have, and what the model has."""

    centres: np.ndarray
    contexts: np.ndarray
    ideal: np.ndarray
    fitted: np.ndarray
    ideal_name: str
    fitted_name: str

    @property
    def correlation(self) -> float:
        """Pearson's r, or NaN if either side is constant."""
        with np.errstate(all="ignore"):
            return float(np.corrcoef(self.ideal, self.fitted)[0, 1]) if len(self.ideal) > 1 else np.nan


def count_ratios(
    embedding: Embedding, first: str, second: str, probes: Sequence[str] = (), limit: int = 12
) -> list[Probe]:
    """The given probes, then informative ones up to `limit`: tied to the first word, both, neither and the second."""
    counts = observed(embedding, "A ratio of counts")
    pair = [find_word(embedding, first), find_word(embedding, second)]
    for row in pair:
        if not counts.totals[row]:
            raise InputError(
                f"'{visible(embedding.words[row])}' has no pairs in the corpus sample. Try a commoner word."
            )
    rows = np.array([counts.row(row) for row in pair])
    chosen: dict[int, Tie] = {find_word(embedding, probe): "chosen" for probe in probes}
    chosen |= _informative_probes(rows, counts.totals, [*pair, *chosen], limit - len(chosen))
    columns = list(chosen)
    a, b = rows[:, columns] / counts.totals[pair, None]
    with np.errstate(all="ignore"):
        numbers = np.array([a, b, a / b, _predicted_ratios(embedding, pair, columns)]).T.tolist()
    return [Probe(embedding.words[x], n[0], n[1], n[2], n[3], chosen[x]) for x, n in zip(columns, numbers, strict=True)]


def smoothed_ratio(given_first: Share, given_second: Share, pairs: float) -> Share:
    """P(x|a) / P(x|b), had x been met once more among all of a's and b's `pairs`. It is never zero or infinite."""
    return (given_first + 1 / pairs) / (given_second + 1 / pairs)


def _predicted_ratios(embedding: Embedding, pair: list[int], columns: list[int]) -> np.ndarray:
    """Negative sampling learns its own normalisation. Forcing one would let a few huge scores skew every ratio."""
    if objective_of(embedding, "A predicted ratio").negatives:
        first, second = embedding.tables.centre[pair].astype(np.float64)
        return np.exp(embedding.tables.context[columns] @ (first - second))
    return predicted(embedding, pair[0])[columns] / predicted(embedding, pair[1])[columns]


def _informative_probes(rows: np.ndarray, totals: np.ndarray, without: Sequence[int], limit: int) -> dict[int, Tie]:
    """Rank by the log ratio over its standard error, so that a probe is both lopsided and well attested."""
    columns = np.setdiff1d(np.flatnonzero(rows.sum(axis=0)), without)
    seen, sizes = rows[:, columns], rows.sum(axis=1, keepdims=True)
    smoothed = seen + sizes / sizes.sum()
    ratio = np.log(smoothed_ratio(seen[0] / sizes[0], seen[1] / sizes[1], sizes.sum()))
    error = np.sqrt((1 / smoothed).sum(axis=0))
    lift = np.log(smoothed / sizes / (totals[columns] / totals.sum())).min(axis=0)
    even = (abs(ratio) < np.log(1.5)) & (seen > 0).all(axis=0)
    few = max(limit // 6, limit >= 3)

    def best(scores: np.ndarray, allowed: np.ndarray, most: int) -> list[int]:
        return columns[allowed][highest(scores[allowed], most)].tolist()

    both = best(lift / error, even & (lift > np.log(1.5)), few)
    neither = best(1 / error, even & (lift <= np.log(1.5)), few if limit >= 4 else 0)
    left = limit - len(both) - len(neither)
    groups: dict[Tie, list[int]] = {
        "first": best(ratio / error, ~even & (ratio > 0), left - left // 2),
        "both": both,
        "neither": neither,
        "second": best(-ratio / error, ~even & (ratio < 0), left // 2)[::-1],
    }
    return {column: tie for tie, group in groups.items() for column in group}


def fit(embedding: Embedding, points: int = 2000) -> Fit:
    """u·v against shifted PMI, or with GloVe's biases against log counts. For a softmax, its PMI against the real."""
    objective, counts = objective_of(embedding, "The fit to the counts"), observed(embedding, "The fit to the counts")
    most_centres = points if objective.has_known_optimum else max(8, NORMALISED_WORDS // len(embedding.words))
    centres, contexts, seen = _cells(counts, points, most_centres)
    with np.errstate(all="ignore"):
        shares = seen / counts.totals[centres]
        if objective.has_known_optimum:
            return Fit(centres, contexts, *objective.optimum(embedding, centres, contexts, seen * counts.scale, shares))
        fitted, usual = np.empty(len(seen)), np.log(counts.totals[contexts] / counts.totals.sum())
        for centre in np.unique(centres).tolist():
            fitted[centres == centre] = np.log(predicted(embedding, centre)[contexts[centres == centre]])
        return Fit(centres, contexts, np.log(shares) - usual, fitted - usual, "PMI", "log P(c|o)/P(c)")


def _cells(counts: Observed, points: int, most_centres: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    matrix, random = counts.matrix, np.random.default_rng(0)
    if not matrix.nnz:
        raise InputError("The corpus sample has no pairs to count.")
    cells = np.flatnonzero(matrix.data >= ENOUGH)
    if len(cells) < min(100, matrix.nnz):
        cells = np.arange(matrix.nnz)
    centres = np.searchsorted(matrix.indptr, cells.astype(matrix.indptr.dtype), "right") - 1
    rows = np.unique(centres)
    allowed = np.isin(centres, random.choice(rows, min(most_centres, len(rows)), replace=False))
    chosen = np.sort(random.choice(np.flatnonzero(allowed), min(points, allowed.sum()), replace=False))
    return centres[chosen], matrix.indices[cells[chosen]], matrix.data[cells[chosen]].astype(np.float64)


def count_histogram(embedding: Embedding, bins: int = 40) -> tuple[np.ndarray, np.ndarray]:
    """Counts X at the middles of bins that are even on a log scale, and how many cells fall in each."""
    counts = observed(embedding, "A histogram of counts")
    cells, edges = np.histogram(np.log(counts.matrix.data * counts.scale), bins)
    return np.exp((edges[:-1] + edges[1:]) / 2), cells
