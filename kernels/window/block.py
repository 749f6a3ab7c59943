"""The one step of SGD behind SGNS, CBOW, hierarchical softmax and FastText: some inputs against six outputs."""

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.simd import (
    LANES,
    broadcast,
    combine,
    exp,
    fma,
    load,
    load_within,
    log,
    maximum,
    minimum,
    rolled,
    splat,
    store,
    store_within,
    total,
    totals,
    zeros_like,
)
from w2vtui_kernels.window.block_shape import OUTPUTS

EACH_OUTPUT = tuple(range(OUTPUTS))


@inline
def step(
    inputs: np.ndarray,
    places: np.ndarray,
    gains: np.ndarray,
    first: int,
    last: int,
    outputs: np.ndarray,
    rows: tuple[int, ...],
    labels: np.ndarray,
    size: int,
    rate: float,
    errors: np.ndarray,
) -> float:
    """Score the inputs at places[first:last] against the outputs at `rows`, update both, and return the summed loss.

    Inputs are padded with zeros to whole vectors, and each moves by its gain times the usual step. Outputs are `size`
    long, and all different. A lane of `labels` is 1 for an output to pull, -n for one drawn n times as noise, and 0
    for none.
    """
    nothing = zeros_like(rows)
    for i in range(first, last - 1, 2):
        rolled()
        p, q, a, b = places[np.uint64(i)], places[np.uint64(i + 1)], nothing, nothing
        for k in range(0, size, LANES):
            v = load_within(outputs, rows, k, size)
            a, b = fma(load(inputs, p, k), v, a), fma(load(inputs, q, k), v, b)
        store(errors, LANES * (i - first), 0, totals(a))
        store(errors, LANES * (i - first), LANES, totals(b))
    if (last - first) % 2:
        p, a = places[np.uint64(last - 1)], nothing
        for k in range(0, size, LANES):
            a = fma(load(inputs, p, k), load_within(outputs, rows, k, size), a)
        store(errors, LANES * (last - first), -LANES, totals(a))

    # -log σ(z) = max(-z, 0) - log max(σ(z), σ(-z)). The second term's arguments are multiplied, to take one log.
    signs, rates = maximum(-1.0, labels), labels * rate
    linear, product = splat(0.0), splat(1.0)
    for i in range(first, last):
        rolled()
        z = load(errors, LANES * (i - first), 0) * signs
        miss = 1.0 / (1.0 + exp(minimum(30.0, maximum(-30.0, z))))
        store(errors, LANES * (i - first), 0, miss * rates)
        linear, product = linear - minimum(0.0, z), product * maximum(miss, 1.0 - miss)

    for k in range(0, size, LANES):
        v = moved = load_within(outputs, rows, k, size)
        for i in range(first, last):
            rolled()
            p, error = places[np.uint64(i)], broadcast(errors, LANES * (i - first), EACH_OUTPUT)
            u = load(inputs, p, k)
            store(inputs, p, k, fma(broadcast(gains, i, 0), combine(error, v), u))
            moved = fma(error, u, moved)
        store_within(outputs, rows, k, size, moved)
    return total((linear - log(product)) * labels * signs)
