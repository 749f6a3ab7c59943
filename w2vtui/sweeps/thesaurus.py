"""A set of word pairs that needs no labels: how alike the corpus's own counts say that words are.

Each word is described twice, by the PPMI of its contexts in each half of the text. Two words are alike as far as the
contexts of one, in one half, are those of the other in the other half. Within a half they could share contexts by
chance, which would reward a model that has learnt the text by heart.
"""

import numpy as np
from scipy import sparse

from w2vtui.analysis.scoring.judgements import Judgements
from w2vtui.corpus.cooccurrence import count_cooccurrences
from w2vtui.corpus.encoded import Corpus, spread_sample
from w2vtui.corpus.sentences import BREAK, UNKNOWN
from w2vtui.models.suggestion import statistics
from w2vtui.sweeps.measures import THESAURUS
from w2vtui.vectors.distributions import keep_chances

MOST_TEXT = 5_000_000
STRETCH = 1000
"""The halves take turns at so many words."""
KEPT = 0.5
"""The share of the text that subsampling leaves."""
WINDOW = 5
WORDS = 5000
"""Pairs are made among so many of the most frequent words."""
PROBES = 1500
RANKS = (1, 3, 10, 30, 100, 400)
"""Each probe is paired with its neighbours of these ranks. Against random words, barely trained vectors do too well."""


def thesaurus(corpus: Corpus, vocabulary: np.ndarray) -> Judgements:
    """`vocabulary` holds token ids, the most frequent first. A higher similarity is a nearer rank."""
    ids = _subsampled(corpus, vocabulary)
    turns = np.arange(len(ids)) // np.clip(len(ids) // 8, 1, STRETCH) % 2
    first, second = (_contexts(np.where(turns == turn, ids, BREAK), len(vocabulary)) for turn in (0, 1))
    rows = np.flatnonzero((np.diff(first.indptr) > 0) & (np.diff(second.indptr) > 0))
    words = [str(corpus.tokens[token]) for token in vocabulary[rows]]
    pairs: dict[tuple[str, ...], float] = {}
    if len(words) > 2:
        first, second = first[rows], second[rows]
        probes = np.unique(np.linspace(0, len(words) - 1, PROBES, dtype=int))
        cosines = (first[probes] @ second.T).toarray() + (second[probes] @ first.T).toarray()
        cosines[np.arange(len(probes)), probes] = -1
        ranks = np.unique(np.minimum(RANKS, len(words) - 1))
        for probe, row in zip(probes, cosines, strict=True):
            for rank, other in zip(ranks.tolist(), np.argsort(-row, kind="stable")[ranks - 1], strict=True):
                pairs.setdefault(tuple(sorted((words[probe], words[other]))), -float(rank))
    return Judgements(THESAURUS, "pairs", list(pairs), list(pairs.values()), [])


def _subsampled(corpus: Corpus, vocabulary: np.ndarray) -> np.ndarray:
    """A bounded sample of the text, as places in the vocabulary."""
    lookup = np.full(len(corpus.tokens), UNKNOWN)
    lookup[vocabulary] = np.arange(len(vocabulary))
    ids, counts = spread_sample(corpus.ids, MOST_TEXT, lookup), corpus.counts[vocabulary]
    keep = np.append(keep_chances(counts, statistics(counts).sample_keeping(KEPT)), 1)
    return ids[np.random.default_rng(0).random(len(ids)) < keep[ids]]


def _contexts(ids: np.ndarray, size: int) -> sparse.csr_array:
    """Smoothed PPMI: for each of the most frequent words, a row of length one or an empty one."""
    counts = count_cooccurrences(ids, size, WINDOW, "flat")
    cells = counts.matrix()[:WORDS].tocoo()
    expected = counts.totals[cells.row] * counts.totals[cells.col] / counts.totals.sum()
    pmi = np.log((cells.data + 0.5) / (expected + 0.5))
    kept = (pmi > 0) & (cells.row != cells.col)
    rows, pmi = cells.row[kept], pmi[kept]
    units = pmi / np.sqrt(np.bincount(rows, pmi**2))[rows]
    return sparse.csr_array((units.astype(np.float32), (rows, cells.col[kept])), cells.shape)
