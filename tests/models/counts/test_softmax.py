from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from single_steps import softmax_step

from w2vtui import SoftmaxSkipGram
from w2vtui.corpus.cooccurrence import count_cooccurrences, distance_weights
from w2vtui.errors import InputError
from w2vtui.models import softmax
from w2vtui.models.counts import pairs_job
from w2vtui.models.counts.job import count_corpus
from w2vtui.models.counts.pairs_job import list_pairs
from w2vtui.models.counts.softmax_job import Stepper
from w2vtui_kernels.counts.product import STRIP, multiply_strip
from w2vtui_kernels.counts.softmax import CENTRE_DECAYS, CONTEXT_DECAYS, take_steps


def scattered(sentences, spread=0.5, **settings):
    model, rng = SoftmaxSkipGram(min_count=1, window=3, **settings), np.random.default_rng(0)
    model.build_vocab(sentences)
    for table in model._tables().values():
        table[:] = rng.normal(0, spread, table.shape)
    return model


def surprise(model):
    u, v = model.centre_vectors.astype(float), model.context_vectors.astype(float)
    return -log_softmax(u @ v.T + model.context_bias, axis=1)


def slope(function, table, direction):
    return (function(table + 1e-6 * direction) - function(table - 1e-6 * direction)) / 2e-6


@given(st.integers(1, 20), st.integers(1, 260))
def test_the_matrix_product(rows, depth):
    rng = np.random.default_rng(0)
    a, b, c = (rng.random(shape, np.float32) for shape in ((rows, depth), (depth, STRIP), (rows + 1, STRIP)))
    expected = np.vstack([a @ b, c[-1]])
    multiply_strip(a, b, c[:-1])
    assert_allclose(c, expected, rtol=1e-5)


def test_the_known_step():
    u, v = np.array([1.0, 0]), np.array([[2.0, 0], [0, 1], [-1, 0]])
    new_u, new_v, loss = softmax_step(u, v, 0, 1.0)
    assert loss == pytest.approx(0.1698, abs=1e-4)
    assert_allclose(u - new_u, [-0.3544, 0.1142], atol=1e-4)
    assert_allclose(v - new_v, np.outer([0.8438 - 1, 0.1142, 0.0420], u), atol=1e-4)


def test_the_known_five_scores():
    loss = softmax_step(np.ones(1), np.array([[-0.055], [0], [-0.02], [-0.03], [0.035]]), 0, 0.1)[2]
    assert (loss, np.exp(-loss), np.exp(loss - 0.055)) == pytest.approx((1.651, 0.1919, 4.9327), abs=2e-4)


def test_the_known_probabilities():
    model = SoftmaxSkipGram(vector_size=2, min_count=1, method="pairs", sorted_vocab=0)
    model.build_vocab([list("abc")])
    assert model.corpus_loss([list("abc")]) == pytest.approx(np.log(3))  # context vectors start at zero
    model.centre_vectors[0], model.context_vectors[:] = [1, 0], [[2, 0], [0, 1], [-1, 0]]
    assert_allclose(model.context_probabilities("a"), [0.8438, 0.1142, 0.0420], atol=1e-4)
    assert model.predict_context("a", topn=1) == [("a", pytest.approx(0.8438, abs=1e-4))]
    with pytest.raises(KeyError, match="unseen"):
        model.context_probabilities("unseen")


@pytest.mark.parametrize(("words", "size"), [(5, 2), (41, 19)])
def test_the_pair_gradient_passes_finite_differences(words, size):
    rng = np.random.default_rng(0)
    u, v, bias = rng.normal(0, 0.5, size), rng.normal(0, 0.5, (words, size)), rng.normal(size=words)
    new_u, new_v, _ = softmax_step(u, v, 3, 1.0, bias)
    for table, new, loss in (
        (u, new_u, lambda u: -log_softmax(v @ u + bias)[3]),
        (v, new_v, lambda v: -log_softmax(v @ u + bias)[3]),
    ):
        differences = [slope(loss, table, each.reshape(table.shape)) for each in np.eye(table.size)]
        assert_allclose((table - new).ravel(), differences, atol=1e-5)


@pytest.mark.parametrize(
    ("size", "spread", "words"), [(3, 0.5, 0), (15, 0.5, 0), (16, 0.5, 0), (126, 0.2, 0), (20, 4, 0), (37, 0.5, 1900)]
)
def test_the_gradient_from_counts_passes_finite_differences(groups, size, spread, words):
    """After one step, Adam's first moment is a known share of the gradient.

    A spread of 4 gives scores over 200, and the extra words give slabs of more than one band.
    """
    groups = [*groups, *([f"x{n}", f"x{n // 3}", "a1"] for n in range(words))]
    model, rng = scattered(groups, spread, vector_size=size), np.random.default_rng(1)
    counted = count_corpus(model._reader.store(groups, None).corpus, model.wv, model._settings, None)
    stepper = Stepper(model, counted, 1)
    batch, losses = stepper.batches(rng.permutation(len(model.wv)))[:1], np.zeros((1, 16))
    take_steps(*stepper.arguments(batch, np.zeros((1, 2)), losses), stepper.scratches[0])
    centres = batch[batch >= 0]
    counts = counted.counts.matrix()[centres].toarray()
    u, v = model.centre_rows.astype(float), model.context_rows.astype(float)

    def loss(u, v):
        return -(counts * log_softmax(u[centres] @ v.T, axis=1)).sum() * stepper.problem.unit

    assert losses.sum() * stepper.problem.unit == pytest.approx(loss(u, v), rel=1e-5)
    for table, moving, gradient, of in (
        (u, size, stepper.problem.centre.first / (1 - CENTRE_DECAYS[0]), lambda u: loss(u, v)),
        (v, size + 1, stepper.problem.context.first / (1 - CONTEXT_DECAYS[0]), lambda v: loss(u, v)),
    ):
        assert not gradient[:, moving:].any()
        for _ in range(4):
            direction = rng.normal(size=table.shape) * (np.arange(model._width) < moving)
            close = pytest.approx(slope(of, table, direction), abs=1e-4 * float(np.linalg.norm(gradient)))
            assert (gradient * direction).sum() == close


@pytest.mark.parametrize("weighting", ["flat", "linear", "harmonic"])
def test_the_loss_from_counts_is_the_mean_over_pairs(groups, weighting):
    model = scattered(groups, method="pairs", vector_size=20, weighting=weighting, alpha=0, epochs=1)
    losses, weights, index = surprise(model), distance_weights(weighting, 3), model.wv.key_to_index
    pairs = [
        (losses[index[centre], index[context]], weights[abs(i - j) - 1])
        for sentence in groups
        for i, centre in enumerate(sentence)
        for j, context in enumerate(sentence)
        if 0 < abs(i - j) <= 3
    ]
    model.train(groups)
    expected = pytest.approx(np.average(np.array(pairs)[:, 0], weights=np.array(pairs)[:, 1]), rel=1e-5)
    assert model.corpus_loss(groups) == expected and model.losses[0] == expected


@given(st.lists(st.integers(-1, 5), min_size=1, max_size=40), st.integers(1, 6))
def test_the_listed_pairs_add_up_to_the_counts(ids, window):
    ids, summed = np.array(ids, np.int32), np.zeros((6, 6))
    pairs = list_pairs(ids, distance_weights("linear", window))
    np.add.at(summed, (pairs["centre"], pairs["context"]), pairs["weight"])
    assert_allclose(summed, count_cooccurrences(ids, 6, window, "linear").matrix().toarray(), rtol=1e-5)


def test_the_defaults_converge_on_19_words(topics):
    jobs = []
    model = SoftmaxSkipGram(topics, callbacks=[SimpleNamespace(on_start=lambda training: jobs.append(training.job))])
    assert len(model.wv) == 19
    assert jobs[0].references == {"entropy floor": model.entropy_floor, "frequency only": model.frequency_loss}
    assert model.entropy_floor < min(model.losses) and max(model.losses) < model.frequency_loss
    assert model.losses[-1] == pytest.approx(model.entropy_floor, abs=0.002)
    assert model.perplexities[-1] == pytest.approx(np.exp(model.losses[-1]))
    counts = model.cooccurrences.matrix().toarray()[model.wv.get_index("soup")]
    assert_allclose(model.context_probabilities("soup"), counts / counts.sum(), atol=0.005)
    assert_array_equal(model.wv.vectors, model.centre_vectors + model.context_vectors)


def test_two_topics_at_rates_0_1_and_0_5(topics):
    settings = {"method": "pairs", "vector_size": 2, "window": 2, "epochs": 60}
    calm, wild = (SoftmaxSkipGram(topics, alpha=rate, min_alpha=rate, **settings) for rate in (0.1, 0.5))
    level, higher = np.array(calm.losses[30:]), np.array(wild.losses[30:])
    assert calm.entropy_floor < level.min() and level.max() < calm.frequency_loss and np.ptp(level) < 0.05
    assert higher.mean() > level.mean() + 0.25 and higher.std() > 2 * level.std()
    things = calm.wv[["bread", "soup", "cheese", "rice", "laptop", "server", "printer", "router"]]
    distances = cdist(things, things)
    assert max(distances[:4, :4].max(), distances[4:, 4:].max()) < distances[:4, 4:].min()
    assert_array_equal(calm.wv.vectors, calm.centre_vectors)
    assert SoftmaxSkipGram(topics, alpha=0.5, **settings).losses[-1] < level.mean()  # a falling rate hides it


def test_a_record_tells_the_step_that_was_taken():
    model, jobs = scattered([list("abcdefghijklmnop")], method="pairs", vector_size=5, epochs=1), []
    a, b = model.wv.get_index("a"), model.wv.get_index("b")
    losses, u, v = surprise(model)[a], model.centre_vectors[a].copy(), model.context_vectors.copy()

    def watch(training):
        training.job.pairs = training.job.pairs[:1]
        training.job.watch([a], len(training.model.wv))
        jobs.append(training.job)

    model.train([["a", "b"]], callbacks=[SimpleNamespace(on_start=watch)])
    (record,) = jobs[0].records[0]
    assert list(record["outputs"]) == [b, *(word for word in np.argsort(losses) if word != b)][:12]
    assert list(record["targets"]) == [1] + [0] * 11
    assert_allclose(record["scores"], v[record["outputs"]] @ u, rtol=1e-4)
    moves = np.linalg.norm([model.centre_vectors[a] - u, model.context_vectors[b] - v[b]], axis=1) / record["rate"]
    assert_allclose(
        [record[name] for name in ("loss", "centre_gradient", "context_gradient")], [losses[b], *moves], 1e-4
    )


def test_only_a_large_corpus_is_subsampled_by_default():
    model, counts = SoftmaxSkipGram(), np.array([50_000, 40_000])
    assert [model._sample_for(counts * times) for times in (1, 10, 1000)] == [0, 0.0011, 0.0002]
    assert SoftmaxSkipGram(method="pairs")._sample_for(counts * 1000) == 0
    assert SoftmaxSkipGram(sample=0)._sample_for(counts * 1000) == 0


def test_past_its_limits_it_names_the_cure(topics, monkeypatch):
    with pytest.raises(InputError, match=r"250,001 words.*--max-final-vocab"):
        SoftmaxSkipGram().forecast(np.full(250_001, 5))
    monkeypatch.setattr(pairs_job, "MOST_PAIRS", 100)
    with pytest.raises(InputError, match="'counts'"):
        SoftmaxSkipGram(topics, method="pairs")
    monkeypatch.setattr(softmax, "MOST_WORDS", 18)
    with pytest.raises(InputError, match="--max-final-vocab"):
        SoftmaxSkipGram(topics)
    with pytest.raises(InputError, match="counts or pairs"):
        SoftmaxSkipGram(method="sampled")
