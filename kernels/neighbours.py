"""Keeping each word's nearest neighbours, from tiles of cosines."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from w2vtui_kernels.jit import bare_kernel, inline

_RUN = 32
"""So many cosines are checked at once, and seldom is any of them worth a second look."""


@inline
def _worse(cosine: float, row: int, other_cosine: float, other_row: int) -> bool:
    return (cosine < other_cosine) | ((cosine == other_cosine) & (row > other_row))


@inline
def _offer(rows: np.ndarray, cosines: np.ndarray, floors: np.ndarray, word: int, row: int, cosine: float) -> None:
    """Put the neighbour in place of the worst in the word's heap, if it is better."""
    if not _worse(cosines[word, 0], rows[word, 0], cosine, row):
        return
    at, size = np.int64(0), rows.shape[1]
    while 2 * at + 1 < size:
        one, other = 2 * at + 1, min(2 * at + 2, size - 1)
        child = other if _worse(cosines[word, other], rows[word, other], cosines[word, one], rows[word, one]) else one
        if not _worse(cosines[word, child], rows[word, child], cosine, row):
            break
        rows[word, at], cosines[word, at], at = rows[word, child], cosines[word, child], child
    rows[word, at], cosines[word, at] = row, cosine
    floors[word] = cosines[word, 0]


@bare_kernel
def keep_nearest(
    tile: np.ndarray, top: int, left: int, rows: np.ndarray, cosines: np.ndarray, floors: np.ndarray
) -> None:
    """Offer tile[i, j] to both of the words top + i and left + j, where the first is the earlier. NaN is never kept.

    A word's `rows` and `cosines` are a heap with its worst neighbour first, whose cosine is in `floors` too.
    """
    for i in range(len(tile)):
        word = top + i
        for start in range(max(0, word + 1 - left), tile.shape[1], _RUN):
            length = min(_RUN, tile.shape[1] - start)
            floor, hopeful = floors[word], 0
            if length == _RUN:
                for k in range(_RUN):
                    cosine = tile[np.uint64(i), np.uint64(start + k)]
                    hopeful |= np.int64((cosine >= floor) | (cosine >= floors[np.uint64(left + start + k)])) << k
            else:
                hopeful = (1 << length) - 1
            while hopeful:
                j = start + np.int64(trailing_zeros(hopeful))
                hopeful &= hopeful - 1
                for owner, other in ((word, left + j), (left + j, word)):
                    if tile[i, j] >= floors[owner]:
                        _offer(rows, cosines, floors, owner, other, tile[i, j])
