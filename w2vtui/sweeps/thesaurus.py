"""A set of word pairs that needs no labels: how alike the corpus's own counts say that words are.

Each word is described by the PPMI of its contexts. No model is trained on the cosines between those rows, and they are
the same for every trial, so they can judge any window and any model.
"""

import numpy as np
from scipy import sparse

from w2vtui.analysis.scoring.judgements import Judgements
from w2vtui.corpus.cooccurrence import count_cooccurrences
from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.sentences import UNKNOWN
from w2vtui.models.suggestion import statistics
from w2vtui.sweeps.measures import THESAURUS
from w2vtui.vectors.distributions import keep_chances

MOST_TEXT = 5_000_000
WORDS = 5000
"""Pairs are made among so many of the most frequent words."""
PROBES = 1500
RANKS = (1, 3, 10, 30, 100, 400)
"""Each probe is paired with its neighbours of these ranks. Against random words, barely trained vectors do too well."""
WINDOW = 5
KEPT = 0.5
"""The share of the text that subsampling leaves."""


def thesaurus(corpus: Corpus, vocabulary: np.ndarray) -> Judgements:
    """`vocabulary` holds token ids, the most frequent first. A higher similarity is a nearer rank."""
    contexts = _contexts(corpus, vocabulary)[:WORDS]
    rows = np.flatnonzero(np.diff(contexts.indptr))
    contexts = contexts[rows]
    contexts = sparse.diags_array((contexts * contexts).sum(axis=1) ** -0.5) @ contexts
    words = [str(corpus.tokens[token]) for token in vocabulary[rows]]
    pairs: dict[tuple[str, ...], float] = {}
    if len(words) > 2:
        probes = np.unique(np.linspace(0, len(words) - 1, PROBES, dtype=int))
        cosines = (contexts[probes] @ contexts.T).toarray()
        cosines[np.arange(len(probes)), probes] = -1
        ranks = np.unique(np.minimum(RANKS, len(words) - 1))
        for probe, row in zip(probes, cosines, strict=True):
            for rank, other in zip(ranks.tolist(), np.argsort(-row, kind="stable")[ranks - 1], strict=True):
                pairs.setdefault(tuple(sorted((words[probe], words[other]))), -float(rank))
    return Judgements(THESAURUS, "pairs", list(pairs), list(pairs.values()), [])


def _contexts(corpus: Corpus, vocabulary: np.ndarray) -> sparse.csr_array:
    """Smoothed PPMI, a row for each word."""
    lookup = np.full(len(corpus.tokens), UNKNOWN)
    lookup[vocabulary] = np.arange(len(vocabulary))
    ids = spread_sample(corpus.ids, MOST_TEXT, lookup)
    frequencies = corpus.counts[vocabulary]
    keep = np.append(keep_chances(frequencies, statistics(frequencies).sample_keeping(KEPT)), 1)
    ids = ids[np.random.default_rng(0).random(len(ids)) < keep[ids]]
    counts = count_cooccurrences(ids, len(vocabulary), WINDOW, "flat")
    cells = counts.matrix().tocoo()
    expected = counts.totals[cells.row] * counts.totals[cells.col] / counts.totals.sum()
    pmi = np.log((cells.data + 0.5) / (expected + 0.5))
    kept = (pmi > 0) & (cells.row != cells.col)
    return sparse.csr_array((pmi[kept].astype(np.float32), (cells.row[kept], cells.col[kept])), cells.shape)
