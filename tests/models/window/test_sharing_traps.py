"""A window shares its outputs. On few items, wide windows and high rates that must do no harm."""

import gensim.models
import numpy as np
import pytest

import w2vtui


def baskets(items, length, words):
    """Lines of items that mostly come from one of eight groups. Names share most of their n-grams."""
    rng = np.random.default_rng(0)
    lines = []
    for _ in range(words // length):
        chosen = rng.integers(8) + 8 * rng.integers(items // 8, size=length)
        chosen = np.where(rng.random(length) < 0.3, rng.integers(items, size=length), chosen)
        lines.append([f"product-{item}" for item in chosen])
    return lines


def purity(wv):
    """The share of each item's four nearest that are in its group."""
    groups = np.array([int(word.split("-")[1]) % 8 for word in wv.index_to_key])
    similarity = wv.get_normed_vectors() @ wv.get_normed_vectors().T
    np.fill_diagonal(similarity, -2)
    return (groups[np.argsort(-similarity)[:, :4]] == groups[:, None]).mean()


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("Word2Vec", {"sg": 1}),
        ("Word2Vec", {"sg": 0}),
        ("Word2Vec", {"sg": 1, "hs": 1, "negative": 0}),
        ("FastText", {"sg": 1, "bucket": 20_000}),
    ],
    ids=["sgns", "cbow", "hs", "fasttext"],
)
@pytest.mark.parametrize(("items", "window", "alpha"), [(40, 5, 0.025), (40, 60, 0.25), (400, 30, 0.1)])
def test_as_good_as_gensim(name, mode, items, window, alpha):
    lines = baskets(items, 100, 24_000)
    settings = {"vector_size": 20, "window": window, "alpha": alpha, "sample": 0, "epochs": 2, "workers": 1, **mode}
    ours, theirs = (getattr(package, name)(lines, **settings).wv for package in (w2vtui, gensim.models))
    assert purity(ours) >= purity(theirs) - 0.03


@pytest.mark.parametrize("workers", [1, 16])
@pytest.mark.parametrize("sg", [0, 1])
def test_ids_that_share_their_ngrams_do_not_diverge(sg, workers):
    """gensim's own CBOW crashes on this."""
    settings = {"vector_size": 20, "window": 60, "alpha": 0.25, "sample": 0, "epochs": 3, "bucket": 20_000}
    assert purity(w2vtui.FastText(baskets(400, 100, 24_000), sg=sg, workers=workers, **settings).wv) > 0.9


def test_the_rate_falls_smoothly_on_a_corpus_smaller_than_a_chunk():
    class Rates:
        def on_start(self, training):
            self.records = training.job.records
            training.job.watch([0], len(training.model.wv))

    rates, lines = Rates(), [["a", *"bcdefghij" * 11]] * 8
    w2vtui.Word2Vec(
        lines, sg=1, vector_size=8, window=1, sample=0, epochs=1, sorted_vocab=0, workers=1, callbacks=[rates]
    )
    seen = np.concatenate(rates.records)["rate"]
    assert seen[::2] == pytest.approx(0.025 - 0.0249 * np.arange(len(seen) // 2) / 8, abs=1e-4)
