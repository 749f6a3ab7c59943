"""The full softmax: -log P(c | o), where P is a softmax of u·v over the whole vocabulary."""

import math
from collections.abc import Sequence

import numpy as np

from w2vtui.objectives.base import Example, Objective, Outcome, Styled, Term, TermLine, softmax
from w2vtui.objectives.forward import Forward
from w2vtui.specs.softmax import SoftmaxSettings
from w2vtui.text import signed
from w2vtui.vectors.embedding import Embedding


class FullSoftmax(Objective[SoftmaxSettings]):
    name = "full softmax"
    scores_all_words = True
    prediction_name = "probability"

    def __init__(self, settings: SoftmaxSettings) -> None:
        super().__init__(settings)
        self.needs_whole_pass = settings.from_counts

    def untrained_loss(self, embedding: Embedding) -> float:
        return math.log(len(embedding.words))

    def loss_detail(self, loss: float) -> str:
        return f"perplexity {math.exp(loss):,.1f}" if loss < 25 else ""

    def terms(self, embedding: Embedding, example: Example) -> list[Term]:
        return []

    def judge(self, scores: np.ndarray, example: Example, terms: Sequence[Term]) -> Outcome:
        probabilities, log_sum = softmax(scores)
        targets, losses = np.zeros(scores.size), np.zeros_like(scores)
        targets[example.target], losses[0, example.target] = 1, log_sum - scores[0, example.target]
        return Outcome(probabilities, targets, probabilities - targets, losses)

    def symbols(self, pairs: int) -> str:
        c, k = (" + b_c", " + b_k") if self.settings.from_counts else ("", "")
        return f"−log(exp(u·v_c{c}) / Σ exp(u·v_k{k})),  c: context, k: every word"

    def written_out(self, lines: Sequence[TermLine], loss: float, weight: float, dot: float | None) -> list[Styled]:
        log_sum, factor = loss / weight + lines[0].score, "−" if weight == 1 else f"−{weight:.3g} × "
        total = f"{np.exp(log_sum):.5g}" if abs(log_sum) < 9 else f"exp({signed(log_sum)})"
        return [
            [f"{factor}log(", (f"exp({signed(lines[0].score)})", "good"), f" / {total}) "],
            [f"= {factor}log {lines[0].prediction:.4g} "],
        ]

    def notes(self, embedding: Embedding, scored: Forward, rate: float) -> list[str]:
        note = "This is plain SGD on one pair. Training sums such gradients over the counts, for Adam."
        return [note] if self.settings.from_counts else []

    def recorded(self, scores: np.ndarray, targets: np.ndarray, loss: float) -> tuple[Outcome, float]:
        """The observed word comes first, and its target is the pair's weight."""
        weight = float(targets[0])
        labels, predictions = targets / weight, np.exp(scores - scores[0] - loss / weight)
        return Outcome(predictions, labels, weight * (predictions - labels), loss * labels), weight
