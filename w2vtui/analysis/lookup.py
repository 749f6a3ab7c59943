"""From what a person types to a word of the vocabulary, and to its vector."""

import re
from difflib import get_close_matches
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from w2vtui.corpus.collocations import DELIMITER
from w2vtui.corpus.tokens import normalise
from w2vtui.errors import InputError
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngram_vectors

SPELLINGS_TRIED = 20_000
"""Near spellings are sought among this many likely words, the most frequent first."""
LONGEST_PHRASE = 8
"""In words."""

_listings: WeakKeyDictionary[Embedding, str] = WeakKeyDictionary()
"""A line a word: one string is searched many times faster than a million."""


def row_of(embedding: Embedding, typed: str) -> int | None:
    """The row of a word as typed, as the corpus would have had it, or as the screen spells its control characters.

    `new york` finds the phrase `new_york`.
    """
    spellings = typed, normalise(typed, embedding.tokens)
    for word in (
        *spellings,
        *(DELIMITER.join(spelling.split()) for spelling in spellings if len(spelling.split()) > 1),
    ):
        if word in embedding.index:
            return embedding.index[word]
    if "\\" in typed:
        return next((row for row, word in enumerate(embedding.words) if visible(word) == typed), None)
    return None


def split_words(embedding: Embedding, typed: str) -> list[str]:
    """The text split at white space, with the vocabulary's phrases spelled as it has them. Each may follow a sign."""
    parts, words, at = typed.split(), [], 0
    while at < len(parts):
        word, length = parts[at], 1
        sign = word[0] if word[0] in "-+−" and word[1:] else ""
        for size in range(2, min(len(parts) - at, LONGEST_PHRASE) + 1):
            if (row := row_of(embedding, " ".join(parts[at : at + size]).removeprefix(sign))) is not None:
                word, length = sign + embedding.words[row], size
        words.append(word)
        at += length
    return words


def find_word(embedding: Embedding, typed: str) -> int:
    """The word's row. The error for a missing word offers near spellings."""
    row = row_of(embedding, typed)
    if row is None:
        near = ", ".join(map(visible, near_spellings(embedding, typed)))
        raise InputError(
            f"'{visible(typed)}' is not in the vocabulary." + (f" Near spellings: {near}." if near else "")
        )
    return row


def near_spellings(embedding: Embedding, typed: str, top: int = 5) -> list[str]:
    wanted = normalise(typed, embedding.tokens).lower()
    first, last, lengths = (wanted[:1], wanted[:1].upper()), wanted[-2:], range(len(wanted) - 2, len(wanted) + 3)
    likely = (w for w in embedding.words if len(w) in lengths and (w.startswith(first) or w.endswith(last)))
    by_lower: dict[str, str] = {}
    for word in islice(likely, SPELLINGS_TRIED):
        by_lower.setdefault(word.lower(), word)
    return [by_lower[match] for match in get_close_matches(wanted, by_lower, top, 0.65)]


def completions(embedding: Embedding, typed: str, top: int = 8) -> list[str]:
    """Words that begin as typed, in the vocabulary's order: usually the most frequent first."""
    if embedding not in _listings:
        words, step = embedding.words, 10_000  # in parts, since no other thread runs during a join
        _listings[embedding] = "".join("\n" + "\n".join(words[at : at + step]) for at in range(0, len(words), step))
    patterns = (re.escape(f"\n{start}") + ".*" for start in dict.fromkeys((typed, normalise(typed, embedding.tokens))))
    found = (match[0][1:] for pattern in patterns for match in re.finditer(pattern, _listings[embedding]))
    return list(islice((word for word in found if word in embedding.index), top))


def word_vector(embedding: Embedding, typed: str) -> np.ndarray:
    """A word's vector. FastText makes one for an unseen word from its n-grams."""
    if row_of(embedding, typed) is None:
        rows = ngram_vectors(embedding, normalise(typed, embedding.tokens))[1]
        if rows.any():
            return rows.mean(axis=0)
    return np.asarray(embedding.vectors[find_word(embedding, typed)], np.float32)
