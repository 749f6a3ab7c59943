"""One step of training, laid open: its scores, its gradient, and what it would change."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from w2vtui.analysis.neighbours import highest
from w2vtui.objectives.base import TermLine
from w2vtui.objectives.forward import Forward
from w2vtui.objectives.weights import Move, Weights, merged
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

SHOWN = 10
"""How many of a full softmax's outputs are listed."""


@dataclass(frozen=True, eq=False)
class Step(Forward):
    """The arrays of `Forward`, with the step that follows from them."""

    embedding: Embedding
    weights: Weights
    rate: float
    update: dict[str, Move]
    """What the step adds to each table."""
    stepped: Weights
    after: Forward
    """The same example, scored after the step."""
    remarks: tuple[str, ...] = ()

    @property
    def loss_after(self) -> float:
        return self.after.loss

    @property
    def exact_gradient(self) -> dict[str, Move]:
        return merged(self.gradient(self.weights))

    @property
    def expected(self) -> np.ndarray:
        """The outputs' v weighted by what the model predicts. Less `observed`, it is the gradient."""
        return np.asarray(self.predictions.astype(self.v.dtype) @ self.v, np.float64)

    @property
    def observed(self) -> np.ndarray:
        return np.asarray(self.targets.astype(self.v.dtype) @ self.v, np.float64)

    @property
    def words(self) -> list[str]:
        """The words whose u is used."""
        return [self.embedding.words[word] for word in self.example.inputs]

    @property
    def target(self) -> str:
        """The first of `target_words`."""
        return self.target_words[0]

    @property
    def target_words(self) -> list[str]:
        """The words that are predicted. Only a skip-gram window has several."""
        return [self.embedding.words[pair.target] for pair in self.example.pairs]

    @property
    def negatives(self) -> list[str]:
        return [self.embedding.words[word] for pair in self.example.pairs for word in pair.negatives]

    @property
    def inputs(self) -> list[str]:
        """A name for each row of `u`."""
        return [" ".join(self.words)]

    @property
    def plane(self) -> np.ndarray:
        """Two unit columns to draw on: the axes if there are only two, or else the plane of the first u and v."""
        size = self.u.shape[1]
        spanned = np.column_stack([self.u[0], *self.v[self.columns()[:1]], np.eye(size, 1)])
        if size <= 2 or not np.isfinite(spanned).all():
            return np.eye(size, 2)
        basis, lengths = np.linalg.qr(spanned[:, :2])
        return basis * np.where(np.diag(lengths) < 0, -1, 1)

    def output(self, column: int) -> tuple[str, str]:
        """The name and the role of a row of `v`."""
        table, row, label = self.terms[column] if self.terms else ("context", column, self.targets[column])
        if table == "nodes":
            return f"node {row}", "left" if label else "right"
        return self.embedding.words[row], self.objective.role(label)

    def columns(self, limit: int = SHOWN) -> list[int]:
        """The outputs worth listing: all of them, or a full softmax's observed word and its likeliest rivals."""
        if not self.objective.scores_all_words:
            return list(range(len(self.terms)))
        rivals = [row for row in highest(self.predictions[0], limit).tolist() if row != self.example.target]
        return [self.example.target, *rivals[: limit - 1]]

    def lines(self, limit: int = SHOWN) -> list[TermLine]:
        lines = []
        for j in self.columns(limit):
            numbers = self.scores[0, j], self.predictions[0, j], self.targets[j], self.losses[0, j], -self.errors[0, j]
            lines.append(TermLine._make((self.inputs[0], *self.output(j), *map(float, numbers))))
        return lines

    def vectors(self, limit: int = SHOWN) -> list[tuple[str, str, np.ndarray]]:
        """Gradients, and the vectors that explain them, as (kind, word, vector)."""
        first, found = self.inputs[0], []
        if not self.objective.needs_counts:
            found += [("expected", first, self.expected[0]), ("observed", "", self.observed)]
        found.append(("∇h" if self.objective.pools_window else "∇u", first, self.u_gradients[0]))
        if self.objective.needs_counts:
            found.append(("∇b", "each bias", self.errors[0]))
        exact, trained = self.exact_share(self.example.inputs[0]), self.trained_share
        if exact != trained:
            found += [
                ("exact", "each unit", exact * self.u_gradients[0]),
                ("trained", "each unit", trained * self.u_gradients[0]),
            ]
        return found + [("∇v", self.output(j)[0], self.errors[:, j] @ self.u) for j in self.columns(limit)]

    @property
    def notes(self) -> list[str]:
        """What a reader should know of this step, as sentences that are safe to print."""
        notes = list(self.remarks)
        units = self.units[self.example.inputs[0]].names
        if len(units) > 1:
            notes.append(f"u of '{self.words[0]}' is the mean of {len(units)} units: {' '.join(units)}")
        exact, trained = self.exact_share(self.example.inputs[0]), self.trained_share
        if exact != trained:
            shares = ["all" if share == 1 else f"1/{1 / share:.0f}" for share in (exact, trained)]
            notes.append(f"Each unit's exact share is {shares[0]} of the gradient; training gives it {shares[1]}.")
        notes += self.objective.notes(self.embedding, self, self.rate)
        return [visible(note) for note in notes]

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        return {
            "model": self.objective.settings.model,
            "objective": self.objective.name,
            "inputs": self.words,
            "target": self.target,
            "target_words": self.target_words,
            "negatives": self.negatives,
            **({"count": self.example.count} if self.objective.needs_counts else {}),
            "sentence": [token._asdict() for token in self.example.sentence],
            "rate": self.rate,
            "loss": self.loss,
            "loss_after": self.loss_after,
            "terms": [line._asdict() for line in self.lines()],
            "gradients": [
                {"kind": kind, "word": word, "norm": float(np.linalg.norm(vector)), "vector": vector.tolist()}
                for kind, word, vector in self.vectors()
            ],
            "notes": self.notes,
        }
