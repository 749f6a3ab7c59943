"""Documents as word ids, split just as a corpus is."""

import secrets
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from w2vtui.corpus.encoded import Builder, Corpus
from w2vtui.corpus.encoder import TextEncoder
from w2vtui.corpus.sentences import BREAK
from w2vtui.corpus.tables.fields import sentences_in

_END = f"x{secrets.token_hex(7)}"
"""A word that no text has. It follows each text as a sentence of its own, since a corpus keeps no empty sentence."""
_TEXTS_AT_ONCE = 256


class Encoded(NamedTuple):
    corpus: Corpus
    owners: np.ndarray
    """The document of each sentence."""
    documents: int


def encode(documents: Iterable[object], mode: str, first: int = 0) -> Encoded:
    """Each document is a text, a list of tokens, a list of those lists, or null. `first` is for messages."""
    texts: list[str] = []
    lists: list[list] = []
    text_owners: list[int] = []
    list_owners: list[int] = []
    number = -1
    for number, document in enumerate(documents):
        for part in _parts(document, first + number):
            if isinstance(part, str):
                texts.append(part)
                text_owners.append(number)
            else:
                lists.append(part)
                list_owners.append(number)
    builder = Builder()
    builder.number([_END])
    if texts:
        TextEncoder(builder, mode).add(_joined(texts), 1)
    builder.add_sentences(lists)
    marked = builder.finish(mode)
    ends, breaks = np.flatnonzero(marked.ids == 0), np.flatnonzero(marked.ids == BREAK)
    sentences = np.diff(np.searchsorted(breaks, ends), prepend=-1) - 1  # of each text
    owners = np.concatenate([np.repeat(np.array(text_owners, np.int64), sentences), np.array(list_owners, np.int64)])
    ids = np.delete(marked.ids, np.concatenate([ends, ends + 1]))
    ids -= ids > 0
    return Encoded(Corpus(marked.tokens[1:], marked.counts[1:], ids, mode), owners, number + 1)


def _parts(document: object, number: int) -> Iterable[str | list]:
    if type(document) is str or (type(document) is list and document and {str}.issuperset(map(type, document))):
        return (document,)
    return sentences_in(document, False, f"Document {number}")


def _joined(texts: list[str]) -> Iterator[str]:
    for at in range(0, len(texts), _TEXTS_AT_ONCE):
        yield f"\n{_END}\n".join([*texts[at : at + _TEXTS_AT_ONCE], ""])
