"""Rotating one set of vectors onto another, by the words that they share."""

import unicodedata
from typing import NamedTuple

import numpy as np

from w2vtui.analysis.neighbours import inverse_lengths, unit_rows
from w2vtui.errors import InputError
from w2vtui.text import plural
from w2vtui.vectors.embedding import Embedding

ANCHORS = 50_000
"""A rotation is fitted to this many of the most frequent common words."""


class Alignment(NamedTuple):
    rotation: np.ndarray
    words: int
    """How many it was fitted to."""
    cosine: float
    """The median over those, between a word's two vectors after the rotation."""


def align(source: Embedding, target: Embedding, names: str = "The two sources") -> Alignment:
    """The rotation that brings `source` nearest to `target`. `names` is the subject of the error, if there is none."""
    common, *rows = common_rows(source, target)
    # With fewer words than dimensions, the other words' places would be arbitrary.
    needed = max(1, min(min(side.vectors.shape[1], len(live_rows(side))) for side in (source, target)))
    if len(common) < needed:
        raise InputError(
            f"{names} have {plural(len(common), 'word')} in common, and aligning them needs at least {needed:,}. "
            "Check that they are of one language, and spell words in the same case."
        )
    a, b = (unit_rows(side.vectors[at[:ANCHORS]]) for side, at in zip((source, target), rows, strict=True))
    turn = rotation(a, b)
    return Alignment(turn, len(a), float(np.median(np.einsum("nd,nd->n", unit_rows(a @ turn), b))))


def rotation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The orthogonal R that brings the rows of a @ R nearest to those of `b` (Procrustes). Their widths may differ."""
    left, _, right = np.linalg.svd((a.T @ b).astype(np.float64), full_matrices=False)
    return (left @ right).astype(np.result_type(a, np.float32))


def common_rows(a: Embedding, b: Embedding) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words that have a direction in both, and their rows in each. Words that come early in both come first."""
    first, second = live_rows(a), live_rows(b)
    common = sorted(first.keys() & second.keys(), key=lambda word: (first[word] + second[word], word))
    return common, np.array([first[word] for word in common], int), np.array([second[word] for word in common], int)


def live_rows(embedding: Embedding) -> dict[str, int]:
    """The row of each word that has a direction, however its accents are encoded."""
    alive = np.flatnonzero(np.isfinite(inverse_lengths(embedding)))[::-1].tolist()
    return {unicodedata.normalize("NFC", embedding.words[row]): row for row in alive}
