"""Rotating one set of vectors onto another, by the words that they share."""

import unicodedata
from collections.abc import Sequence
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
    live = live_rows(source), live_rows(target)
    return align_rows((source.vectors, target.vectors), _common_rows(*live)[1:], tuple(map(len, live)), names)


def align_rows(tables: Sequence[np.ndarray], rows: Sequence[np.ndarray], words: Sequence[int], names: str) -> Alignment:
    """As `align`, given for each side its vectors, the rows of the common words, and how many words it has."""
    # With fewer words than dimensions, the other words' places would be arbitrary.
    needed = max(1, min(*words, *(table.shape[1] for table in tables)))
    if len(rows[0]) < needed:
        raise InputError(
            f"{names} have {plural(len(rows[0]), 'word')} in common, and aligning them needs at least {needed:,}. "
            "Check that they are of one language, and spell words in the same case."
        )
    a, b = (unit_rows(table[at[:ANCHORS]]) for table, at in zip(tables, rows, strict=True))
    turn = rotation(a, b)
    return Alignment(turn, len(a), float(np.median(np.einsum("nd,nd->n", unit_rows(a @ turn), b))))


def rotation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The orthogonal R that brings the rows of a @ R nearest to those of `b` (Procrustes). Their widths may differ."""
    left, _, right = np.linalg.svd((a.T @ b).astype(np.float64), full_matrices=False)
    return (left @ right).astype(np.result_type(a, np.float32))


def common_rows(a: Embedding, b: Embedding) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The words that have a direction in both, and their rows in each. Words that come early in both come first."""
    return _common_rows(live_rows(a), live_rows(b))


def _common_rows(first: dict[str, int], second: dict[str, int]) -> tuple[list[str], np.ndarray, np.ndarray]:
    common = sorted(filter(second.__contains__, first))
    here, there = (np.fromiter(map(rows.__getitem__, common), int, len(common)) for rows in (first, second))
    order = np.argsort(here + there, kind="stable")
    return [common[at] for at in order.tolist()], here[order], there[order]


def live_rows(embedding: Embedding) -> dict[str, int]:
    """The row of each word that has a direction, however its accents are encoded."""
    alive = np.flatnonzero(np.isfinite(inverse_lengths(embedding)))[::-1].tolist()
    return {unicodedata.normalize("NFC", embedding.words[row]): row for row in alive}
