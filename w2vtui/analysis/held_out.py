"""A model's loss on a fixed sample of pairs, with nothing clipped: for models that report none, and held-out text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from w2vtui.analysis.sampling import frequencies, keep_probabilities, noise_distribution, survivors, weighting_of
from w2vtui.specs.settings import Settings
from w2vtui.tracing.examples import is_cbow, steps_by_pairs
from w2vtui.vectors.embedding import Embedding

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

    def loss(self, tables: Mapping[str, np.ndarray], centres: np.ndarray | None = None) -> float:
        """The mean per pair. `centres` stands in for the rows `words` of the centre table.

        GloVe's own loss needs counts on the scale of its corpus, so it is judged, like full softmax, by -log P(c | o).
        """
        with np.errstate(all="ignore"):
            centres = tables["centre"][self.words] if centres is None else centres
            if not self.terms:
                return self._cross_entropy(centres, tables)
            inputs = self.mix @ centres
            total = sum(_logistic(inputs, tables[name], *terms) for name, terms in self.terms.items())
        return total / len(self.targets)

    def _cross_entropy(self, centres: np.ndarray, tables: Mapping[str, np.ndarray]) -> float:
        context, bias = tables["context"], tables.get("context_bias", np.zeros(len(tables["context"]), np.float32))
        step, log_sums = max(32, _BLOCK // len(context)), np.empty(len(centres))
        for at in range(0, len(centres), step):
            scores = centres[at : at + step] @ context.T + bias
            top = scores.max(axis=1, keepdims=True)
            log_sums[at : at + step] = top[:, 0] + np.log(np.exp(scores - top).sum(axis=1, dtype=np.float64))
        observed = np.einsum("nd,nd->n", self.mix @ centres, context[self.targets]) + bias[self.targets]
        return float(np.mean(self.mix @ log_sums - observed))


def draw_pairs(
    embedding: Embedding, text: np.ndarray, count: int = PAIRS, seed: int = 0, units: np.ndarray | None = None
) -> Pairs | None:
    """At most `count`, or None if the text has no pair. `units` is how many rows make each of FastText's words."""
    settings, random = embedding.settings or Settings(model="sgns"), np.random.default_rng(seed)
    for kept in (text[survivors(embedding, text, seed)], text):  # subsampling can leave nothing of a short text
        known = np.pad(kept >= 0, 1)
        if (known[1:] & known[:-1]).any():
            break
    else:
        return None
    edges = np.flatnonzero(~known) - 1
    window = min(settings.window or 1, int(np.diff(edges).max()) - 2)
    middles = random.choice(np.flatnonzero(known[1:-1] & (known[:-2] | known[2:])), count)
    offsets = np.delete(np.arange(-window, window + 1), window)
    places, sentence = middles[:, None] + offsets, np.searchsorted(edges, middles)[:, None]
    inside = (places > edges[sentence - 1]) & (places < edges[sentence])
    if (weighting := weighting_of(settings)) != "flat":
        chance = 1 - random.random((count, 1))
        inside &= abs(offsets) <= (1 / chance if weighting == "harmonic" else np.ceil(chance * (settings.window or 1)))
    pair, slot = np.nonzero(inside)
    inputs, weights = kept[places[pair, slot]], np.ones(len(pair))
    if is_cbow(settings):
        targets, weights = kept[middles], weights if units is None else units[inputs].astype(np.float64)
        if settings.cbow_mean != 0:
            weights /= np.bincount(pair, weights)[pair]
    else:
        chosen = random.choice(len(pair), count, replace=False)
        targets, inputs, weights, pair = kept[middles[pair[chosen]]], inputs[chosen], weights[chosen], np.arange(count)
    words, columns = np.unique(inputs, return_inverse=True)
    mix = sparse.csr_array((weights.astype(np.float32), (pair, columns)), (count, len(words)))
    return Pairs(words, mix, targets, {} if steps_by_pairs(settings) else _terms(embedding, settings, targets, random))


def untrained_loss(embedding: Embedding) -> float | None:
    """The loss while the output vectors are zero. A model above it is worse than none. GloVe has no such level."""
    settings = embedding.settings
    if settings is None or steps_by_pairs(settings):
        return math.log(len(embedding.words)) if settings and settings.model == "softmax" else None
    shares = frequencies(embedding) * keep_probabilities(embedding)
    terms = np.diff(embedding.tables["path_starts"]) if settings.hs else 0
    if settings.negative:
        terms = terms + 1 + settings.negative * (1 - noise_distribution(embedding))
    return math.log(2) * float(np.average(terms, weights=shares))


def _terms(
    embedding: Embedding, settings: Settings, targets: np.ndarray, random: np.random.Generator
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    terms = {}
    if settings.negative:
        noise = random.choice(len(embedding.words), (len(targets), settings.negative), p=noise_distribution(embedding))
        signs = np.column_stack([np.ones(len(targets)), np.where(noise == targets[:, None], 0, -1)])
        terms["context"] = np.column_stack([targets, noise]), signs
    if settings.hs:
        starts, ends = embedding.tables["path_starts"][[targets, targets + 1], None]
        steps = starts + np.arange((ends - starts).max())
        on_path = steps < ends
        steps[~on_path] = 0
        signs = on_path * (1 - 2.0 * embedding.tables["path_codes"][steps])
        terms["nodes"] = embedding.tables["path_nodes"][steps], signs
    return terms


def _logistic(inputs: np.ndarray, table: np.ndarray, rows: np.ndarray, signs: np.ndarray) -> float:
    scores = np.empty(rows.shape)
    step = max(1, _BLOCK // max(1, rows.shape[1] * table.shape[1]))
    for at in range(0, len(rows), step):
        scores[at : at + step] = np.einsum("nd,ntd->nt", inputs[at : at + step], table[rows[at : at + step]])
    margins = (signs * scores)[signs != 0]
    return float((np.log1p(np.exp(-abs(margins))) + np.maximum(-margins, 0)).sum())
