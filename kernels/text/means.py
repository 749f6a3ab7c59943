"""Documents' vectors from their words'."""

import numpy as np

from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.simd import LANES, LINE, fma, load, prefetch_shared, store

AHEAD = 8
RUN = 64
"""So many words are added in single precision. Their sum then joins a double, as a long document needs."""


@inline
def _add(recent: np.ndarray, weight: float, table: np.ndarray, row: int) -> None:
    for k in range(0, len(recent), LANES):
        store(recent, 0, k, fma(load(table, row * len(recent), k), weight, load(recent, 0, k)))


@inline
def _flush(recent: np.ndarray, sums: np.ndarray) -> None:
    for k in range(len(recent)):
        sums[k] += recent[k]
        recent[k] = 0


@inline
def _finish(sums: np.ndarray, total: float, common: np.ndarray, normalize: bool, out: np.ndarray, row: int) -> None:
    """Turn the sums into a row of `out`, and clear them."""
    along = squares = 0.0
    for k in range(len(sums)):
        along += sums[k] * common[k]
    for k in range(len(sums)):
        sums[k] -= along * common[k]
        squares += sums[k] * sums[k]
    scale = 1 / np.sqrt(squares) if normalize and squares else 1 / total
    for k in range(out.shape[1]):
        out[np.uint64(row), k] = sums[k] * scale
        sums[k] = 0


@bare_kernel
def weighted_means(
    ids: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    made: np.ndarray,
    common: np.ndarray,
    normalize: bool,
    recent: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> int:
    """Write each document's mean, less its part along `common`. Return how many documents have any weight.

    An id of -1 ends a sentence, and `owners` has each one's row of `out`. A document's sentences come together.
    Token t has weights[t], and its vector is vectors[rows[t]] or, if that row is negative, made[~rows[t]].
    Those tables and `common` are padded with zeros to a multiple of LINE. `recent` and `sums` are a row of zeros.
    """
    size, at, found, added, total = vectors.shape[1], 0, 0, 0, 0.0
    for sentence in range(len(owners)):
        while ids[at] >= 0:
            token, later = ids[at], ids[min(at + AHEAD, len(ids) - 1)]
            if later >= 0 and rows[later] >= 0:
                for k in range(0, size, LINE):
                    prefetch_shared(vectors, rows[later], k)
            if weights[token]:
                total += weights[token]
                if rows[token] >= 0:
                    _add(recent, weights[token], vectors, rows[token])
                else:
                    _add(recent, weights[token], made, ~rows[token])
                added += 1
                if added % RUN == 0:
                    _flush(recent, sums)
            at += 1
        at += 1
        if total and (sentence + 1 == len(owners) or owners[sentence + 1] != owners[sentence]):
            _flush(recent, sums)
            _finish(sums, total, common, normalize, out, owners[sentence])
            found, added, total = found + 1, 0, 0.0
    return found
