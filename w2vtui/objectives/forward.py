"""One example scored by an objective: the rows that it reads, their scores, and its exact gradient."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from w2vtui.objectives.base import Example, Objective, Term
from w2vtui.objectives.weights import Move, Weights
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngram_rows

LOCKS = {"centre": "locks", "whole_words": "locks", "ngrams": "ngram_locks"}


class Units(NamedTuple):
    """A word's u is the mean of these rows: its own and, for FastText, those of its n-grams."""

    names: list[str]
    rows: dict[str, np.ndarray]

    def vector(self, weights: Weights) -> np.ndarray:
        return np.sum([weights.rows(*part).sum(axis=0) for part in self.rows.items()], axis=0) / len(self.names)

    def locks(self, weights: Weights) -> dict[str, np.ndarray]:
        """The factor on each row's updates: 0 for one that is frozen."""
        locks = {table: weights.tables.get(LOCKS[table], np.ones(1)) for table in self.rows}
        return {table: locks[table][rows % len(locks[table])] for table, rows in self.rows.items()}


def units_of(embedding: Embedding, word: int) -> Units:
    text = embedding.words[word]
    if embedding.tables.has_ngrams and embedding.tables.whole_words.size:
        names, rows = ngram_rows(embedding, text)
        if (rows >= 0).all():
            return Units([text, *names], {"whole_words": np.array([word]), "ngrams": rows})
    return Units([text], {"centre": np.array([word])})


@dataclass(frozen=True, eq=False)
class Forward:
    """An example scored with some weights. Matrices have one row, for the input, and a column for each output.

    CBOW's input is made of all of the window's words. The outputs of a full softmax are the whole vocabulary.
    """

    example: Example
    objective: Objective[Any]
    units: dict[int, Units]
    terms: list[Term]
    u: np.ndarray
    v: np.ndarray
    scores: np.ndarray
    predictions: np.ndarray
    """Sigmoids, softmax probabilities, or GloVe's fitted log count."""
    targets: np.ndarray
    errors: np.ndarray
    """The loss's derivative by each score."""
    losses: np.ndarray

    @property
    def loss(self) -> float:
        return float(self.losses.sum())

    @cached_property
    def u_gradients(self) -> np.ndarray:
        return np.asarray(self.errors.astype(self.v.dtype) @ self.v, np.float64)

    @property
    def v_gradients(self) -> np.ndarray:
        return self.errors.T.astype(self.v.dtype) @ self.u.astype(self.v.dtype)

    def exact_share(self, word: int) -> float:
        """The part of an input's gradient that falls to each unit of this word."""
        if not self.objective.pools_window:
            return 1 / len(self.units[word].names)
        return 1 if self.objective.sums_window else 1 / self.unit_count

    @property
    def trained_share(self) -> float:
        """The part that training gives each unit, as gensim does."""
        return 1 / self.unit_count if self.objective.sums_window else 1

    @property
    def unit_count(self) -> int:
        return sum(len(self.units[word].names) for word in self.example.inputs)

    def gradient(self, weights: Weights) -> Iterator[Move]:
        """The exact gradient of the loss, for every row that it depends on."""
        for word in self.example.inputs:
            share = self.u_gradients[0] * self.exact_share(word)
            yield from (
                Move(table, rows, np.tile(share, (len(rows), 1))) for table, rows in self.units[word].rows.items()
            )
        if self.objective.scores_all_words:
            yield Move("context", None, self.v_gradients)
        else:
            for term, amounts in zip(self.terms, self.v_gradients, strict=True):
                yield Move(term.table, np.array([term.row]), amounts[None])
        for table, rows in _biases(weights, self.example, self.objective).items():
            yield Move(table, rows, self.errors[0])


def forward(embedding: Embedding, objective: Objective[Any], weights: Weights, example: Example) -> Forward:
    units = {word: units_of(embedding, word) for word in example.inputs}
    vectors = {word: parts.vector(weights) for word, parts in units.items()}
    if objective.pools_window:
        sizes = {word: times * len(units[word].names) for word, times in Counter(example.inputs).items()}
        u = np.sum([size * vectors[word] for word, size in sizes.items()], axis=0)[None]
        u /= 1 if objective.sums_window else sum(sizes.values())
    else:
        u = np.array([vectors[word] for word in example.inputs])
    terms = [term for pair in example.pairs for term in objective.terms(embedding, pair)]
    if objective.scores_all_words:
        v = weights.rows("context", None)
    else:
        v = np.array([weights.rows(table, np.array([row]))[0] for table, row, _ in terms]).reshape(-1, u.shape[1])
    scores = np.asarray(u.astype(v.dtype) @ v.T, np.float64)
    for bias in _biases(weights, example, objective).items():
        scores += weights.rows(*bias)
    return Forward(example, objective, units, terms, u, v, scores, *objective.judge(scores, example, terms))


def _biases(weights: Weights, example: Example, objective: Objective[Any]) -> dict[str, np.ndarray | None]:
    rows = {
        "centre_bias": np.array(example.inputs),
        "context_bias": None if objective.scores_all_words else np.array([example.target]),
    }
    return {table: rows[table] for table in rows if table in weights.tables}
