"""A step that can print itself."""

import io
from dataclasses import dataclass

import numpy as np
from rich.console import Console, RenderableType

from w2vtui.errors import InputError
from w2vtui.notebook import as_text
from w2vtui.objectives.base import Example, objective_of
from w2vtui.objectives.forward import Forward, forward
from w2vtui.objectives.weights import Weights, merged
from w2vtui.tracing.report import Report
from w2vtui.tracing.step import Step
from w2vtui.vectors.embedding import Embedding


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Step):
    """One step of training, with its scores, its gradient and what it would change. Rich can print it."""

    def __rich__(self) -> RenderableType:
        return Report(self)

    def __str__(self) -> str:
        return "\n".join(line.rstrip() for line in self._printed().export_text().splitlines())

    def _repr_html_(self) -> str:
        style = "font-family:Menlo,Consolas,monospace;line-height:normal;white-space:pre;overflow-x:auto"
        page = f'<pre style="{style}">{{code}}</pre>'
        return as_text(self._printed().export_html(inline_styles=True, code_format=page))

    def _printed(self) -> Console:
        console = Console(file=io.StringIO(), width=100, color_system=None, force_jupyter=False, record=True)
        console.print(self)
        return console

    def __repr__(self) -> str:
        return f"<Trace {self.words} → {self.target_words}: loss {self.loss:.4g}, then {self.loss_after:.4g}>"


def checked_rate(rate: float) -> float:
    if not 0 < rate < np.inf:
        raise InputError(f"The rate must be a number above zero, not {rate}.")
    return float(rate)


def trace_example(
    embedding: Embedding, example: Example, rate: float, weights: Weights | None = None, remarks: tuple[str, ...] = ()
) -> Trace:
    """Score the example, take one step on a private copy, and score it again."""
    objective = objective_of(embedding, "A trace")
    weights, rate = weights or objective.starting_weights(embedding), checked_rate(rate)
    with np.errstate(all="ignore"):
        before = forward(embedding, objective, weights, example)
        update = merged(objective.step(before, weights, rate))
        stepped = weights.moved(update.values())
        after = forward(embedding, objective, stepped, example)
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
