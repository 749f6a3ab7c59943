"""A few hundred words on a plane by exact t-SNE, spread out so that each has room for its label."""

import numpy as np

from w2vtui.analysis.neighbours import unit_rows
from w2vtui.analysis.projection import fit_plane

PERPLEXITY = 15
STEPS = 120
EARLY_STEPS = 30
"""In these, attraction is exaggerated, so that groups form before their words settle."""
EVENNESS = 0.8
"""From 0, which leaves t-SNE's tight groups and wide gaps, to 1, which leaves no gaps."""


def affinities(vectors: np.ndarray) -> np.ndarray:
    """t-SNE's joint probabilities, from the cosines. They add up to one."""
    count = len(vectors)
    if count < 2:
        return np.ones((count, count), np.float32)
    units = unit_rows(np.asarray(vectors, np.float64))
    cosines = units @ units.T
    np.fill_diagonal(cosines, -2)
    gaps = (cosines - cosines.max(axis=1, keepdims=True)).astype(np.float32)
    wanted = np.log(np.clip((count - 1) / 4, 1.5, PERPLEXITY))
    log_precision = np.full((count, 1), 6, np.float32)
    for step in 4 * 0.5 ** np.arange(10):  # bisection, for every row at once
        logits = np.maximum(gaps * np.exp(log_precision), -40)
        chances = np.exp(logits)
        np.fill_diagonal(chances, 0)
        total = chances.sum(axis=1, keepdims=True)
        chances /= total
        entropy = np.log(total) - (chances * logits).sum(axis=1, keepdims=True)
        log_precision += np.where(entropy > wanted, step, -step)
    return (chances + chances.T) / (2 * count)


def tsne(vectors: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
    """Points for the vectors, started from their PCA or from earlier points in the unit square. Nothing is random."""
    count, joint = len(vectors), affinities(vectors)
    if count < 3:
        return np.eye(count, 2)
    first = fit_plane(vectors).project(vectors) if start is None else (start - 0.5) * np.sqrt(count)
    points, velocity = first.astype(np.float32), np.zeros((count, 2), np.float32)
    kernel, scratch, ones = np.empty_like(joint), np.empty_like(joint), np.ones((count, 1), np.float32)

    def pull(weights: np.ndarray) -> np.ndarray:
        """For each point, the sum of its ways to the others, each times its weight and the kernel."""
        sums = np.multiply(weights, kernel, out=scratch) @ np.hstack([points, ones])
        return sums[:, :2] - sums[:, 2:] * points

    for step in range(0 if start is None else EARLY_STEPS, STEPS):
        squares = (points**2).sum(axis=1, keepdims=True)
        np.matmul(np.hstack([points, squares + 1, ones]), np.hstack([-2 * points, ones, squares]).T, out=kernel)
        np.reciprocal(kernel, out=kernel)  # 1 / (1 + distance squared)
        np.fill_diagonal(kernel, 0)
        forces = (2 if step < EARLY_STEPS else 1) * pull(joint) - pull(kernel) / kernel.sum()
        velocity = 0.8 * velocity + count / 2 * forces
        points += velocity
    return points.astype(np.float64)


def spread(points: np.ndarray) -> np.ndarray:
    """The points moved part of the way to an even cover of the unit square, by sliced optimal transport."""
    order = np.arange(len(points))
    even = np.column_stack([(order + 0.5) / len(points), (0.5 + order * (np.sqrt(5) - 1) / 2) % 1])
    start = _to_unit_square(points)
    moved = start.copy()
    angles = np.arange(16) * np.pi / 16
    directions = np.array([np.cos(angles), np.sin(angles)])
    targets = np.sort(even @ directions, axis=0)
    for _ in range(20):
        along = moved @ directions
        ranks = along.argsort(axis=0, kind="stable").argsort(axis=0)
        moved += (np.take_along_axis(targets, ranks, axis=0) - along) @ directions.T * (2 / len(angles))
    return _to_unit_square(start + EVENNESS * (moved - start))


def _to_unit_square(points: np.ndarray) -> np.ndarray:
    spans = np.ptp(points, axis=0)
    return np.divide(points - points.min(axis=0), spans, out=np.full(points.shape, 0.5), where=spans > 1e-9)
