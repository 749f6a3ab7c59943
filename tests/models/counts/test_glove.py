from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from single_steps import glove_step

from w2vtui import GloVe
from w2vtui.corpus.cooccurrence import count_cooccurrences
from w2vtui.errors import InputError
from w2vtui.models.counts import glove_job
from w2vtui_kernels.counts.glove_batch import BATCH, EXTRAS, FREE, PLANNED
from w2vtui_kernels.counts.tiles import CELL, cut_tiles, deal

SIDES = ("centre", "context")


def loss_of(values, count, x_max=10, power=0.75):
    fitted = values["centre"] @ values["context"] + values["centre_bias"] + values["context_bias"]
    return min(1, (count / x_max) ** power) * (fitted - np.log(count)) ** 2 / 2


def by_differences(values, name, *arguments):
    def moved(step):
        return loss_of(values | {name: values[name] + step.reshape(np.shape(values[name]))}, *arguments)

    return np.array([(moved(step) - moved(-step)) / 2e-6 for step in 1e-6 * np.eye(np.size(values[name]))])


@pytest.mark.parametrize("size", [2, 20, 32])
@pytest.mark.parametrize("objective", [(0.2, 10, 0.75), (7, 100, 0.5), (500, 100, 0.75), (3, 10, 0)])
def test_the_kernel_takes_an_adagrad_step_along_the_true_gradient(size, objective):
    rng, rate = np.random.default_rng(size), 0.3
    values = {side: rng.normal(0, 0.5, size) for side in SIDES}
    values |= {f"{side}_{name}": 1 + rng.random() for side in SIDES for name in ("bias", "sums", "bias_sums")}
    after, loss = glove_step(values, objective[0], rate, *objective[1:])
    assert loss == pytest.approx(loss_of(values, *objective), rel=1e-4)
    for side in SIDES:
        vector, (bias,) = (by_differences(values, name, *objective) for name in (side, f"{side}_bias"))
        expected = {
            side: values[side] - rate * vector / np.sqrt(values[f"{side}_sums"]),
            f"{side}_sums": values[f"{side}_sums"] + np.mean((rate * vector) ** 2),
            f"{side}_bias": values[f"{side}_bias"] - bias / np.sqrt(values[f"{side}_bias_sums"]),
            f"{side}_bias_sums": values[f"{side}_bias_sums"] + bias**2,
        }
        for name, value in expected.items():
            assert_allclose(after[name], value, rtol=1e-4, atol=1e-5, err_msg=name)


def runs_of(cells):
    """A run ends with its row or its batch. A batch ends when it is full, at a column that it has, or with its plan."""
    runs, batch = [], []
    for n, (row, column, count) in enumerate(cells.tolist()):
        if len(batch) == BATCH or column in batch or n % PLANNED == 0:
            batch = []
        if not batch or row != runs[-1][0]:
            runs.append((row, [], []))
        for listed, item in (batch, column), (runs[-1][1], column), (runs[-1][2], count):
            listed.append(item)
    return runs


def twin(cells, left, right, size, rate):
    """`fit_in_order`, a run at a time. Returns the loss, and the share of its summed steps that each run took."""
    whole, shares = 0, []
    for row, columns, counts in runs_of(cells):
        u, (a, a_sum, u_sum, u_free) = left[row, :size].copy(), left[row, size : size + EXTRAS]
        v, (b, b_sum, v_sum, v_free) = right[columns, :size], right[columns, size : size + EXTRAS].T
        weights, residuals = np.minimum(1, (np.array(counts) / 10) ** 0.75), v @ u + a + b - np.log(counts)
        g = weights * residuals
        gradient, loss, full = g @ v, g @ residuals, rate * u_free / np.sqrt(u_sum)
        taken = np.clip(loss / (gradient @ gradient), full / len(g), full)
        left[row, :size] -= taken * gradient
        a_step = g.sum() / max(np.sqrt(a_sum), weights.sum())
        left[row, size : size + FREE] += -a_step, g @ g, np.mean((rate * gradient) ** 2)
        right[columns, :size] -= np.outer(rate * v_free * g / np.sqrt(v_sum), u)
        right[columns, size : size + FREE] += np.c_[-g / np.sqrt(b_sum), g * g, np.mean(u * u) * (rate * g) ** 2]
        whole, shares = whole + loss / 2, [*shares, taken / full if full else 1]
    return whole, shares


@pytest.mark.parametrize(("size", "spread"), [(2, 1), (20, 0.7), (32, 0.5), (230, 0.2)])
def test_runs_of_cells_move_as_in_the_twin(size, spread):
    rng, model = np.random.default_rng(size), GloVe(vector_size=size)
    rows, columns = np.nonzero(rng.random((90, 60)) < 4 / np.arange(1, 91)[:, None] + 0.1)
    cells = np.array(list(zip(rows, columns, rng.lognormal(1, 1.5, len(rows)), strict=True)), CELL)
    tables = np.zeros((2, 90, model._width), np.float32)
    tables[..., : size + 1] = rng.normal(0, spread, (2, 90, size + 1))
    tables[..., size + 1 : size + FREE] = 1 + rng.random((2, 90, 2))
    tables[..., size + FREE] = rng.choice([0, 0.5, 1, 1], (2, 90))
    expected = tables.astype(float)
    loss, shares = twin(cells, *expected, size, 0.15)
    assert len(cells) > PLANNED and min(shares) < 0.9 and max(shares) == 1
    assert glove_job.fit_in_order(model, cells, tuple(tables), 0.15) == pytest.approx(loss, rel=1e-4)
    assert_allclose(tables, expected, rtol=1e-3, atol=1e-4)


def test_a_run_of_alike_cells_does_not_overshoot():
    """Their steps, summed, would leave each score seven times as far off on the other side."""
    model, tables = GloVe(vector_size=20), np.zeros((2, BATCH, 32), np.float32)
    tables[..., 21:24], tables[1, :, :20], tables[1, :, 20 + FREE] = 1, np.sqrt(0.5), 0
    cells = np.array([(0, column, 100) for column in range(BATCH)], CELL)
    glove_job.fit_in_order(model, cells, tuple(tables), 0.05)
    assert tables[0, 0, :20] @ tables[1, 0, :20] == pytest.approx(np.log(100), rel=1e-4)
    assert tables[0, 0, 20] == pytest.approx(np.log(100), rel=1e-4)


@given(st.lists(st.integers(-1, 299), min_size=2, max_size=200), st.integers(0, 3))
def test_the_tiles_hold_the_upper_triangle(ids, shift):
    counts, block_of, blocks = count_cooccurrences(np.array(ids), 300, 3), deal(300, shift), 1 << shift
    found = np.zeros((300, 300), np.float32)
    for block in range(blocks):
        members = np.flatnonzero(block_of == block)
        lengths, cells = cut_tiles(counts.starts, counts.columns, counts.values, block_of, blocks, members)
        assert_array_equal(block_of[cells["column"]], np.repeat(np.arange(blocks), lengths))
        assert np.isin(cells["row"], members).all()
        np.add.at(found, (cells["row"], cells["column"]), cells["count"])
    assert_array_equal(found, np.triu(counts.matrix().toarray()))


@pytest.mark.parametrize("chunk_values", [1e9, 30_000, 2000])
def test_an_epoch_takes_each_cell_once(groups, monkeypatch, chunk_values):
    """At a rate of zero and with huge sums nothing moves, so the epoch's loss is that of the whole matrix."""
    monkeypatch.setattr(glove_job, "TILE_CELLS", 30)
    monkeypatch.setattr(glove_job, "CHUNK_VALUES", chunk_values)
    model = GloVe(vector_size=20, alpha=0, epochs=1, min_count=1, workers=4)
    model.build_vocab(groups)
    tables, rng = model._tables(), np.random.default_rng(0)
    for side in SIDES:
        tables[side][:], tables[f"{side}_bias_sums"][:] = rng.normal(0, 0.4, tables[side].shape), 1e30
    model.train(groups)
    cells = model.cooccurrences.matrix().tocoo()
    losses = [
        loss_of({name: table[i if name.startswith("centre") else j] for name, table in tables.items()}, count)
        for i, j, count in zip(*cells.coords, cells.data, strict=True)
    ]
    assert model.losses[0] == pytest.approx(np.mean(losses), rel=1e-5)


def test_it_is_stable_at_six_times_the_usual_rate():
    odds = 1 / np.arange(1, 1001)
    baskets = np.random.default_rng(0).choice(1000, (10_000, 6), p=odds / odds.sum()).astype(str).tolist()
    losses = GloVe(baskets, vector_size=20, alpha=0.3, epochs=3).losses
    assert losses[2] < losses[1] < losses[0] < 1


def test_the_result_is_word_plus_context(topics):
    model = GloVe(topics, vector_size=20)
    assert_array_equal(model.wv.vectors, model.centre_vectors + model.context_vectors)


def test_it_fits_the_log_ratios_of_probabilities(topics):
    model = GloVe(topics, vector_size=20, epochs=1500, alpha=0.2, workers=1)
    counts, totals = model.cooccurrences.matrix().toarray(), model.cooccurrences.totals
    a, b, x = (model.wv.get_index(word) for word in ("bread", "chef", "the"))
    u, bias = model.centre_vectors, model.centre_bias
    fitted = model.context_vectors[x] @ (u[a] - u[b]) + bias[a] - bias[b] - np.log(totals[a] / totals[b])
    assert fitted == pytest.approx(np.log((counts[a, x] / totals[a]) / (counts[b, x] / totals[b])), abs=0.02)


def test_a_record_tells_the_step_that_was_taken():
    model, sentences, jobs = GloVe(vector_size=20, min_count=1, epochs=1), [["a", "b"]] * 3, []
    model.build_vocab(sentences)
    u, v, biases = model.centre_vectors[0].copy(), model.context_vectors[1].copy(), model.centre_bias[0]
    score = u @ v + biases + model.context_bias[1]

    def watch(training):
        training.job.watch([0], len(training.model.wv))
        jobs.append(training.job)

    model.train(sentences, callbacks=[SimpleNamespace(on_start=watch)])
    (record,), pull = jobs[0].records[0], 0.3**0.75 * (score - np.log(3))
    assert (record["centre"], record["context"], record["terms"], record["outputs"][0]) == (0, 1, 1, 1)
    assert_allclose([record["scores"][0], record["targets"][0], record["rate"]], [score, np.log(3), 0.05], rtol=1e-4)
    assert record["loss"] == pytest.approx(pull * (score - np.log(3)) / 2, rel=1e-4)
    assert record["centre_gradient"] == pytest.approx(np.linalg.norm(model.centre_vectors[0] - u) / 0.05, rel=1e-3)
    assert record["context_gradient"] == pytest.approx(np.linalg.norm(pull * u), rel=1e-4)


def test_settings_that_glove_cannot_use_are_refused(topics):
    with pytest.raises(InputError, match="x_max"):
        GloVe(x_max=0)
    with pytest.raises(InputError, match="end_alpha"):
        GloVe(topics, vector_size=20).train(topics, end_alpha=0.01)
