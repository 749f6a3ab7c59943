"""Doc2Vec's documents: their words go through the one reader, and their tags are kept beside them."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.doc2vec import TaggedDocument, TaggedLineDocument

from w2vtui.corpus.sentences import look_up
from w2vtui.corpus.sources import find_sources
from w2vtui.errors import InputError
from w2vtui.models.inputs import CorpusFile, NotSentencesError, Reader, Sentences, Stored, check_source

Documents = Iterable[Any]
TagLists = list[Sequence[Hashable]]
MOST_UNUSED = 10_000_000
"""A whole number as a tag is its own row. So many rows may be left without a document."""
_EXAMPLE = "Tag lists of words, such as [TaggedDocument(words, [n]) for n, words in enumerate(texts)]."


@dataclass(frozen=True)
class Tagged:
    """One pass. Where the words are not stored, each document's tags are added as its words go by."""

    words: Stored | Sentences
    tags: TagLists
    lengths: list[int]


class DocumentReader(Reader):
    _latest: Tagged | None = None
    """The last pass that stored a file, or else `_iterator`."""
    _iterator: Iterator[Any] | None = None

    def read_documents(self, documents: Documents | None, corpus_file: CorpusFile | None, workers: int) -> Tagged:
        check_source(documents, corpus_file)
        if documents is None or _is_plain_file(documents):
            return self._read_lines(Path(corpus_file or getattr(documents, "source", "")), workers)
        tags: TagLists = []
        lengths: list[int] = []
        words = _words_of(documents, tags, lengths)
        if isinstance(documents, Iterator):
            stored = self.store(words, None)
            if tags or self._latest is None or documents is not self._iterator:
                self._latest, self._iterator = Tagged(stored, tags, lengths), documents
            return self._latest
        return Tagged(self.read(list(words), None) if type(documents) in (list, tuple) else words, tags, lengths)

    def documents_again(self, iterator: Iterator[Any]) -> list[TaggedDocument]:
        """The iterator as something that gensim's loop can go through once an epoch."""
        tagged = self.read_documents(iterator, None, 1)
        assert isinstance(tagged.words, Stored)
        tokens, ids = tagged.words.corpus.tokens, tagged.words.corpus.ids
        sentences = np.split(ids, np.flatnonzero(ids < 0) + 1)[:-1]
        return [TaggedDocument([tokens[i] for i in s[:-1]], t) for s, t in zip(sentences, tagged.tags, strict=True)]

    def _read_lines(self, path: Path, workers: int) -> Tagged:
        """Each line's tag is its number from 0. A blank line has one too, though the corpus leaves it out."""
        if not path.is_file():
            raise TypeError(f"corpus_file must be a file with a document a line, and {str(path)!r} is not.")
        corpus = self.store(None, path, workers).corpus
        if self._latest is None or getattr(self._latest.words, "corpus", None) is not corpus:
            filled = _filled_lines(path)
            tags: TagLists = [(line,) for line in np.flatnonzero(filled).tolist()]
            if len(tags) != corpus.sentences:
                raise InputError(f"{path} changed while it was read.")
            self._latest, self._iterator = Tagged(Stored(corpus, len(filled)), tags, []), None
        return self._latest


def _words_of(documents: Documents, tags: TagLists, lengths: list[int]) -> Iterator[Any]:
    """Each document's words. Its tags and its length are added to the lists as it goes by."""
    for number, document in enumerate(documents, 1):
        try:
            words, own = document.words, document.tags
        except AttributeError:
            raise NotSentencesError(
                f"Document {number} is {document!r:.60}, which has no words and tags. {_EXAMPLE}"
            ) from None
        if type(own) is not list:
            _check_tags(number, own)
        tags.append(tuple(own))
        lengths.append(len(words) if hasattr(words, "__len__") else 0)
        yield words


def _check_tags(number: int, tags: Any) -> None:
    """gensim takes a string for a list of its letters, which is right only for one letter."""
    if not isinstance(tags, Iterable) or (isinstance(tags, str | bytes) and len(tags) > 1):
        raise NotSentencesError(f"The tags of document {number} are {tags!r:.60}, not a list. Write [{tags!r:.60}].")


def _is_plain_file(documents: Any) -> bool:
    source = documents.source if type(documents) is TaggedLineDocument else None
    return isinstance(source, str | os.PathLike) and Path(source).is_file()


def _filled_lines(path: Path) -> list[bool]:
    """Whether each line has a word."""
    filled: list[bool] = []
    for file in find_sources([path]):
        with file.open("utf-8") as (_, blocks):
            ended = True
            for block in filter(None, blocks):
                lines = [bool(line.strip()) for line in block.removesuffix("\n").split("\n")]
                if not ended:
                    lines[0] |= filled.pop()
                filled += lines
                ended = block.endswith("\n")
    return filled


def tag_rows(tags: TagLists, dv: KeyedVectors) -> tuple[np.ndarray, np.ndarray, list[Hashable]]:
    """Where each document's rows of `dv` start, those rows, and the tags that have none."""
    flat = list(chain.from_iterable(tags))
    rows = look_up(flat, dv.key_to_index)
    for at in np.flatnonzero(rows < 0).tolist():
        if isinstance(tag := flat[at], int | np.integer) and 0 <= tag < len(dv) and dv.index_to_key[tag] == tag:
            rows[at] = tag
    if rows.max(initial=0) >= max(1, len(dv)):
        raise InputError("dv.key_to_index points past the end of dv.index_to_key.")
    ends = np.cumsum(np.fromiter(map(len, tags), np.int64, len(tags)))
    starts = np.append(0, np.cumsum(rows >= 0))[np.append(0, ends)]
    return starts, rows[rows >= 0].astype(np.uint32), [flat[at] for at in np.flatnonzero(rows < 0).tolist()]


def list_tags(tagged: Tagged, dv: KeyedVectors) -> None:
    """Give `dv` gensim's keys and counts: each whole number is its own row, and other tags follow as first seen."""
    counts: dict[Hashable, list[int]] = {}
    numbered = 0 if tagged.lengths or not isinstance(tagged.words, Stored) else tagged.words.examples
    for number, (tags, length) in enumerate(zip(tagged.tags, tagged.lengths, strict=False), 1):
        for tag in tags:
            if not isinstance(tag, int | np.integer):
                found = counts.setdefault(tag, [0, 0])
                found[0], found[1] = found[0] + 1, found[1] + length
            elif 0 <= tag <= len(tagged.tags) + MOST_UNUSED:
                numbered = max(numbered, int(tag) + 1)
            else:
                raise InputError(
                    f"Document {number} has the tag {tag}. A whole number is a row of dv, so it counts from 0 "
                    "with few gaps. For an id, use str(id)."
                )
    dv.index_to_key = [*range(numbered), *counts]
    dv.key_to_index = {tag: row for row, tag in enumerate(counts, numbered)}
    table = np.concatenate([np.zeros((numbered, 2), int), np.array(list(counts.values()), int).reshape(-1, 2)])
    dv.expandos = {"word_count": table[:, 1].copy(), "doc_count": table[:, 0].copy()} if counts else {}
