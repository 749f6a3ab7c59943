"""Python's lists of tokens as arrays of ids."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any, Self

import numpy as np

BREAK = -1
UNKNOWN = -2
PLAIN_TOKENS = 500_000
"""For up to this many tokens, a dictionary is quicker than loading Numba."""

Numbering = Callable[[list[Any]], np.ndarray]


def look_up(tokens: list[Any], key_to_index: Mapping[Any, int]) -> np.ndarray:
    """Each token's word id, or UNKNOWN."""
    return np.fromiter(map(key_to_index.get, tokens, repeat(UNKNOWN)), np.int32, len(tokens))


class SentenceEncoder:
    """Turns sentences into ids. `number` must always give a token the same id, since it may be asked only once."""

    def __init__(self, number: Numbering) -> None:
        self._number, self._seen = number, 0

    @classmethod
    def for_vocabulary(cls, key_to_index: Mapping[Any, int]) -> Self:
        """It gives word ids, and UNKNOWN."""
        return cls(lambda tokens: look_up(tokens, key_to_index))

    def batches(self, sentences: Iterable[Iterable[Hashable]], size: int) -> Iterator[np.ndarray]:
        """About `size` ids at a time, in whole sentences, with BREAK after each."""
        for tokens, ends in _batches(sentences, size):
            if self._seen < PLAIN_TOKENS <= self._seen + len(tokens):
                from w2vtui.corpus.splitting import NumberingCache  # loads Numba

                self._number = NumberingCache(self._number)
            self._seen += len(tokens)
            yield np.insert(self._number(tokens), ends, BREAK)


def _batches(sentences: Iterable[Iterable[Hashable]], size: int) -> Iterator[tuple[list[Any], np.ndarray]]:
    tokens: list[Any] = []
    ends: list[int] = []
    for sentence in sentences:
        tokens.extend(sentence)  # at once: an iterator may reuse its list
        ends.append(end := len(tokens))
        if end + len(ends) >= size:
            yield tokens, np.array(ends)
            tokens, ends = [], []
    if ends:
        yield tokens, np.array(ends)
