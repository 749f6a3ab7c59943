"""Small corpora and models, and a way to act at a chosen place in training."""

from concurrent.futures import wait
from functools import partial

import gensim.models
import numpy as np
import pytest

import w2vtui
from w2vtui.monitor import observer, stock
from w2vtui.training import loop

SMALL = {"vector_size": 8, "min_count": 1, "workers": 1, "epochs": 4, "sample": 0, "window": 3, "seed": 3}
NGRAMS = {"bucket": 3000}
MODELS = {
    "sgns": partial(w2vtui.Word2Vec, sg=1),
    "cbow": partial(w2vtui.Word2Vec, hs=1, negative=0),
    "fasttext": partial(w2vtui.FastText, sg=1, **NGRAMS),
    "glove": w2vtui.GloVe,
    "softmax": w2vtui.SoftmaxSkipGram,
    "stock sgns": partial(gensim.models.Word2Vec, sg=1, batch_words=500),
    "stock cbow": partial(gensim.models.Word2Vec, hs=1, negative=0, batch_words=500),
    "stock fasttext": partial(gensim.models.FastText, sg=1, batch_words=500, **NGRAMS),
}


def topic_sentences(count, seed=0, words_per_topic=15):
    """Each sentence draws its ten words from one of four topics."""
    random = np.random.default_rng(seed)
    topics = ["oak", "tin", "cod", "jam"]
    return [[f"{topics[n % 4]}{word}" for word in random.integers(words_per_topic, size=10)] for n in range(count)]


@pytest.fixture
def make_sentences():
    return topic_sentences


@pytest.fixture(scope="session")
def sentences():
    return topic_sentences(800)


@pytest.fixture(params=MODELS)
def kind(request):
    return request.param


@pytest.fixture
def train(sentences):
    def train(kind, *callbacks, **settings):
        corpus = {} if "corpus_file" in settings else {"sentences": sentences}
        return MODELS[kind](**SMALL | corpus | settings, callbacks=list(callbacks))

    return train


@pytest.fixture
def at(monkeypatch):
    """`at(monitor, progress, act)` calls `act(training)` once, at the first report that has got so far."""
    monkeypatch.setattr(loop, "REPORT_EVERY", 0)
    monkeypatch.setattr(stock, "REPORT_EVERY", 0.0005)
    monkeypatch.setattr(observer, "wait", lambda looks, _: wait(looks))

    def at(monitor, progress, act):
        report, pending = monitor.on_chunk, [act]

        def on_chunk(training):
            if pending and training.progress >= progress:
                pending.pop()(training)
            report(training)

        monitor.on_chunk = on_chunk
        return monitor

    return at
