"""A traced step is the kernel's step, and its exact gradient is the loss's."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from single_steps import glove_step, softmax_step, window_step
from support import settings_for

import w2vtui
from w2vtui.models.tracing import embedding_of
from w2vtui.models.window.trainer import WindowTrainer
from w2vtui.objectives.base import Example, objective_for
from w2vtui.objectives.forward import forward
from w2vtui.objectives.weights import Weights
from w2vtui.tracing.trace import trace_example
from w2vtui.tracing.tracer import Tracer
from w2vtui.vectors.embedding import Embedding
from w2vtui.vectors.tables import Tables
from w2vtui_kernels.window.plan import Windows

WINDOW_MODELS = [
    "sgns",
    "sgns-many-negatives",
    "hs",
    "hs-and-negatives",
    "cbow",
    "cbow-sum-hs",
    "fasttext",
    "fasttext-cbow",
]
WORD = st.integers(0, 7)  # few words, so that inputs, negatives and the middle word often coincide


def window_example(centre, contexts, negatives, cbow):
    """`negatives` has a list for each pair."""
    if cbow:
        return Example(tuple(contexts), centre, tuple(negatives[0]))
    first, *further = (Example((centre,), word, tuple(noise)) for word, noise in zip(contexts, negatives, strict=False))
    return replace(first, further=tuple(further))


def centre_step(trainer, words, middle, noise, rate):
    """Train a skip-gram tile in which only words[middle] is an input, and predicts all of the others."""
    count = len(words)
    trainer.bind()
    begins, ends, reaches = (np.full(count, value, np.int32) for value in (middle, middle + 1, trainer.window))
    begins[0], ends[-1], reaches[[0, -1]] = 0, count, 0  # the tile's ends, which take no part
    trainer.shape = trainer.shape._replace(positions=count, draws=len(noise), sets=1)
    windows = Windows(np.array(words, np.int32), begins, ends, reaches, 0, count)
    return trainer.run(windows, np.array(2 * noise, np.int32), count, (rate, rate))[0]


def assert_step_is_the_kernels(model, embedding, centre, contexts, negatives, rate, shared=False):
    """With `shared`, every pair has the same negatives, and the kernel is given them once."""
    traced = trace_example(embedding, window_example(centre, contexts, negatives, not model.sg), rate)
    half, trainer = len(contexts) // 2, WindowTrainer(model)
    words = [*contexts[:half], centre, *contexts[half:]]
    if model.sg:
        noise = [word for drawn in negatives[: 1 if shared else len(contexts)] for word in drawn]
        loss = centre_step(trainer, [18, *words, 18], half + 1, noise, rate)
    else:
        loss = window_step(trainer, words, half, negatives[0], rate).loss
    after = embedding_of(model).tables
    moved = [name for name in ("centre", "whole_words", "ngrams", "context", "nodes") if name in after]
    moved = moved[1:] if "ngrams" in after else moved
    assert sorted(traced.update) == sorted(moved)
    for name in moved:
        np.testing.assert_allclose(traced.stepped.rows(name, None), after[name], atol=2e-5, rtol=1e-4, err_msg=name)
    assert traced.loss == pytest.approx(loss, rel=1e-4)
    return traced


@pytest.mark.parametrize("name", WINDOW_MODELS)
@given(
    st.lists(WORD, min_size=1, max_size=6),
    WORD,
    st.lists(WORD, min_size=15, max_size=15),
    st.sampled_from([0.025, 0.1, 0.125, 0.3]),
)
def test_a_window_moves_the_rows_as_the_kernel_does(make_model, copy_of, name, contexts, centre, noise, rate):
    model = make_model(name)
    if model.sg and len(contexts) > 1:  # a tile spreads a draw over all pairs, so here none is a context word
        noise = [word + 8 for word in noise]
    negatives = [np.roll(noise, pair)[: model.negative].tolist() for pair in range(len(contexts))]
    traced = assert_step_is_the_kernels(model, copy_of(model), centre, contexts, negatives, rate)
    assert max(abs(move.amounts).max() for move in traced.update.values()) > 1e-4


def test_a_context_word_that_is_drawn_counts_against_the_other_pairs_only(make_model, copy_of):
    model = make_model("sgns")
    traced = assert_step_is_the_kernels(model, copy_of(model), 0, [1, 2, 3], [[2, 9, 0, 9, 7]] * 3, 0.01, shared=True)
    assert len(traced.terms) == 3 * 6 - 1


@pytest.mark.parametrize("name", ["sgns", "cbow", "fasttext", "fasttext-cbow"])
def test_locked_rows_move_as_little_as_in_the_kernel(make_model, copy_of, name):
    model, locks = make_model(name), np.array([0, 1, 0.5], np.float32)
    for attribute in ("vectors_vocab_lockf", "vectors_ngrams_lockf") if "fast" in name else ("vectors_lockf",):
        setattr(model.wv, attribute, locks)
    traced = assert_step_is_the_kernels(model, copy_of(model), 0, [0, 1, 2, 1], [[6, 7, 8, 9, 10]] * 4, 0.1)
    assert not traced.update["whole_words" if "fast" in name else "centre"].amounts[0].any()


@pytest.mark.parametrize("count", [0.5, 7.0, 300.0])
def test_a_glove_cell_moves_as_in_the_kernel(make_model, copy_of, count):
    embedding = copy_of(model := make_model("glove"))
    rows = {name: 2 if name.startswith("centre") else 5 for name in embedding.tables}
    traced = trace_example(embedding, Example((2,), 5, count=count), 0.05)
    before = {name: embedding.tables[name][row] for name, row in rows.items()}
    after, loss = glove_step(before, count, 0.05, model.x_max, model.power)
    assert traced.loss == pytest.approx(loss, rel=1e-4)
    assert traced.update.keys() == rows.keys()
    for name, row in rows.items():
        np.testing.assert_allclose(
            traced.stepped.rows(name, None)[row], after[name], rtol=1e-4, atol=1e-6, err_msg=name
        )


@pytest.mark.parametrize("name", ["softmax-pairs", "softmax-counts"])
def test_a_softmax_pair_moves_as_in_the_kernel(make_model, copy_of, name):
    embedding = copy_of(make_model(name))
    tables, traced = embedding.tables, trace_example(embedding, Example((2,), 5), 0.3)
    u, v, loss = softmax_step(tables["centre"][2], tables["context"], 5, 0.3, tables.get("context_bias"))
    assert traced.loss == pytest.approx(loss, rel=1e-5)
    np.testing.assert_allclose(traced.after.u[0], u, atol=1e-5)
    np.testing.assert_allclose(traced.after.v, v, atol=1e-5)


def test_the_exact_gradient_passes_finite_differences(make_model, copy_of, kind):
    embedding = copy_of(make_model(kind))
    by_pairs = kind.startswith(("glove", "softmax"))
    window = window_example(4, [1, 2, 1], [[4, 6, 6, 1, 9]] * 3, "cbow" in kind)
    example = Example((1,), 4, count=3.5) if by_pairs else window
    gradient, random = trace_example(embedding, example, 0.1).exact_gradient, np.random.default_rng(1)
    read = [name for name, table in embedding.tables.items() if table.dtype.kind == "f"]
    assert set(gradient) <= set(read) and len(gradient) >= 2
    for name in read * 3:  # also the tables and rows for which it claims to be zero
        direction, claimed = random.normal(size=embedding.tables[name].shape), 0
        if name in gradient:
            _, rows, amounts = gradient[name]
            claimed = (amounts * (direction if rows is None else direction[rows])).sum()
        ahead, behind = (
            forward(
                embedding,
                objective_for(embedding.settings),
                Weights({**embedding.tables, name: embedding.tables[name] + size * direction}),
                example,
            ).loss
            for size in (1e-6, -1e-6)
        )
        assert (ahead - behind) / 2e-6 == pytest.approx(claimed, abs=1e-6), name


def test_a_small_step_lowers_the_loss_by_expected_minus_observed(make_model, copy_of, kind):
    traced = Tracer(copy_of(make_model(kind)), rate=0.001).window(3)
    assert traced.loss_after < traced.loss
    assert sum(line.loss for line in traced.lines()) == pytest.approx(traced.loss)
    if kind != "glove":
        np.testing.assert_allclose(traced.expected - traced.observed, traced.u_gradients, atol=1e-12)


def by_hand(u, v, **settings):
    v = np.array(v, np.float64)
    centre = np.tile(np.array(u, np.float64), (len(v), 1))
    words, settings = list("abcde")[: len(v)], settings_for(**settings or {"model": "softmax", "method": "pairs"})
    return Embedding(words, centre, np.ones(len(v), int), settings, Tables(centre, v))


def test_known_softmax_values():
    traced = w2vtui.trace(by_hand([1, 0], [[2, 0], [0, 1], [-1, 0]]), "c", "a")
    np.testing.assert_allclose(traced.predictions, [[0.8438, 0.1142, 0.0420]], atol=5e-5)
    np.testing.assert_allclose(traced.u_gradients, [[-0.3544, 0.1142]], atol=5e-5)
    assert traced.loss == pytest.approx(0.1698, abs=5e-5)
    traced = w2vtui.trace(by_hand([1], [[-0.055], [0], [-0.02], [-0.03], [0.035]]), "b", "a")
    assert (traced.predictions[0, 0], traced.loss) == pytest.approx((0.1919, 1.651), abs=2e-4)


def test_zero_context_vectors_give_the_known_losses():
    assert w2vtui.trace(by_hand([1, 2], np.zeros((5, 2))), "a", "b").loss == pytest.approx(math.log(5))
    traced = w2vtui.trace(by_hand([1, 2], np.zeros((3, 2)), model="sgns", sg=1, negative=12), "a", "b")
    kept = [word for word in traced.negatives if word != "b"]
    assert len(kept) < len(traced.negatives) == 12
    assert traced.loss == pytest.approx((1 + len(kept)) * math.log(2))
    assert "'b' was also drawn as noise, and that draw is left out." in traced.notes


def test_huge_scores_are_not_clipped():
    traced = w2vtui.trace(by_hand([100.0], [[100], [-100]]), "a", "b")
    assert traced.loss == pytest.approx(20_000)
    traced = w2vtui.trace(by_hand([100.0], [[-100], [-100]], model="sgns", sg=1, negative=1), "a", "b")
    assert traced.loss == pytest.approx(10_000)
