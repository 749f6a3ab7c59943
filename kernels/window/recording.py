"""Recording one pair's share of a tile's step. It only reads the model, so a watched run trains as any other."""

import math

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import Pointer, shifted
from w2vtui_kernels.records import TERMS
from w2vtui_kernels.simd import rolled
from w2vtui_kernels.window.outputs import Outputs, Targets, offset_of
from w2vtui_kernels.window.plan import Windows
from w2vtui_kernels.window.tile import SKIP_GRAM, Shape, Span, Tile, fill, window_of


@inline
def _watched_word(windows: Windows, watch: Pointer, p: int, span: Span) -> int:
    """The position of the word to record in the window around p, or -1."""
    begin, end = window_of(windows, p)
    found = -1
    for at in range(max(begin, span.first_word), min(end, span.last_word)):
        rolled()
        if at != p and watch[windows.words[at]]:
            return at
        if at != p and watch[windows.words[p]] and (at < p or found < 0):
            found = at
    return found


@inline
def _dot(a: Pointer, b: Pointer, size: int) -> float:
    product = 0.0
    for k in range(size):
        rolled()
        product += a[k] * b[k]
    return product


@inline
def _record_pair(
    record: np.void, word: int, i: int, outputs: Outputs, targets: Targets, span: Span, tile: Tile, shape: Shape
) -> None:
    """Note the terms of input i against the word, as the tile begins: its path, its context row and its noise.

    The input's first `negative` draws stand for this pair's share of them all.
    """
    vector, gradient = shifted(tile.inputs.vectors, i * shape.width), tile.terms.outputs
    first, last = (outputs.path_starts[word], outputs.path_starts[word + 1]) if shape.top else (0, 0)
    noise = shifted(targets.names, span.noise + i % shape.sets * shape.draws)
    fill(gradient, 0, shape.width, 0.0)
    for at in range(first, last + (1 + shape.negative if shape.negative else 0)):
        name, label = np.int64(word), 1.0
        if at < last:
            name, label = -1 - np.int64(outputs.path_nodes[at]), 1.0 - outputs.path_codes[at]
        elif at > last:
            name, label = np.int64(noise[at - last - 1]), 0.0
            if name == word:
                continue
        row = shifted(outputs.contexts, offset_of(outputs, name, shape))
        z, term = _dot(vector, row, shape.size), record["terms"]
        error = label - 1 / (1 + math.exp(-z))
        record["loss"] += max(z, 0) + math.log1p(math.exp(-abs(z))) - label * z
        for k in range(shape.size):
            rolled()
            gradient[k] += error * row[k]
        if term == 0:
            record["context_gradient"] = abs(error) * math.sqrt(_dot(vector, vector, shape.size))
        if term < TERMS:
            record["outputs"][term], record["targets"][term], record["scores"][term] = name, label, z
            record["terms"] = term + 1
    record["centre_gradient"] = math.sqrt(_dot(gradient, gradient, shape.size))


@inline
def record_tile(
    records: np.ndarray,
    recorded: int,
    watch: Pointer,
    rate: float,
    windows: Windows,
    outputs: Outputs,
    targets: Targets,
    span: Span,
    tile: Tile,
    shape: Shape,
) -> int:
    """Record a pair from each window that has a watched word, while there is room. Return how many records are full."""
    for p in range(span.first_target, span.last_target):
        if recorded == len(records):
            break
        at = _watched_word(windows, watch, p, span)
        if at >= 0:
            record, i = records[recorded], (at if shape.mode == SKIP_GRAM else p) - span.start
            record["centre"], record["context"], record["rate"] = windows.words[at], windows.words[p], rate
            _record_pair(record, windows.words[p], i, outputs, targets, span, tile, shape)
            recorded += record["terms"] > 0
    return recorded
