"""The output side of a window: the rows that its words are scored against."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.block import OUTPUTS
from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import prefetch_row, rolled


class Outputs(NamedTuple):
    """Negative sampling is on if there are `lags`, and hierarchical softmax if there are `path_starts`.

    The negatives of the chunk's window t are noise[t * pace + lags].
    """

    contexts: np.ndarray
    lags: np.ndarray
    pace: int
    nodes: np.ndarray
    path_starts: np.ndarray
    path_nodes: np.ndarray
    path_codes: np.ndarray
    longest_path: int


@inline
def offset(outputs: Outputs, table: np.ndarray) -> int:
    """Rows of every table are addressed from the start of `contexts`, so that one block can mix them."""
    return (np.int64(table.ctypes.data) - np.int64(outputs.contexts.ctypes.data)) // 4


@inline
def list_terms(
    outputs: Outputs,
    word: int,
    noise: np.ndarray,
    t: int,
    rows: np.ndarray,
    labels: np.ndarray,
    start: int,
    spare: np.ndarray,
    size: int,
) -> int:
    """Write the word's Huffman path, itself and its negatives from `start` on, and begin to fetch them.

    The last block is filled up with rows of `spare`. Returns the end of the real terms.
    """
    end, one = np.uint64(start), np.uint64(1)
    if len(outputs.path_starts):
        nodes, stop = offset(outputs, outputs.nodes), outputs.path_starts[np.uint64(word + 1)]
        for at in range(outputs.path_starts[np.uint64(word)], stop):
            rolled()
            rows[end] = nodes + outputs.path_nodes[np.uint64(at)] * size
            labels[end] = 1 - 2 * np.int64(outputs.path_codes[np.uint64(at)])
            if at - outputs.path_starts[np.uint64(word)] >= 7:
                prefetch_row(outputs.contexts, rows[end], size)
            end += one
    if len(outputs.lags):
        rows[end], labels[end] = word * size, 1
        prefetch_row(outputs.contexts, word * size, size)
        end += one
    block = end - end % np.uint64(OUTPUTS)
    for j in range(len(outputs.lags)):
        row = noise[np.uint64(t * outputs.pace + outputs.lags[j])] * size
        if j < outputs.pace:
            prefetch_row(outputs.contexts, row, size)
        if row == word * size:
            continue
        block = end if end - block == OUTPUTS else block
        rows[end], labels[end], twin = row, 0, block
        while rows[twin] != row:
            twin += one
        labels[twin] -= 1
        end += np.uint64(twin == end)
    for pad in range(-np.int64(end) % OUTPUTS):
        rolled()
        at = end + np.uint64(pad)
        rows[at], labels[at] = offset(outputs, spare) + pad * spare.shape[1], 0
    return np.int64(end)
