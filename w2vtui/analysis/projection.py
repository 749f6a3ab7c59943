"""Word vectors on a plane, by principal components."""

from typing import NamedTuple

import numpy as np

from w2vtui.analysis.neighbours import unit_rows


class Plane(NamedTuple):
    """Two fixed axes. Keep one while training goes on, and the words move while the map stands still."""

    centre: np.ndarray
    axes: np.ndarray
    variance: float
    """The share of the fitted words' variance that the plane holds."""
    raw: bool
    """The vectors have two dimensions or one, and are shown as they are."""

    def project(self, vectors: np.ndarray) -> np.ndarray:
        wide = np.asarray(vectors, np.float64)
        points: np.ndarray = ((wide if self.raw else unit_rows(wide)) - self.centre) @ self.axes.T
        return points


def fit_plane(vectors: np.ndarray) -> Plane:
    """The two main axes of the vectors' directions: neighbours go by cosine, so length is left out."""
    size = vectors.shape[1]
    if size <= 2:
        return Plane(np.zeros(size), np.eye(2, size), 1.0, True)
    directions = unit_rows(np.asarray(vectors, np.float64))
    centre = directions.mean(axis=0)
    _, spreads, found = np.linalg.svd(directions - centre, full_matrices=False)
    axes = np.zeros((2, size))
    axes[: len(found[:2])] = found[:2]
    # An axis's sign is arbitrary: fix it, so that the same words always give the same map.
    axes *= np.where(axes[[0, 1], abs(axes).argmax(axis=1)] < 0, -1, 1)[:, None]
    total = float(np.sum(spreads**2))
    return Plane(centre, axes, float(np.sum(spreads[:2] ** 2)) / total if total else 1.0, False)
