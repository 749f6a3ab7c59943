"""One step of training, laid open: its scores, its gradient, and what it would change."""

import io
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from w2vtui.analysis.neighbours import highest
from w2vtui.errors import InputError
from w2vtui.objectives.forward import Forward, forward
from w2vtui.objectives.logistic import blocks, step, unit_share
from w2vtui.objectives.weights import Move, Weights, merged
from w2vtui.text import visible
from w2vtui.tracing.examples import Example, is_cbow
from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from rich.console import RenderableType

SHOWN = 10
"""How many of a full softmax's outputs are listed."""


class Line(NamedTuple):
    """One input against one output. A positive `pull` draws the two together, and a negative one pushes them apart."""

    input: str
    output: str
    role: str
    score: float
    prediction: float
    target: float
    loss: float
    pull: float


@dataclass(frozen=True, eq=False)
class Trace(Forward):
    """The arrays of `Forward`, with the step that follows from them. Rich can print it."""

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
        """For each input, the outputs' v weighted by what the model predicts. Less `observed`, it is the gradient."""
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
        return self.embedding.words[self.example.target]

    @property
    def negatives(self) -> list[str]:
        return [self.embedding.words[word] for word in self.example.negatives]

    @property
    def inputs(self) -> list[str]:
        """A name for each row of `u`."""
        return [" ".join(self.words)] if is_cbow(self.settings) else self.words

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
        return self.embedding.words[row], "observed" if label else "noise" if self.terms else "other"

    def columns(self, limit: int = SHOWN) -> list[int]:
        """The outputs worth listing: all of them, or a full softmax's observed word and its likeliest rivals."""
        if self.settings.model != "softmax":
            return list(range(len(self.terms)))
        rivals = [row for row in highest(self.predictions[0], limit).tolist() if row != self.example.target]
        return [self.example.target, *rivals[: limit - 1]]

    def lines(self, limit: int = SHOWN) -> list[Line]:
        lines, columns = [], self.columns(limit)
        for (i, name), j in product(enumerate(self.inputs), columns):
            numbers = self.scores[i, j], self.predictions[i, j], self.targets[j], self.losses[i, j], -self.errors[i, j]
            lines.append(Line._make((name, *self.output(j), *map(float, numbers))))
        return lines

    def vectors(self, limit: int = SHOWN) -> list[tuple[str, str, np.ndarray]]:
        """Gradients, and the vectors that explain them, as (kind, word, vector)."""
        first, found = self.inputs[0], []
        if self.settings.model != "glove":
            found += [("expected", first, self.expected[0]), ("observed", "", self.observed)]
        found += [
            ("∇h" if is_cbow(self.settings) else "∇u", *pair)
            for pair in zip(self.inputs, self.u_gradients, strict=True)
        ]
        if self.settings.model == "glove":
            found.append(("∇b", "each bias", self.errors[0]))
        exact, trained = unit_share(self)
        if exact != trained:
            found += [
                ("exact", "each unit", exact * self.u_gradients[0]),
                ("trained", "each unit", trained * self.u_gradients[0]),
            ]
        return found + [("∇v", self.output(j)[0], self.errors[:, j] @ self.u) for j in self.columns(limit)]

    @property
    def notes(self) -> list[str]:
        """What a reader should know of this step, as sentences that are safe to print."""
        notes, settings = list(self.remarks), self.settings
        units = self.units[self.example.inputs[0]].names
        if len(units) > 1:
            notes.append(f"u of '{self.words[0]}' is the mean of {len(units)} units: {' '.join(units)}")
        exact, trained = unit_share(self)
        if exact != trained:
            shares = ["all" if share == 1 else f"1/{1 / share:.0f}" for share in (exact, trained)]
            notes.append(f"Each unit's exact share is {shares[0]} of the gradient; training gives it {shares[1]}.")
        if self.example.target in self.example.negatives:
            notes.append(f"'{self.target}' was also drawn as noise, and that draw is left out.")
        if settings.model == "glove" and not self.example.count:
            notes.append("The two were not seen together, and GloVe has no term for an empty cell.")
        if settings.model == "softmax" and settings.method != "pairs":
            notes.append("This is plain SGD on one pair. Training sums such gradients over the counts, for Adam.")
        if settings.model not in ("glove", "softmax") and (count := len(blocks(self, self.rate))) > 1:
            notes.append(f"The kernel takes this step in {count} blocks, each scored after the one before.")
        return [visible(note) for note in notes]

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        return {
            "model": self.settings.model,
            "objective": self.settings.objective,
            "inputs": self.words,
            "target": self.target,
            "negatives": self.negatives,
            **({"count": self.example.count} if self.settings.model == "glove" else {}),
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

    def __rich__(self) -> "RenderableType":
        from w2vtui.tracing.report import Report

        return Report(self)

    def __str__(self) -> str:
        from rich.console import Console

        console = Console(file=(text := io.StringIO()), width=100, color_system=None, force_jupyter=False)
        console.print(self)
        return "\n".join(line.rstrip() for line in text.getvalue().splitlines())

    def __repr__(self) -> str:
        return f"<Trace {self.words} → {self.target!r}: loss {self.loss:.4g}, then {self.loss_after:.4g}>"


def checked_rate(rate: float) -> float:
    if not 0 < rate < np.inf:
        raise InputError(f"The rate must be a number above zero, not {rate}.")
    return float(rate)


def starting_weights(embedding: Embedding) -> Weights:
    """GloVe's AdaGrad sums are as at the start of training, unless the model has kept them."""
    glove = embedding.settings is not None and embedding.settings.model == "glove"
    fresh = np.broadcast_to(1.0, len(embedding.words))
    return Weights({**{f"{table}_sums": fresh for table in embedding.tables if glove}, **embedding.tables})


def trace_example(
    embedding: Embedding, example: Example, rate: float, weights: Weights | None = None, remarks: tuple[str, ...] = ()
) -> Trace:
    """Score the example, take one step on a private copy, and score it again."""
    weights, rate = weights or starting_weights(embedding), checked_rate(rate)
    with np.errstate(all="ignore"):
        before = forward(embedding, weights, example)
        update = merged(step(before, weights, rate))
        stepped = weights.moved(update.values())
        after = forward(embedding, stepped, example)
    scored = {name: getattr(before, name) for name in Forward.__dataclass_fields__}
    scored["v"] = before.v.copy()  # for a full softmax it was the model's own table
    return Trace(
        **scored,
        embedding=embedding,
        weights=weights,
        rate=rate,
        update=update,
        stepped=stepped,
        after=after,
        remarks=remarks,
    )
