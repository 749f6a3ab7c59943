"""One set of vectors from several: each word's vectors side by side, cut back to their main directions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from w2vtui.analysis.alignment import align_rows, live_rows
from w2vtui.analysis.neighbours import unit_rows
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding

MOST_DIMENSIONS = 20_000
"""Of all sources together. Time grows with the cube of this."""
WHITENING = 0.1
"""Directions are scaled down by this power of their variance, or those that all sources share would drown the rest."""
ROWS_AT_ONCE = 2048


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
    words, live, places = _vocabulary(sources)
    table, filled = np.zeros((len(words), sum(widths)), np.float32), np.zeros(len(words), bool)
    counts, width, fits = np.zeros(len(words), np.int64), 0, list[float | None]([None] * len(sources))
    waiting = dict(enumerate(places))
    while waiting:  # sources that share no word can still be joined through a third
        at = max(waiting, key=lambda at: np.count_nonzero(filled[waiting[at]]))
        source, has, rows = sources[at], waiting.pop(at), live[at]
        earlier, own = table[:, :width], table[:, width : width + widths[at]]
        for part in _parts(len(has)):
            own[has[part]] = unit_rows(source.vectors[rows[part]])
        if width:  # a word that one side lacks gets the other side's vector, rotated
            others = ", ".join(name for other, name in enumerate(names) if other != at and other not in waiting)
            common, sizes = np.sort(has[filled[has]]), (len(has), int(filled.sum()))
            turn, _, fits[at] = align_rows((own, earlier), (common, common), sizes, f"{names[at]} and {others}")
            new, lacking = has[~filled[has]], np.setdiff1d(np.flatnonzero(filled), common, assume_unique=True)
            for part in _parts(len(new)):
                earlier[new[part]] = own[new[part]] @ turn * np.sqrt(len(sources) - len(waiting) - 1)
            for part in _parts(len(lacking)):
                own[lacking[part]] = unit_rows(earlier[lacking[part]] @ turn.T)
        if source.counts is not None:
            counts[has] = np.maximum(counts[has], source.counts[rows])
        filled[has], width = True, width + widths[at]
    counted = all(each.counts is not None for each in sources)
    order = np.argsort(-counts, kind="stable") if counted else np.arange(len(words))
    words = [words[row] for row in order.tolist()]
    keys = {word: key for each in sources[::-1] for word, key in zip(each.words, each.keys or (), strict=False)}
    typed = [keys.get(word, word) for word in words] if keys else None
    vectors = _main_directions(table, order, size)
    return Merged(Embedding(words, vectors, counts[order] if counted else None, keys=typed), fits)


def _parts(rows: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, rows, ROWS_AT_ONCE))


def _main_directions(table: np.ndarray, rows: np.ndarray, size: int) -> np.ndarray:
    """These rows in the table's first singular vectors, at length one."""
    variances, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    axes *= np.maximum(variances, 1e-6 * variances[-1]) ** -WHITENING
    first, vectors = axes[:, : -size - 1 : -1].astype(np.float32), np.empty((len(rows), size), np.float32)
    for part in _parts(len(rows)):
        vectors[part] = unit_rows(table[rows[part]] @ first)
    return vectors


def _vocabulary(sources: Sequence[Embedding]) -> tuple[list[str], list[np.ndarray], list[np.ndarray]]:
    """Each word's first spelling, in order of its earliest row in any source.

    Then for each source, the rows of its words that have a direction, and their places in that list.
    """
    live, numbers, numbering = [], [], defaultdict[str, int](count().__next__)
    for found in map(live_rows, sources):
        live.append(np.fromiter(found.values(), int, len(found)))
        numbers.append(np.fromiter(map(numbering.__getitem__, found), int, len(found)))
    earliest = np.full(len(numbering), np.iinfo(int).max)
    for at, (rows, own) in enumerate(zip(live, numbers, strict=True)):
        earliest[own] = np.minimum(earliest[own], rows * len(sources) + at)
    order = np.argsort(earliest)
    rows, owners = np.divmod(earliest[order], len(sources))
    words = [sources[at].words[row] for row, at in zip(rows.tolist(), owners.tolist(), strict=True)]
    places = np.argsort(order)
    return words, live, [places[own] for own in numbers]
