"""Groups of like words among the most frequent, each named by its most typical words."""

from typing import NamedTuple

import numpy as np

from w2vtui.analysis.neighbours import highest, unit_rows
from w2vtui.vectors.embedding import Embedding

ROUNDS = 15
LABEL_WORDS = 3


class Cluster(NamedTuple):
    label: tuple[str, ...]
    rows: np.ndarray
    """Its words, the nearest to its centre first."""
    tightness: float
    """The mean cosine of its words to its centre."""


def clusters(embedding: Embedding, count: int = 12, words: int = 2000) -> list[Cluster]:
    """Spherical k-means on the directions of the most frequent words, less their mean. The tightest cluster is first.

    The same vectors always give the same clusters. There are at most a third as many clusters as words.
    """
    rows = np.arange(min(words, len(embedding.words))) if embedding.counts is None else highest(embedding.counts, words)
    units = unit_rows(embedding.vectors[rows])
    usable = units.any(axis=1)
    if not usable.any():
        return []
    rows, units = rows[usable], unit_rows(units[usable] - units[usable].mean(axis=0))
    centres = _first_centres(units, max(min(count, len(rows) // 3), 1))
    for _ in range(ROUNDS):
        nearest = (units @ centres.T).argmax(axis=1)
        centres = unit_rows(np.eye(len(centres), dtype=np.float32)[nearest].T @ units)
    found = []
    for number in np.flatnonzero(np.bincount(nearest)):
        cosines = units[nearest == number] @ centres[number]
        members = rows[nearest == number][np.argsort(-cosines, kind="stable")]
        label = tuple(embedding.words[row] for row in members[:LABEL_WORDS])
        found.append(Cluster(label, members, float(cosines.mean())))
    return sorted(found, key=lambda cluster: -cluster.tightness)


def _first_centres(units: np.ndarray, count: int) -> np.ndarray:
    """k-means++: each is drawn with a chance that grows with its distance from those before it."""
    random, distances, chosen = np.random.default_rng(0), np.ones(len(units)), []
    for _ in range(count):
        chosen.append(random.choice(len(units), p=distances / distances.sum()))
        distances = np.minimum(distances, np.maximum(1 - units @ units[chosen[-1]], 1e-6) ** 2)
    return units[chosen]
