"""Python's lists of tokens as arrays of ids."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np

BREAK = -1
UNKNOWN = -2
PLAIN_TOKENS = 500_000
"""For up to this many tokens, a dictionary is quicker than loading Numba."""

Numbering = Callable[[list[Any]], np.ndarray]


def look_up(tokens: list[Any], key_to_index: Mapping[Any, int]) -> np.ndarray:
    """Each token's word id, or UNKNOWN."""
    return np.fromiter(map(key_to_index.get, tokens, repeat(UNKNOWN)), np.int32, len(tokens))


def encode_batches(
    sentences: Iterable[Iterable[Hashable]], key_to_index: Mapping[Any, int], size: int
) -> Iterator[np.ndarray]:
    """Word ids with UNKNOWN and BREAK, about `size` of them at a time, in whole sentences."""
    return number_batches(sentences, lambda tokens: look_up(tokens, key_to_index), size)


def number_batches(sentences: Iterable[Iterable[Hashable]], number: Numbering, size: int) -> Iterator[np.ndarray]:
    """`number` must always give a token the same id, since it may be asked only once."""
    seen = 0
    for tokens, ends in _batches(sentences, size):
        if seen < PLAIN_TOKENS <= seen + len(tokens):
            from w2vtui.corpus.splitting import NumberingCache  # loads Numba

            number = NumberingCache(number)
        seen += len(tokens)
        yield np.insert(number(tokens), ends, BREAK)


def _batches(sentences: Iterable[Iterable[Hashable]], size: int) -> Iterator[tuple[list[Any], np.ndarray]]:
    tokens: list[Any] = []
    ends: list[int] = []
    for sentence in sentences:
        tokens.extend(sentence)  # at once: an iterator may reuse its list
        ends.append(len(tokens))
        if len(tokens) + len(ends) >= size:
            yield tokens, np.array(ends)
            tokens, ends = [], []
    if ends:
        yield tokens, np.array(ends)
