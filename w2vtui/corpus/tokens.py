"""What counts as a word."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from functools import cache
from itertools import chain, islice

from w2vtui.errors import InputError

MODES = ("words", "whitespace")
SEQUENCES, BASKETS = ITEM_MODES = ("sequences", "baskets")
"""The modes of a corpus of events, with times and without. Their ids are taken as typed, as under "whitespace"."""

# Typographic apostrophes and hyphens become the typed ones; soft hyphens and word joiners are only layout.
_TYPOGRAPHY = {"’": "'", "\u2010": "-", "\u2011": "-", "\xad": "", "\u2060": ""}
_WORD = r"{0}{1}*(?:(?:[-'\u200c\u200d]|_+){1}+)*"
_ASCII_WORD = re.compile(_WORD.format("[a-z0-9]", "[a-z0-9]"))
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]{7,}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{18,}"


def normalise(query: str, mode: str) -> str:
    """The query as a corpus read in this mode would spell it. Punctuation is left, so that a query keeps its signs."""
    if mode != "words":
        return query
    if not query.isascii():
        for typeset, typed in _TYPOGRAPHY.items():
            query = query.replace(typeset, typed)
    return unicodedata.normalize("NFC", query.lower())


def split_pieces(text: str, mode: str) -> tuple[list[str], list[int] | None]:
    """Given pieces with a newline after each: all their words, and how many each has, or None if each has one."""
    text = normalise(text, mode)
    pieces = text.split("\n")[:-1]
    if mode != "words":
        if "".join(pieces).isprintable():  # of all white space, only the ASCII space is printable
            return pieces, None
        words = [piece.split() for piece in pieces]
    elif all(map(str.isalnum, pieces)):
        return pieces, None
    else:
        words = [[piece] if piece.isalnum() else _words(piece) for piece in pieces]
    return list(chain.from_iterable(words)), list(map(len, words))


def check_mode(mode: str) -> None:
    if mode not in MODES + ITEM_MODES:
        raise InputError(f"tokens must be {' or '.join(map(repr, MODES))}, not {mode!r}.")


def segmenting_hint(tokens: Iterable[Hashable], counts: Iterable[int]) -> str | None:
    """Advice, if much of the text is in a script that puts no spaces between words."""
    first = [(str(token), int(count)) for token, count in islice(zip(tokens, counts, strict=True), 5000)]
    foreign = [(token, count) for token, count in first if not token.isascii()]
    if not foreign:
        return None
    import regex

    unspaced = regex.compile(_UNSPACED)
    in_phrases = sum(len(token) * count for token, count in foreign if unspaced.search(token))
    if in_phrases < 0.25 * sum(len(token) * count for token, count in first):
        return None
    return (
        "Much of this text is written without spaces, so whole phrases count as words. Segment it first: "
        "jieba does this for Chinese, fugashi for Japanese and PyThaiNLP for Thai."
    )


def _words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _unicode_word()).findall(text)


@cache
def _unicode_word() -> re.Pattern[str]:
    import regex  # the standard library has no class for combining marks

    return regex.compile(_WORD.format(r"[\p{L}\p{N}]", r"[\p{L}\p{N}\p{M}]"))
