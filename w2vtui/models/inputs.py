"""What users pass as a corpus, checked and, where that changes nothing, read once into word ids."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence

from w2vtui.corpus.encoded import Corpus
from w2vtui.corpus.reading import read_corpus
from w2vtui.errors import InputError

# Kept beside the models and not in them, so that no save or copy carries a corpus along.
_last_read: WeakKeyDictionary[Any, tuple[object, Corpus]] = WeakKeyDictionary()


class NotSentencesError(InputError, TypeError):
    """Text or a file name stands where lists of words belong."""


def check_source(sentences: Any, corpus_file: Any) -> None:
    if (sentences is None) == (corpus_file is None):
        raise TypeError("Give either sentences (corpus_iterable) or corpus_file, and not both.")
    if sentences is None and not (isinstance(corpus_file, str | os.PathLike) and Path(corpus_file).exists()):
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


def word_lists(sentences: Iterable[Any]) -> Iterator[Any]:
    """The sentences, refusing any that is a string: its letters would be learnt as words."""
    for number, sentence in enumerate(sentences, 1):
        if isinstance(sentence, str | bytes):
            raise not_a_list(number, sentence)
        yield sentence


def not_a_list(number: int, sentence: str | bytes) -> NotSentencesError:
    return NotSentencesError(
        f"Sentence {number} is the string {sentence!r:.60}, not a list of words. "
        "Split each one first, such as [line.split() for line in lines]."
    )


def read_once(model: Any, sentences: Any, corpus_file: Any) -> Corpus | Iterable[Any]:
    """A file, a list or a one-shot iterator as a Corpus, which the model's next calls reuse until the source changes.

    Any other iterable comes back as it is.
    """
    if _is_plain_file(sentences):
        sentences, corpus_file = None, sentences.source
    if sentences is None:
        key: object = _stamp(Path(corpus_file))
    elif is_list(sentences):
        key = hash(tuple(map(hash, map(tuple, sentences))))
    elif isinstance(sentences, Iterator):
        key = sentences
    else:
        return sentences
    known, corpus = _last_read.get(model, (None, None))
    if corpus is None or key != known:
        corpus = as_corpus(sentences, corpus_file, model.workers)
        if corpus.words:  # a spent iterator must not push out what it once gave
            _last_read[model] = key, corpus
    return corpus


def is_list(sentences: Any) -> bool:
    """Whether going through these sentences has no effect of its own."""
    return type(sentences) in (list, tuple) and set(map(type, sentences)) <= {list, tuple, np.ndarray}


def as_corpus(sentences: Any, corpus_file: Any, workers: int = 1) -> Corpus:
    """Check either argument and read it, now."""
    check_source(sentences, corpus_file)
    if isinstance(sentences, Corpus):
        return sentences
    if sentences is None or _is_plain_file(sentences):
        return read_corpus([Path(sentences.source if corpus_file is None else corpus_file)], workers=workers)
    refuse_text(sentences)
    return Corpus.from_sentences(word_lists(sentences))


def _is_plain_file(sentences: Any) -> bool:
    return (
        type(sentences) is LineSentence
        and (sentences.limit, sentences.max_sentence_length) == (None, MAX_WORDS_IN_BATCH)
        and isinstance(sentences.source, str | os.PathLike)
        and Path(sentences.source).is_file()
    )


def _stamp(path: Path) -> Hashable:
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    return tuple((file.resolve(), (s := file.stat()).st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file in files)
