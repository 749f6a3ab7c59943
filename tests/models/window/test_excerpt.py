"""A short call of `train` on a large vocabulary does what a long one would."""

import copy
import gc
import weakref

import numpy as np
import pytest
from gensim.models.callbacks import CallbackAny2Vec
from scipy import stats

from w2vtui import Notice, Word2Vec
from w2vtui.errors import DivergedError

WORDS = 3000
SENTENCE = ["w0", "w5", "unknown", "w2999", "w5", "w40", "w1"]


def untrained(**settings):
    model = Word2Vec(**{"vector_size": 20, "min_count": 1, "sample": 0, "workers": 1} | settings)
    model.build_vocab_from_freq({f"w{n}": 10 + 30_000 // (n + 3) for n in range(WORDS)})
    for table in model._trained_tables().values():
        table[:] = np.random.default_rng(0).normal(0, 0.3, table.shape)
    return model


def train(model, sentence=SENTENCE, **options):
    return model.train([sentence], **{"total_examples": 1, "epochs": 1} | options)


@pytest.fixture
def only_excerpts(monkeypatch):
    monkeypatch.setattr("w2vtui.models.window.job.WindowJob", None)


def changed(table, before):
    return np.flatnonzero((table != before).any(axis=1)).tolist()


@pytest.mark.parametrize("settings", [{"sg": 1}, {"sg": 0}, {"sg": 1, "sample": 0.01}])
def test_without_noise_it_gives_the_numbers_of_the_usual_path(settings, monkeypatch):
    usual = untrained(hs=1, negative=0, **settings)
    usual.wv.vectors_lockf[usual.wv.get_index("w40")] = 0.5
    short, before = copy.deepcopy(usual), usual.wv.vectors.copy()
    counts = train(usual, epochs=3, callbacks=[CallbackAny2Vec()])
    monkeypatch.setattr("w2vtui.models.window.job.WindowJob", None)
    assert train(short, epochs=3) == counts
    assert changed(short.wv.vectors, before) == changed(usual.wv.vectors, before) != []
    np.testing.assert_allclose(short.wv.vectors, usual.wv.vectors, atol=1e-6)
    np.testing.assert_allclose(short.syn1, usual.syn1, atol=1e-6)
    assert (short.losses, short.train_count) == (pytest.approx(usual.losses), usual.train_count)


def test_noise_follows_the_models_table(only_excerpts):
    model, hits = untrained(sg=0, negative=1), np.zeros(WORDS)
    model.ns_exponent = 1
    model.make_cum_table()
    for _ in range(400):
        before = model.syn1neg.copy()
        train(model, ["w2998", "w2999"])
        hits[changed(model.syn1neg, before)] += 1
    edges = [0, 10, 50, 300, 1000]
    seen = np.add.reduceat(hits[:-2], edges)
    shares = np.add.reduceat(np.diff(model.cum_table, prepend=0)[:-2], edges)
    assert seen.sum() > 300 and stats.chisquare(seen, seen.sum() * shares / shares.sum()).pvalue > 0.001


def test_each_call_sees_the_model_as_it_is(only_excerpts):
    model = untrained(sg=1)
    train(model)
    wv = model.wv
    wv.vectors_lockf[wv.get_index("w1")] = 0
    wv.add_vectors(["by hand"], np.ones((1, 20)))
    wv.fill_norms()
    before = wv.vectors.copy()
    train(model, [*SENTENCE, "by hand"])
    assert {wv.index_to_key[row] for row in changed(wv.vectors, before)} == {"w0", "w5", "w40", "w2999"}
    assert wv.norms is None

    wv.set_vecattr("w2999", "count", 10**6)
    context = model.syn1neg[wv.get_index("w2999")].copy()
    wv.sort_by_descending_frequency()
    before = wv.vectors.copy()
    train(model, ["w2999", "w1"], start_alpha=1e-4)
    assert changed(wv.vectors, before) == [0]
    np.testing.assert_allclose(model.syn1neg[0], context, atol=0.01)


@pytest.mark.parametrize("settings", [{}, {"hs": 1}])
def test_nothing_to_train_and_divergence_are_told(settings, only_excerpts):
    model = untrained(sg=1, **settings)
    with pytest.warns(Notice, match="Nothing was trained"):
        assert train(model, ["unknown", "words"]) == (0, 2)
    model.wv["w5"] = np.full(20, np.inf)
    with pytest.raises(DivergedError):
        train(model)


def test_many_short_calls_leave_the_collector_running():
    model = Word2Vec([SENTENCE] * 9, vector_size=20, sample=0, workers=1)
    cycle = CallbackAny2Vec()
    cycle.itself, alive = cycle, weakref.ref(cycle)
    del cycle
    train(model)
    gc.collect(1)
    assert alive() is None
