"""A corpus as numbers, so that no epoch touches text."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np

from w2vtui.corpus.sentences import BREAK, UNKNOWN, look_up, number_batches
from w2vtui.corpus.spill import IdWriter, release
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic

LONGEST_SENTENCE = 10_000
"""gensim trains no more of a sentence than this."""
_BLOCK = 1 << 18
_STRETCH = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    tokens: list[Any]
    """The distinct tokens, in first-seen order."""
    counts: np.ndarray
    ids: np.ndarray
    """int32 indices into `tokens`, with BREAK after each sentence. Read-only if the corpus was loaded."""
    mode: str = "whitespace"

    @classmethod
    def from_sentences(cls, sentences: Iterable[Iterable[Hashable]]) -> "Corpus":
        """Go through the sentences once, keeping their tokens as they are."""
        builder = Builder()
        builder.add_sentences(sentences)
        return builder.finish("whitespace")

    @cached_property
    def words(self) -> int:
        return int(self.counts.sum())

    @property
    def sentences(self) -> int:
        return len(self.ids) - self.words

    @cached_property
    def examples(self) -> int:
        """How many sentences going through it gives, since a long one comes in pieces."""
        count, last = 0, -1
        for at in range(0, len(self.ids), _BLOCK):
            ends = at + np.flatnonzero(self.ids[at : at + _BLOCK] == BREAK)
            count += int(np.maximum(1, -(-(np.diff(ends, prepend=last) - 1) // LONGEST_SENTENCE)).sum())
            last = ends[-1] if len(ends) else last
            release(self.ids[at : at + _BLOCK])
        return count

    def check(self) -> None:
        """Kernels index by the ids without checking them."""
        ids = self.ids
        plain = isinstance(ids, np.ndarray) and ids.dtype == np.int32 and ids.ndim == 1 and ids.flags.c_contiguous
        if plain and len(ids):
            plain = ids.min() >= BREAK and ids.max() < len(self.tokens)
            release(ids)
        if not (plain and len(self.counts) == len(self.tokens)):
            raise InputError("The corpus is damaged: its ids do not fit its tokens.")

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same words in the same sentences, however they were stored."""
        digest = hashlib.sha256(json.dumps(self.tokens, default=repr).encode())
        for at in range(0, len(self.ids), _BLOCK):
            digest.update(self.ids[at : at + _BLOCK].data)
            release(self.ids[at : at + _BLOCK])
        return digest.hexdigest()[:32]

    def __repr__(self) -> str:
        return f"Corpus({self.words:,} words, {len(self.tokens):,} distinct, {self.sentences:,} sentences)"

    def __iter__(self) -> Iterator[list[Any]]:
        """Lists of tokens for stock gensim, with long sentences cut so that it trains on every word."""
        tokens = np.fromiter([*self.tokens, None], object, len(self.tokens) + 1)
        at = 0
        while at < len(self.ids):
            block = self.ids[at : at + _BLOCK]
            words, start = tokens[block].tolist(), 0
            for end in [*np.flatnonzero(block == BREAK).tolist(), len(block)]:
                while end - start > LONGEST_SENTENCE:
                    yield words[start : start + LONGEST_SENTENCE]
                    start += LONGEST_SENTENCE
                if end < len(block):
                    yield words[start:end]
                    start = end + 1
            at += start

    def lookup(self, key_to_index: Mapping[Any, int]) -> np.ndarray:
        """Each token's word id, or UNKNOWN."""
        return look_up(self.tokens, key_to_index)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the corpus into a folder. Its index comes last, so a folder that has one is whole."""
        if not {str, int}.issuperset(map(type, self.tokens)):
            raise InputError("Only a corpus of strings or whole numbers can be saved.")
        Path(folder).mkdir(0o700, parents=True, exist_ok=True)
        Path(folder, "tokens.json").unlink(missing_ok=True)
        for name in ("ids", "counts"):
            with atomic(Path(folder, f"{name}.npy")) as path:
                np.save(path, getattr(self, name))
        with atomic(Path(folder, "tokens.json")) as path:
            path.write_text(json.dumps({"mode": self.mode, "tokens": self.tokens}), encoding="ascii")

    @staticmethod
    def is_saved(folder: str | os.PathLike[str]) -> bool:
        return Path(folder, "tokens.json").is_file()

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        try:
            index = json.loads(Path(folder, "tokens.json").read_bytes())
            ids = np.asarray(np.load(Path(folder, "ids.npy"), mmap_mode="r"))
            corpus = cls(index["tokens"], np.load(Path(folder, "counts.npy")), ids, index["mode"])
            corpus.check()
            if len(ids) and ids[-1] != BREAK:
                raise ValueError("its last sentence has no end")
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise InputError(f"{folder} does not hold a whole saved corpus: {error}") from error
        return corpus


class Builder:
    """A corpus being read."""

    def __init__(self) -> None:
        self.index: dict[Any, int] = defaultdict(count().__next__)
        self.counts = np.zeros(0, np.int64)
        self.ids = IdWriter()

    def number(self, tokens: list[Any]) -> np.ndarray:
        """The tokens' ids. New ones get the next ids, and room in `counts`."""
        ids = np.fromiter(map(self.index.__getitem__, tokens), np.int32, len(tokens))
        self.counts = with_room(self.counts, len(self.index))
        return ids

    def tally(self, sentences: Iterable[Iterable[Hashable]]) -> Iterator[np.ndarray]:
        """Count the sentences' tokens, and yield their ids."""
        for ids in number_batches(sentences, self.number, 20_000):
            np.add.at(self.counts, ids[ids != BREAK], 1)
            yield ids

    def add_sentences(self, sentences: Iterable[Iterable[Hashable]]) -> None:
        for ids in self.tally(sentences):
            self.ids.write(ids)

    def finish(self, mode: str) -> Corpus:
        return Corpus(list(self.index), self.counts[: len(self.index)].copy(), self.ids.finish(), mode)


def with_room(array: np.ndarray, length: int) -> np.ndarray:
    """The array, or if it is shorter than `length`, a longer copy with zeros at the end."""
    if length <= len(array):
        return array
    longer = np.zeros(2 * length, array.dtype)
    longer[: len(array)] = array
    return longer


def spread_sample(ids: np.ndarray, limit: int, lookup: np.ndarray | None = None) -> np.ndarray:
    """About `limit` ids at most, in evenly spread stretches, without unknown words. `lookup` maps ids to word ids."""
    if len(ids) > limit:
        length = max(1, min(_STRETCH, limit // 8))
        starts = np.linspace(0, len(ids) - length, limit // (length + 1), dtype=np.int64)
        stretches = np.full((len(starts), length + 1), BREAK, np.int32)
        for stretch, start in zip(stretches, starts, strict=True):
            stretch[:-1] = ids[start : start + length]
        release(ids)
        ids = stretches.ravel()
    if lookup is not None:
        ids = np.append(lookup, [UNKNOWN, BREAK]).astype(np.int32)[ids]
    return ids[ids != UNKNOWN]
