"""The count matrix cut into tiles, for GloVe.

Words are dealt into blocks. The matrix is symmetric, so only its upper triangle is kept: tile (i, j) holds those of its
cells with a row in block i and a column in block j, row by row. In a sorted vocabulary the row is the commoner word, so
most cells are in long runs of one row. A tile goes from its last row and column to its first: with the commonest words
first, training diverges at half the rate.
"""

import numpy as np

from w2vtui_kernels.jit import kernel

CELL = np.dtype([("row", np.uint32), ("column", np.uint32), ("count", np.float32)])
HAND = 32
"""Rarer words are dealt so many at a time, which keeps a block's rows on few pages of memory."""


def deal(words: int, shift: int) -> np.ndarray:
    """Each word's block, of 2^shift. The commonest words are dealt one by one, so that blocks have equal work."""
    hands = np.arange(words)
    hands[HAND << shift :] //= HAND
    # Each round starts one place further on, or a block's rows would share a few cache sets.
    return ((hands + (hands >> shift)) % (1 << shift)).astype(np.uint8)


@kernel
def cut_tiles(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, block_of: np.ndarray, blocks: int, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lengths and the cells of the tiles that hold these rows, which are one block's."""
    lengths, cursors, diagonal = np.zeros(blocks, np.int64), np.empty(blocks, np.int64), np.empty(len(rows), np.int64)
    for n in range(len(rows)):
        at = starts[rows[n] + 1]
        while at > starts[rows[n]] and columns[np.uint64(at - 1)] >= rows[n]:
            at -= 1
            lengths[block_of[np.uint32(columns[np.uint64(at)])]] += 1
        diagonal[n] = at
    count = 0
    for block in range(blocks):
        cursors[block] = count = count + lengths[block]
    cells = np.empty(count, CELL)
    for n in range(len(rows)):
        for at in range(diagonal[n], starts[rows[n] + 1]):
            column = np.uint32(columns[np.uint64(at)])
            cursors[block_of[column]] -= 1
            cell = cells[np.uint64(cursors[block_of[column]])]
            cell.row, cell.column, cell.count = rows[n], column, values[np.uint64(at)]
    return lengths, cells
