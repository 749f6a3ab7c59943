"""Searching the vocabulary by spelling: for the start of a word, a misspelt word, a pattern or an n-gram."""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from w2vtui.corpus.tokens import normalise
from w2vtui.vectors.embedding import Embedding

SPELLINGS_TRIED = 20_000
"""Spellings that are several edits away are sought among this many likely words, the most frequent first."""
LONGEST_EDITED = 50
"""In characters."""
WORDS_AT_ONCE = 5000
"""No other thread runs during one join or search, so the vocabulary is taken in parts."""

_listings: WeakKeyDictionary[Embedding, str] = WeakKeyDictionary()


def listing(embedding: Embedding) -> str:
    """A line a word, between FastText's `<` and `>`. One string is searched many times faster than a million."""
    if embedding not in _listings:
        _listings[embedding] = "".join("\n<" + ">\n<".join(part) + ">" for part in _parts(embedding.words))
    return _listings[embedding]


def _parts(words: Sequence[str]) -> Iterator[Sequence[str]]:
    return (words[at : at + WORDS_AT_ONCE] for at in range(0, len(words), WORDS_AT_ONCE))


def known_ngrams(embedding: Embedding, ngrams: Iterable[str]) -> set[str]:
    """Those that occur in a word of the vocabulary. It is quickest if the shortest come first."""
    text, found = listing(embedding), dict[str, bool]()
    for ngram in ngrams:
        found[ngram] = found.get(ngram[1:], True) and found.get(ngram[:-1], True) and ngram in text
    return {ngram for ngram, occurs in found.items() if occurs}


def matching_rows(embedding: Embedding, patterns: Iterable[str]) -> np.ndarray:
    """The words that match any of these shell-style patterns. No pattern takes exponential time."""
    spellings = {spelling for typed in patterns for spelling in (typed, normalise(typed, embedding.tokens))}
    match = re.compile("|".join(map(fnmatch.translate, spellings))).match
    return np.flatnonzero(np.concatenate([np.fromiter(map(match, part), bool) for part in _parts(embedding.words)]))


def near_spellings(embedding: Embedding, typed: str, top: int = 5) -> list[str]:
    """The word in another case, then with two letters swapped, then one edit away; of each, the most frequent first.

    If there are none of those, the most alike.
    """
    wanted, index, found = normalise(typed, embedding.tokens).lower(), embedding.index, []
    if len(wanted) <= LONGEST_EDITED:
        alphabet = set("".join(embedding.words[:WORDS_AT_ONCE]).lower())
        cuts = [(wanted[:at], wanted[at:]) for at in range(len(wanted) + 1)]
        swapped = (start + end[1::-1] + end[2:] for start, end in cuts)
        edited = (start + new + end[skip:] for start, end in cuts for skip in (0, 1) for new in ("", *alphabet))
        for spellings in ([wanted], swapped, edited):
            cased = (word for one in spellings for word in (one, one.title(), one.upper()))
            found += sorted({word for word in cased if word in index}, key=index.__getitem__)
    return list(dict.fromkeys(found))[:top] or _most_alike(embedding, wanted, top)


def _most_alike(embedding: Embedding, wanted: str, top: int) -> list[str]:
    first, last, lengths = (wanted[:1], wanted[:1].upper()), wanted[-2:], range(len(wanted) - 2, len(wanted) + 3)
    likely = (w for w in embedding.words if len(w) in lengths and (w.startswith(first) or w.endswith(last)))
    by_lower: dict[str, str] = {}
    for word in islice(likely, SPELLINGS_TRIED):
        by_lower.setdefault(word.lower(), word)
    return [by_lower[match] for match in get_close_matches(wanted, by_lower, top, 0.65)]
