"""The window kernel against a plain NumPy twin, and the twin against finite differences."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit
from single_steps import window_step

from w2vtui import FastText, Word2Vec
from w2vtui.models.window.trainer import WindowTrainer
from w2vtui_kernels.window.plan import plan_windows

WORDS = [a + b for a in ("oak", "elm", "fir", "ash", "yew") for b in ("", "s", "en", "wood", "grove")]


def block(u, v, labels):
    """The loss of every input against every output, and its gradients. A label is 1 or -1."""
    z = u @ v.T * labels
    errors = -expit(-z) * labels
    return -log_expit(z).sum(), errors @ v, errors.T @ u


def twin(model, window, middle, negatives, rate):
    """One window, straight on the model's arrays."""
    wv, word, others = model.wv, window[middle], window[:middle] + window[middle + 1 :]
    whole = getattr(wv, "vectors_vocab", wv.vectors)
    units = [
        [whole[w], *(wv.vectors_ngrams[b] for b in wv.buckets_word[w])] if wv.vectors is not whole else [whole[w]]
        for w in others
    ]
    if not model.sg:
        units = [[row for rows in units for row in rows]]
    summed = not model.sg and not model.cbow_mean
    u = np.array([np.sum(rows, 0) if summed else np.mean(rows, 0) for rows in units], float)
    start, terms, loss = u.copy(), [], 0
    if model.hs:
        path = zip(wv.get_vecattr(word, "point"), wv.get_vecattr(word, "code"), strict=True)
        terms += [(model.syn1[node], 1 - 2 * int(code)) for node, code in path]
    if model.negative:
        terms += [(model.syn1neg[word], 1)] + [(model.syn1neg[n], -1) for n in negatives if n != word]
    group = max(1, int((0.1 if model.hs or len(u) * rate > 0.75 else 0.25) / rate))
    for i in range(0, len(u), group):
        for j in range(0, len(terms), 6):
            rows, labels = zip(*terms[j : j + 6], strict=True)
            part, du, dv = block(u[i : i + group], np.array(rows, float), np.array(labels))
            loss += part
            u[i : i + group] -= rate * du
            for row, gradient in zip(rows, dv, strict=True):
                row -= rate * gradient
    for rows, change in zip(units, u - start, strict=True):
        for row in rows:
            row += change / len(rows) if summed else change
    return loss


def untrained(kind, seed, **settings):
    model = kind(min_count=1, workers=1, **settings, **({"bucket": 200} if kind is FastText else {}))
    model.build_vocab_from_freq({word: 100 // rank + 1 for rank, word in enumerate(WORDS, 1)})
    for table in WindowTrainer(model).tables.values():
        table[:] = np.random.default_rng([seed, len(table), model.hs]).normal(0, model.vector_size**-0.25, table.shape)
    return model


def assert_same_tables(ours, theirs, tolerance=2e-5):
    for name, table in WindowTrainer(ours).tables.items():
        np.testing.assert_allclose(table, WindowTrainer(theirs).tables[name], atol=tolerance, err_msg=name)


def test_the_twin_passes_finite_differences():
    rng = np.random.default_rng(0)
    u, v, labels = rng.normal(size=(3, 4)), rng.normal(size=(6, 4)), np.array([1, -1, -1, 1, -1, -1])
    _, du, dv = block(u, v, labels)
    a, b = rng.normal(size=u.shape) * 1e-6, rng.normal(size=v.shape) * 1e-6
    change = block(u + a, v + b, labels)[0] - block(u - a, v - b, labels)[0]
    assert change / 2 == pytest.approx((du * a).sum() + (dv * b).sum(), rel=1e-6)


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
    assert tally.loss == pytest.approx(twin(theirs, window, middle, negatives, rate), rel=1e-4, abs=1e-4)
    assert tally.pairs == (len(window) - 1 if mode["sg"] else 1)
    assert_same_tables(ours, theirs)


@pytest.mark.parametrize("negatives", [[7, 7, 7, 8, 8], [2, 2, 9, 2, 9]])
def test_a_negative_drawn_twice_counts_twice_and_the_target_is_left_out(negatives):
    ours = untrained(Word2Vec, 1, vector_size=20, sg=1)
    theirs = copy.deepcopy(ours)
    tally = window_step(WindowTrainer(ours), [0, 1, 2, 3], 2, negatives, 0.025)
    assert tally.loss == pytest.approx(twin(theirs, [0, 1, 2, 3], 2, negatives, 0.025), rel=1e-5)
    assert_same_tables(ours, theirs)


@pytest.mark.parametrize("sg", [0, 1])
def test_a_chunk_equals_its_windows_one_by_one(sg):
    """Few words, so that they repeat inside windows, and short sentences among long ones."""
    ours = untrained(Word2Vec, 2, vector_size=20, sg=sg, hs=1, negative=0, window=4, sample=0)
    theirs, rng = copy.deepcopy(ours), np.random.default_rng(3)
    ids = rng.integers(-1, 8, 300).astype(np.int32)
    ids.flags.writeable = False
    lookup, seed, trainer, single = (
        np.arange(25, dtype=np.int32),
        np.uint64(5),
        WindowTrainer(ours),
        WindowTrainer(theirs),
    )
    tally = trainer.train(ids, (40, 260), lookup, seed, (0.02, 0.02))
    plan, loss = plan_windows(ids, 40, 260, lookup, trainer.keep, 4, True, seed)[0], 0
    for t in range(plan.first, plan.last):
        low, high = max(plan.begins[t], t - plan.reaches[t]), min(plan.ends[t], t + plan.reaches[t] + 1)
        loss += window_step(single, plan.words[low:high].tolist(), t - low, [], 0.02).loss
    assert tally.loss == pytest.approx(loss, rel=1e-4)
    assert_same_tables(ours, theirs)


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
    loss, du, dv = block(u[3:4], v[outputs], np.array([1, -1, -1, -1, -1, -1]))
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
