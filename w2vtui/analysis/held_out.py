"""A model's loss on a fixed sample of pairs, with nothing clipped: for models that report none, and held-out text."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from w2vtui.objectives.base import objective_for
from w2vtui.objectives.windows import Windows
from w2vtui.vectors.distributions import survivors
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

PAIRS = 20_000
_BLOCK = 1 << 18
"""Numbers gathered or scored at once."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs (for CBOW, windows) and their negatives, drawn as training draws them."""

    words: np.ndarray
    """The words whose u is read."""
    mix: sparse.csr_array
    """Each pair's input, as weights on those words."""
    targets: np.ndarray
    terms: Mapping[str, tuple[np.ndarray, np.ndarray]]
    """For each output table, each pair's rows and their signs: 1 to pull, -1 to push, 0 for no term."""

    def loss(self, tables: Tables, centres: np.ndarray) -> float:
        """The mean per pair. `centres` holds the u of `words`.

        GloVe's own loss needs counts on the scale of its corpus, so it is judged, like full softmax, by -log P(c | o).
        """
        with np.errstate(all="ignore"):
            if not self.terms:
                return self._cross_entropy(centres, tables)
            inputs = self.mix @ centres
            total = sum(_logistic(inputs, tables[name], *terms) for name, terms in self.terms.items())
        return total / len(self.targets)

    def _cross_entropy(self, centres: np.ndarray, tables: Tables) -> float:
        context, bias = tables.context, tables.get("context_bias", np.zeros(len(tables.context), np.float32))
        step, log_sums = max(32, _BLOCK // len(context)), np.empty(len(centres))
        for at in range(0, len(centres), step):
            scores = centres[at : at + step] @ context.T + bias
            top = scores.max(axis=1, keepdims=True)
            log_sums[at : at + step] = top[:, 0] + np.log(np.exp(scores - top).sum(axis=1, dtype=np.float64))
        observed = np.einsum("nd,nd->n", self.mix @ centres, context[self.targets]) + bias[self.targets]
        return float(np.mean(self.mix @ log_sums - observed))


def draw_pairs(
    embedding: Embedding, text: np.ndarray, count: int = PAIRS, units: np.ndarray | None = None
) -> Pairs | None:
    """At most `count`, or None if the text has no pair. `units` is how many rows make each of FastText's words."""
    assert embedding.settings
    settings, objective, random = embedding.settings, objective_for(embedding.settings), np.random.default_rng(0)
    kept = Windows(text[survivors(embedding, text)])
    if not len(kept.middles) and not len((kept := Windows(text)).middles):  # subsampling can empty a short text
        return None
    window, middles = min(settings.window, kept.longest - 1), random.choice(kept.middles, count)
    reach = np.full(count, window)
    if settings.distance_weighting != "flat":
        chance = 1 - random.random(count)
        drawn = 1 / chance if settings.distance_weighting == "harmonic" else np.ceil(chance * settings.window)
        reach = np.minimum(drawn, window).astype(int)
    starts, stops = kept.around(middles, reach)
    places = middles[:, None] + np.delete(np.arange(-window, window + 1), window)
    pair, slot = np.nonzero((places >= starts[:, None]) & (places < stops[:, None]))
    inputs, weights, targets = kept.ids[places[pair, slot]], np.ones(len(pair)), kept.ids[middles]
    if objective.pools_window:
        weights = weights if units is None else units[inputs].astype(np.float64)
        if not objective.sums_window:
            weights /= np.bincount(pair, weights)[pair]
    else:
        chosen = random.choice(len(pair), count, replace=False)
        targets, inputs, weights, pair = targets[pair[chosen]], inputs[chosen], weights[chosen], np.arange(count)
    words, columns = np.unique(inputs, return_inverse=True)
    mix = sparse.csr_array((weights.astype(np.float32), (pair, columns)), (count, len(words)))
    return Pairs(words, mix, targets, objective.sampled_terms(embedding, targets, random))


def _logistic(inputs: np.ndarray, table: np.ndarray, rows: np.ndarray, signs: np.ndarray) -> float:
    scores = np.empty(rows.shape)
    step = max(1, _BLOCK // max(1, rows.shape[1] * table.shape[1]))
    for at in range(0, len(rows), step):
        scores[at : at + step] = np.einsum("nd,ntd->nt", inputs[at : at + step], table[rows[at : at + step]])
    margins = (signs * scores)[signs != 0]
    return float((np.log1p(np.exp(-abs(margins))) + np.maximum(-margins, 0)).sum())
