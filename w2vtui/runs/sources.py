"""Opening a SOURCE: a run, a gensim model or a vector file."""

import os
import time
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from w2vtui.errors import InputError, notify
from w2vtui.runs import folder
from w2vtui.runs.home import lookup_run
from w2vtui.runs.phrases import read_phrases
from w2vtui.runs.reader import Run
from w2vtui.text import visible
from w2vtui.vectors.embedding import Embedding

if TYPE_CHECKING:
    from gensim.models import KeyedVectors

DOCUMENTS = "documents:"
FRESH_TIMEOUT = 3.0
"""Seconds that a live run is given to publish newer vectors."""
FIRST_TIMEOUT = 30.0
"""The same, if it is training and has published none."""


def open_source(source: str | os.PathLike[str]) -> Embedding:
    """The vectors, with all else that the source holds. A live run gives them as they stand."""
    if (model := documents_source(source)) is None:
        return _mention_untrained(_open(source), source)
    if (documents := _open(model).documents) is None or not len(documents.words):
        raise InputError(f"{visible(model)} has no documents' vectors. Only a Doc2Vec model or its run has them.")
    return documents


def documents_source(source: str | os.PathLike[str]) -> str | None:
    """For `documents:SOURCE`, that SOURCE. A file of the whole name comes first."""
    named = isinstance(source, str) and source.startswith(DOCUMENTS) and not os.path.lexists(source)
    return str(source).removeprefix(DOCUMENTS) if named else None


def _open(source: str | os.PathLike[str]) -> Embedding:
    if path := lookup_run(source):
        return replace(_embedding_of(Run(path)), phrases=read_phrases(path))
    from w2vtui.vectors.reading import read_embedding

    return read_embedding(source)


def load_vectors(source: str | os.PathLike[str]) -> "KeyedVectors":
    """Stock gensim KeyedVectors from a run, a gensim file, word2vec or GloVe text, word2vec or fastText binary."""
    from w2vtui.vectors.reading import read_keyed_vectors
    from w2vtui.vectors.to_gensim import keyed_vectors

    if documents_source(source) is not None:
        documents = open_source(source)
        return keyed_vectors(replace(documents, vectors=np.array(documents.vectors)))
    if not (path := lookup_run(source)):
        return read_keyed_vectors(source)
    run = Run(path)
    if run.has_result:
        _mention_state(run, run.status.progress)
        return read_keyed_vectors(path / folder.VECTORS)
    embedding = _mention_untrained(_embedding_of(run), source)
    if embedding.tables.ngram_buckets is not None:
        notify(f"The run {run.name} has not saved its n-grams, so these vectors are only those of its vocabulary.")
    return keyed_vectors(replace(embedding, vectors=np.array(embedding.vectors)))


def _embedding_of(run: Run) -> Embedding:
    began, snapshot, damage = time.monotonic(), None, None
    try:
        stale = snapshot = run.snapshot()
        while snapshot is stale and not (snapshot and snapshot.age < FRESH_TIMEOUT):
            status = run.refresh(watching=True)
            timeout = (
                FRESH_TIMEOUT if stale or status.state not in ("training", "compiling", "saving") else FIRST_TIMEOUT
            )
            snapshot = run.snapshot()
            if not status.live or (status.state == "paused" and stale) or time.monotonic() - began > timeout:
                break
            time.sleep(0.05)
    except InputError as error:
        damage = error
    if run.has_result and (snapshot is None or snapshot.words < run.status.words):
        from w2vtui.vectors.reading import read_embedding

        _mention_state(run, run.status.progress)
        return replace(read_embedding(run.path / folder.VECTORS), tokens=run.source.tokens)
    if snapshot is None:
        why = run.status.error or ("Try again when it is training." if run.status.live else "")
        if run.status.checkpointed and not run.status.live:
            why += f" To get those of its checkpoint, carry on with: {folder.how_to_resume(run.path)}"
        raise damage or InputError(f"The run {run.name} has no vectors: its state is {run.status.state}. {why}".strip())
    _mention_state(run, snapshot.progress)
    return snapshot.embedding


def _mention_untrained(embedding: Embedding, source: str | os.PathLike[str]) -> Embedding:
    if embedding.settings and (why := embedding.settings.untrained_words):
        notify(f"{why} For the documents' vectors, open {DOCUMENTS}{visible(source)}")
    return embedding


def _mention_state(run: Run, progress: float) -> None:
    if run.status.state != "finished":
        message = f"The run {run.name} has not finished ({run.status.state}): these are its vectors at {progress:.0%}."
        notify(f"{message} {run.status.error}".strip())
