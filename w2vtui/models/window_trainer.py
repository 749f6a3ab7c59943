"""A Word2Vec or FastText model's arrays, checked and handed to the window kernel."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from w2vtui.corpus.spill import release
from w2vtui.errors import TrainingError
from w2vtui.machine import usable_cpus
from w2vtui.models.crowding import damping, hottest
from w2vtui.models.loop import Tally
from w2vtui.vectors.from_model import flatten, huffman_paths, locks
from w2vtui_kernels import window
from w2vtui_kernels.hot_rows import HotRows
from w2vtui_kernels.plan import Windows, alias_table, plan_chunk
from w2vtui_kernels.records import PER_CHUNK, RECORD
from w2vtui_kernels.simd import Constant
from w2vtui_kernels.team import counters
from w2vtui_kernels.window_inputs import Inputs
from w2vtui_kernels.window_outputs import Outputs

REUSE = 5
"""Each draw of noise serves this many windows, too far apart to share a word, while its row is still in the cache."""
_RELEASE = 1 << 20
"""Mapped ids are let go so many at a time, since each time interrupts every thread."""


class WindowTrainer:
    """The kernels check nothing, so every shape and type is checked here. Settings are read once, as it is made."""

    def __init__(self, model: Any) -> None:
        wv = model.wv
        self.model, self.window, self.shrink = model, min(int(model.window), 10**9), bool(model.shrink_windows)
        self.mode = window.SKIP_GRAM if model.sg else window.CBOW_MEAN if model.cbow_mean else window.CBOW_SUM
        self.keep = np.full(len(wv), 2**32 - 1, np.uint32)
        if model.sample and "sample_int" in wv.expandos:
            self.keep[:] = _per_word(wv, "sample_int")
        self.short_keep = self.keep[: np.flatnonzero(self.keep != self.keep[-1]).max(initial=0) + 2]
        self.noise = np.zeros((0, 2), np.uint32)
        if model.negative:
            if model.cum_table is None or len(model.cum_table) != len(wv):
                _per_word(wv, "count")
                model.make_cum_table()
            self.noise = alias_table(np.diff(model.cum_table.astype(np.float64), prepend=0))
        self.units = np.zeros(0, np.int64), np.zeros(0, np.uint32)
        if getattr(wv, "bucket", 0):
            if len(wv.buckets_word or ()) != len(wv):
                wv.recalc_char_ngram_buckets()
            self.units = flatten(wv.buckets_word, np.uint32)
        self.paths: tuple[np.ndarray, ...] = np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros(0, np.uint8)
        if model.hs:
            points = wv.expandos.get("point", ())
            if len(points) != len(wv) or int in set(map(type, points)):  # a word added since the tree was built has 0
                model.create_binary_tree()
            self.paths = tuple(huffman_paths(wv).values())
        self.hot_visits = [np.zeros(0)] * 2
        self.damping = [np.ones(1, np.float32)] * 2
        self.watched = np.zeros(0, np.uint8)
        self.records: deque[np.ndarray] = deque(maxlen=1000)
        self.bind()

    def bind(self) -> None:
        """Take the model's arrays and locks as they are now: a callback may have replaced them."""
        model, wv, words = self.model, self.model.wv, len(self.keep)
        nothing = np.zeros((0, wv.vector_size), np.float32)
        self.tables = {"words": self._table(wv, "vectors_vocab" if hasattr(wv, "bucket") else "vectors", words)}
        if len(self.units[1]):
            self.tables["ngrams"] = self._table(wv, "vectors_ngrams", int(self.units[1].max()) + 1)
        if len(self.noise):
            self.tables["contexts"] = self._table(model, "syn1neg", words)
        if len(self.paths[0]):
            self.tables["nodes"] = self._table(model, "syn1", int(self.paths[1].max(initial=0)) + 1)
        word_locks, ngram_locks = map(_combined, locks(wv).values(), self.damping)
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

    def _table(self, owner: Any, name: str, rows: int) -> np.ndarray:
        """The array as the kernel needs it. One that is read-only, strided or not float32 is replaced by a copy."""
        table, size = getattr(owner, name, None), self.model.wv.vector_size
        if not isinstance(table, np.ndarray) or table.ndim != 2 or len(table) < rows or table.shape[1] != size:
            raise TrainingError(
                f"The model's {name} should have {rows} rows of {size}, but is {getattr(table, 'shape', 'missing')}. "
                "Settings or vocabulary were changed without build_vocab."
            )
        table = np.require(table, np.float32, ["C", "A", "W"])
        setattr(owner, name, table)
        return np.asarray(table)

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

    def watch(self, words: Sequence[int]) -> None:
        self.watched = np.zeros(len(self.keep) if len(words) else 0, np.uint8)
        self.watched[list(words)] = 1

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


def _per_word(wv: Any, name: str) -> np.ndarray:
    wv.allocate_vecattrs()
    if name not in wv.expandos:
        raise TrainingError(f"The model's words have no {name}: call build_vocab before train.")
    return np.asarray(wv.expandos[name])
