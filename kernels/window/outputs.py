"""The output side of a window: the rows that its words are scored against."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import padded, prefetch_row, prefetch_shared, rolled
from w2vtui_kernels.window.block_shape import OUTPUTS
from w2vtui_kernels.window.hot_rows import HotRows

MARKS = 1024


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
    hot_contexts: HotRows
    """To use in place of the first contexts, and of the last nodes, which are nearest the root."""
    hot_nodes: HotRows
    merges: np.ndarray
    """A counter of the chunks that have given their hot rows back."""


@inline
def offset(outputs: Outputs, table: np.ndarray) -> int:
    """Rows of every table are addressed from the start of `contexts`, so that one block can mix them."""
    return (np.int64(table.ctypes.data) - np.int64(outputs.contexts.ctypes.data)) // 4


class Terms(NamedTuple):
    """A list of output rows, each with its label and its name: a word, or -1 - n for node n."""

    rows: np.ndarray
    labels: np.ndarray
    names: np.ndarray
    spare: np.ndarray
    """Rows of zeros, to fill up the last block."""
    marks: np.ndarray
    """By a word's low bits, the last window that had it as a negative."""


@inline
def _context_row(outputs: Outputs, word: int, size: int) -> int:
    hot = offset(outputs, outputs.hot_contexts.copies) + word * padded(size)
    return hot if word < len(outputs.hot_contexts.rows) else word * size


@inline
def _counted_again(terms: Terms, end: np.uint64, negative: int) -> bool:
    """If the block that is being filled has this negative, count it there once more."""
    for twin in range(end - end % np.uint64(OUTPUTS), end):
        rolled()
        if terms.names[twin] == negative:
            terms.labels[twin] -= 1
            return True
    return False


@inline
def list_terms(outputs: Outputs, word: int, noise: np.ndarray, t: int, terms: Terms, start: int, size: int) -> int:
    """Write the word's Huffman path, itself and its negatives from `start` on, and begin to fetch them.

    Returns the end of the real terms.
    """
    rows, labels, names = terms.rows, terms.labels, terms.names
    end, one = np.uint64(start), np.uint64(1)
    if len(outputs.path_starts):
        first_hot = len(outputs.nodes) - len(outputs.hot_nodes.rows)
        shared = offset(outputs, outputs.nodes)
        hot = offset(outputs, outputs.hot_nodes.copies) - first_hot * padded(size)
        for at in range(outputs.path_starts[np.uint64(word)], outputs.path_starts[np.uint64(word + 1)]):
            rolled()
            node = outputs.path_nodes[np.uint64(at)]
            rows[end], names[end] = hot + node * padded(size), -1 - node
            labels[end] = 1 - 2 * np.int64(outputs.path_codes[np.uint64(at)])
            if node < first_hot:
                rows[end] = shared + node * size
                prefetch_row(outputs.contexts, rows[end], size)
            end += one
    if len(outputs.lags):
        rows[end], labels[end], names[end] = _context_row(outputs, word, size), 1, word
        prefetch_row(outputs.contexts, rows[end], size)
        end += one
    for j in range(len(outputs.lags)):
        rolled()
        negative = noise[np.uint64(t * outputs.pace + outputs.lags[j])]
        row, mark = _context_row(outputs, negative, size), np.uint64(negative & (MARKS - 1))
        prefetch_row(outputs.contexts, row, size)  # also at each reuse: another thread may have taken it
        if negative != word and not (terms.marks[mark] == t and _counted_again(terms, end, negative)):
            rows[end], labels[end], names[end], terms.marks[mark] = row, -1, negative, t
            end += one
    for pad in range(-np.int64(end) % OUTPUTS):
        rolled()
        rows[end + np.uint64(pad)], labels[end + np.uint64(pad)] = offset(outputs, terms.spare) + pad * padded(size), 0
    return np.int64(end)


@inline
def fetch_path(outputs: Outputs, word: int, later_word: int) -> None:
    """Start fetching one word's Huffman path, and where a later one's is to be found."""
    if len(outputs.path_starts):
        prefetch_shared(outputs.path_starts, later_word, 0)
        at = outputs.path_starts[np.uint64(word)]
        prefetch_shared(outputs.path_nodes, at, (0, 15))
        prefetch_shared(outputs.path_codes, at, (0, 15))
