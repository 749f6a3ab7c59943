"""Facts about single words: which to look at first, their n-grams, and how their neighbours changed."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from w2vtui.analysis.lookup import row_of, word_vector
from w2vtui.analysis.neighbours import neighbours, unit_rows
from w2vtui.analysis.spellings import known_ngrams
from w2vtui.corpus.tokens import normalise
from w2vtui.errors import InputError
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngram_rows, ngram_vectors

FAMILIAR_WORDS = (
    "acid",
    "moon",
    "philosophy",
    "france",
    "music",
    "war",
    "water",
    "king",
    "computer",
    "red",
    "horse",
    "three",
)
"""English words whose neighbours anyone can judge."""


class Unit(NamedTuple):
    text: str
    share: float
    """Its part of the word's vector, measured along that vector. A word's shares add up to one."""
    length: float
    origin: Literal["trained", "collision", "untouched", "untrained"]
    """An n-gram is trained if a word of the vocabulary has it. If not, its bucket is another n-gram's or nobody's.

    Only a run records which of the two. Other sources say "untrained" for both.
    """


class Drift(NamedTuple):
    word: str
    ranks: list[int | None]
    """Its place among the neighbours at each moment, from 1, or None if it was not among them."""


def starting_words(embedding: Embedding, count: int = 4) -> list[str]:
    """Words worth a first look: familiar ones if they are frequent enough, then others from under the commonest."""
    words, counts = embedding.words, embedding.counts
    rows = [embedding.index[word] for word in FAMILIAR_WORDS if word in embedding.index]
    familiar = [words[row] for row in rows if counts is None or counts[row] >= 40]
    common = words[min(len(words) // 8, 100) : 1000]
    pool = [word for word in common if word.isalpha() and len(word) > 3]
    pool = pool if len(pool) >= count else list(common)
    return list(dict.fromkeys(familiar + pool[:: max(len(pool) // count, 1)]))[:count]


def ngram_shares(embedding: Embedding, typed: str) -> list[Unit]:
    """What each unit of a FastText word adds to its vector: the whole word first, if it is known, then its n-grams."""
    row = row_of(embedding, typed)
    word = normalise(typed, embedding.tokens) if row is None else embedding.words[row]
    names, vectors = ngram_vectors(embedding, word)
    if not embedding.tables.has_ngrams:
        raise InputError("Only a FastText model has n-grams.")
    known, recorded = known_ngrams(embedding, names), embedding.tables.ngram_buckets is not None
    origins = [
        "trained" if name in known else "untrained" if not recorded else "collision" if at >= 0 else "untouched"
        for name, at in zip(*ngram_rows(embedding, word), strict=True)
    ]
    if row is not None:
        own = word_vector(embedding, typed) * (len(names) + 1) - vectors.sum(axis=0)
        names, vectors, origins = [f"<{word}>", *names], np.vstack([own, vectors]), ["trained", *origins]
    along = vectors @ unit_rows(vectors.sum(axis=0, keepdims=True))[0]
    shares, lengths = along / (along.sum() or 1), np.linalg.norm(vectors, axis=1)
    return list(map(Unit._make, zip(names, shares.tolist(), lengths.tolist(), origins, strict=True)))


def neighbour_drift(moments: Sequence[Embedding], query: str, top: int = 10, depth: int = 99) -> list[Drift]:
    """Where the last moment's neighbours stood at each moment, followed by those that were once near and have left."""
    lists = [_near(moment, query, depth) for moment in moments[:-1]]
    lists.append([found.word for found in neighbours(moments[-1], query, depth)])
    former = [word for near in reversed(lists[:-1]) for word in near[: max(top // 4, 1)]]
    return [
        Drift(word, [near.index(word) + 1 if word in near else None for near in lists])
        for word in dict.fromkeys(lists[-1][:top] + former)
    ]


def _near(embedding: Embedding, query: str, top: int) -> list[str]:
    try:
        return [found.word for found in neighbours(embedding, query, top)]
    except InputError:  # An early moment may hold only the commonest words.
        return []
