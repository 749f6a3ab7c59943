"""Every word's neighbours, against a whole matrix of cosines."""

import tracemalloc

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import given
from hypothesis import strategies as st

import w2vtui
from w2vtui.analysis import all_neighbours as search


def keyed(vectors, keys=None):
    wv = KeyedVectors(vectors.shape[1], dtype=vectors.dtype)
    wv.add_vectors(keys or [f"w{row}" for row in range(len(vectors))], vectors)
    return wv


@given(st.integers(1, 150), st.integers(1, 160), st.sampled_from([7, 70]), st.integers(1, 3), st.integers(0, 99))
def test_ties_and_dead_rows_in_any_tiling(words, topn, tile, workers, seed):
    """Each vector has a length that is a power of two, so that cosines are exact and many are equal."""
    rng = np.random.default_rng(seed)
    vectors = (rng.choice([-1, 1], (words, 16)) * 2.0 ** rng.integers(-70, 70, (words, 1))).astype(np.float32)
    dead = rng.random(words) < 0.1
    cosines = np.sign(vectors) @ np.sign(vectors).T / 16
    cosines[dead], cosines[:, dead], cosines[np.diag_indices(words)] = np.nan, np.nan, np.nan
    vectors[dead] *= rng.choice([0, np.nan, np.inf], (dead.sum(), 1))
    order = np.argsort(-cosines, kind="stable")[:, : min(topn, words - 1)]
    expected = np.take_along_axis(cosines, order, 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "TILE", tile)
        patch.setattr(search, "TILES_AT_ONCE", 3)
        rows, similarities = search.nearest_rows(vectors, topn, workers)
    np.testing.assert_array_equal(similarities, expected)
    np.testing.assert_array_equal(rows, np.where(np.isnan(expected), -1, order))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_it_agrees_with_gensim(dtype):
    vectors = np.random.default_rng(1).standard_normal((1100, 20)).astype(dtype)
    rows, similarities = w2vtui.all_neighbours(keyed(vectors), topn=5)
    wv = keyed(vectors.astype(np.float32))
    for row in (0, 511, 512, 1099):
        words, expected = zip(*wv.most_similar(row, topn=5), strict=True)
        assert tuple(wv.index_to_key[at] for at in rows[row]) == words
        np.testing.assert_allclose(similarities[row], expected, atol=1e-5)


def test_a_mapped_table_is_never_copied_and_progress_reaches_the_end():
    np.save("table.npy", np.random.default_rng(1).standard_normal((8000, 200), np.float32))
    table, shares = np.load("table.npy", mmap_mode="r"), []
    search.nearest_rows(table[:2], 1)
    tracemalloc.start()
    search.nearest_rows(table, 2, 1, shares.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes / 2
    assert shares == sorted(shares) and len(shares) > 10 and shares[-1] == 1


@pytest.mark.parametrize("topn", [0, -1, 2.5, None])
def test_a_bad_topn_is_refused(topn):
    with pytest.raises(w2vtui.InputError, match="topn must be a whole number"):
        w2vtui.all_neighbours(keyed(np.eye(3)), topn)


def test_a_result_past_memory_is_refused():
    with pytest.raises(w2vtui.InputError, match="Ask for fewer"):
        search.nearest_rows(np.ones((2_000_000, 1), np.float32), 10**9)
