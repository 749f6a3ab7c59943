"""Where a word stands in a run's sample of its text, with the words on each side."""

from typing import NamedTuple

import numpy as np

from w2vtui.vectors.embedding import Embedding

REACH = 30
"""How many words a line has on each side, unless the window is wider."""
WIDEST_WINDOW = 50
"""Of a wider window, such as one that takes in a whole basket, only this many words on each side count."""


class Line(NamedTuple):
    """One use of a word, within its sentence. None stands for words that were too rare for the vocabulary."""

    before: list[str | None]
    after: list[str | None]
    has_context: bool
    """Whether the context that was asked for is within the model's window."""


class Concordance(NamedTuple):
    lines: list[Line]
    uses: int
    """How often the word is in the sample."""
    with_context: int
    """How many of those uses have the context."""


def sampled_share(embedding: Embedding) -> float:
    """How much of the corpus the run has kept."""
    text, _ = embedding.require_text("Showing sentences")
    return min(1.0, np.count_nonzero(text >= 0) / float(embedding.require_counts().sum()))


def windows(embedding: Embedding, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Each place of a word, and its window there as ids[distance - 1, side, use], with -1 beyond the sentence."""
    text, settings = embedding.require_text("Showing sentences")
    places = np.flatnonzero(text == row)
    ids = np.empty((min(settings.window, WIDEST_WINDOW), 2, len(places)), text.dtype)
    inside = np.ones((2, len(places)), bool)
    for distance in range(1, len(ids) + 1):
        at = places + np.array([[-distance], [distance]])
        found = text.take(at, mode="clip")
        inside &= (at >= 0) & (at < len(text)) & (found >= 0)
        ids[distance - 1] = np.where(inside, found, -1)
    return places, ids


def concordance(embedding: Embedding, row: int, context: int | None = None, top: int = 40) -> Concordance:
    """The uses of a word: first those with the context, the nearest first, and then others."""
    places, ids = windows(embedding, row)
    hits = (ids == context).any(axis=1) if context is not None else np.zeros(ids.shape[::2], bool)
    found, reach = hits.sum(axis=0) > 0, max(REACH, len(ids))
    chosen = np.argsort(np.where(found, hits.argmax(axis=0), len(ids)), kind="stable")[:top]
    lines = [
        Line(_side(embedding, place, -1, reach)[::-1], _side(embedding, place, 1, reach), has_context)
        for place, has_context in zip(places[chosen].tolist(), found[chosen].tolist(), strict=True)
    ]
    return Concordance(lines, len(places), int(found.sum()))


def _side(embedding: Embedding, place: int, step: int, reach: int) -> list[str | None]:
    """The words from a place outwards. A sentence that goes on past `reach` ends in None."""
    text, _ = embedding.require_text("Showing sentences")
    gaps, words = set(), list[str | None]()
    if embedding.gaps is not None:
        ends = embedding.gaps.searchsorted(np.array([place - reach, place + reach + 1], embedding.gaps.dtype))
        gaps = set(embedding.gaps[slice(*ends)].tolist())
    for at in range(place + step, place + step * (reach + 1), step):
        if max(at, at - step) in gaps:
            words.append(None)
        if not 0 <= at < len(text) or text[at] < 0:
            return words
        words.append(embedding.words[text[at]])
    return [*words, None]
