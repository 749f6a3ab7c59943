"""`w2vtui.trace`: one gradient step of any model, explained."""

import copy
import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.tracing.trace import Trace
from w2vtui.tracing.tracer import Tracer
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.from_model import ModelView

CORPUS_WORDS = 20_000_000
"""Of a longer `corpus`, this many words are used, spread evenly."""


def trace(
    source: Any,
    center: Any = None,
    context: Any = None,
    *,
    window: int = 0,
    rate: float | None = None,
    seed: int = 0,
    corpus: Any = None,
    count: float | None = None,
) -> Trace:
    """Explain the step that training would take on two words, or without them on a real window of the corpus.

    `source` is a model (ours or gensim's), an Embedding, or the path of a run or a saved model. It is never changed.
    `context` may be a list: a whole window, whose words predict `center`. The other arguments are those of `tracer`.
    """
    if (center is None) != (context is None):
        raise InputError("Give both a centre word and a context word, or neither for a real window of the corpus.")
    embedding = embedding_of(source, corpus)  # a trace keeps the rows that it reads, so it needs no copy
    stepper = Tracer(embedding, rate, seed, _counter(source, embedding, count))
    if center is None:
        return stepper.window(window)
    several = isinstance(context, list | tuple) and str(context) not in stepper.embedding.index
    return stepper.pair(str(center), [str(word) for word in context] if several else str(context))


def tracer(
    source: Any, *, rate: float | None = None, seed: int = 0, corpus: Any = None, count: float | None = None
) -> Tracer:
    """A private copy of the source, to step by hand.

    `rate` is the model's alpha unless given, and `seed` decides the negatives. A model keeps no text, so real windows
    need `corpus`: sentences, or a file's path. A saved GloVe needs that or `count`, the pair's co-occurrence count.
    """
    embedding = embedding_of(source, corpus)
    if not isinstance(source, str | os.PathLike):  # what is read from a file never changes
        embedding = copy.deepcopy(embedding, {id(embedding.words): list(embedding.words)})
    return Tracer(embedding, rate, seed, _counter(source, embedding, count))


def embedding_of(source: Any, corpus: Any = None) -> Embedding:
    """What the functions of `w2vtui.analysis` take, from a model, a run or a file, with `corpus` as its text."""
    if isinstance(source, str | os.PathLike):
        from w2vtui.runs.sources import open_source

        embedding = open_source(os.fspath(source))
    elif isinstance(source, Embedding):
        embedding = source
    elif hasattr(getattr(source, "wv", source), "index_to_key"):
        if not len(getattr(source, "wv", source).vectors):
            raise InputError("The model has no vocabulary yet: call build_vocab first.")
        embedding = ModelView(source).embedding()
    else:
        raise TypeError(f"Expected a model, an Embedding, or the path of a run or a model, not {source!r:.80}.")
    return embedding if corpus is None else replace(embedding, text=_text(corpus, embedding))


def _text(corpus: Any, embedding: Embedding) -> np.ndarray:
    from w2vtui.corpus.encoded import spread_sample
    from w2vtui.corpus.reading import read_corpus
    from w2vtui.corpus.sentences import UNKNOWN
    from w2vtui.models.inputs import Reader

    is_path = isinstance(corpus, str | os.PathLike)
    read = read_corpus(os.fspath(corpus), tokens=embedding.tokens) if is_path else Reader().store(corpus, None).corpus
    lookup = np.array([embedding.index.get(str(token), UNKNOWN) for token in read.tokens], np.int32)
    return spread_sample(read.ids, CORPUS_WORDS, lookup)


def _counter(source: Any, embedding: Embedding, count: float | None) -> Callable[[int, int], float] | None:
    """Where GloVe's X comes from, if not from the text."""
    glove = embedding.settings is not None and embedding.settings.model == "glove"
    if count is not None:
        if not glove or not 0 <= count < np.inf:
            raise InputError("count is GloVe's co-occurrence count for the pair: a number of zero or more.")
        return lambda word, other: count
    if glove and (counts := getattr(source, "cooccurrences", None)) is not None:
        matrix = counts.matrix()
        return lambda word, other: float(matrix[word, other])
    if glove and embedding.text is None:
        raise InputError("A saved GloVe has no counts. Open its run, or give the corpus or the pair's count.")
    return None
