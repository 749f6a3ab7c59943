"""Exact nearest neighbours by cosine, for a word or a sum such as `king - man + woman`."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from w2vtui.analysis.lookup import row_of, split_words, word_vector
from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

_scales: WeakKeyDictionary[Embedding, np.ndarray] = WeakKeyDictionary()


class Neighbour(NamedTuple):
    word: str
    similarity: float
    row: int


class SignedWord(NamedTuple):
    sign: int
    word: str


def neighbours(embedding: Embedding, query: str, top: int = 10) -> list[Neighbour]:
    """The words nearest to a query, without its own words. As in gensim, each term is first scaled to length one."""
    return _highest_words(embedding, query_cosines(embedding, query), top)


def nearest(embedding: Embedding, vector: np.ndarray, top: int = 10, exclude: Iterable[int] = ()) -> list[Neighbour]:
    """The words nearest to a vector. Rows that are zero or not finite are never among them."""
    return _highest_words(embedding, _cosines(embedding, vector, exclude), top)


def query_cosines(embedding: Embedding, query: str) -> np.ndarray:
    """Each word's cosine with the query. It is -inf for the query's own words, and for rows with no direction."""
    rows = (row_of(embedding, term.word) for term in parse_query(embedding, query))
    return _cosines(embedding, query_vector(embedding, query), [row for row in rows if row is not None])


def _cosines(embedding: Embedding, vector: np.ndarray, exclude: Iterable[int]) -> np.ndarray:
    with np.errstate(all="ignore"):
        cosines = embedding.vectors @ unit(vector).astype(np.float32) * inverse_lengths(embedding)
    cosines[np.isnan(cosines)] = -np.inf
    cosines[list(exclude)] = -np.inf
    return cosines


def _highest_words(embedding: Embedding, cosines: np.ndarray, top: int) -> list[Neighbour]:
    rows = (row for row in highest(cosines, top).tolist() if cosines[row] > -np.inf)
    return [Neighbour(embedding.words[row], min(1.0, max(-1.0, float(cosines[row]))), row) for row in rows]


def neighbours_for(words: int) -> int:
    """How many to compare. In a tiny vocabulary ten would be nearly everyone, and any two models would agree."""
    return max(1, min(10, words // 4))


def similarity(embedding: Embedding, first: str, second: str) -> float:
    """The cosine between two words or queries."""
    return float(np.clip(query_vector(embedding, first) @ query_vector(embedding, second), -1, 1))


def query_vector(embedding: Embedding, query: str) -> np.ndarray:
    """The query's direction, at length one."""
    terms = parse_query(embedding, query)
    return unit(np.sum([sign * unit(word_vector(embedding, word), word) for sign, word in terms], axis=0), query)


def parse_query(embedding: Embedding, query: str) -> list[SignedWord]:
    """Signed words. Whatever is a key of the vocabulary, such as `c++` or `red oak` for `red_oak`, is one."""
    first, *others = _sums(embedding, query)
    if others:
        summed = _spelled([term for terms in (first, *others) for term in terms])
        raise InputError(f"'{visible(query)}' is a list of words. Give one, or for their sum write {visible(summed)}.")
    return first


def split_queries(embedding: Embedding, typed: str) -> list[str]:
    """The words and sums of a list. Only a + or a - joins a word to the one before it."""
    sums = _sums(embedding, typed)
    return list(map(_spelled, sums)) if len(sums) > 1 else [typed]


def _spelled(terms: list[SignedWord]) -> str:
    return " ".join(f"{'+' if sign > 0 else '-'} {word}" for sign, word in terms).removeprefix("+ ")


def _sums(embedding: Embedding, typed: str) -> list[list[SignedWord]]:
    if row_of(embedding, typed) is not None and len(typed.split()) == 1:
        return [[SignedWord(1, typed)]]
    if not typed.strip():
        raise InputError("Type a word, or a sum such as king - man + woman.")
    sums: list[list[SignedWord]] = []
    pieces = re.split(r"\s([-+−])\s", f" {typed} ")
    for before, piece in zip(["", *pieces[1::2]], map(str.strip, pieces[::2]), strict=True):
        for number, part in enumerate([piece] if piece in embedding.index else split_words(embedding, piece)):
            for mark, word in _marked(embedding, part, "" if number else before):
                if not (mark and sums):
                    sums.append([])
                sums[-1].append(SignedWord(-1 if mark in ("-", "−") else 1, word))
    return sums or [[SignedWord(1, typed.strip())]]


def _marked(embedding: Embedding, part: str, before: str) -> list[tuple[str, str]]:
    """Each word of `-man` or `king-man+woman,` with its sign, if any. The hyphen of `new-york` is never a minus."""
    if row_of(embedding, part) is None:
        part = part.rstrip(",") or part
    if part in embedding.index or not re.search(r"^[-+−]\w|\w\+\w", part):
        return [(before, part)]
    found = re.findall(r"([-+−]?)([^-+−]+)", part) if "+" in part[1:] else [(part[0], part[1:])]
    return [(mark or before, word) for mark, word in found]


def unit(vector: np.ndarray, name: str = "the query") -> np.ndarray:
    with np.errstate(all="ignore"):
        wide = np.asarray(vector, np.float64)
        length = np.linalg.norm(wide)
    if not 0 < length < np.inf:
        raise InputError(f"The vector of '{visible(name)}' is zero or not finite, so it has no direction.")
    return wide / length


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Each row at length one, or zero if it has no direction."""
    with np.errstate(all="ignore"):
        scaled = vectors / np.sqrt(np.einsum("nd,nd->n", vectors, vectors, dtype=np.float64))[:, None]
    return np.where(np.isfinite(scaled), scaled, 0).astype(np.result_type(vectors, np.float32))


def inverse_lengths(embedding: Embedding) -> np.ndarray:
    """One over each row's length, or NaN for a row with no direction. Kept for as long as the embedding lives."""
    if embedding not in _scales:
        with np.errstate(all="ignore"):
            lengths = np.sqrt(np.einsum("ij,ij->i", embedding.vectors, embedding.vectors))
            _scales[embedding] = np.where((lengths > 0) & (lengths < np.inf), 1 / lengths, np.nan)
    return _scales[embedding]


def highest(scores: np.ndarray, top: int) -> np.ndarray:
    """The places of the highest scores, highest first; of equal ones, the earliest first."""
    if top <= 0:
        return np.empty(0, np.intp)
    # Any `top` of the scores give a floor, and the highest of each of many groups give a close one quickly.
    groups = 32 * top
    some = scores if len(scores) < 4 * groups else scores[: len(scores) // groups * groups].reshape(-1, groups).max(0)
    places = np.arange(len(scores)) if top >= len(scores) else np.flatnonzero(scores >= np.partition(some, -top)[-top])
    return places[np.argsort(-scores[places], kind="stable")[:top]]
