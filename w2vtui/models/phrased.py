"""`phrases[corpus]`: gensim's transformed corpus to any reader, and word ids to our trainers."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from gensim.interfaces import TransformedCorpus

from w2vtui.corpus.phrasing import Joiner, PhraseText
from w2vtui.corpus.sentences import BREAK
from w2vtui.models.inputs import Reader, Sentences, Stored, encode, is_list, word_lists

FEW_WORDS = 10_000
"""gensim's own loop is quicker for a list of fewer words than this."""
STREAM_BATCH = 1 << 19
"""How many words of a stream are joined at a time."""


class PhraseModel(Protocol):
    delimiter: str
    connector_words: frozenset[str]

    def _joiner(self) -> Joiner | None: ...


def is_few(sentences: Any) -> bool:
    short_list = type(sentences) in (list, tuple) and len(sentences) < FEW_WORDS and is_list(sentences)
    return short_list and sum(map(len, sentences)) < FEW_WORDS


def phrase_text(model: PhraseModel, stored: Stored) -> PhraseText:
    """A source that counts more sentences than it has is one whose long sentences gensim would get in parts."""
    return PhraseText(stored.corpus, model.delimiter, model.connector_words, stored.examples > stored.corpus.sentences)


def read_once(sentences: Sentences) -> Stored:
    """One pass, as word ids. A sentence may be an iterator."""
    reader = Reader()
    if isinstance(sentences, PhrasedCorpus):
        source = sentences.read_with(reader, 1)
    else:  # a list needs no digest, since it is read only once
        source = sentences if type(sentences) in (list, tuple) else reader.read(sentences, None)
    return (
        source if isinstance(source, Stored) else encode(source if is_list(source) else word_lists(source, once=True))
    )


class PhrasedCorpus(TransformedCorpus):
    """Each pass sees the corpus and the phrases as they are at that moment."""

    obj: PhraseModel

    def read_with(self, reader: Reader, workers: int) -> Stored | Sentences:
        """One pass, as `Reader.read` gives it."""
        if is_few(self.corpus) or (joiner := self.obj._joiner()) is None:
            return self
        inner = self.corpus
        source = (
            inner.read_with(reader, workers) if isinstance(inner, PhrasedCorpus) else reader.read(inner, None, workers)
        )
        if not isinstance(source, Stored):
            return JoinedStream(self.obj, joiner, source)
        joined = joiner.join(phrase_text(self.obj, source))
        return Stored(joined, joined.sentences)


class JoinedStream:
    """The sentences of an iterable, which is read again for each pass and joined a batch at a time."""

    def __init__(self, model: PhraseModel, joiner: Joiner, sentences: Sentences) -> None:
        self.model, self.joiner, self.sentences = model, joiner, sentences

    def __iter__(self) -> Iterator[list[str]]:
        sentences = word_lists(self.sentences, once=True)
        while (batch := encode(_first_words(sentences))).examples:
            joined = self.joiner.join(phrase_text(self.model, batch))
            words = np.fromiter([*joined.tokens, None], object)[joined.ids].tolist()
            for before, end in pairwise([-1, *np.flatnonzero(joined.ids == BREAK).tolist()]):
                yield words[before + 1 : end]


def _first_words(sentences: Iterator[Any]) -> Iterator[list[Any]]:
    """The next sentences, until they have a batch of words."""
    size = 0
    for sentence in map(list, sentences):
        yield sentence
        if (size := size + len(sentence) + 1) >= STREAM_BATCH:
            return
