"""`w2vtui.trace`: one gradient step of any model, explained."""

import copy
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from w2vtui.errors import InputError
from w2vtui.objectives.base import objective_for
from w2vtui.runs.reader import Run
from w2vtui.tracing.trace import Trace
from w2vtui.tracing.tracer import Tracer
from w2vtui.vectors.embedding import Embedding

Text = str | os.PathLike[str] | Iterable[Any] | None
CORPUS_WORDS = 20_000_000
"""Of a longer `corpus`, this many words are used, spread evenly."""


def trace(
    source: object,
    center: object = None,
    context: object = None,
    *,
    window: int = 0,
    rate: float | None = None,
    seed: int = 0,
    corpus: Text = None,
    count: float | None = None,
) -> Trace:
    """Explain the step that training would take on two words, or without them on a real window of the corpus.

    `source` is a model (ours or gensim's), an Embedding, or the path of a run or a saved model. It is never changed.
    `context` may be a list, a whole window: `center` predicts each of its words, or in CBOW they predict `center`.
    The other arguments are those of `tracer`.
    """
    if (center is None) != (context is None):
        raise InputError("Give both a centre word and a context word, or neither for a real window of the corpus.")
    embedding = embedding_of(source, corpus)  # a trace keeps the rows that it reads, so it needs no copy
    stepper = Tracer(embedding, rate, seed, _counter(source, embedding, count))
    if center is None:
        return stepper.window(window)
    if isinstance(context, list | tuple) and str(context) not in embedding.index:  # a key may be a tuple
        return stepper.pair(str(center), list(map(str, context)))
    return stepper.pair(str(center), str(context))


def tracer(
    source: object, *, rate: float | None = None, seed: int = 0, corpus: Text = None, count: float | None = None
) -> Tracer:
    """A private copy of the source, to step by hand.

    `rate` is the model's alpha unless given, and `seed` decides the negatives. A model keeps no text, so real windows
    need `corpus`: sentences, or a file's path. A saved GloVe needs that or `count`, the pair's co-occurrence count.
    """
    embedding = embedding_of(source, corpus)
    if not isinstance(source, str | os.PathLike):  # what is read from a file never changes
        embedding = copy.deepcopy(embedding, {id(embedding.words): list(embedding.words)})
    return Tracer(embedding, rate, seed, _counter(source, embedding, count))


def embedding_of(source: object, corpus: Text = None) -> Embedding:
    """What the functions of `w2vtui.analysis` take, from a model, a run or a file, with `corpus` as its text."""
    source = source.path if isinstance(source, Run) else source
    if isinstance(source, str | os.PathLike):
        from w2vtui.runs.sources import open_source

        embedding = open_source(os.fspath(source))
    elif isinstance(source, Embedding):
        embedding = source
    else:
        from w2vtui.vectors.adapters import adapter

        if not len((found := adapter(source)).wv.vectors):
            raise InputError("The model has no vocabulary yet: call build_vocab first.")
        embedding = found.embedding()
    return embedding if corpus is None else replace(embedding, text=_text(corpus, embedding), gaps=None)


def _text(corpus: Text, embedding: Embedding) -> np.ndarray:
    from w2vtui.corpus.encoded import spread_sample
    from w2vtui.corpus.reading import read_corpus
    from w2vtui.corpus.sentences import UNKNOWN
    from w2vtui.models.inputs import Reader

    if isinstance(corpus, str | os.PathLike):
        read = read_corpus(os.fspath(corpus), tokens=embedding.tokens)
    else:
        read = Reader().store(corpus, None).corpus
    if embedding.phrases:
        read = embedding.phrases.join(read)
    lookup = np.array([embedding.index.get(str(token), UNKNOWN) for token in read.tokens], np.int32)
    return spread_sample(read.ids, CORPUS_WORDS, lookup)


def _counter(source: object, embedding: Embedding, count: float | None) -> Callable[[int, int], float] | None:
    """Where GloVe's X comes from, if not from the text."""
    needs_counts = embedding.settings is not None and objective_for(embedding.settings).needs_counts
    if count is not None:
        if not needs_counts or not 0 <= count < np.inf:
            raise InputError("count is GloVe's co-occurrence count for the pair: a number of zero or more.")
        return lambda word, other: count
    if needs_counts and (counts := getattr(source, "cooccurrences", None)) is not None:
        matrix = counts.matrix()
        return lambda word, other: float(matrix[word, other])
    if needs_counts and embedding.text is None:
        raise InputError("A saved GloVe has no counts. Open its run, or give the corpus or the pair's count.")
    return None
