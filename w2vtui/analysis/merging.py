"""One set of vectors from several: each word's vectors side by side, cut back to their main directions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2vtui.analysis.alignment import align, live_rows
from w2vtui.analysis.neighbours import unit_rows
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding

MOST_DIMENSIONS = 20_000
"""Of all sources together. Time grows with the cube of this."""
WHITENING = 0.1
"""Directions are scaled down by this power of their variance, or those that all sources share would drown the rest."""


class Merged(NamedTuple):
    embedding: Embedding
    fits: list[float | None]
    """For each source, the median cosine to those that it was aligned with. The first has none."""


def merge(sources: Sequence[Embedding], names: Sequence[str], size: int | None = None) -> Merged:
    """Every word that has a direction in any source, in `size` dimensions: by default, those of the widest.

    Each source has the same weight.
    """
    widths = [source.vectors.shape[1] for source in sources]
    if sum(widths) > MOST_DIMENSIONS:
        raise InputError(f"The sources have {sum(widths):,} dimensions in all, and the limit is {MOST_DIMENSIONS:,}.")
    if (size := size or max(widths)) > sum(widths):
        raise InputError(f"The sources have only {sum(widths):,} dimensions in all. Lower --vector-size.")
    live = [live_rows(source) for source in sources]
    spellings = _vocabulary(sources, live)
    words, places = list(spellings.values()), {word: place for place, word in enumerate(spellings)}
    table, filled = np.zeros((len(words), sum(widths)), np.float32), np.zeros(len(words), bool)
    counts, width, fits = np.zeros(len(words), np.int64), 0, list[float | None]([None] * len(sources))
    waiting = {at: np.array([places[word] for word in rows], int) for at, rows in enumerate(live)}
    while waiting:  # sources that share no word can still be joined through a third
        at = max(waiting, key=lambda at: np.count_nonzero(filled[waiting[at]]))
        source, has, rows = sources[at], waiting.pop(at), list(live[at].values())
        earlier, own = table[:, :width], table[:, width : width + widths[at]]
        own[has] = unit_rows(source.vectors[rows])
        if width:  # a word that one side lacks gets the other side's vector, rotated
            others = ", ".join(name for other, name in enumerate(names) if other != at and other not in waiting)
            turn, _, fits[at] = align(Embedding(words, own), Embedding(words, earlier), f"{names[at]} and {others}")
            new, lacking = has[~filled[has]], np.setdiff1d(np.flatnonzero(filled), has)
            earlier[new] = own[new] @ turn * np.sqrt(len(sources) - len(waiting) - 1)
            own[lacking] = unit_rows(earlier[lacking] @ turn.T)
        if source.counts is not None:
            counts[has] = np.maximum(counts[has], source.counts[rows])
        filled[has], width = True, width + widths[at]
    vectors, counted = _main_directions(table, size), all(each.counts is not None for each in sources)
    order = np.argsort(-counts, kind="stable") if counted else np.arange(len(words))
    words = [words[row] for row in order.tolist()]
    keys = {word: key for each in sources[::-1] for word, key in zip(each.words, each.keys or (), strict=False)}
    typed = [keys.get(word, word) for word in words] if keys else None
    return Merged(Embedding(words, vectors[order], counts[order] if counted else None, keys=typed), fits)


def _main_directions(table: np.ndarray, size: int) -> np.ndarray:
    """The rows in the table's first singular vectors, at length one."""
    variances, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    axes *= np.maximum(variances, 1e-6 * variances[-1]) ** -WHITENING
    return unit_rows(table @ axes[:, : -size - 1 : -1].astype(np.float32))


def _vocabulary(sources: Sequence[Embedding], live: list[dict[str, int]]) -> dict[str, str]:
    """Each word with its first spelling, in order of its earliest row in any source."""
    spellings: dict[str, str] = {}
    for row, at, word in sorted((row, at, word) for at, rows in enumerate(live) for word, row in rows.items()):
        spellings.setdefault(word, sources[at].words[row])
    return spellings
