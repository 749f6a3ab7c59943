"""The output side of a window: the rows that its words are scored against."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.block import OUTPUTS
from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import prefetch_row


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
) -> int:
    """Write the word's Huffman path, itself and its negatives from `start` on, and begin to fetch them.

    The last block is filled up with rows of `spare`. Returns the end of the real terms.
    """
    size, end = outputs.contexts.shape[1], np.uint64(start)
    one = np.uint64(1)
    if len(outputs.path_starts):
        for at in range(outputs.path_starts[np.uint64(word)], outputs.path_starts[np.uint64(word + 1)]):
            rows[end] = offset(outputs, outputs.nodes) + outputs.path_nodes[np.uint64(at)] * size
            labels[end] = 1 - 2 * np.int64(outputs.path_codes[np.uint64(at)])
            if outputs.path_starts[np.uint64(word + 1)] - at <= 8:
                prefetch_row(outputs.contexts, rows[end], size)
            end += one
    if len(outputs.lags):
        rows[end], labels[end] = word * size, 1
        prefetch_row(outputs.contexts, word * size, size)
        end += one
    for j in range(len(outputs.lags)):
        negative = np.int64(noise[np.uint64(t * outputs.pace + outputs.lags[j])])
        if j < outputs.pace:
            prefetch_row(outputs.contexts, negative * size, size)
        twin = end - end % np.uint64(OUTPUTS)
        while twin < end and rows[twin] != negative * size:
            twin += one
        if negative == word:
            continue
        if twin < end:
            labels[twin] -= 1
        else:
            rows[end], labels[end] = negative * size, -1
            end += one
    real = np.int64(end)
    while end % np.uint64(OUTPUTS):
        rows[end], labels[end] = offset(outputs, spare) + np.int64(end % np.uint64(OUTPUTS)) * spare.shape[1], 0
        end += one
    return real
