"""Which of a query's neighbours hold in several trainings, and which are chance."""

from collections.abc import Mapping
from itertools import combinations
from statistics import fmean
from typing import Literal

import msgspec
import numpy as np

from w2vtui.analysis.neighbours import highest, query_cosines
from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

REACH = 2
"""A stable neighbour is within this many times `top` everywhere, so that ranks 9, 10 and 11 are not called chance."""


class SeedNeighbour(msgspec.Struct, frozen=True):
    word: str
    similarity: float
    """The mean, over the sources that have a vector for the word."""
    verdict: Literal["stable", "chance", "untested"]
    """It is untested if only one source has it."""
    ranks: list[int | None]
    """From 1, in each source."""


def seed_neighbours(sources: Mapping[str, Embedding], query: str, top: int = 10) -> list[SeedNeighbour]:
    """Every word that is among the `top` nearest in some source. The stable ones come first, then the nearest."""
    for (name, one), (other_name, other) in combinations(sources.items(), 2):
        if np.array_equal(one.vectors[:1000], other.vectors[:1000]) and np.array_equal(one.vectors, other.vectors):
            raise InputError(f"{visible(name)} and {visible(other_name)} have the same vectors. Use another --seed.")
    sides = []
    for name, embedding in sources.items():
        try:
            sides.append((embedding, query_cosines(embedding, query)))
        except InputError as error:
            raise InputError(f"{visible(name)}: {error}") from None
    listed = (side.words[row] for side, cosines in sides for row in highest(cosines, top) if cosines[row] > -np.inf)
    found = []
    for word in dict.fromkeys(listed):
        places = [_place(cosines, side.index.get(word)) for side, cosines in sides]
        ranks, similarities = zip(*filter(None, places), strict=True)
        judged: Literal["stable", "chance"] = "stable" if max(ranks) <= REACH * top else "chance"
        all_ranks = [place[0] if place else None for place in places]
        found.append(SeedNeighbour(word, fmean(similarities), judged if len(ranks) > 1 else "untested", all_ranks))
    return sorted(found, key=lambda each: (each.verdict != "stable", -each.similarity))


def _place(cosines: np.ndarray, row: int | None) -> tuple[int, float] | None:
    """The row's rank and cosine. Of equal cosines, the earlier row ranks first."""
    if row is None or (cosine := cosines[row]) == -np.inf:
        return None
    ahead = np.count_nonzero(cosines[:row] >= cosine) + np.count_nonzero(cosines[row:] > cosine)
    return 1 + int(ahead), float(cosine.clip(-1, 1))
