"""The lesson's models: untrained, and so small that every number fits on the screen."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from string import ascii_lowercase

import numpy as np

from w2vtui.corpus.samples import find
from w2vtui.corpus.tokens import split_pieces
from w2vtui.errors import InputError
from w2vtui.objectives.base import Example
from w2vtui.specs.window import SkipGramSettings
from w2vtui.text import visible
from w2vtui.tracing.private_copy import PrivateCopy
from w2vtui.tracing.tracer import Place, Tracer
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables

MOST_WORDS, LONGEST_SENTENCE, WIDEST_WINDOW, MOST_DIMENSIONS = 12, 20, 5, 3
LARGEST_NUMBER = 100
RATE, HIGH_RATE = 0.1, 0.5
NEGATIVES = 2
SEED = 1
NUMBERS_HINT = "u, then each v: 1 0; 2 0; 0 1; -1 0   or: scores 2 0 -1   or: zero   or: random"


class ExactTracer(Tracer):
    """Its curve is measured on every pair of the text."""

    @cached_property
    def fixed(self) -> list[Example]:
        windows = map(self.examples.window, range(self.examples.windows))
        return [replace(example, sentence=()) for window in windows for example in window]


def untrained(sentences: Sequence[Sequence[str]], sample: str, seed: int = SEED) -> Embedding:
    """With a sample's settings, and its words in order of first use. The numbers are tenths, to work with by hand."""
    counts = Counter(word for sentence in sentences for word in sentence)
    words = list(counts)
    text = np.array([row for sentence in sentences for row in (*map(words.index, sentence), -1)], np.int32)
    u, v = np.random.default_rng(seed).uniform(-1, 1, (2, len(words), 2)).round(1)
    return Embedding(words, u, np.array(list(counts.values())), find(sample).settings, Tables(u, v), text, "words")


def with_tables(embedding: Embedding, u: np.ndarray, v: np.ndarray) -> Embedding:
    return replace(embedding, vectors=u, tables=Tables(u, v))


class OneSentence:
    """Two models of a sentence, a full softmax and negative sampling, from the same numbers and on the same pair."""

    def __init__(self) -> None:
        self._seed = SEED
        self._start(untrained([find("cat").text().split()], "cat"), Place(None, 1), RATE, RATE)

    @property
    def window(self) -> int:
        return self.full.tracer.objective.settings.window

    @property
    def sentence(self) -> list[str]:
        return [token.word for token in self.full.tracer.trace.example.sentence]

    def move(self, step: int) -> None:
        """Go to the next pair, or the one before."""
        self.full.do(Tracer.next if step > 0 else Tracer.previous)
        self._follow_pair()

    def undo(self) -> None:
        """Take back the softmax's last step, which also goes back to that step's pair."""
        self.full.do(Tracer.undo)
        self._follow_pair()

    def set_sentence(self, typed: str) -> None:
        words = split_pieces("".join(f"{piece}\n" for piece in typed.split()), "words")[0]
        if not (2 <= len(set(words)) <= MOST_WORDS and len(words) <= LONGEST_SENTENCE):
            raise InputError(
                f"Type a sentence of up to {LONGEST_SENTENCE} words, with 2 to {MOST_WORDS} different ones."
            )
        self._restart(self._untrained(words), Place(None, 1))

    def set_window(self, window: int) -> None:
        if not 1 <= window <= WIDEST_WINDOW:
            raise InputError(f"The window goes from 1 to {WIDEST_WINDOW}.")
        tracer = self.full.tracer
        settings = tracer.objective.settings.replace(window=window)
        self._restart(replace(tracer.embedding, settings=settings), tracer.now.place._replace(pair=0))

    def set_numbers(self, typed: str) -> None:
        """Start from `zero` context vectors, `random` ones, or those of `typed_vectors`.

        The first v is the observed word's. If there is not one for each word, the sentence becomes "a b c …".
        """
        tracer, keyword = self.full.tracer, typed.strip().lower()
        embedding, place, example = tracer.embedding, tracer.now.place, tracer.trace.example
        if keyword == "random":
            self._seed += 1
            return self._restart(self._untrained(self.sentence), place)
        if keyword == "zero":
            u = embedding.tables.centre
            return self._restart(with_tables(embedding, u, np.zeros_like(u)), place)
        centre, contexts = typed_vectors(typed)
        if len(contexts) != len(embedding.words):
            embedding, place = self._untrained(ascii_lowercase[: len(contexts)]), Place(None, 1)
            example = Tracer(embedding).go_to(place).example
        u = np.resize(embedding.tables.centre, contexts.shape)
        u[example.inputs[0]] = centre
        v = np.insert(contexts[1:], example.target, contexts[0], axis=0)
        return self._restart(with_tables(embedding, u, v), place)

    def _untrained(self, words: Sequence[str]) -> Embedding:
        return replace(untrained([words], "cat", self._seed), settings=self.full.tracer.embedding.settings)

    def _restart(self, embedding: Embedding, place: Place) -> None:
        self._start(embedding, place, self.full.tracer.rate, self.sampling.tracer.rate)

    def _start(self, embedding: Embedding, place: Place, softmax_rate: float, sampling_rate: float) -> None:
        self.full = PrivateCopy(ExactTracer(embedding, softmax_rate))
        self.full.tracer.go_to(place)
        settings = SkipGramSettings(negative=NEGATIVES, window=self.window, shrink_windows=False, sample=0.0)
        self.sampling = PrivateCopy(ExactTracer(replace(embedding, settings=settings), sampling_rate))
        self._follow_pair()

    def _follow_pair(self) -> None:
        tracer = self.full.tracer
        draw = tracer.now.place.number % tracer.examples.windows * 2 * WIDEST_WINDOW + tracer.now.place.pair
        place = Place((tracer.trace.words[0], tracer.trace.target_words), draw)
        self.sampling.tracer.go_to(place)
        self.sampling.gradient_shown, self.sampling.applied = False, None


def typed_vectors(typed: str) -> tuple[np.ndarray, np.ndarray]:
    """u and the rows of v, from `1 0; 2 0; 0 1` or `u = [1, 0], v = [2, 0], [0, 1]`.

    `scores 2 0` gives vectors of one dimension that have those scores.
    """
    text = typed.lower().replace("−", "-").strip()
    if scores := re.fullmatch(r"scores?\b[ :=\[]*(.*?)\]?", text):
        vectors = [[1.0], *([score] for score in _numbers(scores[1].replace(";", " ")))]
    else:
        vectors = [_numbers(part) for part in re.findall(r"\[([^][]*)\]", text) or text.rstrip(";").split(";")]
    if not 2 <= len(vectors) - 1 <= MOST_WORDS:
        raise InputError(f"Type u and then 2 to {MOST_WORDS} vectors v, with a ; between vectors: 1 0; 2 0; 0 1")
    sizes = sorted({len(vector) for vector in vectors})
    if len(sizes) > 1 or not 1 <= sizes[0] <= MOST_DIMENSIONS:
        found = " and ".join(map(str, sizes))
        raise InputError(
            f"Give each vector the same count of numbers, from 1 to {MOST_DIMENSIONS}. These have {found}."
        )
    return np.array(vectors[0]), np.array(vectors[1:])


def _numbers(text: str) -> list[float]:
    numbers = []
    for piece in text.replace(",", " ").split():
        try:
            numbers.append(float(piece))
        except ValueError:
            raise InputError(f"'{visible(piece)}' is not a number. Type {NUMBERS_HINT}") from None
        if not abs(numbers[-1]) <= LARGEST_NUMBER:
            raise InputError(f"Type numbers from -{LARGEST_NUMBER} to {LARGEST_NUMBER}, not {piece}.")
    return numbers


class TwoTopics:
    """sample:topics from its first step: at a sound rate, and at too high a rate beside a twin at the sound one."""

    def __init__(self) -> None:
        sentences = [line.split() for line in find("topics").text().splitlines()]
        embedding = untrained(sentences, "topics")
        embedding = with_tables(embedding, embedding.tables.centre / 2, embedding.tables.context / 2)
        steady, high, twin = (ExactTracer(embedding, rate) for rate in (RATE, HIGH_RATE, RATE))
        high.fixed = twin.fixed = steady.fixed
        self.steady, self.too_high = PrivateCopy(steady), PrivateCopy(high, twin)
        shared = set(embedding.words).intersection(*sentences)
        self.topics = {
            name: _linked(word, sentences, shared) for name, word in (("food", "bread"), ("computers", "laptop"))
        }
        """The words of each topic. They only colour the map: the model is never told."""


def _linked(word: str, sentences: Sequence[Sequence[str]], shared: set[str]) -> set[str]:
    """The words that a chain of sentences leads to from this one, without passing through a shared word."""
    found = {word}
    while more := {other for one in sentences if found.intersection(one) for other in one} - shared - found:
        found |= more
    return found
