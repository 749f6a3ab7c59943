"""What one step trains on: a typed pair, or a real window of the corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from w2vtui.analysis.lookup import find_word, row_of
from w2vtui.errors import InputError
from w2vtui.objectives.base import Example, Objective, Token
from w2vtui.objectives.windows import Windows
from w2vtui.vectors.distributions import noise_distribution, survivors
from w2vtui.vectors.embedding import Embedding

AROUND = 40
"""Words of the sentence that are kept for show, on each side of the middle."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Makes examples. Each depends only on the seed and its number, so going back gives the same one again."""

    embedding: Embedding
    objective: Objective[Any]
    count_of: Callable[[int, int], float]
    seed: int = 0

    def typed(self, centre: str, context: str | Sequence[str], number: int = 0) -> Example:
        """The centre predicts each context word. In CBOW they predict it together."""
        embedding = self.embedding
        if isinstance(context, str):
            context = context.split() if row_of(embedding, context) is None else [context]
        middle, around = find_word(embedding, centre), tuple(find_word(embedding, word) for word in context)
        if not around:
            raise InputError("A trace needs a context word as well as a centre word.")
        if len(around) > 1 and self.objective.by_pairs:
            raise InputError("This model steps one pair at a time: give one context word.")
        return self._example(middle, around, self._random(0, number))

    @property
    def windows(self) -> int:
        return len(self._plan[2].middles)

    def window(self, number: int) -> list[Example]:
        """The steps for a window of the text: one, or for a model that steps by pairs, one for each of its words."""
        number %= self.windows
        (here, steps), random = self._steps(number), self._random(1, number)
        return [replace(self._at(here, used, random), sentence=self._sentence(here, used)) for used in steps]

    def drawn(self, number: int) -> Example:
        """An example from anywhere in the text. A window is as likely as the number of steps that it has."""
        random, most = self._random(2, number), 2 * self.objective.settings.window if self.objective.by_pairs else 1
        while True:
            here, steps = self._steps(int(random.integers(self.windows)))
            if (choice := int(random.integers(most))) < len(steps):
                return self._at(here, steps[choice], random)

    def _steps(self, number: int) -> tuple[int, list[list[int]]]:
        """The place of a window's centre word, and for each step the places of its context words."""
        (_, places, kept), settings = self._plan, self.objective.settings
        reach, middle = settings.window, int(kept.middles[number])
        if settings.distance_weighting == "linear":
            reach = int(self._random(3, number).integers(1, reach + 1))
        others = [int(places[at]) for at in range(*kept.around(middle, reach)) if at != middle]
        return int(places[middle]), [[at] for at in others] if self.objective.by_pairs else [others]

    def on(self, embedding: Embedding) -> "Examples":
        """The same for a newer snapshot, without working out again what depends only on the text."""
        fresh = replace(self, embedding=embedding)
        if embedding.words is self.embedding.words and embedding.text is self.embedding.text:
            vars(fresh).update({name: vars(self)[name] for name in ("_noise", "_plan") if name in vars(self)})
        return fresh

    def _at(self, here: int, places: list[int], random: np.random.Generator) -> Example:
        ids = self._plan[0].ids
        return self._example(int(ids[here]), tuple(ids[places].tolist()), random)

    def _example(self, centre: int, contexts: tuple[int, ...], random: np.random.Generator) -> Example:
        if self.objective.pools_window:
            return self._pair(contexts, centre, random)
        first, *further = (self._pair((centre,), context, random) for context in contexts)
        return replace(first, further=tuple(further))

    def _pair(self, inputs: tuple[int, ...], target: int, random: np.random.Generator) -> Example:
        draws = random.random(self.objective.negatives)
        negatives = np.searchsorted(self._noise, draws * self._noise[-1], "right").tolist() if len(draws) else ()
        count = self.count_of(inputs[0], target) if self.objective.needs_counts else 0
        return Example(inputs, target, tuple(negatives), count)

    def _sentence(self, here: int, window: Sequence[int]) -> tuple[Token, ...]:
        text, kept, _ = self._plan
        span = text.around(here, max(AROUND, here - window[0], window[-1] - here))
        left = set(kept[slice(*np.searchsorted(kept, span))].tolist())
        return tuple(
            Token(
                self.embedding.words[text.ids[at]],
                "middle" if at == here else "window" if at in window else "outside" if at in left else "dropped",
            )
            for at in range(*span)
        )

    def _random(self, purpose: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed % 2**64, purpose, number % 2**64])

    @cached_property
    def _noise(self) -> np.ndarray:
        return np.cumsum(noise_distribution(self.embedding))

    @cached_property
    def _plan(self) -> tuple[Windows, np.ndarray, Windows]:
        """The text, the places in it that survive subsampling, and the text that those make."""
        text, _ = self.embedding.require_text("A real window")
        places = survivors(self.embedding, text, self.seed)
        if not len((kept := Windows(text[places])).middles):
            raise InputError("No sentence of the corpus sample has two words left after subsampling. Type two words.")
        return Windows(text), places, kept
