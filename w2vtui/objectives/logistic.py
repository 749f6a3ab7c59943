"""What negative sampling and hierarchical softmax share: logistic terms, and the window kernel's step on them."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from w2vtui.objectives.base import Example, Objective, Outcome, Styled, Term, TermLine
from w2vtui.objectives.forward import Forward
from w2vtui.objectives.weights import Move, Weights
from w2vtui.specs.window import WindowSettings
from w2vtui.text import signed
from w2vtui.vectors.distributions import frequencies, keep_probabilities
from w2vtui.vectors.embedding import Embedding
from w2vtui_kernels.window.block_shape import OUTPUTS, inputs_per_block


class Logistic(Objective[WindowSettings]):
    """A sum of -log σ(±u·v), with a term for each of a few outputs."""

    by_pairs = False
    prediction_name = "σ"

    def __init__(self, settings: WindowSettings) -> None:
        super().__init__(settings)
        self.pools_window = not settings.sg
        self.sums_window = self.pools_window and not settings.cbow_mean
        self.loss_unit = "window" if self.pools_window else "pair"

    @property
    def name(self) -> str:
        return f"{'CBOW' if self.pools_window else 'skip-gram'}, {' and '.join(self.part_names())}"

    def part_names(self) -> list[str]:
        raise NotImplementedError

    def part_symbols(self, u: str) -> list[str]:
        raise NotImplementedError

    def mean_terms(self, embedding: Embedding) -> np.ndarray:
        """For each word, how many terms it has as the target, on average."""
        raise NotImplementedError

    def untrained_loss(self, embedding: Embedding) -> float:
        shares = frequencies(embedding) * keep_probabilities(embedding)
        return math.log(2) * float(np.average(self.mean_terms(embedding), weights=shares))

    def judge(self, scores: np.ndarray, example: Example, terms: Sequence[Term]) -> Outcome:
        return _outcome(scores, np.array([term.label for term in terms], np.float64))

    def recorded(self, scores: np.ndarray, targets: np.ndarray, loss: float) -> tuple[Outcome, float]:
        return _outcome(scores, targets), 1

    def step(self, scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
        return _window_step(scored, weights, rate)

    def symbols(self, inputs: int) -> str:
        if self.pools_window:
            return f"{' '.join(self.part_symbols('h'))},  h = the window's {'sum' if self.sums_window else 'mean'}"
        return " ".join(self.part_symbols("u")) + (f",  for each of {inputs} window words" if inputs > 1 else "")

    def written_out(self, lines: Sequence[TermLine], loss: float, weight: float, dot: float | None) -> list[Styled]:
        margins = ((line.score, "good") if line.target else (-line.score, "bad") for line in lines)
        return [[(f"−log σ({signed(margin)}) ", style)] for margin, style in margins]

    def notes(self, embedding: Embedding, scored: Forward, rate: float) -> list[str]:
        notes, target = [], scored.example.target
        if target in scored.example.negatives:
            notes.append(f"'{embedding.words[target]}' was also drawn as noise, and that draw is left out.")
        if (count := len(blocks(scored, rate))) > 1:
            notes.append(f"The kernel takes this step in {count} blocks, each scored after the one before.")
        return notes

    def role(self, target: float) -> str:
        return "observed" if target else "noise"


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


def _outcome(scores: np.ndarray, labels: np.ndarray) -> Outcome:
    return Outcome(sigmoid(scores), labels, sigmoid(scores) - labels, np.logaddexp(0, (1 - 2 * labels) * scores))


def blocks(scored: Forward, rate: float) -> list[tuple[range, list[int]]]:
    """The inputs and the terms of each block. Within one, every score is taken before any row moves."""
    size = inputs_per_block(len(scored.u), rate, bool(scored.objective.settings.hs))
    inputs = [range(first, min(first + size, len(scored.u))) for first in range(0, len(scored.u), size)]
    return [(group, terms) for group in inputs for terms in _term_blocks(scored.terms)]


def _term_blocks(terms: Sequence[Term]) -> list[list[int]]:
    """A negative that is drawn again takes no further place in the block that is being filled."""
    found: list[list[int]] = []
    for place in range(len(terms)):
        if not found or len({terms[other] for other in found[-1]}) == OUTPUTS:
            found.append([])
        found[-1].append(place)
    return found


def _window_step(scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
    """A word or an output that occurs twice has one working copy: that of its first place."""
    words, terms, cbow = scored.example.inputs, scored.terms, scored.objective.pools_window
    locks = {word: units.locks(weights) for word, units in scored.units.items()}
    gains = [1] if cbow else [np.concatenate(list(locks[word].values())).mean() for word in words]
    u_place, v_place = [words.index(word) for word in words], np.array([terms.index(term) for term in terms])
    u, v, gathered = scored.u.copy(), scored.v.copy(), np.zeros_like(scored.u)
    for inputs, outputs in blocks(scored, rate):
        before = v[v_place[outputs]]
        pulls = rate * (scored.targets[outputs] - sigmoid(u[u_place[inputs.start : inputs.stop]] @ before.T))
        for at, pull in zip(inputs, pulls, strict=True):
            np.add.at(v, v_place[outputs], np.outer(pull, u[u_place[at]]))
            gathered[at] += pull @ before
            u[u_place[at]] += gains[at] * (pull @ before)
    for at, word in enumerate(words):
        change = gathered[0] * scored.trained_share if cbow else gathered[at]
        for table, rows in scored.units[word].rows.items():
            yield Move(table, rows, np.outer(locks[word][table], change))
    for term, change in zip(terms, v - scored.v, strict=True):
        yield Move(term.table, np.array([term.row]), change[None])
