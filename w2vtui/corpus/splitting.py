"""Numbering the pieces of text between white space. Kernels see every byte; Python sees each distinct piece once."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from w2vtui.corpus.spill import append, read_only, with_room
from w2vtui_kernels.text.pieces import PADDING, find_edges, number_pieces

_STEP = 1 << 15
"""Pieces numbered between checks that the table has room."""
_MOST_CACHED = 1 << 22
"""The most strings that a NumberingCache holds, so that its memory is bounded."""


class Pieces(NamedTuple):
    """One block of text, split at ASCII white space."""

    numbers: np.ndarray
    """Twice each piece's number, plus one if a line ends after it."""
    new: bytes
    """The pieces never seen before, with a newline after each."""
    opens_line: bool
    """Whether a newline comes before the first piece."""
    size: int

    @property
    def new_tokens(self) -> list[str]:
        return self.new.decode("utf-8", "surrogatepass").split("\n")[:-1]


class Splitter:
    """Numbers the distinct pieces of UTF-8 text. It holds the GIL very little, so it can have a thread of its own."""

    def __init__(self, lines: bool = False) -> None:
        """With `lines`, only a newline ends a piece."""
        self.lines = lines
        self.salt = np.uint64(secrets.randbits(64))  # only moves pieces within the table
        self.slots = np.zeros((4 * _STEP, 2), np.uint64)
        self.store, self.starts, self.known = np.zeros(0, np.uint8), np.zeros(1, np.int64), 0
        self.edges, self.hashes = np.zeros(0, np.uint32), np.empty(_STEP, np.uint64)

    def split(self, block: bytes) -> Pieces:
        """No piece may straddle two blocks."""
        seen = self.starts[self.known]
        text, edges = self._find(block)
        self.store = with_room(self.store, seen + len(text))
        numbers = np.empty(len(edges) // 2, np.uint32)
        for at in range(0, len(numbers), _STEP):
            self.starts = with_room(self.starts, self.known + _STEP + 1)
            if 2 * (self.known + _STEP) > len(self.slots):
                self._grow()
            self.known = self._number(text, edges[2 * at :], self.known, numbers[at : at + _STEP])
        new = self.store[seen : self.starts[self.known]].tobytes()
        return Pieces(numbers, new, b"\n" in block[: edges[0]], len(block))

    def _find(self, block: bytes) -> tuple[np.ndarray, np.ndarray]:
        text = np.frombuffer(block + (b"\n" if self.lines else b" ") * (PADDING + 1), np.uint8)
        self.edges = with_room(self.edges, len(text) + 1)
        found = find_edges(text, self.edges, self.lines)
        self.edges[2 * found] = len(block)
        return text, self.edges[: 2 * found + 1]

    def _number(self, text: np.ndarray, edges: np.ndarray, known: int, out: np.ndarray) -> int:
        return number_pieces(text, edges, self.salt, self.slots, self.store, self.starts, known, self.hashes, out)

    def _grow(self) -> None:
        """Number the stored pieces again, in a bigger table. Each is written over itself."""
        self.slots = np.zeros(((4 if len(self.slots) < 1 << 21 else 2) * len(self.slots), 2), np.uint64)
        out = np.empty(_STEP, np.uint32)
        for at in range(0, self.known, _STEP):
            starts = self.starts[at : min(at + _STEP, self.known) + 1]
            edges = (np.repeat(starts - starts[0], 2)[1:]).astype(np.uint32)
            edges[1::2] -= 1
            self._number(read_only(self.store[starts[0] :]), edges, at, out[: len(starts) - 1])


class NumberingCache:
    """Calls `number` once for each distinct string. A kernel finds repeats quicker than a dictionary does."""

    def __init__(self, number: Callable[[list[Any]], np.ndarray]) -> None:
        self.number, self.splitter, self.ids = number, Splitter(lines=True), np.zeros(0, np.int32)

    def __call__(self, tokens: list[Any]) -> np.ndarray:
        try:
            block = "\n".join(tokens).encode("utf-8", "surrogatepass")
        except TypeError:  # not all are strings
            return self.number(tokens)
        known, newlines = self.splitter.known, np.frombuffer(b"\n" + block + b"\n", np.uint8) == ord("\n")
        some_are_empty = (newlines[1:] & newlines[:-1]).any()
        if known > _MOST_CACHED or np.count_nonzero(newlines) != len(tokens) + 1 or some_are_empty:
            return self.number(tokens)
        pieces = self.splitter.split(block)
        self.ids = append(self.ids, known, self.number(pieces.new_tokens))
        return self.ids.take(pieces.numbers >> 1)
