"""Telling what a user has done to `wv` since a model last looked: words moved or added, and vectors set."""

import weakref
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from w2vtui.corpus.sentences import UNKNOWN, look_up
from w2vtui.errors import TrainingError, notify

NEW = -1
_BLOCK = 1 << 16


class Layout:
    """The words that a model's tables had a row for, and the tables themselves."""

    keys: list[Hashable]

    def __init__(
        self,
        keys: Sequence[Hashable],
        tables: Mapping[str, np.ndarray],
        derived: np.ndarray | None,
        earlier: "Layout | None" = None,
    ) -> None:
        """`derived` is `wv.vectors`, where that is worked out from the tables."""
        self.listed = keys
        self.keys = earlier.keys if earlier and earlier.has_words(keys) else list(keys)  # comparing is quicker
        self._tables = {name: weakref.ref(table) for name, table in tables.items()}
        self._locks = {name: table.copy() for name, table in tables.items() if name.endswith("_lockf")}
        self.checksums = None if derived is None else checksums(derived)

    def has_words(self, keys: Sequence[Hashable]) -> bool:
        return self.keys == (keys if isinstance(keys, list) else list(keys))

    def has_rows(self, keys: Sequence[Hashable], rows: Iterable[int]) -> bool:
        """Whether this is the very list that was noted, at its length, with the same words in these rows."""
        if keys is not self.listed or len(keys) != len(self.keys):
            return False
        return all(row < len(keys) and keys[row] is self.keys[row] for row in rows)

    def follow(self, name: str, table: np.ndarray, origins: np.ndarray, fresh: float) -> np.ndarray:
        """The table with its rows where their words are now. One that the user replaced to fit them is left alone."""
        replaced = name not in self._tables or self._tables[name]() is not table
        if len(table) != len(self.keys) or (replaced and len(table) == len(origins)):
            return table
        noted = self._locks.get(name)
        if noted is None or noted.shape != table.shape:
            return rearranged(table, origins, fresh)
        locks, changed = rearranged(noted, origins, fresh), np.flatnonzero(table != noted)
        changed = changed[changed < len(locks)]
        locks[changed] = table[changed]
        if (origins[changed] != changed).any():
            notify(f"wv was reordered and {name} was changed. The new locks are taken to be in the new order.")
        return locks

    def origins(self, keys: Sequence[Hashable]) -> np.ndarray:
        """Each word's earlier row, or NEW. A new word in the place of one that has gone is that one, renamed."""
        origins = rows_of(keys, self.keys)
        gone = np.setdiff1d(np.arange(min(len(keys), len(self.keys))), origins)
        renamed = gone[origins[gone] == NEW]
        origins[renamed] = renamed
        return origins


def rows_of(keys: Sequence[Hashable], among: Sequence[Hashable]) -> np.ndarray:
    rows = {key: row for row, key in enumerate(among)}
    return np.fromiter((rows.get(key, NEW) for key in keys), np.int64, len(keys))


def rearranged(table: np.ndarray, origins: np.ndarray, fresh: np.ndarray | float) -> np.ndarray:
    """The table's rows in a new order. New rows get the number `fresh`, or stay as they are in the array `fresh`."""
    if not isinstance(fresh, np.ndarray):
        fresh = np.full((len(origins), *table.shape[1:]), fresh, table.dtype)
    fresh[origins != NEW] = table[origins[origins != NEW]]
    return fresh


def trainable_rows(tokens: list[Any], wv: KeyedVectors) -> np.ndarray:
    """Each token's row, or UNKNOWN if it has none that can be trained."""
    return trainable(look_up(tokens, wv.key_to_index), wv)


def trainable(lookup: np.ndarray, wv: KeyedVectors) -> np.ndarray:
    """The lookup of word ids without the words that were added by hand, which have no count."""
    if lookup.max(initial=0) >= len(wv):
        raise TrainingError("wv.key_to_index points past the end of wv.index_to_key.")
    return np.where((lookup >= 0) & (wv.expandos["count"][np.maximum(lookup, 0)] > 0), lookup, UNKNOWN).astype(np.int32)


def checksums(vectors: np.ndarray) -> np.ndarray:
    """64 bits for each row, which change with any of its numbers."""
    factors = np.random.default_rng(0).integers(2**63, size=vectors.shape[1], dtype=np.uint64) * 2 + 1
    sums, step = np.empty(len(vectors), np.uint64), 1 + _BLOCK // max(1, vectors.shape[1])
    for at in range(0, len(vectors), step):
        sums[at : at + step] = np.ascontiguousarray(vectors[at : at + step], np.float32).view(np.uint32) @ factors
    return sums
