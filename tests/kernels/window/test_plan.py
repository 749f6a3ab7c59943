import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from w2vtui_kernels.window.plan import alias_table, draw_noise, plan_windows

LOOKUP = np.array([0, 1, 2, -2, 3], np.int32)
KEEP = (np.array([0.3, 0.6, 1, 1]) * (2**32 - 1)).astype(np.uint32)


def plan(ids, start, stop, window, shrink=True):
    ids = np.array(ids, np.int32)
    ids.flags.writeable = False
    return plan_windows(ids, start, stop, LOOKUP, KEEP, window, shrink, np.uint64(9))


def windows(planned):
    p = planned[0]
    spans = (
        (t, max(p.begins[t], t - p.reaches[t]), min(p.ends[t], t + p.reaches[t] + 1)) for t in range(p.first, p.last)
    )
    return [(p.words[low:t].tolist(), p.words[t], p.words[t + 1 : high].tolist()) for t, low, high in spans]


@given(st.lists(st.integers(-2, 4), min_size=2, max_size=60), st.integers(1, 7), st.integers(1, 9))
def test_where_chunks_are_cut_changes_no_window(ids, window, size):
    parts = [plan(ids, at, min(at + size, len(ids)), window) for at in range(0, len(ids), size)]
    assert [each for part in parts for each in windows(part)] == windows(plan(ids, 0, len(ids), window))
    assert sum(breaks for _, breaks in parts) == ids.count(-1)


def test_windows_skip_unknown_words_and_stop_at_a_sentence_end():
    assert windows(plan([2, 3, 4, -1, 4, -2, 2, 2, -1], 0, 9, 1, shrink=False)) == [
        ([], 2, [3]),
        ([2], 3, []),
        ([], 3, [2]),
        ([3], 2, [2]),
        ([2], 2, []),
    ]


def test_words_survive_and_windows_shrink_at_the_stated_odds():
    planned, _ = plan([0, 1, 2] * 30_000, 0, 90_000, 5)
    assert np.bincount(planned.words) / 30_000 == pytest.approx([0.3, 0.6, 1], abs=0.01)
    assert chisquare(np.bincount(planned.reaches)[1:]).pvalue > 0.001
    assert set(planned.reaches) == {1, 2, 3, 4, 5}


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=40).filter(lambda weights: sum(weights) > 1e-3))
def test_an_alias_table_holds_its_weights(weights):
    table = alias_table(np.array(weights))
    own = table[:, 0] / (2**32 - 1)
    odds = (own + np.bincount(table[:, 1], 1 - own, len(weights))) / len(weights)
    assert odds == pytest.approx(np.array(weights) / sum(weights), abs=1e-8)


def test_noise_follows_its_table():
    weights = 1 / np.arange(1, 201) ** 0.75
    drawn = np.bincount(draw_noise(alias_table(weights), 400_000, np.uint64(1)))
    assert chisquare(drawn, weights / weights.sum() * 400_000).pvalue > 0.001
