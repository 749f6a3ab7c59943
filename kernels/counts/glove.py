"""GloVe by AdaGrad, over tiles of the count matrix.

A task fits the centre vectors of block i against the context vectors of block j. That is tile (i, j), and then tile
(j, i) with the two tables swapped. Tasks that share no block share no vector, so they can be done at once with the same
result as one after another.
"""

from typing import Any, NamedTuple

import numpy as np

from w2vtui_kernels.counts.glove_batch import (
    BATCH,
    BIAS,
    COLUMNS,
    GRADIENT,
    PLAN,
    PLANNED,
    ROWS,
    STARTS,
    TARGETS,
    WEIGHTS,
    step,
)
from w2vtui_kernels.elementary import exp, log
from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.pointers import Pointer, pointers
from w2vtui_kernels.simd import LANES, aligned, load, maximum, minimum, padded, store
from w2vtui_kernels.team import advance, wait_for

_SLOTS = 1024
_BATCHES, _SEEN = PLAN, PLAN + PLANNED + 1
"""After the plan come each batch's first run, and by a hash of the word, the last batch that had each column word."""
_step = step.call

Tables = tuple[np.ndarray, np.ndarray]
"""The centre rows and the context rows."""
Scratch = tuple[np.ndarray, np.ndarray]
"""One thread's whole numbers and floats."""


class Objective(NamedTuple):
    size: int
    code: int
    """The address of `step` for this size."""
    log_x_max: np.float32
    power: np.float32
    rate: np.float32


def objective_for(size: int, x_max: float, power: float, rate: float) -> Objective:
    return Objective(int(size), step.address(int(size)), *map(np.float32, (np.log(x_max), power, rate)))


def scratch_for(size: int) -> Scratch:
    floats = aligned(1, GRADIENT + padded(size))
    floats[:] = 1  # lanes past the end of a batch are worked on too
    return np.zeros(_SEEN + _SLOTS, np.int32), floats


@inline
def _plan(cells: np.ndarray, start: int, stop: int, swapped: bool, plan: Pointer, floats: Pointer) -> tuple[int, int]:
    """Cut these cells into batches and runs. Returns how many cells and batches there are."""
    for slot in range(_SLOTS):
        plan[_SEEN + slot] = 0
    count, runs, batches, full, last = 0, 0, 0, 0, -1
    for at in range(start, stop):
        cell = cells[np.uint64(at)]
        row, column = np.int64(cell.row), np.int64(cell.column)
        if swapped and row == column:  # it is its own mirror image
            continue
        seen = _SEEN + (column * 0x9E3779B1 >> 22 & _SLOTS - 1)
        if count == full or plan[seen] == batches:
            plan[_BATCHES + batches], batches, full, last = runs, batches + 1, count + BATCH, -1
        plan[seen], plan[STARTS + runs] = batches, count
        plan[ROWS + count], plan[COLUMNS + count], floats[TARGETS + count] = row, column, cell.count
        count, runs, last = count + 1, runs + (row != last), row
    plan[STARTS + runs], plan[_BATCHES + batches] = count, runs
    return count, batches


@inline
def _weigh(floats: Pointer, count: int, objective: Objective) -> None:
    """Turn each count X into log X and f(X)."""
    for n in range(0, count, LANES):
        target = log(load(floats, TARGETS, n))
        store(floats, TARGETS, n, target)
        store(floats, WEIGHTS, n, exp(maximum(-80.0, minimum(0.0, target - objective.log_x_max) * objective.power)))


@inline
def _describe(record: Any, o: int, c: int, tables: Tables, size: int, target: float, weight: float) -> None:
    """Write down the step that cell (o, c) is about to take."""
    uv = uu = vv = 0.0
    for k in range(size):
        u, v = tables[0][o, k], tables[1][c, k]
        uv, uu, vv = uv + u * v, uu + u * u, vv + v * v
    score = uv + tables[0][o, size + BIAS] + tables[1][c, size + BIAS]
    g = weight * (score - target)
    record["centre"], record["context"], record["loss"], record["terms"] = o, c, g * (score - target) / 2, 1
    record["centre_gradient"], record["context_gradient"] = abs(g) * np.sqrt(vv), abs(g) * np.sqrt(uu)
    record["outputs"][0], record["targets"][0], record["scores"][0] = c, target, score


@bare_kernel
def fit_tiles(
    cells: np.ndarray,
    tasks: np.ndarray,
    tables: Tables,
    objective: Objective,
    watched: np.ndarray,
    records: np.ndarray,
    tallies: np.ndarray,
    board: np.ndarray,
    scratch: Scratch,
) -> None:
    """Run on each thread of a team. `tallies` takes each task's number of cells and its summed loss.

    A task is (i, j, turn) and then the start and stop among `cells` of each of its two tiles. It waits until both of
    its blocks have had `turn` tasks. `board` has two counters a block, after one for tasks and one for records.
    If `watched` has a flag for each word, a task's first cell that moves a watched word's u goes into `records`.
    """
    plan, floats, task = pointers(scratch[0]), pointers(scratch[1]), advance(board, 0)
    while task < len(tasks):
        i, j, turn = tasks[task, 0], tasks[task, 1], tasks[task, 2]
        looking, fitted, loss = len(watched) > 0 and board[1, 0] < len(records), 0, 0.0
        wait_for(board, 2 + 2 * i, turn)
        wait_for(board, 3 + 2 * j, turn)
        for swapped in range(2):
            left, right = pointers(tables[swapped]), pointers(tables[1 - swapped])
            centres, contexts = (COLUMNS, ROWS) if swapped else (ROWS, COLUMNS)
            stop = tasks[task, 4 + 2 * swapped]
            for start in range(tasks[task, 3 + 2 * swapped], stop, PLANNED):
                count, batches = _plan(cells, start, min(start + PLANNED, stop), swapped > 0, plan, floats)
                _weigh(floats, count, objective)
                fitted += count
                for batch in range(_BATCHES, _BATCHES + batches):
                    n = plan[STARTS + plan[batch]]
                    while looking and n < plan[STARTS + plan[batch + 1]]:
                        o, c, target = plan[centres + n], plan[contexts + n], floats[TARGETS + n]
                        looking = not watched[o]
                        slot = len(records) if looking else advance(board, 1)
                        if slot < len(records):
                            _describe(records[slot], o, c, tables, objective.size, target, floats[WEIGHTS + n])
                            records[slot]["rate"] = objective.rate
                        n += 1
                    given = left, right, plan, floats, plan[batch], plan[batch + 1], objective.rate
                    loss += _step(objective.code, given)
        tallies[task, 0], tallies[task, 1] = fitted, loss / 2
        advance(board, 2 + 2 * i)
        advance(board, 3 + 2 * j)
        task = advance(board, 0)
