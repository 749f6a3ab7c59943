"""What one step trains on: a typed pair, or a real window of the corpus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from w2vtui.analysis.lookup import find_word, row_of
from w2vtui.analysis.sampling import noise_distribution, survivors, text_of, weighting_of
from w2vtui.errors import InputError
from w2vtui.specs.settings import Settings
from w2vtui.vectors.embedding import Embedding

AROUND = 40
"""Words of the sentence that are kept for show, on each side of the middle."""


class Token(NamedTuple):
    """A word of the sentence. One that is "dropped" was removed by subsampling."""

    word: str
    role: Literal["middle", "window", "dropped", "outside"]


@dataclass(frozen=True)
class Example:
    """Rows of the vocabulary. The `inputs`, by their u, predict the `target`."""

    inputs: tuple[int, ...]
    target: int
    negatives: tuple[int, ...] = ()
    count: float = 0
    """GloVe's X for the pair."""
    sentence: tuple[Token, ...] = ()


def steps_by_pairs(settings: Settings) -> bool:
    return settings.model in ("glove", "softmax")


def is_cbow(settings: Settings) -> bool:
    return settings.model == "cbow" or (settings.model == "fasttext" and settings.sg == 0)


@dataclass(frozen=True, eq=False)
class Examples:
    """Makes examples. Each depends only on the seed and its number, so going back gives the same one again."""

    embedding: Embedding
    settings: Settings
    count_of: Callable[[int, int], float]
    seed: int = 0

    def typed(self, centre: str, context: str | Sequence[str], number: int = 0) -> Example:
        """In skip-gram the centre predicts one context word. CBOW, or several context words, predict the centre."""
        embedding = self.embedding
        if isinstance(context, str):
            context = context.split() if row_of(embedding, context) is None else [context]
        middle, around = find_word(embedding, centre), tuple(find_word(embedding, word) for word in context)
        if not around:
            raise InputError("A trace needs a context word as well as a centre word.")
        if len(around) > 1 and steps_by_pairs(self.settings):
            raise InputError("This model steps one pair at a time: give one context word.")
        if len(around) > 1 or is_cbow(self.settings):
            return self._example(around, middle, self._random(0, number))
        return self._example((middle,), around[0], self._random(0, number))

    def window(self, number: int) -> list[Example]:
        """The steps for a window of the text: one, or for a model that steps by pairs, one for each of its words."""
        number %= len(self._plan[2])
        (here, steps), random = self._steps(number), self._random(1, number)
        return [self._example(inputs, target, random, self._sentence(here, used)) for inputs, target, used in steps]

    def drawn(self, number: int) -> Example:
        """An example from anywhere in the text. A window is as likely as the number of steps that it has."""
        random, most = self._random(2, number), 2 * (self.settings.window or 1) if steps_by_pairs(self.settings) else 1
        while True:
            steps, choice = self._steps(int(random.integers(len(self._plan[2]))))[1], int(random.integers(most))
            if choice < len(steps):
                return self._example(*steps[choice][:2], random)

    def _steps(self, number: int) -> tuple[int, list[tuple[tuple[int, ...], int, list[int]]]]:
        """The place of a window's middle word, and for each step its inputs, its target and the places that it uses."""
        text, kept, middles = self._plan
        reach, middle = self.settings.window or 1, int(middles[number])
        if weighting_of(self.settings) == "linear":
            reach = int(self._random(3, number).integers(1, reach + 1))
        around = _within_sentence(middle, reach, len(kept), lambda at: text[kept[at]])
        here, places = int(kept[middle]), [int(kept[at]) for at in around if at != middle]
        if steps_by_pairs(self.settings):
            return here, [((int(text[here]),), int(text[at]), [at]) for at in places]
        return here, [(tuple(text[places].tolist()), int(text[here]), places)]

    def on(self, embedding: Embedding) -> "Examples":
        """The same for a newer snapshot, without working out again what depends only on the text."""
        fresh = replace(self, embedding=embedding)
        if embedding.words is self.embedding.words and embedding.text is self.embedding.text:
            vars(fresh).update({name: vars(self)[name] for name in ("_noise", "_plan") if name in vars(self)})
        return fresh

    def _example(
        self, inputs: tuple[int, ...], target: int, random: np.random.Generator, sentence: tuple[Token, ...] = ()
    ) -> Example:
        if self.settings.model == "glove":
            return Example(inputs, target, (), self.count_of(inputs[0], target), sentence)
        draws = random.random(self.settings.negative or 0)
        negatives = np.searchsorted(self._noise, draws * self._noise[-1], "right").tolist() if len(draws) else ()
        return Example(inputs, target, tuple(negatives), 0, sentence)

    def _sentence(self, here: int, window: Sequence[int]) -> tuple[Token, ...]:
        text, kept, _ = self._plan
        places = _within_sentence(here, max(AROUND, here - window[0], window[-1] - here), len(text), text.item)
        left = set(kept[slice(*np.searchsorted(kept, np.array([places.start, places.stop], kept.dtype)))].tolist())
        return tuple(
            Token(
                self.embedding.words[text[at]],
                "middle" if at == here else "window" if at in window else "outside" if at in left else "dropped",
            )
            for at in places
        )

    def _random(self, purpose: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.seed % 2**64, purpose, number % 2**64])

    @cached_property
    def _noise(self) -> np.ndarray:
        return np.cumsum(noise_distribution(self.embedding))

    @cached_property
    def _plan(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The text, the places in it that survive subsampling, and which of those have a neighbour."""
        text = text_of(self.embedding, "A real window")
        kept = survivors(self.embedding, text, self.seed)
        words = np.pad(text[kept] >= 0, 1)
        middles = np.flatnonzero(words[1:-1] & (words[:-2] | words[2:]))
        if not len(middles):
            raise InputError("No sentence of the corpus sample has two words left after subsampling. Type two words.")
        return text, kept, middles


def _within_sentence(middle: int, reach: int, length: int, word_at: Callable[[int], int]) -> range:
    low = high = middle
    while low > max(0, middle - reach) and word_at(low - 1) >= 0:
        low -= 1
    while high < min(length - 1, middle + reach) and word_at(high + 1) >= 0:
        high += 1
    return range(low, high + 1)
