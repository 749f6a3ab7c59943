"""A stock gensim model put together again from its tables and settings."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from gensim.models import FastText, Word2Vec

from w2vtui.errors import InputError
from w2vtui.runs.folder import VECTORS
from w2vtui.runs.home import lookup_run
from w2vtui.runs.reader import Run
from w2vtui.runs.sources import open_source
from w2vtui.specs.window import WindowSettings
from w2vtui.vectors.distributions import keep_thresholds
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.reading import read_embedding
from w2vtui.vectors.to_gensim import keyed_vectors, make_cum_table


def open_with_ngrams(source: str | os.PathLike[str]) -> Embedding:
    """As `open_source`, but with FastText's whole n-gram table if the run has saved it. A snapshot has only a part."""
    embedding, run = open_source(source), lookup_run(source)
    if run is None or embedding.tables.ngram_buckets is None or not Run(run).has_result:
        return embedding
    saved = read_embedding(run / VECTORS).tables
    tables = replace(embedding.tables, whole_words=saved.whole_words, ngrams=saved.ngrams, ngram_buckets=None)
    return replace(embedding, tables=tables)


def rebuild(embedding: Embedding, model_counts: Mapping[str, float | None]) -> Word2Vec:
    """A Word2Vec or FastText that can go on training. `model_counts` are those that gensim keeps on a model."""
    settings, tables = embedding.settings, embedding.tables
    if not (isinstance(settings, WindowSettings) and (tables.has_context or tables.has_tree)) or settings.needs_tags:
        raise InputError("This source does not hold a full gensim model. Export its vectors to a .kv file.")
    kind = FastText if tables.has_all_ngrams else Word2Vec
    accepted = inspect.signature(kind).parameters
    model = kind(**{name: value for name, value in settings.arguments().items() if name in accepted})
    model.wv = wv = keyed_vectors(embedding)
    counts = wv.expandos["count"]
    model.corpus_total_words, model.effective_min_count = int(counts.sum()), model.min_count
    vars(model).update(model_counts)
    wv.expandos["sample_int"] = keep_thresholds(counts, model.sample)
    locks = {"vectors_vocab_lockf": "locks", "vectors_ngrams_lockf": "ngram_locks"}
    for name, table in (locks if kind is FastText else {"vectors_lockf": "locks"}).items():
        setattr(wv, name, np.array(tables.get(table, [1]), np.float32))
    if model.negative:
        model.syn1neg = np.array(tables.context)
        make_cum_table(model)
    if model.hs:
        model.syn1 = np.array(tables.nodes)
        for name, table, dtype in (("point", "path_nodes", np.uint32), ("code", "path_codes", np.uint8)):
            paths = np.split(np.array(tables[table], dtype), tables.path_starts[1:-1])
            wv.expandos[name] = np.fromiter(paths, object)
    return model
