"""Text to numbers: split bytes at ASCII white space, number the distinct pieces, and map pieces to words."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from w2vtui_kernels.jit import inline, kernel
from w2vtui_kernels.simd import prefetch, prefetch_shared

PADDING = 8
"""Bytes are read and written eight at a time, so `text` and `store` need this many to spare."""
_BATCH = 256
_LARGE = 1 << 21
"""With more slots than this, the stored pieces too are fetched before their turn."""
_NUMBER = np.uint64(0xFFFFFFFF)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), ir.IntType(64).as_pointer())


@intrinsic
def _eight(_: Any, array: Any, at: Any) -> Any:
    """Eight bytes from any address, as a little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *values), align=1)

    return types.uint64(array, types.intp), generate


@intrinsic
def copy_eight(_: Any, source: Any, at: Any, target: Any, place: Any) -> Any:
    """Copy eight bytes between any two addresses."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        here, there = (_address(context, builder, signature.args[n], values[n], values[n + 1]) for n in (0, 2))
        builder.store(builder.load(here, align=1), there, align=1)
        return context.get_dummy_value()

    return types.none(source, types.intp, target, types.intp), generate


@inline
def _head(text: np.ndarray, at: int, length: int) -> np.uint64:
    """The first `length` bytes at `at`, or the first eight."""
    wanted = (np.uint64(1) << np.uint64(8 * length)) - np.uint64(1) if length < 8 else ~np.uint64(0)
    return _eight(text, at) & wanted


@kernel
def find_edges(text: np.ndarray, edges: np.ndarray, lines: bool) -> np.int64:
    """Write the start and end of each piece into `edges`, and return their number. With `lines`, a line is a piece."""
    found, inside = np.uint64(0), False
    for at in range(len(text)):
        byte = text[np.uint64(at)]
        now = byte != 10 if lines else (byte != 32) & ((byte < 9) | (byte > 13))
        edges[found] = at
        found += np.uint64(now != inside)
        inside = now
    return np.int64(found) >> 1


@kernel
def number_pieces(
    text: np.ndarray,
    edges: np.ndarray,
    salt: np.uint64,
    slots: np.ndarray,
    store: np.ndarray,
    starts: np.ndarray,
    known: int,
    hashes: np.ndarray,
    out: np.ndarray,
) -> int:
    """Write each piece's number to `out`, doubled, plus one if a line ends after it. Return how many are now known.

    A row of `slots` is a piece's first eight bytes, then its length plus one and its number; it must stay under full.
    Piece n, with a newline after it, is store[starts[n]:starts[n + 1]]. `edges` ends with one more start.
    If `known` is -1, nothing is added, and a new piece has the number -1.
    """
    mask = np.uint64(len(slots) - 1)
    for first in range(0, len(out), _BATCH):
        count = _BATCH if first + _BATCH < len(out) else len(out) - first
        for i in range(count):  # hashing a batch ahead gives its slots time to reach the cache
            at = np.int64(edges[np.uint64(2 * (first + i))])
            end = np.int64(edges[np.uint64(2 * (first + i) + 1)])
            mixed = salt
            while True:
                mixed = (mixed ^ _head(text, at, end - at)) * np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(32)
                at += 8
                if at >= end:
                    break
            slot = ((mixed * np.uint64(0xBF58476D1CE4E5B9)) >> np.uint64(32)) & mask
            hashes[np.uint64(i)] = slot
            prefetch(slots, slot, slot)
        for i in range(count):
            at = np.int64(edges[np.uint64(2 * (first + i))])
            end = np.int64(edges[np.uint64(2 * (first + i) + 1)])
            length, slot = end - at, hashes[np.uint64(i)]
            if len(slots) > _LARGE and i + 16 < count:
                prefetch_shared(starts, slots[hashes[np.uint64(i + 16)], 1] & _NUMBER, 0)
                prefetch_shared(store, starts[slots[hashes[np.uint64(i + 8)], 1] & _NUMBER], 8)
            head = _head(text, at, length)
            while True:
                entry = np.int64(slots[slot, 1])
                number = entry & 0xFFFFFFFF
                if entry >> 32 == length + 1 and slots[slot, 0] == head:
                    same = 8
                    while same < length and _head(text, at + same, length - same) == _head(
                        store, starts[number] + same, length - same
                    ):
                        same += 8
                    if same >= length:
                        break
                elif entry == 0:
                    number = np.int64(known)
                    if known < 0:
                        break
                    place = starts[known]
                    slots[slot, 0], slots[slot, 1] = head, (length + 1) << 32 | number
                    for k in range(length):
                        store[place + k] = text[at + k]
                    store[place + length] = 10
                    known += 1
                    starts[known] = place + length + 1
                    break
                slot = (slot + np.uint64(1)) & mask
            ends_line, following = text[np.uint64(end)] == 10, np.int64(edges[np.uint64(2 * (first + i) + 2)])
            while end + 1 < following:
                end += 1
                ends_line |= text[np.uint64(end)] == 10
            out[np.uint64(first + i)] = 2 * number + ends_line
    return known


@kernel
def write_tokens(
    pieces: np.ndarray,
    token_of: np.ndarray,
    lists: np.ndarray,
    mid_line: bool,
    counts: np.ndarray,
    out: np.ndarray,
) -> np.int64:
    """Write and count the tokens of `pieces`, with -1 after each line that has any. Return how many ids that is.

    `token_of` has a piece's one token, or else ~i where its tokens run from lists[i] to the next -1.
    """
    written = np.uint64(0)
    for i in range(len(pieces)):
        piece = pieces[np.uint64(i)]
        token = token_of[np.uint64(piece >> 1)]
        if token >= 0:
            out[written], mid_line = token, True
            counts[np.uint64(token)] += 1
            written += np.uint64(1)
        else:
            at = ~token
            while lists[at] >= 0:
                out[written], mid_line = lists[at], True
                counts[lists[at]] += 1
                written += np.uint64(1)
                at += 1
        if piece & 1 and mid_line:
            out[written], mid_line = -1, False
            written += np.uint64(1)
    return np.int64(written)
