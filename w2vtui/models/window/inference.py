"""Doc2Vec's vectors for new documents. Of the whole vocabulary, a call only compares `cum_table`."""

import zlib
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from gensim.models.keyedvectors import pseudorandom_weak_vector

from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.sentences import BREAK, UNKNOWN, look_up
from w2vtui.corpus.spill import read_only
from w2vtui.errors import notify
from w2vtui.models.layout import trainable
from w2vtui.models.window.trainer import check_rows, noise_table
from w2vtui.threads import in_order
from w2vtui.training.loop import check_finite
from w2vtui.vectors.adapters import huffman_paths
from w2vtui_kernels.simd import LANES, padded
from w2vtui_kernels.window.inference import AHEAD, Frozen, Scratch, gather_rows, infer, score_rows
from w2vtui_kernels.window.routines import code_for

if TYPE_CHECKING:
    from w2vtui.models.doc2vec import Doc2Vec

CHUNK_WORDS = 100_000
"""Words times epochs that a thread takes at a time."""
STEP_RATE = 0.2
"""The positions that are scored before the vector moves are as many as have this sum of rates, up to 8."""


def infer_vectors(model: "Doc2Vec", corpus: Corpus, rates: np.ndarray, seed: int) -> np.ndarray:
    """A vector for each sentence of the corpus, with one rate for each epoch."""
    model._follow_rows(rows := look_up(corpus.tokens, model.wv.key_to_index))
    rows = trainable(rows, model.wv)
    lookup = np.where(rows >= 0, np.arange(len(rows), dtype=np.int32), np.int32(UNKNOWN))
    rows, keep = np.maximum(rows, 0), np.full(len(rows) + 1, 2**32 - 1, np.uint32)
    if model.sample and "sample_int" in model.wv.expandos:
        keep[:-1] = model.wv.expandos["sample_int"][rows]
    frozen, noise, ids = _frozen(model, rows, rates[0]), _noise(model), read_only(corpus.ids)
    bounds = np.append(0, np.flatnonzero(ids == BREAK) + 1)
    vectors, trained = np.empty((len(bounds) - 1, frozen.size), np.float32), np.zeros(len(bounds) - 1, np.int64)

    def run(span: tuple[int, int]) -> None:
        own, part = bounds[span[0] : span[1] + 1], slice(*span)
        scratch = _scratch(frozen, int(np.diff(own).max()))
        infer(ids, own, lookup, keep, noise, frozen, scratch, rates, np.uint64(seed), vectors[part], trained[part])

    if len(vectors) == 1:
        run((0, 1))
    else:
        starts = np.unique(np.searchsorted(bounds, np.arange(0, len(ids), CHUNK_WORDS // len(rates) + 1), "right") - 1)
        spans = list(pairwise([*starts.tolist(), len(vectors)]))
        list(in_order(run, spans, model.workers) if len(spans) > 1 else map(run, spans))
    check_finite([vectors], len(rates), rates[0])
    if len(untrained := np.flatnonzero(trained == 0)):
        _leave_to_chance(vectors, untrained, corpus, bounds)
    return vectors


def _leave_to_chance(vectors: np.ndarray, untrained: np.ndarray, corpus: Corpus, bounds: np.ndarray) -> None:
    """As in gensim, these get a short random vector. It comes from their text, or all of them would be alike."""
    for d in untrained.tolist():
        text = ascii([corpus.tokens[at] for at in corpus.ids[bounds[d] : bounds[d + 1] - 1]])
        vectors[d] = pseudorandom_weak_vector(vectors.shape[1], text, lambda text: zlib.crc32(text.encode()))
    which = f"{len(untrained):,} documents, from document {untrained[0] + 1} on, have" if len(vectors) > 1 else "It has"
    notify(f"A vector was left at random. {which} no word of the vocabulary that subsampling kept.")


def _frozen(model: "Doc2Vec", rows: np.ndarray, rate: float) -> Frozen:
    wv, size = model.wv, int(model.wv.vector_size)
    words = read_only(np.require(model._table(wv, "vectors", len(wv)), np.float32, ["C", "A"]))
    contexts = nodes = words[:0]
    paths = np.zeros(len(rows) + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.uint8)
    if model.negative:
        contexts = read_only(np.require(model._table(model, "syn1neg", len(wv)), np.float32, ["C", "A"]))
    if model.hs:
        model._require_paths(rows)
        nodes = read_only(np.require(model._table(model, "syn1", len(wv) - 1, True), np.float32, ["C", "A"]))
        starts, path_nodes, codes = huffman_paths(wv, rows).values()
        paths = starts, path_nodes, codes
        check_rows(paths[1], nodes, "Huffman paths")
    window, positions = 0 if model.sg else min(int(model.window), 10**9), int(min(max(STEP_RATE / rate, 1), 8))
    tables, negative = (words, contexts, nodes, rows, *paths), int(model.negative)
    shrink, mean = bool(window and model.shrink_windows), bool(model.cbow_mean)
    return Frozen(*tables, negative, window, shrink, mean, size, positions, *_code(size))


@cache
def _code(size: int) -> tuple[int, int, int]:
    return code_for(size).read, score_rows.address(size), gather_rows.address(size)


def _noise(model: "Doc2Vec") -> np.ndarray:
    """The table is kept from call to call, since comparing `cum_table` is far quicker than making it."""
    if not model.negative:
        return np.zeros((0, 2), np.uint32)
    if model.cum_table is None or len(model.cum_table) != len(model.wv):
        model.make_cum_table()
    if model._noise is None or not np.array_equal(model._noise[0], model.cum_table):
        model._noise = model.cum_table.copy(), noise_table(model.cum_table)
    return model._noise[1]


def _scratch(frozen: Frozen, words: int) -> Scratch:
    """Enough for a document of so many words."""
    outputs = int(np.diff(frozen.path_starts).max(initial=0)) + frozen.negative + 1
    terms, batch = words * outputs + 2 * LANES + AHEAD, frozen.positions * outputs + 2 * LANES
    vector, mean = np.zeros((2, padded(frozen.size)), np.float32)
    targets, weights, scores, errors = np.zeros((4, batch), np.float32)
    epoch = np.empty(words + 1, np.int64), np.zeros(terms, np.int64), np.zeros(terms, np.float32)
    products = np.zeros(batch * LANES, np.float32)
    return Scratch(vector, mean, np.empty(words, np.uint32), *epoch, targets, weights, products, scores, errors)
