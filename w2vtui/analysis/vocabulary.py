"""Choosing words of the vocabulary, and measuring them: how far each has moved, and where it lies on an axis."""

import re

import numpy as np

from w2vtui.analysis.lookup import find_word, row_of, split_words
from w2vtui.analysis.neighbours import inverse_lengths, query_vector, unit_rows
from w2vtui.analysis.spellings import matching_rows
from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

MOST_PATTERNS = 8


def chosen_rows(embedding: Embedding, typed: str) -> np.ndarray:
    """The rows, in order, of some words and shell-style patterns such as `*ing`. `[UNK]` is a word if it is one."""
    rows, patterns = [], []
    for term in split_words(embedding, typed):
        if re.search(r"[*?]", term) or ("[" in term and row_of(embedding, term) is None):
            patterns.append(term)
        else:
            rows.append(find_word(embedding, term))
    if len(patterns) > MOST_PATTERNS:
        raise InputError(f"Give at most {MOST_PATTERNS} patterns at once.")
    chosen = np.zeros(len(embedding.words), bool)
    chosen[rows] = True
    if patterns:
        chosen[matching_rows(embedding, patterns)] = True
    return np.flatnonzero(chosen)


def sorted_rows(rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The rows by their positive keys, with NaN last. Sorting the two as one number is much quicker than argsort."""
    packed = keys.astype(np.float32).view(np.uint32).astype(np.uint64) << np.uint64(32) | rows.astype(np.uint64)
    return np.sort(packed).astype(np.uint32)


def movement(earlier: Embedding, now: Embedding) -> np.ndarray:
    """The angle in degrees through which each of `earlier`'s words has turned, or NaN if it has no direction."""
    size = len(earlier.words)
    with np.errstate(all="ignore"):
        dots = np.einsum("nd,nd->n", earlier.vectors, now.vectors[:size])
        return np.degrees(np.arccos(np.clip(dots * inverse_lengths(earlier) * inverse_lengths(now)[:size], -1, 1)))


def axis_positions(embedding: Embedding, start: str, end: str, rows: np.ndarray) -> np.ndarray:
    """These words' cosines with the direction from one word or sum to another. Above 0 is nearer to `end`."""
    direction = query_vector(embedding, end) - query_vector(embedding, start)
    if (length := np.linalg.norm(direction)) < 1e-6:
        raise InputError(f"'{visible(start)}' and '{visible(end)}' point the same way, so they make no axis.")
    return unit_rows(embedding.vectors[rows]) @ (direction / length).astype(np.float32)
