"""Candidate phrases as stretches of bytes, and a corpus with the chosen ones joined."""

import numpy as np

from w2vtui_kernels.jit import bare_kernel
from w2vtui_kernels.text.pieces import copy_eight


@bare_kernel
def spell_candidates(
    ids: np.ndarray,
    spellings: np.ndarray,
    starts: np.ndarray,
    gap: int,
    is_connector: np.ndarray,
    with_words: bool,
    text: np.ndarray,
    edges: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
) -> tuple[int, int]:
    """Spell the ids into `text` and list their candidates. Return how many, or -1 if `text` is too short, and its need.

    Token n, with a delimiter of `gap` bytes after it, is spellings[starts[n]:starts[n + 1]]. A candidate runs from one
    word to the next, over any connector words: it is text[edges[2k]:edges[2k + 1]], and ids[firsts[k]:lasts[k] + 1].
    `with_words` lists each word alone too, before the candidate that it ends.
    """
    size = 0
    for i in range(len(ids)):
        if ids[i] >= 0:
            size += starts[np.uint64(ids[i] + 1)] - starts[np.uint64(ids[i])]
    if size + 16 > len(text):
        return -1, size + 16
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
            for begin, begin_at, wanted in ((i, at, with_words), (first, first_at, first >= 0)):
                edges[np.uint64(2 * found)], edges[np.uint64(2 * found + 1)] = begin_at, at + length - gap
                firsts[np.uint64(found)], lasts[np.uint64(found)] = begin, i
                found += wanted
            first, first_at = i, at
        at += length
    edges[2 * found] = 0
    return found, size + 16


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
            key = key_of[np.uint64(token)]
            if i == firsts[np.uint64(phrase)]:
                key, i = keys[phrase], lasts[phrase]
                phrase += 1
            if key >= 0:
                if numbers[np.uint64(key)] == 0:
                    order[known] = key
                    known += 1
                    numbers[key] = known
                out[np.uint64(written)] = number = numbers[np.uint64(key)] - 1
                counts[np.uint64(number)] += 1
                written += 1
        i += 1
    return written, known
