"""Each model's loss on one example: the rows that it reads, their scores, and its exact gradient."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from w2vtui.analysis.lookup import ngram_rows
from w2vtui.analysis.sampling import glove_weight
from w2vtui.errors import InputError
from w2vtui.objectives.weights import Move, Weights
from w2vtui.specs.settings import Settings
from w2vtui.tracing.examples import Example, is_cbow
from w2vtui.vectors.embedding import Embedding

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


class Term(NamedTuple):
    """An output row, and the label that its sigmoid should reach."""

    table: str
    row: int
    label: float


def settings_of(embedding: Embedding, purpose: str) -> Settings:
    """The model's settings, if both of its tables are there."""
    if embedding.settings is None or "centre" not in embedding.tables:
        raise InputError(
            f"{purpose} needs the model's context vectors, and these are word vectors alone. "
            "Open a run or a saved model."
        )
    return embedding.settings


def units_of(embedding: Embedding, word: int) -> Units:
    text = embedding.words[word]
    if "whole_words" in embedding.tables and "ngrams" in embedding.tables:
        names, rows = ngram_rows(embedding, text)
        if (rows >= 0).all():
            return Units([text, *names], {"whole_words": np.array([word]), "ngrams": rows})
    return Units([text], {"centre": np.array([word])})


def terms_of(embedding: Embedding, example: Example) -> list[Term]:
    """The target's Huffman path, the target itself, and the negatives that are not the target."""
    tables, target, terms = embedding.tables, example.target, []
    if "nodes" in tables:
        path = slice(*tables["path_starts"][target : target + 2])
        steps = zip(tables["path_nodes"][path].tolist(), tables["path_codes"][path].tolist(), strict=True)
        terms += [Term("nodes", node, 1 - code) for node, code in steps]
    if "context" in tables:
        terms += [Term("context", target, 1), *(Term("context", n, 0) for n in example.negatives if n != target)]
    return terms


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


def softmax(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """The probabilities, and the log of the sum of exponentials."""
    shifted = np.exp(scores - scores.max())
    return shifted / shifted.sum(), float(scores.max() + np.log(shifted.sum()))


@dataclass(frozen=True, eq=False)
class Forward:
    """An example scored with some weights. Matrices have a row for each input and a column for each output.

    CBOW has one input, made of all of the window's words. The outputs of a full softmax are the whole vocabulary.
    """

    example: Example
    settings: Settings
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

    @property
    def unit_count(self) -> int:
        return sum(len(self.units[word].names) for word in self.example.inputs)

    def gradient(self, weights: Weights) -> Iterator[Move]:
        """The exact gradient of the loss, for every row that it depends on."""
        cbow = is_cbow(self.settings)
        for place, word in enumerate(self.example.inputs):
            units = self.units[word]
            if cbow:
                share = self.u_gradients[0] / (1 if self.settings.cbow_mean == 0 else self.unit_count)
            else:
                share = self.u_gradients[place] / len(units.names)
            yield from (Move(table, rows, np.tile(share, (len(rows), 1))) for table, rows in units.rows.items())
        if self.settings.model == "softmax":
            yield Move("context", None, self.v_gradients)
        for term, amounts in zip(self.terms, self.v_gradients if self.terms else (), strict=True):
            yield Move(term.table, np.array([term.row]), amounts[None])
        for table, rows in _biases(weights, self.example, self.settings).items():
            yield Move(table, rows, self.errors[0])


def forward(embedding: Embedding, weights: Weights, example: Example) -> Forward:
    settings = settings_of(embedding, "A trace")
    units = {word: units_of(embedding, word) for word in example.inputs}
    vectors = {word: parts.vector(weights) for word, parts in units.items()}
    if is_cbow(settings):
        sizes = {word: times * len(units[word].names) for word, times in Counter(example.inputs).items()}
        u = np.sum([size * vectors[word] for word, size in sizes.items()], axis=0)[None]
        u /= 1 if settings.cbow_mean == 0 else sum(sizes.values())
    else:
        u = np.array([vectors[word] for word in example.inputs])
    if settings.model == "softmax":
        terms, v = [], weights.rows("context", None)
    else:
        terms = terms_of(embedding, example)
        v = np.array([weights.rows(table, np.array([row]))[0] for table, row, _ in terms]).reshape(-1, u.shape[1])
    scores = np.asarray(u.astype(v.dtype) @ v.T, np.float64)
    for bias in _biases(weights, example, settings).items():
        scores += weights.rows(*bias)
    return Forward(example, settings, units, terms, u, v, scores, *_judge(scores, example, terms, settings))


def _biases(weights: Weights, example: Example, settings: Settings) -> dict[str, np.ndarray | None]:
    rows = {
        "centre_bias": np.array(example.inputs),
        "context_bias": None if settings.model == "softmax" else np.array([example.target]),
    }
    return {table: rows[table] for table in rows if table in weights.tables}


def _judge(
    scores: np.ndarray, example: Example, terms: list[Term], settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Predictions, targets, errors and losses."""
    if settings.model == "glove":
        targets = np.log([example.count or np.nan])
        residuals = scores - targets if example.count else np.zeros_like(scores)
        errors = glove_weight(example.count, settings.x_max, settings.power) * residuals
        return scores, targets, errors, errors * residuals / 2
    if settings.model == "softmax":
        probabilities, log_sum = softmax(scores)
        targets, losses = np.zeros(scores.size), np.zeros_like(scores)
        targets[example.target], losses[0, example.target] = 1, log_sum - scores[0, example.target]
        return probabilities, targets, probabilities - targets, losses
    labels = np.array([term.label for term in terms], np.float64)
    return sigmoid(scores), labels, sigmoid(scores) - labels, np.logaddexp(0, (1 - 2 * labels) * scores)
