"""Recording what a window's step really did to one of its inputs."""

import math

import numpy as np

from w2vtui_kernels.jit import inline
from w2vtui_kernels.records import TERMS
from w2vtui_kernels.simd import LANES, fma, load, load_within, splat, store, total
from w2vtui_kernels.window.outputs import Terms


@inline
def open_record(
    record: np.void,
    copies: np.ndarray,
    place: int,
    table: np.ndarray,
    terms: Terms,
    start: int,
    stop: int,
    before: np.ndarray,
    size: int,
) -> None:
    """Note the scores and the loss of the input at `place`, and keep it and the first output in `before`."""
    rows, labels = terms.rows, terms.labels
    record["loss"] = record["terms"] = 0
    for j in range(start, stop):
        product = splat(0.0)
        for k in range(0, size, LANES):
            product = fma(load(copies, place, k), load_within(table, rows[j], k, size), product)
        z = total(product) if labels[j] > 0 else -total(product)
        record["loss"] += abs(labels[j]) * (max(-z, 0) + math.log1p(math.exp(-abs(z))))
        for _ in range(min(int(abs(labels[j])), TERMS - record["terms"])):
            term = record["terms"]
            record["outputs"][term] = terms.names[j]
            record["targets"][term], record["scores"][term], record["terms"] = labels[j] > 0, total(product), term + 1
    for k in range(0, size, LANES):
        store(before, (0, before.shape[1]), k, (load(copies, place, k), load_within(table, rows[start], k, size)))


@inline
def close_record(
    record: np.void, copies: np.ndarray, place: int, table: np.ndarray, row: int, before: np.ndarray, size: int
) -> None:
    """Note how far those two moved, per unit of rate."""
    centre = context = splat(0.0)
    for k in range(0, size, LANES):
        u = load(copies, place, k) - load(before, 0, k)
        v = load_within(table, row, k, size) - load(before, before.shape[1], k)
        centre, context = fma(u, u, centre), fma(v, v, context)
    record["centre_gradient"] = math.sqrt(total(centre)) / record["rate"]
    record["context_gradient"] = math.sqrt(total(context)) / record["rate"]
