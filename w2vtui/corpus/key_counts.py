"""A count for each of millions of strings, held as bytes so that no Python object is made for them."""

from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from w2vtui.corpus.spill import read_only, with_room
from w2vtui.corpus.splitting import Splitter
from w2vtui_kernels.text.pieces import PADDING, number_pieces

_STEP = 1 << 16
"""Keys handled at a time."""


class Spans(NamedTuple):
    """Strings as stretches of UTF-8 text, which may overlap: string k is text[edges[2k]:edges[2k + 1]]."""

    text: np.ndarray
    edges: np.ndarray
    """uint32, with one more at the end."""

    @classmethod
    def of(cls, strings: Collection[str]) -> Self:
        data = "\n".join(strings).encode("utf-8", "surrogatepass") + b"\n"
        text = np.frombuffer(data + bytes(2 * PADDING), np.uint8)
        ends = np.flatnonzero(text == ord("\n"))
        if len(ends) != len(strings):  # some hold a newline
            ends = np.cumsum([len(string.encode("utf-8", "surrogatepass")) + 1 for string in strings], dtype=int) - 1
        return cls.lines(text, np.r_[0, ends + 1])

    @classmethod
    def lines(cls, text: np.ndarray, starts: np.ndarray) -> Self:
        """The strings that begin at `starts`, each with one byte after it."""
        if starts[-1] >> 32:
            raise MemoryError("The words and phrases take over 4 GB. Lower max_vocab_size.")
        edges = np.repeat(starts, 2)[1:].astype(np.uint32)
        edges[1::2] -= 1
        return cls(text, edges)

    def part(self, start: int, stop: int) -> "Spans":
        return Spans(self.text, self.edges[2 * start : 2 * stop + 1])


class KeyCounts(Splitter):
    """Like a dictionary from strings to counts. Each key has a row, in the order of first appearance."""

    def __init__(self, expected: int = 0) -> None:
        super().__init__(lines=True)
        self.slots = np.zeros((4 << (expected // 2).bit_length(), 2), np.uint64)
        self.store = np.zeros(32 * expected, np.uint8)  # pages cost nothing until they are written
        self.starts, self.counts = np.zeros((2, 2 * expected + 1), np.int64)
        """`counts` is by row. Its last place is never used, so that row -1 has a count of zero."""

    @classmethod
    def of(cls, keys: Collection[str], counts: np.ndarray | int = 1) -> Self:
        table = cls(len(keys))
        table.add(Spans.of(keys), counts)
        return table

    def __len__(self) -> int:
        return self.known

    def add(self, spans: Spans, counts: np.ndarray | int = 1) -> None:
        rows = np.empty(len(spans.edges) // 2, np.int32)
        for at in range(0, len(rows), _STEP):
            out = rows[at : at + _STEP]
            edges = spans.part(at, at + len(out)).edges
            needed = int(edges[1::2].sum(dtype=np.int64) - edges[:-1:2].sum(dtype=np.int64)) + len(out) + PADDING
            self.store = with_room(self.store, self.starts[self.known] + needed)
            self.starts = with_room(self.starts, self.known + len(out) + 1)
            while 2 * (self.known + len(out)) > len(self.slots):
                self._grow()
            self.known = self._number(read_only(spans.text), edges, self.known, out.view(np.uint32))
        self.counts = with_room(self.counts, self.known + 1)
        np.add.at(self.counts, rows >> 1, counts)

    def rows(self, spans: Spans) -> np.ndarray:
        """Each string's row, or -1. Several threads may ask at once."""
        rows = np.empty(len(spans.edges) // 2, np.int32)
        table, scratch = (self.salt, self.slots, self.store, self.starts), np.empty_like(self.hashes)
        number_pieces(read_only(spans.text), spans.edges, *table, -1, scratch, rows.view(np.uint32))
        return rows >> 1

    def at_least(self, count: float) -> np.ndarray:
        """The rows of the keys that were counted at least so often."""
        return np.flatnonzero(self.counts[: self.known] >= count)

    def spans(self, rows: np.ndarray) -> Spans:
        return Spans.lines(*self._gather(rows))

    def keys(self, rows: np.ndarray) -> list[str]:
        return _decode(*self._gather(rows))

    def as_dict(self) -> dict[str, int]:
        return dict(zip(_decode(self.store, self.starts[: self.known + 1]), self.counts.tolist(), strict=False))

    def merge(self, other: "KeyCounts") -> None:
        self.add(Spans.lines(other.store, other.starts[: len(other) + 1]), other.counts[: len(other)])

    def pruned(self, least: float) -> "KeyCounts":
        rows = self.at_least(least)
        if len(rows) == self.known:
            return self
        kept = KeyCounts(len(rows))
        kept.add(self.spans(rows), self.counts[rows])
        return kept

    def _gather(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These keys' bytes, with a newline after each, and where each starts."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = np.r_[0, np.cumsum(lengths)]
        text = np.zeros(starts[-1] + PADDING, np.uint8)
        for at in range(0, len(rows), _STEP):
            part = slice(at, min(at + _STEP, len(rows)))
            shifts = np.repeat(self.starts[rows[part]] - starts[part], lengths[part])
            text[starts[at] : starts[part.stop]] = self.store[np.arange(starts[at], starts[part.stop]) + shifts]
        return text, starts


def _decode(text: np.ndarray, starts: np.ndarray) -> list[str]:
    data = text[: starts[-1]].tobytes()
    keys = data.decode("utf-8", "surrogatepass").split("\n")[:-1]
    if len(keys) == len(starts) - 1:
        return keys
    return [data[at : end - 1].decode("utf-8", "surrogatepass") for at, end in pairwise(starts.tolist())]
