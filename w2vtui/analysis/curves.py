"""Making a long, noisy curve fit to draw."""

import numpy as np


def smooth(values: np.ndarray, weight: float) -> np.ndarray:
    """An exponential moving average without a bias toward zero at the start. `weight` is from 0 (none) to under 1.

    A value that is not finite stays as it is, and does not spoil those after it.
    """
    if not 0 <= weight < 1:
        raise ValueError(f"The smoothing weight must be at least 0 and under 1, not {weight}.")
    result = np.array(values, np.float64)
    finite = np.isfinite(result)
    mean, mass, means = 0.0, 0.0, []
    for value in result[finite].tolist():
        mass = weight * mass + 1
        mean = mean * (1 - 1 / mass) + value / mass
        means.append(mean)
    result[finite] = means
    return result


def thin(x: np.ndarray, y: np.ndarray, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """The two ends, and the lowest and highest point in each of `buckets` equal spans of x, so that spikes survive.

    `x` must not fall. Points that are not finite cannot be drawn, and are left out.
    """
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = np.asarray(x)[finite], np.asarray(y)[finite]
    if len(x) <= 2 * buckets + 2:
        return x, y
    bucket = np.searchsorted(np.linspace(x[0], x[-1], buckets + 1)[1:-1], x, side="right")
    order = np.lexsort((y, bucket))
    firsts = np.flatnonzero(np.diff(bucket[order], prepend=-1))
    keep = np.unique(np.concatenate([order[firsts], order[firsts - 1], [0, len(x) - 1]]))
    return x[keep], y[keep]
