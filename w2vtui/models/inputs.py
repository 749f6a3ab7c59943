"""What users pass as a corpus, and the one reader through which every model gets its sentences.

Each pass sees the source as it is at that moment. Word ids stand in for it in only two cases:

- A file, or a list of lists, whose SHA-256 is that of the one last read.
- An iterator or a pipe that is used up: it stands for what it last gave.
"""

import hashlib
import marshal
import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence

from w2vtui.corpus.encoded import Corpus, check_ids, count_examples
from w2vtui.corpus.sources import files_under
from w2vtui.errors import InputError

Sentences = Iterable[Any]
CorpusFile = str | os.PathLike[str]
_BATCH = 500
"""Sentences that are hashed at a time."""


class NotSentencesError(InputError, TypeError):
    """Something else stands where lists of words belong."""


@dataclass(frozen=True, eq=False)
class Stored:
    """A source as word ids."""

    corpus: Corpus
    examples: int
    """Its sentences, as gensim would count them."""


@runtime_checkable
class Derived(Protocol):
    """Sentences that are worked out from another source, such as `phrases[corpus]`, and can do that on word ids."""

    def read_with(self, reader: "Reader", workers: int) -> Stored | Sentences: ...


class Reader:
    """One model's reader. It keeps the word ids of the latest source, and is never saved or copied."""

    def __init__(self) -> None:
        self._key: object = None
        self._stored: Stored | None = None

    def read(self, sentences: Sentences | None, corpus_file: CorpusFile | None, workers: int = 1) -> Stored | Sentences:
        """One pass: word ids for the kinds of source above, and any other iterable as it is."""
        check_source(sentences, corpus_file)
        if hasattr(sentences, "read_with") and isinstance(sentences, Derived):  # the second test is slow
            return sentences.read_with(self, workers)
        if isinstance(sentences, Corpus):
            check_ids(sentences)
            if self._stored is None or self._stored.corpus is not sentences:
                self._key, self._stored = sentences, Stored(sentences, count_examples(sentences))
            return self._stored
        if sentences is None or _is_plain_file(sentences):
            return self._read_file(Path(corpus_file or getattr(sentences, "source", "")), workers)
        if isinstance(sentences, Iterator):
            fresh = encode(word_lists(sentences, once=True))
            if fresh.examples or sentences is not self._key or self._stored is None:
                self._key, self._stored = sentences, fresh
            return self._stored
        if not is_list(sentences):
            return sentences
        digest = _list_digest(sentences)  # type: ignore[arg-type]
        if self._stored is None or not self._holds(digest):
            self._key, self._stored = digest, encode(sentences)
        return self._stored

    def store(self, sentences: Sentences | None, corpus_file: CorpusFile | None, workers: int = 1) -> Stored:
        """One pass, as word ids whatever the source."""
        refuse_text(sentences)
        source = self.read(sentences, corpus_file, workers)
        if not isinstance(source, Stored):
            self._key, self._stored = None, (source := stored(source))
        return source

    def passes(self, iterator: Iterator[Any]) -> Sentences:
        """The iterator as something that gensim's loop can go through once an epoch."""
        reader = self

        class Passes:
            def __iter__(self) -> Iterator[Any]:
                return iter(reader.store(iterator, None).corpus)

        return Passes()

    def _read_file(self, path: Path, workers: int) -> Stored:
        key = _file_digest(path) if path.is_file() or path.is_dir() else f"pipe {path}"
        if self._stored is None or not self._holds(key):
            from w2vtui.corpus.reading import read_corpus

            corpus = read_corpus([path], workers=workers)
            self._key, self._stored = key, Stored(corpus, count_examples(corpus))
        return self._stored

    def _holds(self, digest: str | None) -> bool:
        return isinstance(self._key, str) and self._key == digest


def check_source(sentences: Any, corpus_file: Any) -> None:
    if (sentences is None) == (corpus_file is None):
        raise TypeError("Give either sentences (corpus_iterable) or corpus_file, and not both.")
    if sentences is None and not (isinstance(corpus_file, str | os.PathLike) and os.path.exists(corpus_file)):  # noqa: PTH110
        raise TypeError(f"corpus_file must be the path of a text file, and there is none at {corpus_file!r:.200}.")
    if isinstance(sentences, os.PathLike):
        refuse_text(sentences)
    if sentences is not None and not isinstance(sentences, Iterable):
        raise TypeError(f"sentences must be an iterable of lists of words, not {sentences!r:.200}.")


def refuse_text(sentences: Any) -> None:
    """Refuse what can be seen, without starting a pass, to be text and not lists of words."""
    if isinstance(sentences, str | os.PathLike):
        raise NotSentencesError(
            f"Got {sentences!r:.80} in place of sentences. For a text file, pass corpus_file={sentences!r:.80}; "
            "for text, pass lists of words, such as [line.split() for line in text.splitlines()]."
        )
    if isinstance(sentences, Sequence) and sentences:
        next(word_lists([sentences[0]]))


def word_lists(sentences: Sentences, once: bool = False) -> Iterator[Any]:
    """The sentences, refusing strings and, unless they are needed only `once`, any that a pass would use up."""
    for number, sentence in enumerate(sentences, 1):
        if type(sentence) is not list:
            check_sentence(number, sentence, once)
        yield sentence


def check_sentence(number: int, sentence: Any, once: bool = False) -> None:
    if isinstance(sentence, str | bytes):
        raise NotSentencesError(
            f"Sentence {number} is the string {sentence!r:.60}, not a list of words. "
            "Split each one first, such as [line.split() for line in lines]."
        )
    if not isinstance(sentence, Iterable):
        raise NotSentencesError(f"Sentence {number} is {sentence!r:.60}, not a list of words.")
    if not once and (isinstance(sentence, Iterator) or not isinstance(sentence, Sized)):
        raise NotSentencesError(
            f"Sentence {number} is a {type(sentence).__name__}, which one pass over the corpus may use up. "
            "Make each sentence a list, with list(...)."
        )


def is_list(sentences: Any) -> bool:
    """Whether going through these sentences has no effect of its own."""
    return type(sentences) in (list, tuple) and set(map(type, sentences)) <= {list, tuple, np.ndarray}


def stored(source: Stored | Sentences) -> Stored:
    """One pass of a source that `Reader.read` gave, as word ids."""
    return source if isinstance(source, Stored) else encode(word_lists(source))


def encode(sentences: Sentences) -> Stored:
    """One pass as word ids, with no check of the sentences."""
    corpus = Corpus.from_sentences(sentences)
    return Stored(corpus, corpus.sentences)


def _is_plain_file(sentences: Any) -> bool:
    return (
        type(sentences) is LineSentence
        and (sentences.limit, sentences.max_sentence_length) == (None, MAX_WORDS_IN_BATCH)
        and isinstance(sentences.source, str | os.PathLike)
        and Path(sentences.source).is_file()
    )


def _file_digest(path: Path) -> str:
    """Of the content and the endings, which say how files are packed. Times and sizes can miss a change."""
    digest = hashlib.sha256()
    for file in files_under(path):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest() + os.fsencode(file.name) + b"\0")
    return digest.hexdigest()


def _list_digest(sentences: Sequence[Any]) -> str | None:
    """None if a token is an object of the user's, whose content cannot be told."""
    digest = hashlib.sha256()
    for start in range(0, len(sentences), _BATCH):
        lengths = list(map(len, batch := sentences[start : start + _BATCH]))
        try:
            digest.update(marshal.dumps([lengths, _spelled(batch, lengths)], 2))
        except ValueError:
            return None
    return digest.hexdigest()


def _spelled(batch: Sequence[Any], lengths: list[int]) -> bytes | list[Any]:
    """The tokens in a form that `marshal` takes. Strings are quickest when joined."""
    try:
        text = "\0".join(map("\0".join, batch)).encode("utf-8", "surrogatepass")
        separators = len(text) - np.count_nonzero(np.frombuffer(text, np.uint8))
        if separators == sum(lengths) + lengths.count(0) - 1:  # no token holds one
            return text
    except TypeError:
        pass
    tokens = chain.from_iterable(each.tolist() if type(each) is np.ndarray else each for each in batch)
    return list(tokens)
