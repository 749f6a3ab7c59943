"""Candidate phrases as stretches of bytes, and a corpus with the chosen ones joined."""

import numpy as np

from w2vtui_kernels.jit import bare_kernel, inline
from w2vtui_kernels.simd import prefetch_shared
from w2vtui_kernels.text.pieces import copy_eight

_BASE = np.uint64(0x9E3779B97F4A7C15)


@inline
def _soon(ids: np.ndarray, at: int) -> int:
    """An id that lies ahead, or else 0. Rare words' entries are not in the cache, and are fetched beforehand."""
    return max(0, ids[np.uint64(min(at, len(ids) - 1))])


@bare_kernel
def spell_candidates(
    ids: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    gap: int,
    is_connector: np.ndarray,
    repeats: np.ndarray,
    most_repeats: int,
    text: np.ndarray,
    edges: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
) -> int:
    """Spell the ids into `text` and list their candidates. Return how many, or if `text` is short, minus its need.

    Token n, with a delimiter of `gap` bytes after it, is spellings[starts[n]:starts[n + 1]]. A candidate runs from one
    word to the next, over any connector words: it is text[edges[2k]:edges[2k + 1]], and ids[firsts[k]:lasts[k] + 1].
    A word is listed alone too, before the candidate that it ends, until its count in `repeats` reaches `most_repeats`.
    """
    size = 0
    for i in range(len(ids)):
        prefetch_shared(starts, _soon(ids, i + 32), 0)
        if ids[i] >= 0:
            size += starts[np.uint64(ids[i] + 1)] - starts[np.uint64(ids[i])]
            prefetch_shared(spellings, starts[np.uint64(ids[i])], 0)
            prefetch_shared(repeats, ids[i], 0)
    if size + 16 > len(text):
        return -(size + 16)
    found, at, first, first_at = 0, 0, -1, 0
    for i in range(len(ids)):
        if ids[i] < 0:
            first = -1
            continue
        token = np.uint64(ids[i])
        source = starts[token]
        length = starts[token + np.uint64(1)] - source
        copy_eight(spellings, source, text, at)
        copy_eight(spellings, source + 8, text, at + 8)
        for k in range(16, length, 8):
            copy_eight(spellings, source + k, text, at + k)
        if not is_connector[token]:
            if repeats[token] < most_repeats:
                edges[2 * found], edges[2 * found + 1], firsts[found], lasts[found] = at, at + length - gap, i, i
                found += 1
            repeats[token] += 1
            edges[np.uint64(2 * found)], edges[np.uint64(2 * found + 1)] = first_at, at + length - gap
            firsts[np.uint64(found)], lasts[np.uint64(found)] = first, i
            found += first >= 0
            first, first_at = i, at
        at += length
    edges[2 * found] = 0
    return found


@bare_kernel
def hash_spans(text: np.ndarray, edges: np.ndarray, ending: np.ndarray, out: np.ndarray) -> None:
    """For each string with `ending` after it, a hash h and a factor f such that h(a + b) = h(a) f(b) + h(b)."""
    for k in range(len(out)):
        value, factor = np.uint64(0), np.uint64(1)
        for part in (text[edges[2 * k] : edges[2 * k + 1]], ending[:]):
            for at in range(len(part)):
                value, factor = (value + np.uint64(part[at])) * _BASE, factor * _BASE
        out[k, 0], out[k, 1] = value, factor


@bare_kernel
def shortlist(
    ids: np.ndarray, hashes: np.ndarray, marks: np.ndarray, shift: np.uint64, firsts: np.ndarray, out: np.ndarray
) -> int:
    """List the places of each candidate whose hash >> shift is a set bit, with -1 after each. Return how many that is.

    A factor is odd, so in `hashes` an even one marks a connector word. `firsts` is scratch, as long as `ids`.
    """
    first, value, one = -1, np.uint64(0), np.uint64(1)
    for i in range(len(ids)):
        prefetch_shared(hashes, 2 * _soon(ids, i + 32), 0)
        if ids[i] < 0:
            firsts[i] = first = -1
            continue
        own, factor = hashes[np.uint64(ids[i]), 0], hashes[np.uint64(ids[i]), 1]
        value, is_word = value * (factor | one) + own, np.int64(factor & one)
        bit = value >> shift
        firsts[i] = first | ((np.int64(marks[bit >> np.uint64(3)] >> (bit & np.uint64(7))) & is_word) - 1)
        first += (i - first) & -is_word
        value ^= (value ^ own) & np.uint64(-is_word)
    written = 0
    for last in range(len(ids)):
        if firsts[last] >= 0:
            for place in range(firsts[last], last + 1):
                out[np.uint64(written)] = place
                written += 1
            out[np.uint64(written)] = -1
            written += 1
    return written


@bare_kernel
def split_ends(text: np.ndarray, edges: np.ndarray, delimiter: np.ndarray, out: np.ndarray) -> None:
    """Write the edges of each string's first and last part, as `str.split` finds them."""
    for k in range(len(edges) // 2):
        at, end = np.int64(edges[2 * k]), np.int64(edges[2 * k + 1])
        out[4 * k], out[4 * k + 1], out[4 * k + 2], out[4 * k + 3] = at, end, at, end
        while at + len(delimiter) <= end:
            same = 0
            while same < len(delimiter) and text[at + same] == delimiter[same]:
                same += 1
            if same == len(delimiter):
                out[4 * k + 1], out[4 * k + 2] = min(np.int64(out[4 * k + 1]), at), at + same
                at += same - 1
            at += 1


@bare_kernel
def write_joined(
    ids: np.ndarray,
    key_of: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    keys: np.ndarray,
    numbers: np.ndarray,
    order: np.ndarray,
    counts: np.ndarray,
    known: int,
    out: np.ndarray,
) -> tuple[int, int]:
    """Write and count the new ids, in first-seen order. Return how many were written, and how many are now known.

    ids[firsts[k]:lasts[k] + 1] becomes keys[k], and any other token its `key_of`, or nothing if that is -1.
    `numbers` has each key's new id plus one, and `order` each new id's key. `firsts` ends with a -1.
    """
    i = phrase = written = 0
    while i < len(ids):
        token = ids[np.uint64(i)]
        if token < 0:
            out[np.uint64(written)] = -1
            written += 1
        else:
            prefetch_shared(key_of, _soon(ids, i + 48), 0)
            prefetch_shared(numbers, key_of[np.uint64(_soon(ids, i + 24))], 0)
            key = key_of[np.uint64(token)]
            if i == firsts[np.uint64(phrase)]:
                key, i = keys[phrase], lasts[phrase]
                phrase += 1
                prefetch_shared(numbers, _soon(keys, phrase + 8), 0)
            if key >= 0:
                if numbers[np.uint64(key)] == 0:
                    order[known] = key
                    known += 1
                    numbers[key] = known
                out[np.uint64(written)] = numbers[np.uint64(key)] - 1
                written += 1
        i += 1
    for i in range(written):
        prefetch_shared(counts, _soon(out, i + 32), 0)
        if out[i] >= 0:
            counts[np.uint64(out[i])] += 1
    return written, known
