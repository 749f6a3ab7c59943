"""Full-softmax skip-gram as the textbook has it: plain SGD, one pair at a time."""

import numpy as np

from w2vtui_kernels.elementary import exp
from w2vtui_kernels.jit import bare_kernel
from w2vtui_kernels.simd import LANES, fma, load, maximum, splat, store, total

PAIR = np.dtype([("centre", np.int32), ("context", np.int32), ("weight", np.float32)])


@bare_kernel
def fit_pairs(
    pairs: np.ndarray,
    rates: np.ndarray,
    centre: np.ndarray,
    context: np.ndarray,
    free: np.ndarray,
    scratch: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """One step for each pair, in order. Returns the weighted sum of the losses before the steps.

    Rows are padded with zeros to whole vectors, and so are the two rows of `scratch`, which have a place for each word.
    The last pair's scores are left in the first of those, and the gradient for its u in `gradient`.
    """
    (words, width), padded, loss = context.shape, scratch.shape[1], 0.0
    for n in range(len(pairs)):
        u, observed, weight = pairs[n].centre * width, pairs[n].context, pairs[n].weight
        peak = np.float32(-np.inf)
        for word in range(words):
            products = splat(0.0)
            for k in range(0, width, LANES):
                products = fma(load(centre, u, k), load(context, word * width, k), products)
            scratch[0, word] = total(products)
            peak = max(peak, scratch[0, word])
        for k in range(0, words, LANES):
            store(scratch, padded, k, exp(maximum(-50.0, load(scratch, 0, k) - peak)))
        whole = 0.0
        for word in range(words):
            whole += scratch[1, word]
        loss += weight * (np.log(whole) + peak - scratch[0, observed])

        for k in range(0, width, LANES):
            store(gradient, 0, k, 0.0)
        for word in range(words):
            error = weight * (scratch[1, word] * (1 / whole) - (word == observed))
            for k in range(0, width, LANES):
                v = load(context, word * width, k)
                store(gradient, 0, k, fma(v, error, load(gradient, 0, k)))
                store(context, word * width, k, fma(load(centre, u, k), -rates[n] * error, v))
        for k in range(0, width, LANES):
            store(centre, u, k, fma(load(gradient, 0, k), -rates[n] * free[pairs[n].centre], load(centre, u, k)))
    return loss
