"""The one step of SGD behind every window model: groups of output rows, each against some of a tile's inputs."""

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.pointers import Pointer, shifted
from w2vtui_kernels.simd import LANES, exp, load, log1p, maximum, rolled, splat, store, total, totals, where_negative
from w2vtui_kernels.window.outputs import Outputs, Targets
from w2vtui_kernels.window.rows import gather, score, step
from w2vtui_kernels.window.tile import Group, Shape, Terms, Tile, group_at
from w2vtui_kernels.window.tile_shape import BATCH, HASH

_EACH_LANE = tuple(range(0, LANES * LANES, LANES))


@inline
def _series(vectors: Pointer, group: Group, shape: Shape) -> tuple[Pointer, int, int, int]:
    return shifted(vectors, group.first * shape.width), group.inputs, group.stride, group.skip


@inline
def score_batch(outputs: Outputs, targets: Targets, groups: int, tile: Tile, shape: Shape) -> None:
    terms, copies, summed, waiting = tile.terms, tile.terms.outputs, 0, 0
    for g in range(groups):
        group = group_at(terms, g)
        inputs, at, last = _series(tile.inputs.vectors, group, shape), group.names, group.names + group.rows
        while at < last:  # a large group goes in parts, so that its products stay in the cache
            rows = last - at if (last - at) * group.inputs <= BATCH else min(last - at, (np.uint32(BATCH) // np.uint32(group.inputs) + 2) & -2)
            products = shifted(terms.products, waiting * LANES)
            score(shape.code.score, (*inputs, outputs.contexts, shifted(targets.offsets, at), rows, copies, products, tile.queue))
            at, copies, waiting = at + rows, shifted(copies, rows * shape.width), waiting + rows * group.inputs
            if waiting >= BATCH or (at == last and g == groups - 1):
                for j in range(0, waiting, LANES):
                    rolled()
                    store(terms.scores, summed, j, totals(load(terms.products, j * LANES, _EACH_LANE)))
                summed, waiting = summed + waiting, 0


@inline
def find_errors(terms: Terms, count: int, rate: float) -> float:
    """Turn each score into the rate times (target - weight * sigmoid), and return the summed loss."""
    store((terms.scores, terms.targets, terms.weights), count, 0, 0.0)
    loss = splat(0.0)
    for term in range(0, count, LANES):
        rolled()
        z, target, weight = load((terms.scores, terms.targets, terms.weights), term, 0)
        size = maximum(0.0 - z, z)
        odds = exp(maximum(-30.0, 0.0 - size))  # of the less likely label
        sigmoid = where_negative(z, odds, 1.0) / (1.0 + odds)
        store(terms.errors, term, 0, (target - weight * sigmoid) * rate)
        # -log σ(-z) = max(z, 0) + log(1 + odds), and -log σ(z) is that less z.
        loss = loss + (weight * (maximum(0.0, z) + log1p(odds)) - target * z)
    return total(loss)


@inline
def move_batch(
    outputs: Outputs, targets: Targets, groups: int, limits: tuple[float, float], tile: Tile, shape: Shape
) -> None:
    """Move the outputs, and add to the inputs' changes."""
    terms, inputs, errors, copies = tile.terms, tile.inputs, tile.terms.errors, tile.terms.outputs
    for g in range(groups):
        group = group_at(terms, g)
        rows = outputs.contexts, shifted(targets.offsets, group.names), group.rows
        pulls = shifted(inputs.pulls, group.first)
        gather(shape.code.gather, (*_series(inputs.changes, group, shape), copies, group.rows, errors, pulls, outputs.contexts, tile.queue))
        guard = shifted(targets.names, group.names), tile.pulls, limits[0], limits[1]
        step(shape.code.step, (*_series(inputs.vectors, group, shape), *rows, errors, *guard, tile.queue))
        errors, copies = shifted(errors, group.rows * group.inputs), shifted(copies, group.rows * shape.width)


@inline
def forget_pulls(names: Pointer, first: int, last: int, tile: Tile) -> None:
    for at in range(first, last):
        rolled()
        tile.pulls[names[at] & HASH] = 0
