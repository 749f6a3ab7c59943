"""One `train` call of GloVe: the counts cut into tiles, and the order in which threads take them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from w2vtui.corpus.cooccurrence import budget, writer
from w2vtui.corpus.spill import release
from w2vtui.models.counts.job import Counted, CountJob, shortest_time, threads
from w2vtui.models.counts.model import CountModel
from w2vtui.specs.glove import GloVeSettings
from w2vtui.threads import in_order
from w2vtui.training.loop import Chunk
from w2vtui.training.protocol import Tally
from w2vtui_kernels.counts.glove import Objective, Tables, fit_tiles, objective_for, scratch_for
from w2vtui_kernels.counts.tiles import CELL, cut_tiles, deal
from w2vtui_kernels.records import PER_CHUNK, RECORD
from w2vtui_kernels.simd import aligned
from w2vtui_kernels.team import counters

TILE_CELLS = 4096
"""There are as many tiles as leaves each this many cells, up to 256 by 256."""
CHUNK_VALUES = 8e8
"""The most that a chunk's cells times the width of a row may come to: about 200 ms on one thread."""
TYPICAL_RUN = 8
"""About how many cells a tile has for each of its row words, in real text."""


class GloveJob(CountJob[GloVeSettings]):
    def __init__(self, model: CountModel[GloVeSettings], counted: Counted) -> None:
        super().__init__(model, counted)
        self.tables = model.centre_rows, model.context_rows
        self.shift = int(np.clip(np.log2(self.counts.cells / TILE_CELLS) // 2, 0, 8))
        self.blocks = 1 << self.shift
        self.threads = min(self.threads, self.blocks)
        self.scratches = [scratch_for(model.vector_size) for _ in range(self.threads)]
        self.cells, self.spans = self._cut()
        self.ceiling = 100 * (1 + np.log(1 + self.counts.totals.max()) ** 2)

    @staticmethod
    def seconds(model: CountModel[GloVeSettings], words: int, cells: int, length: int) -> float:
        rows = min(words, 2**17 // model._width + 1)
        trial, tables = np.ones(4 * rows, CELL), (aligned(rows, model._width), aligned(rows, model._width))
        trial["row"] = np.arange(len(trial)) // TYPICAL_RUN
        trial["column"] = np.arange(len(trial)) * 7919 % rows
        tables[0][:] = tables[1][:] = 1
        each = shortest_time(partial(fit_in_order, model, trial, tables, 0)) / len(trial)
        passes = model._settings.epochs + 1  # cutting tiles takes about an epoch
        return each * cells * passes / threads(model._settings.workers)

    @staticmethod
    def needs(model: CountModel[GloVeSettings], words: int, cells: int, length: int) -> tuple[int, int]:
        return 0, cells * CELL.itemsize // 2

    def _cut(self) -> tuple[np.ndarray, np.ndarray]:
        """All stored cells, and where each tile starts and stops among them."""
        counts, room = self.counts, budget(self.model._settings.memory)
        out = writer(CELL, (counts.cells + len(counts.totals)) // 2, room - (0 if counts.spilled else counts.nbytes))
        lengths = np.zeros((self.blocks, self.blocks), np.int64)
        block_of = deal(len(counts.totals), self.shift)
        cut = partial(cut_tiles, counts.starts, counts.columns, counts.values, block_of, self.blocks)
        members = (np.flatnonzero(block_of == block) for block in range(self.blocks))
        at_once = int(np.clip(room * self.blocks // (2 * counts.cells * CELL.itemsize), 1, self.threads))
        for block, (lengths[block], cells) in enumerate(in_order(cut, members, at_once)):  # noqa: B007
            out.write(cells)
            counts.release()
        stops = np.cumsum(lengths).reshape(lengths.shape)
        return out.finish(), np.dstack([stops - lengths, stops])

    def chunks(self, epoch: int) -> Iterator[Chunk]:
        """In round r, block i of the rows meets block i XOR r of the columns, under names that each epoch shuffles."""
        random, tiles = self.random(epoch), self.blocks**2
        names = random.permutation(self.blocks), random.permutation(self.blocks)
        size = tiles >> int(
            np.clip(np.ceil(np.log2(self.counts.cells * self.model._width / CHUNK_VALUES)), 0, 2 * self.shift)
        )
        for start in range(0, tiles, size):
            run = partial(self._fit, names, start, start + size)
            yield Chunk(run, (start + size) / tiles, self.model._settings.alpha, barrier=True)

    def _fit(self, names: tuple[np.ndarray, np.ndarray], start: int, stop: int, factor: float) -> Tally:
        rounds, places = np.divmod(np.arange(start, stop), self.blocks)
        # Over 2^k rounds, each run of 2^k blocks meets only one other such run. Taking those rounds run by run keeps
        # the rows in cache, and changes no result: each block still meets the same blocks in the same order.
        k = max(3, (2 * self.threads - 1).bit_length())
        order = np.lexsort((rounds, places >> k, rounds >> k))
        rounds, places = rounds[order], places[order]
        i, j = names[0][places], names[1][places ^ rounds]
        tasks = np.column_stack([i, j, rounds - rounds[0], self.spans[i, j], self.spans[j, i]])
        objective, board = _objective(self.model, self.model._settings.alpha * factor), counters(2 * self.blocks + 2)
        records, tallies = np.zeros(PER_CHUNK, RECORD), np.zeros((len(tasks), 2))
        arguments = self.cells, tasks, self.tables, objective, self.watched, records, tallies, board
        self.together(fit_tiles, arguments, self.scratches)
        release(self.cells)
        if board[1, 0]:
            self.records.append(records[: board[1, 0]])
        return self.tally(start, stop, self.blocks**2, *np.sort(tallies, axis=0).sum(axis=0))


def fit_in_order(model: CountModel[GloVeSettings], cells: np.ndarray, tables: Tables, rate: float) -> float:
    """Fit the cells as one tile, on this thread. Returns the summed loss."""
    task, tally = np.array([[0, 0, 0, 0, len(cells), 0, 0]]), np.zeros((1, 2))
    unwatched, scratch = (np.zeros(0, np.uint8), np.zeros(0, RECORD)), scratch_for(model.vector_size)
    fit_tiles(cells, task, tables, _objective(model, rate), *unwatched, tally, counters(4), scratch)
    return float(tally[0, 1])


def _objective(model: CountModel[GloVeSettings], rate: float) -> Objective:
    return objective_for(model.vector_size, model._settings.x_max, model._settings.power, rate)
