"""Guarding the rows that many threads, or many words of one window, change at once.

A word's copy does not see what other threads do to that word, nor what its neighbours in the window do to the n-grams
that they share. Where a row is in a large share of all words (a few dozen items, or ids with a common prefix), each
copy would correct the same error, and their sum would overshoot. Ordinary text on a few threads is left as it is.
"""

import numpy as np

from w2vtui_kernels.window.hot_rows import UNSEEN_RATE, overlap_factor

REPEATED_RATE = 0.04
"""The most that one word may expect from one window, by standing in it several times."""
MOST_HOT = 256
AMPLE_RATE = 200
"""Averaging T copies divides a row's rate by T. Below this sum of rates over the whole run, that costs quality."""


def hottest(visits: np.ndarray, summed_rate: float, threads: int) -> np.ndarray:
    """The visits of the leading output rows that can afford a copy for each thread."""
    ample = (visits[:MOST_HOT] * summed_rate >= AMPLE_RATE * threads) & (threads > 1)
    return visits[: np.cumprod(ample).sum()]


def damping(share: np.ndarray, squares: np.ndarray, threads: int, window_rate: float, held: float) -> np.ndarray:
    """A factor on each input row's updates.

    `share` is the sum of the frequencies of the words that use the row, and `squares` the sum of their squares.
    `window_rate` is the rate times the inputs of one window, and a copy is `held` for that many windows.
    """
    factors, pending = np.ones(len(share), np.float32), window_rate * held / 2
    rows = np.flatnonzero(share * max(threads * pending / UNSEEN_RATE, window_rate / REPEATED_RATE) > 1)
    everyone, own = threads * share[rows], squares[rows] / share[rows]
    overlap = overlap_factor(pending * (everyone - own), own / everyone)
    factors[rows] = np.minimum(overlap, REPEATED_RATE / (window_rate * own))
    return factors
