"""The window kernel against a plain NumPy twin, and the twin against finite differences."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from single_steps import window_step
from window_twin import WORDS, assert_same_tables, terms, twin, untrained, window_twin, windows_of

from w2vtui import FastText, Word2Vec
from w2vtui.models.window.trainer import WindowTrainer
from w2vtui_kernels.window.plan import plan_chunk
from w2vtui_kernels.window.tile_shape import pull_limits


def test_the_twin_passes_finite_differences():
    rng = np.random.default_rng(0)
    u, v, counts = rng.normal(size=(3, 4)), rng.normal(size=(6, 4)), (rng.random((3, 6)), 1 + rng.random((3, 6)))
    gradient = terms(u, v, *counts)[1]
    a, b = rng.normal(size=u.shape) * 1e-6, rng.normal(size=v.shape) * 1e-6
    change = terms(u + a, v + b, *counts)[0] - terms(u - a, v - b, *counts)[0]
    assert change / 2 == pytest.approx((gradient @ v * a).sum() + (gradient.T @ u * b).sum(), rel=1e-6)


@pytest.mark.parametrize("size", [2, 20, 100, 300])
@given(
    kind=st.sampled_from([Word2Vec, FastText]),
    mode=st.sampled_from([{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}]),
    outputs=st.sampled_from([(0, 1), (0, 5), (0, 13), (1, 0), (1, 5)]),
    rate=st.sampled_from([0.025, 0.1]),
    seed=st.integers(0, 1000),
)
def test_one_step_equals_the_twin(size, kind, mode, outputs, rate, seed):
    rng = np.random.default_rng(seed)
    ours = untrained(kind, seed, vector_size=size, window=12, hs=outputs[0], negative=outputs[1], **mode)
    theirs = copy.deepcopy(ours)
    window = rng.permutation(len(WORDS))[: rng.integers(2, 13)].tolist()
    middle, negatives = int(rng.integers(len(window))), rng.permutation(len(WORDS))[: outputs[1]].tolist()
    tally = window_step(WindowTrainer(ours), window, middle, negatives, rate)
    assert tally.loss == pytest.approx(window_twin(theirs, window, middle, negatives, rate), rel=1e-4, abs=1e-4)
    assert tally.pairs == (len(window) - 1 if mode["sg"] else 1)
    assert_same_tables(ours, theirs)


@pytest.mark.parametrize("negatives", [[7, 7, 7, 8, 8], [2, 2, 9, 2, 9]])
def test_a_negative_drawn_twice_counts_twice_and_the_target_is_left_out(negatives):
    ours = untrained(Word2Vec, 1, vector_size=20, sg=1)
    theirs = copy.deepcopy(ours)
    tally = window_step(WindowTrainer(ours), [0, 1, 2, 3], 2, negatives, 0.025)
    assert tally.loss == pytest.approx(window_twin(theirs, [0, 1, 2, 3], 2, negatives, 0.025), rel=1e-5)
    assert_same_tables(ours, theirs)


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}], ids=["sg", "mean", "sum"])
@pytest.mark.parametrize(("hs", "negative"), [(0, 5), (1, 0), (1, 3)])
@pytest.mark.parametrize(("size", "window"), [(20, 4), (300, 40)])
def test_a_chunk_equals_the_twin_tile_by_tile(kind, mode, hs, negative, size, window):
    """Few words, so that they repeat inside tiles, and short sentences among long ones."""
    ours = untrained(kind, 2, vector_size=size, hs=hs, negative=negative, window=window, sample=0, **mode)
    theirs, trainer, rng = copy.deepcopy(ours), WindowTrainer(ours), np.random.default_rng(3)
    ids = rng.integers(len(WORDS), size=220).astype(np.int32)
    ids[[20, 50, 52, 55, 60, 150]] = -1
    ids.flags.writeable = False
    trainer.bind()
    lookup, seed, shape = np.arange(len(WORDS), dtype=np.int32), np.uint64(5), trainer.shape
    tally = trainer.train(ids, lookup, seed, (40, 190), (0.01, 0.005))

    pool = shape.sets * shape.draws
    plan, noise, *_ = plan_chunk(
        ids, (40, 190), lookup, trainer.keep, window, True, trainer.noise, shape.positions, pool, seed
    )
    windows = windows_of(plan)
    loss = 0
    for tile, start in enumerate(range(plan.first, plan.last, shape.positions)):
        drawn = noise[tile * pool :][:pool].reshape(shape.sets, shape.draws).tolist()
        rate = 0.01 - 0.005 * (start - plan.first) / (plan.last - plan.first)
        positions = range(start, min(start + shape.positions, plan.last))
        loss += twin(theirs, plan.words.tolist(), windows, positions, drawn, rate)
    assert tally.loss == pytest.approx(loss, rel=1e-4)
    assert_same_tables(ours, theirs, tolerance=2e-4)


def test_a_row_that_many_terms_pull_is_held_to_its_limit():
    model = untrained(Word2Vec, 0, vector_size=2, sg=1, negative=1, window=12)
    model.wv.vectors[:], model.syn1neg[:] = (1, 0), 0
    window_step(WindowTrainer(model), list(range(25)), 12, [12], 0.1)
    assert model.syn1neg[12] == pytest.approx([pull_limits(0.1)[0], 0])  # and not 24 * 0.1 / 2


def test_the_loss_is_not_clipped():
    model = untrained(Word2Vec, 0, vector_size=2, sg=1, negative=1)
    model.wv.vectors[0], model.syn1neg[1], model.syn1neg[2] = (30, 0), (-10, 0), (5, 0)
    assert window_step(WindowTrainer(model), [0, 1], 1, [2], 0.025).loss == pytest.approx(300 + 150)


def test_zero_context_vectors_cost_log_2_for_each_term_kept():
    model = untrained(Word2Vec, 0, vector_size=20, sg=1)
    model.syn1neg[:] = 0
    assert window_step(WindowTrainer(model), [0, 1], 1, [1, 2, 3, 3, 4], 0.025).loss == pytest.approx(5 * np.log(2))


def test_a_record_holds_what_the_step_did():
    model = untrained(Word2Vec, 4, vector_size=20, sg=1)
    trainer = WindowTrainer(model)
    trainer.watched = (np.arange(len(model.wv)) == 3).astype(np.uint8)
    window_step(trainer, [5, 6], 0, [7, 8, 9, 10, 11], 0.025)
    assert not trainer.records
    u, v = model.wv.vectors.astype(float), model.syn1neg.astype(float)
    window_step(trainer, [3, 4], 1, [7, 8, 9, 10, 11], 0.025)
    (record,), outputs = trainer.records[0], [4, 7, 8, 9, 10, 11]
    loss, gradient = terms(u[3:4], v[outputs], np.array([1, 0, 0, 0, 0, 0]), 1)
    du, dv = gradient @ v[outputs], gradient.T @ u[3:4]
    assert (record["centre"], record["context"], record["outputs"][: record["terms"]].tolist()) == (3, 4, outputs)
    assert record["scores"][:6] == pytest.approx(v[outputs] @ u[3], abs=1e-5)
    found = record["loss"], record["centre_gradient"], record["context_gradient"]
    assert found == pytest.approx((loss, np.linalg.norm(du), np.linalg.norm(dv[0])), rel=1e-3)


def test_a_processor_without_wide_vectors_gives_the_same_steps():
    chosen = f"{__file__}::test_one_step_equals_the_twin[100]"
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", chosen], env=os.environ | plain, capture_output=True, text=True
    )
    assert "1 passed" in run.stdout, run.stdout
