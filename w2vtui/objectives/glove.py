"""GloVe: ½ f(X) (u·v + b + b̃ - log X)², over the pairs whose co-occurrence count X is not zero."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from w2vtui.objectives.base import Example, Objective, Optimum, Outcome, Styled, Term, TermLine, context_scores, dots
from w2vtui.objectives.forward import Forward
from w2vtui.objectives.weights import Move, Weights
from w2vtui.specs.glove import GloVeSettings
from w2vtui.text import signed
from w2vtui.vectors.embedding import Embedding


class WeightedLeastSquares(Objective[GloVeSettings]):
    loss_unit = "count"
    needs_counts = has_known_optimum = needs_whole_pass = True
    prediction_name = "log count"

    @property
    def name(self) -> str:
        return f"GloVe, x_max {self.settings.x_max:g}, power {self.settings.power:g}"

    def weight(self, count: ArrayLike) -> np.ndarray:
        """f(x) = min(1, (x / x_max)^power), and 0 for an empty cell."""
        count = np.asarray(count, np.float64)
        return np.minimum(1, (count / self.settings.x_max) ** self.settings.power) * (count > 0)

    def judge(self, scores: np.ndarray, example: Example, terms: Sequence[Term]) -> Outcome:
        targets = np.log([example.count or np.nan])
        residuals = scores - targets if example.count else np.zeros_like(scores)
        errors = self.weight(example.count) * residuals
        return Outcome(scores, targets, errors, errors * residuals / 2)

    def starting_weights(self, embedding: Embedding) -> Weights:
        """AdaGrad's sums are as at the start of training, unless the model has kept them."""
        fresh = np.broadcast_to(1.0, len(embedding.words))
        return Weights({f"{table}_sums": fresh for table in embedding.tables} | dict(embedding.tables))

    def step(self, scored: Forward, weights: Weights, rate: float) -> Iterator[Move]:
        """AdaGrad. As in Stanford's program, the rate is inside a vector's sum, and a bias takes no rate."""
        for move in scored.gradient(weights):
            plain, sums = move.times(rate if move.amounts.ndim == 2 else 1), f"{move.table}_sums"
            yield plain.times(-weights.lock(move) / np.sqrt(weights.rows(sums, move.rows)[0]))
            yield Move(sums, move.rows, np.array([np.mean(plain.amounts**2)]))

    def symbols(self, pairs: int) -> str:
        return "½ f(X) (u·v + biases − log X)²,  X: the pair's count, f: its weight"

    def written_out(self, lines: Sequence[TermLine], loss: float, weight: float, dot: float | None) -> list[Styled]:
        score, count = lines[0].score, float(np.nan_to_num(np.exp(lines[0].target)))
        fitted = (
            signed(score) if dot is None else f"{signed(dot)} {'−' if score < dot else '+'} {signed(abs(score - dot))}"
        )
        return [[f"½ × {self.weight(count):.3g} × (", (fitted, "accent"), " − ", (f"log {count:.4g}", "good"), ")² "]]

    def gradient_formula(self, scored: Forward) -> str:
        with np.errstate(all="ignore"):
            expected, observed = np.exp(scored.scores[0, 0]), scored.example.count
        return f"∇u = {signed(scored.errors[0, 0], 3)} v: X expected {expected:.3g}, observed {observed:.3g}"

    def notes(self, embedding: Embedding, scored: Forward, rate: float) -> list[str]:
        notes = []
        if embedding.tables.centre_sums is None:
            notes.append("AdaGrad's sums were not kept, so they start again from 1.")
        if not scored.example.count:
            notes.append("The two were not seen together, and GloVe has no term for an empty cell.")
        return notes

    def role(self, target: float) -> str:
        return "observed"

    def recorded(self, scores: np.ndarray, targets: np.ndarray, loss: float) -> tuple[Outcome, float]:
        return Outcome(scores, targets, np.nan_to_num(2 * loss / (scores - targets)), np.array([loss])), 1

    def predicted(self, embedding: Embedding, u: np.ndarray, row: int | None, total: Callable[[], float]) -> np.ndarray:
        """The fitted count over the row's real total, where that is known."""
        if row is None or not (pairs := total()):
            return super().predicted(embedding, u, row, total)
        return np.exp(context_scores(embedding, u) + embedding.tables["centre_bias"][row]) / pairs

    def optimum(
        self, embedding: Embedding, centres: np.ndarray, contexts: np.ndarray, counts: np.ndarray, shares: np.ndarray
    ) -> Optimum:
        biases = embedding.tables["centre_bias"][centres] + embedding.tables["context_bias"][contexts]
        return Optimum(np.log(counts), dots(embedding, centres, contexts) + biases, "log X", "u·v + biases")
