"""Two sets of vectors side by side, on the words that they share."""

from collections.abc import Iterable

import msgspec
import numpy as np

from w2vtui.analysis.alignment import common_rows, rotation
from w2vtui.analysis.neighbours import inverse_lengths, nearest, neighbours_for, unit_rows
from w2vtui.analysis.scoring.judgements import Judgements
from w2vtui.analysis.scoring.names import RESTRICT_VOCAB
from w2vtui.analysis.scoring.scores import Score, scores
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding

WORDS = 10_000
"""Neighbours and movement are measured among this many of the most frequent words: rare ones move by chance."""
PROBES = 2_000
"""The overlap is the mean over this many of those, evenly spread."""
CELLS_AT_ONCE = 1 << 22


class Mover(msgspec.Struct, frozen=True):
    word: str
    distance: float
    """One minus the cosine between its two vectors, after alignment."""
    neighbours: tuple[list[str], list[str]]


class Comparison(msgspec.Struct, frozen=True):
    words: tuple[int, int]
    common: int
    measured: int
    """How many of the common words the overlap and the movers are drawn from."""
    scores: tuple[list[Score], list[Score]]
    scored_words: int
    """The scores are among at most this many of the common words."""
    neighbours: int
    overlap: float
    """The mean share of a word's nearest neighbours that both sides agree on."""
    median_distance: float
    movers: list[Mover]


def compare(
    a: Embedding,
    b: Embedding,
    sets: Iterable[Judgements] = (),
    *,
    top: int = 15,
    words: int = WORDS,
    restrict_vocab: int = RESTRICT_VOCAB,
) -> Comparison:
    sets, shared = list(sets), on_common_words(a, b)
    left, right = (Embedding(side.words[:words], side.vectors[:words]) for side in shared)
    distances = movement(left.vectors, right.vectors)
    movers = [
        Mover(left.words[row], float(distances[row]), (_nearest_words(left, row), _nearest_words(right, row)))
        for row in np.argsort(-distances, kind="stable")[:top].tolist()
    ]
    return Comparison(
        words=(len(a.words), len(b.words)),
        common=len(shared[0].words),
        measured=len(left.words),
        scores=(scores(shared[0], sets, restrict_vocab), scores(shared[1], sets, restrict_vocab)),
        scored_words=restrict_vocab,
        neighbours=neighbours_for(len(left.words)),
        overlap=_overlap(left.vectors, right.vectors),
        median_distance=float(np.median(distances)),
        movers=movers,
    )


def overlap(a: Embedding, b: Embedding, *, among: Embedding, words: int = WORDS) -> float:
    """The overlap of `a` and `b` on the words that they share with a third, so that it can stand beside theirs."""
    left, right = on_common_words(on_common_words(a, among)[0], b)
    return _overlap(left.vectors[:words], right.vectors[:words])


def on_common_words(a: Embedding, b: Embedding) -> tuple[Embedding, Embedding]:
    """Unit vectors of the words that have a direction in both. Words that come early in both come first."""
    common, first, second = common_rows(a, b)
    if len(common) < 3:
        raise InputError(f"The two sources have {len(common)} word(s) in common, and comparing needs at least 3.")

    def part(side: Embedding, rows: np.ndarray) -> Embedding:
        return Embedding(common, (side.vectors[rows] * inverse_lengths(side)[rows, None]).astype(np.float32))

    return part(a, first), part(b, second)


def movement(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Each row's cosine distance, once both sides are centred and `a` is rotated onto `b`. Their widths may differ."""
    width = max(a.shape[1], b.shape[1])
    a, b = (np.pad(_centred(side), ((0, 0), (0, width - side.shape[1]))) for side in (a, b))
    return np.square(a @ rotation(a, b) - b).sum(axis=1) / 2


def _centred(units: np.ndarray) -> np.ndarray:
    """What all words share says nothing about one of them."""
    return unit_rows(units - units.mean(axis=0, dtype=np.float64))


def _overlap(a: np.ndarray, b: np.ndarray) -> float:
    top, probes = neighbours_for(len(a)), np.linspace(0, len(a) - 1, min(PROBES, len(a))).round().astype(int)
    agreed = 0
    for rows in np.array_split(probes, min(len(probes), 1 + len(probes) * len(a) // CELLS_AT_ONCE)):
        found = []
        for side in (a, b):
            cosines = side[rows] @ side.T
            cosines[np.arange(len(rows)), rows] = -np.inf
            found.append(np.argpartition(cosines, -top, axis=1)[:, -top:])
        agreed += int((found[0][:, :, None] == found[1][:, None, :]).sum())
    return agreed / (top * len(probes))


def _nearest_words(embedding: Embedding, row: int) -> list[str]:
    return [neighbour.word for neighbour in nearest(embedding, embedding.vectors[row], 3, [row])]
