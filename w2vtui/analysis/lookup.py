"""From what a person types to a word of the vocabulary, and to its vector."""

import re
from itertools import islice

import numpy as np

from w2vtui.analysis.spellings import known_ngrams, listing, near_spellings
from w2vtui.corpus.collocations import DELIMITER
from w2vtui.corpus.tokens import normalise
from w2vtui.errors import InputError, notify
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.ngrams import ngram_vectors

LONGEST_PHRASE = 8
"""In words."""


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
    if (row := row_of(embedding, typed)) is None:
        raise InputError(_missing(embedding, typed))
    return row


def _missing(embedding: Embedding, typed: str, more: str = "") -> str:
    near = ", ".join(map(visible, near_spellings(embedding, typed)))
    return f"'{visible(typed)}' is not in the vocabulary{more}." + (f" Near spellings: {near}." if near else "")


def completions(embedding: Embedding, typed: str, top: int = 8) -> list[str]:
    """Words that begin as typed, in the vocabulary's order: usually the most frequent first."""
    patterns = (re.escape(f"\n<{start}") + ".*" for start in dict.fromkeys((typed, normalise(typed, embedding.tokens))))
    found = (match[0][2:-1] for pattern in patterns for match in re.finditer(pattern, listing(embedding)))
    return list(islice((word for word in found if word in embedding.index), top))


def word_vector(embedding: Embedding, typed: str) -> np.ndarray:
    """A word's vector. FastText makes one for an unseen word, and a Notice says how much of it was trained.

    With no trained n-gram there is no vector: its rows would be random, or those of other n-grams in the same buckets.
    """
    if row_of(embedding, typed) is not None or not embedding.tables.has_ngrams:
        return np.asarray(embedding.vectors[find_word(embedding, typed)], np.float32)
    ngrams, rows = ngram_vectors(embedding, normalise(typed, embedding.tokens))
    known = known_ngrams(embedding, ngrams)
    if not known:
        raise InputError(_missing(embedding, typed, ", and none of its n-grams was ever trained"))
    notify(
        f"'{visible(typed)}' is not in the vocabulary, so its vector is made from n-grams. "
        f"Training saw {sum(ngram in known for ngram in ngrams)} of its {len(ngrams)}."
    )
    return rows.mean(axis=0)
