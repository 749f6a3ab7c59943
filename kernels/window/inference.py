"""Doc2Vec's vector for a new document: the same steps as in training, with all else held still.

A document's random numbers come from the seed and its own words, so its vector does not depend on its company.
"""

from typing import NamedTuple

import numpy as np
from numba.types import CPointer, float32, int64, intp, none

from w2vtui_kernels.jit import inline, kernel
from w2vtui_kernels.pointers import FLOATS, Pointer, distance, pointers, routine, shifted
from w2vtui_kernels.rng import bits
from w2vtui_kernels.simd import (
    LANES,
    LINE,
    add,
    broadcast,
    dot,
    fma,
    load,
    load_within,
    panel,
    prefetch_shared,
    rolled,
    store,
    zeros_like,
)
from w2vtui_kernels.window.batch import find_errors, sum_lanes
from w2vtui_kernels.window.plan import Windows, draw_noise, plan_windows
from w2vtui_kernels.window.routines import read
from w2vtui_kernels.window.tile import fill, window_of

AHEAD = 12
"""While a row is scored, the one so many further on is fetched."""


class Frozen(NamedTuple):
    """A model's tables and settings. Word w of the documents is the model's rows[w], and the paths go by w."""

    words: np.ndarray
    contexts: np.ndarray
    nodes: np.ndarray
    rows: np.ndarray
    path_starts: np.ndarray
    path_nodes: np.ndarray
    path_codes: np.ndarray
    negative: int
    window: int
    """0 for DBOW."""
    shrink: bool
    mean: bool
    size: int
    positions: int
    """How many are scored before the vector moves."""
    read: int
    score: int
    gather: int
    """Where these routines are."""


class Scratch(NamedTuple):
    vector: np.ndarray
    input: np.ndarray
    window: np.ndarray
    starts: np.ndarray
    """The terms of an epoch's position p are those from starts[p] on."""
    offsets: np.ndarray
    labels: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    products: np.ndarray
    scores: np.ndarray
    errors: np.ndarray


@routine(none, FLOATS, CPointer(int64), intp, FLOATS, float32, FLOATS)
def score_rows(
    table: Pointer, offsets: Pointer, count: int, vector: Pointer, scale: float, products: Pointer, size: int
) -> None:
    """Score rows against one scaled input, without taking them from other cores as training must."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        u = load(vector, 0, ks)
        for r in range(count):
            rolled()
            if not start:
                for k in range(0, size + LINE - 4, LINE):
                    prefetch_shared(table, offsets[r + AHEAD], k)
            one = scale * dot(u, load_within(table, offsets[r], ks, size))
            store(products, r * LANES, 0, one + load(products, r * LANES, 0) if start else one)


@routine(none, FLOATS, CPointer(int64), intp, FLOATS, float32, FLOATS)
def gather_rows(
    table: Pointer, offsets: Pointer, count: int, errors: Pointer, scale: float, vector: Pointer, size: int
) -> None:
    """Add each row, times its error and the scale, to the vector."""
    for start in range(0, size, LANES * len(panel(size, 0))):
        ks = panel(size, start)
        change = zeros_like(ks)
        for r in range(count):
            rolled()
            change = fma(broadcast(errors, r, 0), load_within(table, offsets[r], ks, size), change)
        add(vector, 0, ks, scale, change)


_score, _gather = score_rows.call, gather_rows.call


@inline
def _list_terms(model: Frozen, windows: Windows, noise: np.ndarray, scratch: Scratch) -> None:
    """Each position's path, its context row and its noise. A noise word does not count against itself."""
    end, nodes = 0, distance(model.contexts, model.nodes)
    for p in range(windows.last):
        word, scratch.starts[p] = windows.words[p], end
        for at in range(model.path_starts[word], model.path_starts[word + 1]):
            rolled()
            scratch.offsets[end] = nodes + model.path_nodes[at] * model.size
            scratch.labels[end], end = 1 - model.path_codes[at], end + 1
        scratch.offsets[end], scratch.labels[end] = model.rows[word] * model.size, 1
        end += model.negative > 0
        for at in range(p * model.negative, (p + 1) * model.negative):
            rolled()
            scratch.offsets[end], scratch.labels[end] = noise[at] * model.size, 0
            end += noise[at] != model.rows[word]
    scratch.starts[windows.last] = end


@inline
def _step(model: Frozen, windows: Windows, start: int, stop: int, rate: float, scratch: Scratch) -> None:
    """Score these positions, and then move the vector by them all."""
    first, count = scratch.starts[start], scratch.starts[stop] - scratch.starts[start]
    for p in range(start, stop):
        begin, end = window_of(windows, p)
        for j in range(end - begin - 1):
            rolled()
            scratch.window[j] = model.rows[windows.words[begin + j + (begin + j >= p)]]
        if model.window:
            read(model.read, (scratch.input, scratch.vector, model.words, scratch.window, end - begin - 1))
        terms = model.contexts, shifted(scratch.offsets, scratch.starts[p]), scratch.starts[p + 1] - scratch.starts[p]
        mean, products = scratch.input if model.window else scratch.vector, (scratch.starts[p] - first) * LANES
        scale = 1 if model.mean else end - begin
        _score(model.score, (*terms, mean, scale, shifted(scratch.products, products)))
    sum_lanes(scratch.products, count, scratch.scores)
    fill(scratch.weights, 0, count, 1.0)
    for k in range(0, count, LANES):
        rolled()
        store(scratch.targets, k, 0, load(scratch.labels, first, k))
    find_errors(scratch.scores, scratch.targets, scratch.weights, count, rate, scratch.errors)
    for p in range(start, stop):
        begin, end = window_of(windows, p)
        terms = model.contexts, shifted(scratch.offsets, scratch.starts[p]), scratch.starts[p + 1] - scratch.starts[p]
        errors, scale = shifted(scratch.errors, scratch.starts[p] - first), 1 if model.mean else 1 / (end - begin)
        _gather(model.gather, (*terms, errors, scale, scratch.vector))


@kernel
def infer(
    ids: np.ndarray,
    bounds: np.ndarray,
    lookup: np.ndarray,
    keep: np.ndarray,
    noise_table: np.ndarray,
    frozen: Frozen,
    memory: Scratch,
    rates: np.ndarray,
    seed: np.uint64,
    vectors: np.ndarray,
    trained: np.ndarray,
) -> None:
    """Infer vectors[d] from ids[bounds[d]:bounds[d + 1]], with a rate for each epoch, and count the words trained."""
    model, scratch = pointers(frozen), pointers(memory)
    for d in range(len(vectors)):
        document, own = ids[bounds[d] : bounds[d + 1]], seed
        for at in range(len(document) - 1):
            if lookup[document[at]] >= 0:
                own = bits(own, model.rows[document[at]])
        for k in range(model.size):
            scratch.vector[k] = (np.uint32(bits(own, -1 - k)) / 2**32 - 0.5) / model.size
        for epoch in range(len(rates)):
            draws, how = bits(own, epoch), (lookup, keep, model.window, model.shrink)
            windows = plan_windows(document, 0, len(document), *how, draws)[0]
            noise = draw_noise(noise_table, windows.last * model.negative, bits(draws, -2))
            _list_terms(model, pointers(windows), noise, scratch)
            for start in range(0, windows.last, model.positions):
                stop = min(start + model.positions, windows.last)
                _step(model, pointers(windows), start, stop, rates[epoch], scratch)
            trained[d] += len(windows.words)  # which also keeps the arrays behind its pointers alive
        for k in range(model.size):
            vectors[d, k] = scratch.vector[k]
