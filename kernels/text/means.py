"""Documents' vectors from their words'."""

import numpy as np

from w2vtui_kernels.jit import inline, kernel
from w2vtui_kernels.simd import LINE, prefetch_shared

AHEAD = 8


@inline
def _add(sums: np.ndarray, weight: float, table: np.ndarray, row: int) -> None:
    for k in range(len(sums)):
        sums[k] += weight * table[np.uint64(row), k]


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
    for k in range(len(sums)):
        out[np.uint64(row), k] = sums[k] * scale
        sums[k] = 0


@kernel
def weighted_means(
    ids: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    vectors: np.ndarray,
    made: np.ndarray,
    common: np.ndarray,
    normalize: bool,
    out: np.ndarray,
) -> int:
    """Write each document's mean, less its part along `common`. Return how many documents have any weight.

    An id of -1 ends a sentence, and `owners` has each one's row of `out`. A document's sentences come together.
    Token t has weights[t], and its vector is vectors[rows[t]] or, if that row is negative, made[~rows[t]].
    """
    size, at, found, total = vectors.shape[1], 0, 0, 0.0
    sums = np.zeros(size)  # doubles, which a document of millions of words needs
    for sentence in range(len(owners)):
        while ids[at] >= 0:
            token, later = ids[at], ids[min(at + AHEAD, len(ids) - 1)]
            if later >= 0 and rows[later] >= 0:
                for k in range(0, size, LINE):
                    prefetch_shared(vectors, rows[later], k)
            if weights[token]:
                total += weights[token]
                if rows[token] >= 0:
                    _add(sums, weights[token], vectors, rows[token])
                else:
                    _add(sums, weights[token], made, ~rows[token])
            at += 1
        at += 1
        if total and (sentence + 1 == len(owners) or owners[sentence + 1] != owners[sentence]):
            _finish(sums, total, common, normalize, out, owners[sentence])
            found, total = found + 1, 0.0
    return found
