"""The keys of a vector file as words, and notices about them."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from w2vtui.errors import notify
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding


def notice(name: str, message: str) -> None:
    notify(f"{visible(name)}: {message}")


def examples(words: Iterable[object]) -> str:
    """The first few of some words, quoted."""
    first = [f"'{visible(word)[:60]}'" for word in islice(words, 4)]
    return ", ".join([*first[:3], "..."] if len(first) > 3 else first)


def without_repeats(words: list[str], vectors: np.ndarray, name: str) -> Embedding:
    if len(set(words)) == len(words):
        return Embedding(words, vectors)
    first: dict[str, int] = {}
    repeats = [word for row, word in enumerate(words) if first.setdefault(word, row) != row]
    notice(name, f"{len(repeats):,} row(s) repeat an earlier word ({examples(repeats)}). The first of each is kept.")
    return Embedding(list(first), vectors[list(first.values())])


def decode_keys(keys: list[bytes], name: str) -> list[str]:
    """Bad bytes become U+FFFD, or are spelled out where that would make two words one."""
    words = [key.decode(errors="replace") for key in keys]
    bad = [row for row, word in enumerate(words) if "\ufffd" in word and word.encode() != keys[row]]
    owners = {word: key for word, key in zip(words, keys, strict=True) if "\ufffd" in word and word.encode() == key}
    for row in bad:
        if owners.setdefault(words[row], keys[row]) != keys[row]:
            words[row] = keys[row].decode(errors="backslashreplace")
    if bad:
        shown = examples(words[row] for row in bad)
        notice(name, f"{len(bad):,} word(s) are not valid UTF-8, so their bad bytes were replaced ({shown}).")
    return words
