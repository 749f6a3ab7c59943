"""A Word2Vec or FastText model's arrays, checked and handed to the window kernel."""

import math
import threading
from collections import deque
from typing import TYPE_CHECKING, ClassVar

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
from w2vtui_kernels.simd import padded
from w2vtui_kernels.team import counters
from w2vtui_kernels.window.documents import Tags
from w2vtui_kernels.window.hot_rows import HotRows
from w2vtui_kernels.window.inputs import Inputs
from w2vtui_kernels.window.outputs import Outputs, Targets
from w2vtui_kernels.window.plan import Windows, alias_table, plan_chunk
from w2vtui_kernels.window.routines import code_for
from w2vtui_kernels.window.tile import CBOW_MEAN, CBOW_SUM, SKIP_GRAM, Shape, Tile
from w2vtui_kernels.window.tile_shape import TOP, noise_shape, tile_positions
from w2vtui_kernels.window.train import train_windows

if TYPE_CHECKING:
    from w2vtui.models.word2vec import Word2Vec

Workspace = tuple[Inputs, Outputs, Targets, Tile]
_RELEASE = 1 << 20
"""Mapped ids are let go so many at a time, since each time interrupts every thread."""


class WindowTrainer:
    """For a model that has passed its `_check`. Settings are read once, as this is made. `bind` comes next."""

    _spare: ClassVar[float] = 1
    """How many times more readily than for word vectors an output row may be slowed, by giving threads copies of it."""

    def __init__(self, model: "Word2Vec", records: deque[np.ndarray] | None = None) -> None:
        wv = model.wv
        self.model, self.window, self.shrink = model, min(int(model.window), 10**9), bool(model.shrink_windows)
        self.mode = SKIP_GRAM if model.sg else CBOW_MEAN if model.cbow_mean else CBOW_SUM
        self.keep = np.full(len(wv), 2**32 - 1, np.uint32)
        if model.sample and "sample_int" in wv.expandos:
            self.keep[:] = wv.expandos["sample_int"]
        self.short_keep = self.keep[: np.flatnonzero(self.keep != self.keep[-1]).max(initial=0) + 2]
        self.noise = np.zeros((0, 2), np.uint32)
        if model.negative:
            self.noise = noise_table(model.cum_table)
        self.tables = {name: np.asarray(table) for name, table in model._trained_tables().items()}
        self.units = np.zeros(0, np.int64), np.zeros(0, np.uint32)
        if isinstance(wv, FastTextKeyedVectors) and wv.bucket:
            self.units = buckets_of(wv)
            check_rows(self.units[1], self.tables["ngrams"], "n-grams")
        self.paths: tuple[np.ndarray, ...] = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.uint8)
        if model.hs:
            self.paths = tuple(huffman_paths(wv).values())
            check_rows(self.paths[1], self.tables["nodes"], "Huffman paths")
        self.longest_path, self.most_ngrams = (int(np.diff(at[0]).max(initial=0)) for at in (self.paths, self.units))
        self.pairs: float = self.window + 1 if self.shrink else 2 * self.window
        """In a window, on average."""
        self.positions = tile_positions(self.mode == SKIP_GRAM, math.inf, model.alpha)
        self.hot_visits = [np.zeros(0)] * 2
        self.damping = [np.ones(1, np.float32)] * 2
        self.watched = np.zeros(0, np.uint8)
        self.records: deque[np.ndarray] = deque() if records is None else records
        self.merges = counters(2)

    def bind(self) -> None:
        """Put together the kernel's arguments."""
        wv, size = self.model.wv, int(self.model.wv.vector_size)
        nothing = np.zeros((0, size), np.float32)
        words, ngrams, contexts, nodes = (
            self.tables.get(name, nothing) for name in ("words", "ngrams", "contexts", "nodes")
        )
        word_locks, ngram_locks = map(_combined, locks(wv), self.damping)
        ngram_lock_count = len(ngram_locks) if len(self.units[1]) else 0
        self.inputs = Inputs(words, word_locks, len(word_locks), ngrams, ngram_locks, ngram_lock_count, *self.units)
        node_count = int(self.paths[1].max(initial=-1)) + 1
        self.hot = (contexts, 0, self.hot_visits[0]), (nodes, node_count - len(self.hot_visits[1]), self.hot_visits[1])
        hot_contexts, hot_nodes = (HotRows.of(*rows) for rows in self.hot)
        starts, path_nodes, codes = self.paths
        self.outputs = Outputs(
            contexts, nodes, node_count, starts, path_nodes, codes, hot_contexts, hot_nodes, self.merges
        )
        negative = int(self.model.negative) if len(self.noise) else 0
        draws, sets = noise_shape(self.mode == SKIP_GRAM, negative, self.pairs, self.positions, self.model.alpha)
        top, code = min(TOP, node_count), code_for(size)
        self.shape = Shape(self.mode, size, padded(size), self.window, self.positions, negative, draws, sets, top, code)
        self.own = threading.local()

    @property
    def cost(self) -> float:
        """Roughly, the multiplications that one word takes."""
        outputs = self.longest_path * 0.6 + self.model.negative + 1
        inputs = min(self.window, 100) * (1 if self.shrink else 2) + 1
        pairs = inputs * outputs if self.mode == SKIP_GRAM else inputs + outputs
        return max(self.model.wv.vector_size, 32) * (pairs + 4 * len(self.units[1]) / len(self.keep))

    def share_rows(self, words: float, sentence_length: float) -> None:
        """From the next `bind` on, fit the tiles to a run of so many words, and guard its busiest rows."""
        model, counts = self.model, self.model.wv.expandos.get("count", np.ones(1))[: len(self.keep)]
        kept = counts * (self.keep / 2**32)
        share, inputs = kept / (kept.sum() or 1), min(self.pairs, sentence_length)
        self.pairs = inputs
        self.positions = tile_positions(self.mode == SKIP_GRAM, words or math.inf, model.alpha)
        held = self.positions + (0 if self.mode == SKIP_GRAM else inputs)
        threads = threads_at_once(model.workers)
        self.damping[0] = damping(share, share**2, threads, model.alpha * inputs, held)
        if len(self.units[1]):
            shares = np.repeat(share, np.diff(self.units[0]))
            sums = (np.bincount(self.units[1], shares**power) for power in (1, 2))
            self.damping[1] = damping(next(sums), next(sums), threads, model.alpha * inputs, held)

        windows = words * kept.sum() / (counts.sum() or 1)
        summed_rate = windows * (inputs if self.mode == SKIP_GRAM else 1) * (model.alpha + model.min_alpha) / 2
        summed_rate *= self._spare
        if len(self.noise):  # as noise, a word is pushed about as hard again as it is pulled
            self.hot_visits[0] = 2 * hottest(share, summed_rate, model.workers)
        if len(self.paths[0]):
            visits = np.bincount(self.paths[1], np.repeat(share, np.diff(self.paths[0])))
            self.hot_visits[1] = hottest(visits[::-1], summed_rate / 4, model.workers)[::-1]  # nodes need more

    def train(
        self, ids: np.ndarray, lookup: np.ndarray, seed: np.uint64, span: tuple[int, int], rates: tuple[float, float]
    ) -> Tally:
        """Train ids[start:stop]. `seed` is that of the whole array: random numbers go by position."""
        windows, noise, widest, tally = self.plan(ids, lookup, seed, span)
        loss, pairs = self.run(windows, noise, widest, rates)
        return Tally(tally.words, tally.trained, pairs, loss)

    def plan(
        self, ids: np.ndarray, lookup: np.ndarray, seed: np.uint64, span: tuple[int, int]
    ) -> tuple[Windows, np.ndarray, int, Tally]:
        """The chunk's windows, their noise, the words in the widest, and a tally of its words."""
        shape = self.shape
        how = self.short_keep, self.window, self.shrink, self.noise, shape.positions, shape.sets * shape.draws
        windows, noise, breaks, longest = plan_chunk(ids, span, lookup, *how, seed)
        if span[0] // _RELEASE < span[1] // _RELEASE or span[1] == len(ids):
            release(ids[: span[0]][-4 * _RELEASE :])  # the system maps pages around those asked for
        tally = Tally(span[1] - span[0] - breaks, windows.last - windows.first)
        return windows, noise, min(longest, 2 * self.window + 1), tally

    def _workspace(self, words: int, widest: int) -> Workspace:
        """This thread's own, kept from chunk to chunk: time spent holding the GIL is what limits many threads."""
        own = self.own
        if getattr(own, "words", -1) < words or own.widest < widest:
            own.words, own.widest, most_outputs = words + words // 4, widest, self.longest_path + 1
            contexts, nodes = (HotRows.of(*rows) for rows in self.hot)
            own.workspace = (
                self.inputs,
                self.outputs._replace(hot_contexts=contexts, hot_nodes=nodes),
                Targets.sized(self.shape, own.words, most_outputs),
                Tile.sized(self.shape, widest, most_outputs, self.most_ngrams, self.inputs.ngram_locks[0]),
            )
        return own.workspace

    def run(
        self, windows: Windows, noise: np.ndarray, widest: int, rates: tuple[float, float], tags: Tags | None = None
    ) -> tuple[float, int]:
        """Train windows of up to `widest` words, and return their summed loss and their pairs."""
        records = np.zeros(PER_CHUNK if len(self.watched) else 0, RECORD)
        workspace = self._workspace(len(windows.words), widest)
        loss, pairs, recorded = train_windows(
            windows, noise, workspace, self.shape, *map(float, rates), self.watched, records, tags
        )
        if recorded:
            self.records.append(records[:recorded])
        return loss, pairs


def noise_table(cum_table: np.ndarray) -> np.ndarray:
    return alias_table(np.diff(cum_table.astype(np.float64), prepend=0))


def threads_at_once(workers: int) -> int:
    return min(workers, usable_cpus()) if workers > 1 else 1  # asking takes longer than a short call


def _combined(locks: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """Their product, as a single number if it is the same for every row."""
    locks = np.resize(locks, len(damping)) * damping if (damping < 1).any() else locks
    return np.array(locks[:1] if (locks == locks[0]).all() else locks)


def check_rows(rows: np.ndarray, table: np.ndarray, what: str) -> None:
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(table):
        raise TrainingError(f"The {what} in wv point past the end of their table. Call build_vocab.")
