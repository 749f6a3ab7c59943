"""Documents as word ids, split just as a corpus is."""

import math
import secrets
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from w2vtui.corpus.encoded import Builder, Corpus
from w2vtui.corpus.encoder import TextEncoder
from w2vtui.corpus.sentences import BREAK
from w2vtui.corpus.splitting import Splitter
from w2vtui.corpus.tables.fields import sentences_in

_END = f"x{secrets.token_hex(7)}"
"""A word that no text has, with the id 0. It follows each document on a line of its own, so empty ones are counted."""
_AT_ONCE = 1024


class Encoded(NamedTuple):
    corpus: Corpus
    owners: np.ndarray
    """The document of each sentence. A document's sentences come together."""
    documents: int


def encode(
    documents: Iterable[Any], mode: str, first: int = 0, most: float = math.inf, most_characters: float = math.inf
) -> Encoded:
    """Take documents up to either limit. Each is a text, a list of tokens, a list of those lists, or null.

    `first` is the number of the first one, for messages.
    """
    # Each kind by its document's number. Joining a list of strings is quicker than any other pass over it.
    texts: dict[int, str] = {}
    joined: dict[int, str] = {}
    others: list[tuple[int, list]] = []
    count = size = 0
    for document in documents:
        if isinstance(document, str):
            texts[count], size = document, size + len(document)
        elif type(document) is list and (lines := _one_a_line(document)):
            joined[count], size = lines, size + len(lines)
        else:
            for part in sentences_in(document, False, f"Document {first + count}"):
                others.append((count, [part] if isinstance(part, str) else part))
                size += 8 * len(part)
        if (count := count + 1) >= most or size >= most_characters:
            break
    builder = Builder()
    builder.number([_END])
    if texts:
        TextEncoder(builder, mode).add(_blocks(texts), 1)
    if joined:
        _add_lines(builder, _blocks(joined))
    builder.add_sentences(tokens for _, tokens in others)
    marked = builder.finish(mode)
    ends, breaks = np.flatnonzero(marked.ids == 0), np.flatnonzero(marked.ids == BREAK)
    sentences = np.diff(np.searchsorted(breaks, ends), prepend=-1) - 1  # of each text
    owners = np.repeat(np.fromiter(texts, np.int64), sentences)
    owners = np.append(owners, np.array([*joined, *(number for number, _ in others)], np.int64))
    ids = np.delete(marked.ids, np.concatenate([ends, ends + 1]))
    ids -= ids > 0
    return Encoded(Corpus(marked.tokens[1:], marked.counts[1:], ids, mode), owners, count)


def _one_a_line(tokens: list[Any]) -> str:
    """The tokens with a newline between each two, or "" if they could not be had back from that."""
    try:
        lines = "\n".join(tokens)
    except TypeError:
        return ""
    return lines if lines.count("\n") == len(tokens) - 1 else ""


def _blocks(documents: dict[int, str]) -> Iterator[str]:
    texts = list(documents.values())
    for at in range(0, len(texts), _AT_ONCE):
        yield f"\n{_END}\n".join([*texts[at : at + _AT_ONCE], ""])


def _add_lines(builder: Builder, blocks: Iterable[str]) -> None:
    """Each line is a token, and _END ends a sentence."""
    splitter, known = Splitter(lines=True), np.zeros(0, np.int32)
    for block in blocks:
        pieces = splitter.split(block.encode("utf-8", "surrogatepass"))
        known = np.append(known, builder.number(pieces.new_tokens))
        ids = known.take(pieces.numbers >> 1)
        np.add.at(builder.counts, ids, 1)
        builder.ids.write(np.where(ids, ids, np.int32(BREAK)))
