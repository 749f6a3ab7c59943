import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.corpus import cooccurrence
from w2vtui.corpus.cooccurrence import count_cooccurrences, expected_cells
from w2vtui.errors import InputError, TrainingError

WEIGHT = {"harmonic": lambda d, w: 1 / d, "linear": lambda d, w: (w - d + 1) / w, "flat": lambda d, w: 1}


def zipf_ids(length=60_000, size=9000):
    rng = np.random.default_rng(0)
    ids = (size ** rng.random(length)).astype(np.int32) - 1
    ids[rng.random(length) < 0.05] = -1
    return ids


@given(
    st.lists(st.integers(-1, 11), max_size=80),
    st.integers(1, 7),
    st.sampled_from(list(WEIGHT)),
    st.integers(1, 3),
    st.sampled_from([None, 0, 200]),
)
def test_counts_equal_a_brute_force_count(ids, window, weighting, workers, memory):
    expected = np.zeros((12, 12))
    for i, centre in enumerate(ids):
        for j, context in enumerate(ids):
            if 0 < abs(i - j) <= window and min(ids[min(i, j) : max(i, j) + 1]) >= 0:
                expected[centre, context] += WEIGHT[weighting](abs(i - j), window)
    counts = count_cooccurrences(np.array(ids, np.int32), 12, window, weighting, workers=workers, memory=memory)
    np.testing.assert_allclose(counts.matrix().toarray(), expected, rtol=1e-6)
    np.testing.assert_allclose(counts.totals, expected.sum(axis=1), rtol=1e-6)
    assert counts.cells == np.count_nonzero(expected)


def test_the_cat_sat_on_the_mat_has_ten_pairs():
    counts = count_cooccurrences(np.array([0, 1, 2, 3, 0, 4, -1]), 5, 1, "flat")
    assert counts.matrix().shape == (5, 5)
    assert counts.matrix().sum() == 10


def test_spilling_and_threads_change_nothing(monkeypatch):
    whole = count_cooccurrences(zipf_ids(), 9000, 4)
    monkeypatch.setattr(cooccurrence, "TASK_PAIRS", 5000)
    shares = []
    spilled = count_cooccurrences(zipf_ids(), 9000, 4, workers=3, memory=whole.nbytes // 8, progress=shares.append)
    spilled.release()
    assert spilled.spilled and not whole.spilled
    for name in ("starts", "columns", "values", "totals"):
        np.testing.assert_array_equal(getattr(spilled, name), getattr(whole, name))
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 20


def test_the_matrix_is_a_sorted_view_that_cannot_be_spoiled():
    counts = count_cooccurrences(zipf_ids(), 9000, 4, memory=0)
    matrix = counts.matrix()
    assert np.shares_memory(matrix.data, counts.values) and np.shares_memory(matrix.indices, counts.columns)
    assert all((np.diff(row) > 0).all() for row in np.split(counts.columns, counts.starts[1:-1]))
    assert abs(matrix - matrix.T).max() < 1e-3
    with pytest.raises(ValueError, match="read-only"):
        matrix *= 2


def test_entropies():
    counts = count_cooccurrences(np.array([0, 1, -1, 2, 3, -1, 2, 4]), 6, 1, "flat")
    assert counts.conditional_entropy == pytest.approx(2 / 6 * np.log(2))
    assert counts.context_entropy == pytest.approx(4 / 6 * np.log(6) + 2 / 6 * np.log(3))


def test_expected_cells_are_near_the_truth_for_random_text():
    ids = zipf_ids()
    ids = ids[ids >= 0]
    assert expected_cells(np.bincount(ids), 3) == pytest.approx(count_cooccurrences(ids, 9000, 3).cells, rel=0.1)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="outside a vocabulary"):
        count_cooccurrences(np.array([0, 5]), 5, 2)
    with pytest.raises(InputError, match="harmonic, linear or flat"):
        count_cooccurrences(np.array([0, 1]), 5, 2, "cubic")


def test_a_spill_that_fails_names_the_cure(monkeypatch, tmp_path):
    monkeypatch.setattr("w2vtui.corpus.spill.spill_folder", lambda: tmp_path / "missing")
    with pytest.raises(TrainingError, match="TMPDIR"):
        count_cooccurrences(np.array([0, 1]), 5, 2, memory=0)
