"""A corpus as token ids, so that text is read once and not in every epoch."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from w2vtui.corpus.sentences import BREAK, UNKNOWN, SentenceEncoder
from w2vtui.corpus.spill import IdWriter, release, with_room
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic

LONGEST_SENTENCE = 10_000
"""gensim trains no more of a sentence than this."""
_BLOCK = 1 << 18
_STRETCH = 2000
_AROUND = 1 << 19
"""With an id that is read, the system may map again so many of those before it."""


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Sentences stored as token ids. Iterating gives lists of tokens, so any model takes it as its sentences."""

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
    def fingerprint(self) -> str:
        """The same for the same words in the same sentences, however they were stored."""
        digest = hashlib.sha256(json.dumps(self.tokens, default=repr).encode())
        for _, block in _blocks(self.ids):
            digest.update(block.data)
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


def save_corpus(corpus: Corpus, folder: str | os.PathLike[str]) -> None:
    """Write the corpus into a folder. Its index comes last, so a folder that has one is whole."""
    if not {str, int}.issuperset(map(type, corpus.tokens)):
        raise InputError("Only a corpus of strings or whole numbers can be saved.")
    Path(folder).mkdir(0o700, parents=True, exist_ok=True)
    Path(folder, "tokens.json").unlink(missing_ok=True)
    for name, array in (("ids", corpus.ids), ("counts", corpus.counts)):
        with atomic(Path(folder, f"{name}.npy")) as path:
            np.save(path, array)
    with atomic(Path(folder, "tokens.json")) as path:
        path.write_text(json.dumps({"mode": corpus.mode, "tokens": corpus.tokens}), encoding="ascii")


def load_corpus(folder: str | os.PathLike[str]) -> Corpus:
    try:
        index = json.loads(Path(folder, "tokens.json").read_bytes())
        ids = np.asarray(np.load(Path(folder, "ids.npy"), mmap_mode="r"))
        corpus = Corpus(index["tokens"], np.load(Path(folder, "counts.npy")), ids, index["mode"])
        check_ids(corpus)
        if len(ids) and ids[-1] != BREAK:
            raise ValueError("its last sentence has no end")
    except (OSError, ValueError, KeyError, EOFError) as error:
        raise InputError(f"{folder} does not hold a whole saved corpus: {error}") from error
    return corpus


def check_ids(corpus: Corpus) -> None:
    """Refuse ids that are out of range, since kernels index by them without checking."""
    ids = corpus.ids
    valid = isinstance(ids, np.ndarray) and ids.dtype == np.int32 and ids.ndim == 1 and ids.flags.c_contiguous
    valid = valid and all(block.min() >= BREAK and block.max() < len(corpus.tokens) for _, block in _blocks(ids))
    if not (valid and len(corpus.counts) == len(corpus.tokens)):
        raise InputError("The corpus is damaged: its ids do not fit its tokens.")


def count_examples(corpus: Corpus) -> int:
    """How many lists iterating over the corpus gives. A sentence over LONGEST_SENTENCE gives several."""
    count, last = 0, -1
    for at, block in _blocks(corpus.ids):
        ends = at + np.flatnonzero(block == BREAK)
        lengths = np.diff(ends, prepend=last) - 1
        count += int(np.maximum(1, np.ceil(lengths / LONGEST_SENTENCE)).sum())
        last = ends[-1] if len(ends) else last
    return count


def sentence_ends(ids: np.ndarray) -> np.ndarray:
    """The place of each BREAK."""
    return np.concatenate([np.zeros(0, np.intp), *(at + np.flatnonzero(block == BREAK) for at, block in _blocks(ids))])


def sentence_blocks(corpus: Corpus, cut: bool, size: int = 1 << 15) -> Iterator[np.ndarray]:
    """Whole sentences, about `size` ids at a time. With `cut`, long ones end where iterating would end them."""
    ids, at, reach = corpus.ids, 0, size + LONGEST_SENTENCE
    while at < len(ids):
        block = ids[at : at + reach]
        ends = np.flatnonzero(block == BREAK)
        starts = np.r_[0, ends + 1]
        long = np.flatnonzero(np.r_[ends, len(block)] - starts > LONGEST_SENTENCE)
        if cut and len(long):
            block = block[: starts[long[0]] + LONGEST_SENTENCE]
            yield np.append(block, np.int32(BREAK))
        elif len(ends):
            yield (block := block[: ends[-1] + 1])
        elif at + reach < len(ids):
            reach *= 2
            continue
        else:
            yield np.append(block, np.int32(BREAK))
        release(ids[max(0, at - _AROUND) : at + len(block)])
        at += len(block)


def is_saved_corpus(folder: Path) -> bool:
    return (folder / "tokens.json").is_file()


def _blocks(ids: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each block with its offset. Only one block of a mapped file is resident at a time."""
    for at in range(0, len(ids), _BLOCK):
        yield at, ids[at : at + _BLOCK]
        release(ids[max(0, at - _AROUND) : at + _BLOCK])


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
        for ids in SentenceEncoder(self.number).batches(sentences, 20_000):
            np.add.at(self.counts, ids[ids != BREAK], 1)
            yield ids

    def add_sentences(self, sentences: Iterable[Iterable[Hashable]]) -> None:
        for ids in self.tally(sentences):
            self.ids.write(ids)

    def finish(self, mode: str) -> Corpus:
        return Corpus(list(self.index), self.counts[: len(self.index)].copy(), self.ids.finish(), mode)


def spread_sample(
    ids: np.ndarray, limit: int, lookup: np.ndarray | None = None, *, unknown: bool = False
) -> np.ndarray:
    """About `limit` ids at most, in evenly spread stretches. `lookup` maps ids to word ids.

    Unknown words are left out, or with `unknown` stand as UNKNOWN.
    """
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
    return ids if unknown else ids[ids != UNKNOWN]
