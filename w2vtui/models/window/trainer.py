"""A Word2Vec or FastText model's arrays, checked and handed to the window kernel."""

import threading
from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from gensim.models.fasttext import FastTextKeyedVectors

from w2vtui.corpus.spill import release
from w2vtui.errors import TrainingError
from w2vtui.machine import usable_cpus
from w2vtui.models.window.crowding import damping, hottest
from w2vtui.training.protocol import Tally
from w2vtui.vectors.adapters import huffman_paths, locks
from w2vtui.vectors.ngrams import buckets_of
from w2vtui_kernels.records import PER_CHUNK, RECORD
from w2vtui_kernels.simd import Constant
from w2vtui_kernels.team import counters
from w2vtui_kernels.window import train as window
from w2vtui_kernels.window.hot_rows import HotRows
from w2vtui_kernels.window.inputs import Inputs
from w2vtui_kernels.window.outputs import Outputs
from w2vtui_kernels.window.plan import Windows, alias_table, plan_chunk

if TYPE_CHECKING:
    from w2vtui.models.word2vec import Word2Vec

REUSE = 5
"""Each draw of noise serves this many windows, too far apart to share a word, while its row is still in the cache."""
_RELEASE = 1 << 20
"""Mapped ids are let go so many at a time, since each time interrupts every thread."""


class WindowTrainer:
    """For a model that has passed its `_check`. Settings are read once, as this is made."""

    def __init__(self, model: "Word2Vec", records: deque[np.ndarray] | None = None) -> None:
        wv = model.wv
        self.model, self.window, self.shrink = model, min(int(model.window), 10**9), bool(model.shrink_windows)
        self.mode = window.SKIP_GRAM if model.sg else window.CBOW_MEAN if model.cbow_mean else window.CBOW_SUM
        self.keep = np.full(len(wv), 2**32 - 1, np.uint32)
        if model.sample and "sample_int" in wv.expandos:
            self.keep[:] = wv.expandos["sample_int"]
        self.short_keep = self.keep[: np.flatnonzero(self.keep != self.keep[-1]).max(initial=0) + 2]
        self.noise = np.zeros((0, 2), np.uint32)
        if model.negative:
            self.noise = alias_table(np.diff(model.cum_table.astype(np.float64), prepend=0))
        self.tables = {name: np.asarray(table) for name, table in model._trained_tables().items()}
        self.units = np.zeros(0, np.int64), np.zeros(0, np.uint32)
        if isinstance(wv, FastTextKeyedVectors) and wv.bucket:
            self.units = buckets_of(wv)
            _check_rows(self.units[1], self.tables["ngrams"], "n-grams")
        self.paths: tuple[np.ndarray, ...] = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.uint8)
        if model.hs:
            self.paths = tuple(huffman_paths(wv).values())
            _check_rows(self.paths[1], self.tables["nodes"], "Huffman paths")
        self.hot_visits = [np.zeros(0)] * 2
        self.damping = [np.ones(1, np.float32)] * 2
        self.watched = np.zeros(0, np.uint8)
        self.records: deque[np.ndarray] = deque() if records is None else records
        self.bind()

    def bind(self) -> None:
        """Put together the kernel's arguments."""
        model, wv = self.model, self.model.wv
        nothing = np.zeros((0, wv.vector_size), np.float32)
        word_locks, ngram_locks = map(_combined, locks(wv), self.damping)
        self.inputs = Inputs(
            self.tables["words"], word_locks, self.tables.get("ngrams", nothing), ngram_locks, *self.units
        )
        negative = int(model.negative) if len(self.noise) else 0
        pace, lag = -(-negative // REUSE), min(2 * self.window + 1, 128)
        lags = np.array([(REUSE - 1 - j // pace) * lag * pace + j % pace for j in range(negative)], np.int64)
        longest = int(np.diff(self.paths[0]).max(initial=0))
        contexts, nodes = (self.tables.get(name, nothing) for name in ("contexts", "nodes"))
        path_starts, path_nodes, path_codes = self.paths
        nodes = nodes[: path_nodes.max(initial=-1) + 1]  # it ends with the root
        of_contexts, of_nodes = (np.array(visits, np.float32) for visits in self.hot_visits)
        hot = (
            HotRows.of(contexts[: len(of_contexts)], of_contexts),
            HotRows.of(nodes[len(nodes) - len(of_nodes) :], of_nodes),
        )
        self.outputs = Outputs(
            contexts, lags, pace, nodes, path_starts, path_nodes, path_codes, longest, *hot, counters(1)
        )
        self.lead, self.size = int(lags.max(initial=-1)) + 1, Constant(wv.vector_size)
        self.own = threading.local()

    @property
    def cost(self) -> float:
        """Roughly, the multiplications that one word takes."""
        outputs = self.outputs.longest_path * 0.6 + len(self.outputs.lags) + 1
        inputs = min(self.window, 100) * (1 if self.shrink else 2) + 1
        pairs = inputs * outputs if self.mode == window.SKIP_GRAM else inputs + outputs
        return max(self.model.wv.vector_size, 32) * (pairs + 4 * len(self.units[1]) / len(self.keep))

    def share_rows(self, words: float, sentence_length: float) -> None:
        """From the next `bind` on, guard the busiest rows against the model's workers, for a run of so many words."""
        model, counts = self.model, self.model.wv.expandos.get("count", np.ones(1))[: len(self.keep)]
        kept = counts * (self.keep / 2**32)
        share, held = kept / (kept.sum() or 1), min(2 * self.window + 1, sentence_length)
        inputs, threads = min(self.window + 1 if self.shrink else held, held), min(model.workers, usable_cpus())
        self.damping[0] = damping(share, share**2, threads, model.alpha * inputs, held)
        if len(self.units[1]):
            shares = np.repeat(share, np.diff(self.units[0]))
            sums = (np.bincount(self.units[1], shares**power) for power in (1, 2))
            self.damping[1] = damping(next(sums), next(sums), threads, model.alpha * inputs, held)

        windows = words * kept.sum() / (counts.sum() or 1)
        summed_rate = windows * (inputs if self.mode == window.SKIP_GRAM else 1) * (model.alpha + model.min_alpha) / 2
        if len(self.noise):  # as noise, a word is pushed about as hard again as it is pulled
            self.hot_visits[0] = 2 * hottest(share, summed_rate, model.workers)
        if len(self.paths[0]):
            visits = np.bincount(self.paths[1], np.repeat(share, np.diff(self.paths[0])))
            self.hot_visits[1] = hottest(visits[::-1], summed_rate / 4, model.workers)[::-1]  # nodes need more

    def train(
        self, ids: np.ndarray, span: tuple[int, int], lookup: np.ndarray, seed: np.uint64, rates: tuple[float, float]
    ) -> Tally:
        """Train ids[start:stop]. `seed` is that of the whole array: random numbers go by position."""
        how = self.short_keep, self.window, self.shrink, self.noise, self.outputs.pace, self.lead
        windows, noise, breaks = plan_chunk(ids, span, lookup, *how, seed)
        if span[0] // _RELEASE < span[1] // _RELEASE or span[1] == len(ids):
            release(ids[: span[0]][-4 * _RELEASE :])  # the system maps pages around those asked for
        loss, pairs = self.run(windows, noise, *self.workspace(len(windows.words)), rates)
        return Tally(span[1] - span[0] - breaks, windows.last - windows.first, pairs, loss)

    def workspace(self, words: int) -> tuple[Outputs, window.Scratch]:
        """This thread's own, kept from chunk to chunk: time spent holding the GIL is what limits many threads."""
        own, shared = self.own, self.outputs
        if getattr(own, "words", -1) < words:
            contexts, nodes = (HotRows.of(hot.rows, hot.visits) for hot in (shared.hot_contexts, shared.hot_nodes))
            own.words, own.outputs = words + words // 4, shared._replace(hot_contexts=contexts, hot_nodes=nodes)
            own.scratch = window.Scratch.sized(own.words, shared, self.window)
        return own.outputs, own.scratch

    def run(
        self, windows: Windows, noise: np.ndarray, outputs: Outputs, scratch: window.Scratch, rates: tuple[float, float]
    ) -> tuple[float, int]:
        records = np.zeros(PER_CHUNK if len(self.watched) else 0, RECORD)
        loss, pairs, recorded = window.train_windows(
            windows,
            noise,
            self.inputs,
            outputs,
            scratch,
            self.size,
            self.mode,
            self.window,
            *map(float, rates),
            self.watched,
            records,
        )
        if recorded:
            self.records.append(records[:recorded])
        return loss, pairs


def _combined(locks: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """Their product, as a single number if it is the same for every row."""
    locks = np.resize(locks, len(damping)) * damping if (damping < 1).any() else locks
    return np.array(locks[:1] if (locks == locks[0]).all() else locks)


def _check_rows(rows: np.ndarray, table: np.ndarray, what: str) -> None:
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(table):
        raise TrainingError(f"The {what} in wv point past the end of their table. Call build_vocab.")
