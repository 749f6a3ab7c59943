"""Slowing the input rows that many private copies change at once.

A word's copy does not see what other threads do to that word, nor what its neighbours in the window do to the n-grams
that they share. Where a row is in a large share of all words (a few dozen items, or ids with a common prefix), each
copy would correct the same error, and their sum would overshoot. Ordinary text on a few threads is left as it is.
"""

import numpy as np

UNSEEN_RATE = 1.5
"""The most that the rates of a row's unseen updates may add up to."""
REPEATED_RATE = 0.04
"""The most that one word may expect from one window, by standing in it several times."""


def damping(share: np.ndarray, squares: np.ndarray, threads: int, window_rate: float, held: float) -> np.ndarray:
    """A factor on each row's updates.

    `share` is the sum of the frequencies of the words that use the row, and `squares` the sum of their squares.
    `window_rate` is the rate times the inputs of one window, and a copy is `held` for that many windows.
    """
    factors, pending = np.ones(len(share), np.float32), window_rate * held / 2
    rows = np.flatnonzero(share * max(threads * pending / UNSEEN_RATE, window_rate / REPEATED_RATE) > 1)
    everyone, own = threads * share[rows], squares[rows] / share[rows]
    overlap = overlap_factors(pending * (everyone - own), own / everyone)
    factors[rows] = np.minimum(overlap, REPEATED_RATE / (window_rate * own))
    return factors


def overlap_factors(unseen: np.ndarray, averaging: np.ndarray | float) -> np.ndarray:
    """For changes made without seeing updates of this summed rate. At `averaging`, they cannot overshoot."""
    return np.maximum(UNSEEN_RATE / np.maximum(unseen, UNSEEN_RATE), averaging)
