"""Training by hand, on a private copy: choose an example, apply its step, run many, undo."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from w2vtui.analysis.contexts import Observed, observed
from w2vtui.errors import InputError
from w2vtui.objectives.base import Example, objective_of
from w2vtui.objectives.forward import forward
from w2vtui.objectives.weights import Weights
from w2vtui.tracing.examples import Examples
from w2vtui.tracing.trace import Trace, checked_rate, trace_example
from w2vtui.vectors.embedding import Embedding

USUAL_RATE = 0.025
FIXED_EXAMPLES = 200
FIXED_PRODUCTS = 2 * 10**8
"""A full softmax is measured on fewer examples, if they would take more multiplications than this."""
UNDO_LEVELS = 200
UNDO_BYTES = 2**29
"""A step of a full softmax moves every v, so each level of undo holds a table. Older levels go when they pass this."""


class CurvePoint(NamedTuple):
    """The mean loss after some steps: on fixed examples from all over the corpus, or else on the current one."""

    steps: int
    rate: float
    loss: float


class Place(NamedTuple):
    """Typed words and which draw of negatives, or a window of the text and which of its pairs."""

    words: tuple[str, str | Sequence[str]] | None = None
    number: int = 0
    pair: int = 0


@dataclass(frozen=True)
class State:
    weights: Weights
    place: Place
    steps: int = 0
    curve: tuple[CurvePoint, ...] = ()


class Tracer:
    """Starts at the first window of the corpus. The embedding, and so the model or run behind it, is never changed."""

    def __init__(
        self,
        embedding: Embedding,
        rate: float | None = None,
        seed: int = 0,
        count_of: Callable[[int, int], float] | None = None,
    ) -> None:
        """`count_of` gives GloVe's X for two rows, if that is not to be counted in the embedding's text."""
        self.embedding, self.objective = embedding, objective_of(embedding, "A trace")
        self.rate = checked_rate((self.objective.settings.alpha or USUAL_RATE) if rate is None else rate)
        self.examples = Examples(embedding, self.objective, count_of or self._count, seed)
        self._counted = count_of is None
        self.now = self._start = State(self.objective.starting_weights(embedding), Place())
        self._earlier: list[State] = []
        self._traced: tuple[State, Trace] | None = None

    @property
    def trace(self) -> Trace:
        """The step that `apply` would take."""
        if not self._traced or self._traced[0] is not self.now or self._traced[1].rate != self.rate:
            example = self._example(self.now.place)
            self._traced = (
                self.now,
                trace_example(self.embedding, example, self.rate, self.now.weights, self._remarks()),
            )
        return self._traced[1]

    @property
    def steps(self) -> int:
        return self.now.steps

    @property
    def curve(self) -> tuple[CurvePoint, ...]:
        return self.now.curve

    def follow(self, embedding: Embedding) -> None:
        """Start again from a newer snapshot of the same run, on the same example."""
        self.embedding, self.examples = embedding, self.examples.on(embedding)
        self._start = State(self.objective.starting_weights(embedding), self.now.place)
        self.now, self._earlier = self._start, []
        for name in ("fixed", "_observed"):
            vars(self).pop(name, None)

    def pair(self, center: str, context: str | Sequence[str]) -> Trace:
        return self.go_to(Place((center, context)))

    def window(self, number: int = 0) -> Trace:
        """Go to a real window of the corpus. They are numbered in the text's order, and wrap round."""
        return self.go_to(Place(None, number))

    def next(self) -> Trace:
        """The next window, or its next pair. For typed words, other negatives."""
        words, number, pair = self.now.place
        last = words or pair + 1 == len(self.examples.window(number))
        return self.go_to(Place(words, number + 1) if last else Place(None, number, pair + 1))

    def previous(self) -> Trace:
        words, number, pair = self.now.place
        if not pair:
            number, pair = number - 1, 1 if words else len(self.examples.window(number - 1))
        return self.go_to(Place(words, number, pair - 1))

    def go_to(self, place: Place) -> Trace:
        self._example(place)
        self.now = replace(self.now, place=place)
        return self.trace

    def apply(self) -> Trace:
        """Take the step, and stay on the same example."""
        self._commit(self._measured(replace(self._begun(), weights=self.trace.stepped, steps=self.steps + 1)))
        return self.trace

    def run(self, steps: int, points: int = 5) -> Trace:
        """Take many steps, which one `undo` takes back, and add about so many points to the curve.

        Typed words are repeated, with fresh negatives. Otherwise the steps are on windows from all over the corpus.
        """
        now, rate = self._begun(), checked_rate(self.rate)
        for left in reversed(range(steps)):
            words = now.place.words
            example = self.examples.typed(*words, now.steps) if words else self.examples.drawn(now.steps)
            with np.errstate(all="ignore"):
                moves = self.objective.step(
                    forward(self.embedding, self.objective, now.weights, example), now.weights, rate
                )
                now = replace(now, weights=now.weights.moved(moves), steps=now.steps + 1)
            if left % max(steps // points, 5) == 0:
                now = self._measured(now)
        self._commit(now)
        return self.trace

    def undo(self) -> Trace:
        if not self._earlier:
            raise InputError(
                "Those steps are too far back to undo: reset." if self.steps else "No step has been taken."
            )
        self.now = self._earlier.pop()
        return self.trace

    def reset(self) -> Trace:
        """Back to the model's own weights."""
        self.now, self._earlier = replace(self._start, place=self.now.place), []
        return self.trace

    @cached_property
    def fixed(self) -> list[Example]:
        """The examples that the curve is measured on. There are none without a corpus."""
        products = self.embedding.vectors.size if self.objective.scores_all_words else 1
        try:
            return [self.examples.drawn(-1 - n) for n in range(min(FIXED_EXAMPLES, max(4, FIXED_PRODUCTS // products)))]
        except InputError:
            return []

    def _begun(self) -> State:
        return self.now if self.now.curve else self._measured(self.now)

    def _measured(self, state: State) -> State:
        with np.errstate(all="ignore"):
            examples = Counter(self.fixed or [self._example(state.place)])
            losses = [forward(self.embedding, self.objective, state.weights, example).loss for example in examples]
            loss = float(np.dot(losses, list(examples.values())) / sum(len(one.pairs) for one in examples.elements()))
        return replace(state, curve=(*state.curve, CurvePoint(state.steps, self.rate, loss)))

    def _commit(self, state: State) -> None:
        held = self.embedding.tables.context.nbytes if self.objective.scores_all_words else 1
        self._earlier = [*self._earlier, self.now][-min(UNDO_LEVELS, max(1, UNDO_BYTES // held)) :]
        self.now = state

    def _example(self, place: Place) -> Example:
        if place.words:
            return self.examples.typed(*place.words, place.number)
        return self.examples.window(place.number)[place.pair]

    def _count(self, word: int, other: int) -> float:
        return self._observed.count(word, other)

    @cached_property
    def _observed(self) -> Observed:
        return observed(self.embedding, "GloVe's count for the pair")

    def _remarks(self) -> tuple[str, ...]:
        if not (self._counted and self.objective.needs_counts and self._observed.scale > 1.001):
            return ()
        return (f"X is estimated from a sample of {1 / self._observed.scale:.1%} of the corpus.",)
