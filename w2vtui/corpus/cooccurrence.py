"""How often each word is near each other word: the counts that GloVe, full softmax and the Counts screen share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from w2vtui.corpus.spill import ArrayWriter, on_disk, read_only, release
from w2vtui.errors import InputError
from w2vtui.machine import free_memory
from w2vtui.threads import in_order
from w2vtui_kernels.counts.cooccurrence import count_rows, index_positions, tally_words

CELL_BYTES = 8
FREE_SHARE = 0.25
TASK_PAIRS = 2**20
"""About how many pairs one thread counts at a time."""
MOST_SCANS = 32
"""However small the budget, the index of positions is built in about this many scans of the corpus at most."""


@dataclass(frozen=True, eq=False)
class Counts:
    """A symmetric matrix in CSR form, a row and a column a word, with each row's columns in order."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    totals: np.ndarray
    """The sum of each row."""

    @property
    def cells(self) -> int:
        return len(self.columns)

    @property
    def nbytes(self) -> int:
        return self.cells * CELL_BYTES

    @property
    def spilled(self) -> bool:
        return on_disk(self.columns)

    def matrix(self) -> sparse.csr_array:
        """A read-only SciPy view of the same memory or file."""
        starts = self.starts.astype(np.int32 if self.cells < 2**31 else np.int64)
        matrix = sparse.csr_array((self.values[:], self.columns[:], starts), (len(self.totals),) * 2)
        matrix.has_canonical_format = True
        matrix.data.flags.writeable = matrix.indices.flags.writeable = False
        return matrix

    def release(self) -> None:
        release(self.columns, self.values)

    @cached_property
    def context_entropy(self) -> float:
        """H(c): the loss per pair of a model that knows only frequencies."""
        return float(np.log(self.totals.sum()) - _sum_x_log_x(self.totals) / self.totals.sum())

    @cached_property
    def conditional_entropy(self) -> float:
        """H(c|o): the lowest loss per pair that any model can have."""
        within = 0.0
        for start in range(0, self.cells, TASK_PAIRS):
            within += _sum_x_log_x(self.values[start : start + TASK_PAIRS])
            self.release()
        return max(0.0, float((_sum_x_log_x(self.totals) - within) / self.totals.sum()))


def budget(memory: int | None) -> int:
    """The bytes that were asked for, or else a share of free memory."""
    return int(free_memory() * FREE_SHARE) if memory is None else int(memory)


def writer(dtype: DTypeLike, most: int, memory: float) -> ArrayWriter:
    """For `most` items at most, which go to disk if they take more than `memory` bytes."""
    return ArrayWriter(dtype, min(most, max(0, int(memory)) // np.dtype(dtype).itemsize), "the counts")


def distance_weights(weighting: str, window: int) -> np.ndarray:
    """What a pair counts for, at distances 1 to `window`."""
    distance = np.arange(1.0, window + 1)
    choices = {"harmonic": 1 / distance, "linear": distance[::-1] / window, "flat": np.ones(window)}
    if weighting not in choices:
        raise InputError(f"weighting must be harmonic, linear or flat, not {weighting!r}.")
    return choices[weighting]


def count_cooccurrences(
    ids: np.ndarray,
    size: int,
    window: int,
    weighting: str = "harmonic",
    *,
    workers: int = 1,
    memory: int | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Counts:
    """Count pairs within `window` of each other, both ways round. The result never depends on `workers` or `memory`.

    `ids` are word ids under `size`; a negative one ends a sentence. Counts of more than `memory` bytes go to disk.
    """
    ids, weights, memory = np.ascontiguousarray(ids, np.int32), distance_weights(weighting, window), budget(memory)
    if len(ids) and ids.max() >= size:
        raise InputError(f"Word id {ids.max()} is outside a vocabulary of {size} words.")
    ids = read_only(ids)
    index = _Index(ids, size, workers)
    pairs = index.occurrences * 2 * window
    most = np.minimum(pairs, size)
    columns, values = (writer(dtype, int(most.sum()), memory / 2) for dtype in (np.int32, np.float32))
    starts, totals = np.zeros(size + 1, np.int64), np.zeros(size)

    def count(first: int, places: np.ndarray, positions: np.ndarray, rows: slice) -> tuple[slice, tuple]:
        words = slice(first + rows.start, first + rows.stop)
        cells = np.empty(most[words].sum() + 1, np.int32), np.empty(most[words].sum(), np.float32)
        lengths, sums = count_rows(ids, places[rows.start : rows.stop + 1], positions, weights, np.zeros(size), *cells)
        return words, (lengths, sums, *(part[: lengths.sum()] for part in cells))

    done, whole = 0, max(1, pairs.sum())
    for wave in _stretches(index.occurrences, max(memory // 8, len(ids) // MOST_SCANS, TASK_PAIRS)):
        task = partial(count, wave.start, *index.positions(wave))
        for words, (lengths, sums, *cells) in in_order(task, _stretches(pairs[wave], TASK_PAIRS), workers):
            starts[1:][words], totals[words] = lengths, sums
            columns.write(cells[0])
            values.write(cells[1])
            done += pairs[words].sum()
            progress(done / whole)
        del task
    return Counts(np.cumsum(starts), columns.finish(), values.finish(), totals)


def expected_cells(occurrences: np.ndarray, window: int) -> int:
    """How many cells would be filled if these words came in random order. Real text fills fewer."""
    occurrences = occurrences[occurrences > 0].astype(np.float64)
    if not len(occurrences):
        return 0
    band = (4 * np.log2(occurrences / occurrences.min())).astype(np.int64)
    words = np.bincount(band)
    mean = np.bincount(band, occurrences) / np.maximum(words, 1)
    return round(words @ -np.expm1(-2 * window * np.outer(mean, mean) / occurrences.sum()) @ words)


class _Index:
    """Finds where words occur, with a thread on each part of the corpus."""

    def __init__(self, ids: np.ndarray, size: int, workers: int) -> None:
        self.ids, self.workers = ids, max(1, min(workers, len(ids) // max(size, 1)))
        self.edges = np.linspace(0, len(ids), self.workers + 1).astype(np.int64)
        self.tallies = np.zeros((self.workers, size), np.int64)
        self._each_part(lambda part, start, stop: tally_words(ids[start:stop], self.tallies[part]))
        self.occurrences = self.tallies.sum(axis=0)

    def positions(self, words: slice) -> tuple[np.ndarray, np.ndarray]:
        """(places, positions): the n-th of these words is at positions[places[n]:places[n + 1]], in order."""
        places = np.r_[0, np.cumsum(self.occurrences[words])]
        cursors = places[:-1] + np.cumsum(self.tallies[:, words], axis=0) - self.tallies[:, words]
        positions = np.empty(places[-1], np.uint32 if len(self.ids) <= 2**32 else np.int64)
        self._each_part(lambda part, *span: index_positions(self.ids, *span, words.start, cursors[part], positions))
        return places, positions

    def _each_part(self, work: Callable[[int, int, int], None]) -> None:
        list(in_order(lambda part: work(part, *self.edges[part : part + 2]), range(self.workers), self.workers))


def _stretches(sizes: np.ndarray, limit: int) -> Iterator[slice]:
    """Runs of items whose sizes add up to `limit` at most, besides that of their first."""
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // limit)) + 1
    return (slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(sizes)]))


def _sum_x_log_x(x: np.ndarray) -> float:
    x = x[x > 0].astype(np.float64)
    return float((x * np.log(x)).sum())
