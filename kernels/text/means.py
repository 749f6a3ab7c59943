"""Documents' vectors from their words'."""

import numpy as np

from w2vtui_kernels.jit import kernel


@kernel
def add_words(
    ids: np.ndarray, owners: np.ndarray, rows: np.ndarray, weights: np.ndarray, vectors: np.ndarray, sums: np.ndarray
) -> None:
    """For each token t of sentence s, add weights[t] * vectors[rows[t]] to sums[owners[s]], and the weight after it.

    An id of -1 ends a sentence. The sums are doubles, which a document of millions of words needs.
    """
    size, sentence = vectors.shape[1], 0
    for at in range(len(ids)):
        token = ids[at]
        if token < 0:
            sentence += 1
        elif weights[token]:
            weight, row, owner = weights[token], np.uint64(rows[token]), np.uint64(owners[sentence])
            for k in range(size):
                sums[owner, np.uint64(k)] += weight * vectors[row, np.uint64(k)]
            sums[owner, size] += weight
