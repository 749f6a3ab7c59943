"""Co-occurrence counts straight into CSR: index positions by word, then fill one dense row at a time."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from w2vtui_kernels.jit import inline, kernel
from w2vtui_kernels.simd import prefetch_shared
from w2vtui_kernels.window.plan import BREAK, survivor

AHEAD = 12


@kernel
def subsample(
    ids: np.ndarray, start: int, stop: int, lookup: np.ndarray, keep: np.ndarray, seed: np.uint64
) -> np.ndarray:
    """The words of ids[start:stop] that survive, as they do in `plan_windows`, and its sentence breaks."""
    kept, count = np.empty(stop - start, np.int32), 0
    for at in range(start, stop):
        word, survives = survivor(ids, np.uint64(at), lookup, keep, seed)
        kept[np.uint64(count)] = word
        count += survives | (word == BREAK)
    return kept[:count]


@kernel
def tally_words(ids: np.ndarray, tally: np.ndarray) -> None:
    for at in range(len(ids)):
        if ids[at] >= 0:
            tally[np.uint32(ids[at])] += 1


@kernel
def index_positions(
    ids: np.ndarray, start: int, stop: int, first: int, cursors: np.ndarray, positions: np.ndarray
) -> None:
    """Note where each word from `first` on occurs in ids[start:stop], at that word's cursor in `positions`."""
    for at in range(start, stop):
        word = np.uint64(ids[np.uint64(at)] - first)
        if word < np.uint64(len(cursors)):
            positions[np.uint64(cursors[word])] = at
            cursors[word] += 1


@inline
def _lowest(mask: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The place of the lowest set bit, and the mask without it."""
    return np.uint64(trailing_zeros(mask)), mask & (mask - np.uint64(1))


@inline
def _mark(marks: np.ndarray, place: np.uint64) -> None:
    marks[place >> np.uint64(6)] |= np.uint64(1) << (place & np.uint64(63))


@inline
def _sort(numbers: np.ndarray, start: int, stop: int, marks: np.ndarray, groups: np.ndarray) -> None:
    """Sort distinct numbers through a bitmap, and a bitmap of that bitmap. Both are left empty."""
    for at in range(start, stop):
        _mark(marks, np.uint64(numbers[np.uint64(at)]))
        _mark(groups, np.uint64(numbers[np.uint64(at)]) >> np.uint64(6))
    for outer in range(len(groups)):
        group, groups[outer] = groups[outer], 0
        while group:
            inner, group = _lowest(group)
            inner += np.uint64(64 * outer)
            mask, marks[inner] = marks[inner], 0
            while mask:
                bit, mask = _lowest(mask)
                numbers[np.uint64(start)] = inner * np.uint64(64) + bit
                start += 1


@kernel
def count_rows(
    ids: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    weights: np.ndarray,
    row: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill CSR rows, and return their lengths and sums. Row r's word occurs at positions[starts[r]:starts[r + 1]].

    `row` is scratch, a zero for each word. `columns` needs one place to spare.
    """
    lengths, sums = np.empty(len(starts) - 1, np.int64), np.empty(len(starts) - 1, np.float64)
    marks, groups = np.zeros(len(row) // 64 + 1, np.uint64), np.zeros(len(row) // 4096 + 1, np.uint64)
    window, filled = len(weights), 0
    for r in range(len(starts) - 1):
        end = filled
        for place in range(starts[r], starts[r + 1]):
            soon = np.int64(positions[np.uint64(min(place + AHEAD, len(positions) - 1))])
            prefetch_shared(ids, soon, (-window, 0, window))
            at = np.int64(positions[np.uint64(place)]).item()
            for step, reach in ((-1, min(window, at)), (1, min(window, len(ids) - 1 - at))):
                for distance in range(reach):
                    other = ids[np.uint64(at + step * (distance + 1))]
                    if other < 0:
                        break
                    columns[np.uint64(end)] = other
                    end += row[np.uint32(other)] == 0
                    row[np.uint32(other)] += weights[np.uint64(distance)]
        _sort(columns, filled, end, marks, groups)
        whole = 0.0
        for cell in range(filled, end):
            column = np.uint32(columns[np.uint64(cell)])
            values[np.uint64(cell)], row[column] = row[column], 0
            whole += values[np.uint64(cell)]
        lengths[r], sums[r], filled = end - filled, whole, end
    return lengths, sums
