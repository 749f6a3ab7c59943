"""The output side of a tile: the rows that its inputs are scored against."""

from typing import NamedTuple

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import Pointer, distance
from w2vtui_kernels.simd import LANES, prefetch_shared, rolled
from w2vtui_kernels.window.batch import AHEAD
from w2vtui_kernels.window.hot_rows import HotRows
from w2vtui_kernels.window.tile import Shape, fill
from w2vtui_kernels.window.tile_shape import TOP


class Outputs(NamedTuple):
    """An output's name is its word, or -1 - n for node n."""

    contexts: np.ndarray
    nodes: np.ndarray
    node_count: int
    """The last node is the root."""
    path_starts: np.ndarray
    path_nodes: np.ndarray
    path_codes: np.ndarray
    hot_contexts: HotRows
    """To use in place of the first contexts, and of the last nodes."""
    hot_nodes: HotRows
    merges: np.ndarray
    """Two counters, by which threads take turns to give their hot rows back."""


class Targets(NamedTuple):
    """What it takes to predict the word at each position p of a chunk.

    Its own outputs are those from starts[p] to starts[p + 1]: its path below the top nodes, and then its context row.
    Before them come the names of the top nodes, and the noise.
    """

    starts: np.ndarray
    names: np.ndarray
    offsets: np.ndarray
    labels: np.ndarray
    tops: np.ndarray
    """For each position, the top nodes' labels, and then 1 for each that is on the path."""

    @classmethod
    def sized(cls, shape: Shape, positions: int, most_outputs: int) -> "Targets":
        outputs, tops = (
            TOP + (positions // shape.positions + 2) * shape.sets * shape.draws + positions * most_outputs,
            2 * TOP * positions if shape.top else 0,
        )
        starts, names = np.empty(positions + 1, np.int64), np.empty(outputs, np.int32)
        return cls(
            starts,
            names,
            np.zeros(outputs + AHEAD, np.int64),
            np.zeros(outputs, np.float32),
            np.zeros(tops + 2 * LANES, np.float32),
        )


@inline
def _offset(outputs: Outputs, table: Pointer, hot: HotRows, row: int, shape: Shape) -> int:
    copy = distance(outputs.contexts, hot.copies) + (row - hot.first) * shape.width
    shared = distance(outputs.contexts, table) + row * shape.size
    return shared + (copy - shared) * (np.uint64(row - hot.first) < np.uint64(hot.last - hot.first))


@inline
def offset_of(outputs: Outputs, name: int, shape: Shape) -> int:
    """Where an output's row is, from the start of `contexts` whatever its table."""
    if name < 0:
        return _offset(outputs, outputs.nodes, outputs.hot_nodes, -1 - name, shape)
    return _offset(outputs, outputs.contexts, outputs.hot_contexts, name, shape)


@inline
def _list(outputs: Outputs, name: int, at: int, targets: Targets, shape: Shape) -> None:
    targets.names[at], targets.offsets[at] = name, offset_of(outputs, name, shape)


@inline
def list_targets(
    outputs: Outputs, words: Pointer, count: int, noise: Pointer, draws: int, targets: Targets, shape: Shape
) -> None:
    end, first_top = shape.top + draws, outputs.node_count - shape.top
    for j in range(end):
        rolled()
        _list(outputs, -1 - first_top - j if j < shape.top else noise[j - shape.top], j, targets, shape)
    for p in range(count):
        rolled()
        word, targets.starts[p] = words[p], end
        if shape.top:
            prefetch_shared(outputs.path_starts, words[min(p + 16, count - 1)], 0)
            later = outputs.path_starts[words[min(p + 8, count - 1)]]
            prefetch_shared(outputs.path_nodes, later, (0, 15))
            prefetch_shared(outputs.path_codes, later, (0, 15))
            fill(targets.tops, 2 * TOP * p, 2 * TOP, 0.0)
            for at in range(outputs.path_starts[word], outputs.path_starts[word + 1]):
                rolled()
                node, label = outputs.path_nodes[at], np.float32(1 - outputs.path_codes[at])
                if node >= first_top:
                    top = 2 * TOP * p + node - first_top
                    targets.tops[top], targets.tops[top + TOP] = label, 1
                else:
                    _list(outputs, -1 - np.int64(node), end, targets, shape)
                    targets.labels[end], end = label, end + 1
        if shape.negative:
            _list(outputs, np.int64(word), end, targets, shape)
            targets.labels[end], end = 1, end + 1
    targets.starts[count] = end
