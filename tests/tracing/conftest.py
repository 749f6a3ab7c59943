"""Small models of every kind, with random weights, so that no term of a gradient is zero."""

from dataclasses import replace

import numpy as np
import pytest

import w2vtui
from w2vtui.corpus.samples import find
from w2vtui.models.tracing import embedding_of
from w2vtui.vectors.tables import Tables

SENTENCES = [line.split() for line in find("topics").text().splitlines()]
MODELS = {
    "sgns": ("Word2Vec", {"sg": 1}),
    "sgns-many-negatives": ("Word2Vec", {"sg": 1, "negative": 15}),
    "hs": ("Word2Vec", {"sg": 1, "hs": 1, "negative": 0}),
    "hs-and-negatives": ("Word2Vec", {"sg": 1, "hs": 1}),
    "cbow": ("Word2Vec", {"sg": 0}),
    "cbow-sum-hs": ("Word2Vec", {"sg": 0, "cbow_mean": 0, "hs": 1}),
    "fasttext": ("FastText", {"sg": 1, "bucket": 97}),
    "fasttext-cbow": ("FastText", {"sg": 0, "bucket": 97, "hs": 1}),
    "glove": ("GloVe", {}),
    "softmax-pairs": ("SoftmaxSkipGram", {"method": "pairs"}),
    "softmax-counts": ("SoftmaxSkipGram", {}),
}
WEIGHTS = ("centre", "context", "nodes", "whole_words", "ngrams", "centre_bias", "context_bias")


@pytest.fixture
def sentences():
    return SENTENCES


@pytest.fixture(params=MODELS)
def kind(request):
    return request.param


@pytest.fixture
def make_model():
    def make(kind, *, trained=False, **settings):
        name, own = MODELS[kind]
        model = getattr(w2vtui, name)(
            **{"vector_size": 8, "window": 3, "min_count": 1, "sample": 0, "workers": 1} | own | settings
        )
        model.build_vocab(SENTENCES)
        if trained:
            model.train(SENTENCES, total_examples=len(SENTENCES), epochs=model.epochs)
            return model
        random = np.random.default_rng(0)
        for name, table in embedding_of(model).tables.items():
            if name in WEIGHTS:
                table[...] = random.normal(0, 0.5, table.shape)
            elif name.endswith("sums"):
                table[...] = random.uniform(1, 4, table.shape)
        return model

    return make


@pytest.fixture
def copy_of():
    """A model's embedding, with the corpus, and with its own float64 tables."""

    def copy(model):
        embedding = embedding_of(model, SENTENCES)
        tables = {
            name: table.astype(np.float64) if table.dtype.kind == "f" else table
            for name, table in embedding.tables.items()
        }
        return replace(embedding, tables=Tables(**tables))

    return copy
