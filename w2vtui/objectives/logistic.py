"""What negative sampling and hierarchical softmax share: logistic terms, and the window kernel's step on them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from w2vtui.objectives.base import Example, Objective, Outcome, Styled, Term, TermLine
from w2vtui.objectives.forward import Forward
from w2vtui.objectives.weights import Move, Weights
from w2vtui.specs.window import WindowSettings
from w2vtui.text import signed
from w2vtui.vectors.distributions import kept_frequencies
from w2vtui.vectors.embedding import Embedding
from w2vtui_kernels.window.tile_shape import TOP, pull_limits


class Logistic(Objective[WindowSettings]):
    """A sum of -log σ(±u·v), with a term for each of a few outputs."""

    by_pairs = False
    prediction_name = "probability"

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__(settings)
        self.pools_window = not settings.sg
        self.sums_window = self.pools_window and not settings.cbow_mean
        self.loss_unit = "window" if self.pools_window else "pair"

    @property
    def name(self) -> str:
        return f"{self.settings.architecture}, {' and '.join(self.part_names())}"

    def part_names(self) -> list[str]:
        raise NotImplementedError

    def part_symbols(self, u: str) -> list[str]:
        raise NotImplementedError

    def mean_terms(self, embedding: Embedding) -> np.ndarray:
        """For each word, how many terms it has as the target, on average."""
        raise NotImplementedError

    def untrained_loss(self, embedding: Embedding) -> float:
        shares = kept_frequencies(embedding)
        return math.log(2) * float(np.average(self.mean_terms(embedding), weights=shares))

    def judge(self, scores: np.ndarray, example: Example, terms: Sequence[Term]) -> Outcome:
        return _outcome(scores, np.array([term.label for term in terms], np.float64))

    def recorded(self, scores: np.ndarray, targets: np.ndarray, loss: float) -> tuple[Outcome, float]:
        return _outcome(scores, targets), 1

    def step(self, scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
        return _window_step(scored, weights, rate)

    def symbols(self, pairs: int) -> str:
        if self.pools_window:
            return f"{' '.join(self.part_symbols('h'))},  h = the window's {'sum' if self.sums_window else 'mean'}"
        context = f"each of {pairs} context words" if pairs > 1 else "the context word"
        return f"{' '.join(self.part_symbols('u'))},  c: {context}{', n: noise' if self.negatives else ''}"

    def written_out(self, lines: Sequence[TermLine], loss: float, weight: float, dot: float | None) -> list[Styled]:
        margins = ((line.score, "good") if line.target else (-line.score, "bad") for line in lines)
        return [[(f"−log σ({signed(margin)}) ", style)] for margin, style in margins]

    def notes(self, embedding: Embedding, scored: Forward, rate: float) -> list[str]:
        drawn = dict.fromkeys(pair.target for pair in scored.example.pairs if pair.target in pair.negatives)
        notes = [f"'{embedding.words[word]}' was also drawn as noise, and that draw is left out." for word in drawn]
        with np.errstate(all="ignore"):  # a diverged model is traced too
            _, outputs, words = _guarded(scored, rate)
        if (least := min([*outputs, *words])) < 1:
            notes.append(f"Rows that are pulled so hard would overshoot, so their steps are cut, one to {least:.0%}.")
        return notes

    def role(self, target: float) -> str:
        return "observed" if target else "noise"


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


def _outcome(scores: np.ndarray, labels: np.ndarray) -> Outcome:
    return Outcome(sigmoid(scores), labels, sigmoid(scores) - labels, np.logaddexp(0, (1 - 2 * labels) * scores))


def _guarded(scored: Forward, rate: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The errors times the rate, and the factors by which the kernel cuts the step of each term and of each word.

    An output that occurs twice has the pull of its earlier places too, and a word has that of all its places. A node
    at the top of the tree is one term, however many pairs cross it.
    """
    errors, (word_limit, node_limit) = rate * (scored.targets - sigmoid(scored.u @ scored.v.T)), pull_limits(rate)
    words, terms = np.array(scored.example.inputs), scored.terms
    same = np.array([[term[:2] == other[:2] for other in terms] for term in terms]).reshape(len(terms), len(terms))
    limits = np.array([node_limit if term.table == "nodes" else word_limit for term in terms])
    root = max((term.row for term in terms if term.table == "nodes"), default=0)
    on_top = [term.table == "nodes" and term.row > root - TOP for term in terms]
    pulls = np.where(on_top, abs(same @ errors[0]) * ~np.tril(same, -1).any(1), abs(errors[0]))
    of_terms, of_words = np.tril(same) @ pulls, (words[:, None] == words).sum(1) * pulls.sum()
    return errors, limits / np.maximum(limits, of_terms), word_limit / np.maximum(word_limit, of_words)


def _window_step(scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
    """The step of a tile that holds just this window: every score is taken before any row moves."""
    errors, term_factors, word_factors = _guarded(scored, rate)
    changes = errors @ scored.v
    for at, word in enumerate(scored.example.inputs):
        change = word_factors[at] * changes[0] * scored.trained_share
        locks = scored.units[word].locks(weights)
        for table, rows in scored.units[word].rows.items():
            yield Move(table, rows, np.outer(locks[table], change))
    for term, factor, change in zip(scored.terms, term_factors, errors.T @ scored.u, strict=True):
        yield Move(term.table, np.array([term.row]), factor * change[None])
