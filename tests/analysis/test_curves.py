import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vtui.analysis.curves import smooth, thin

curves = st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=300).map(np.array)


def test_smoothing_has_no_bias_at_the_start_and_steps_over_nan():
    np.testing.assert_allclose(smooth(np.array([4, np.nan, 1, 1]), 0.5), [4, np.nan, 2, 2.5 / 1.75])
    with pytest.raises(ValueError, match="under 1"):
        smooth(np.ones(3), 1)


@given(curves, st.floats(0, 0.999))
def test_smoothing_stays_within_the_values(values, weight):
    smoothed = smooth(values, weight)
    assert values.min() - 1e-6 <= smoothed.min() and smoothed.max() <= values.max() + 1e-6
    np.testing.assert_array_equal(smooth(values, 0), values)


@given(curves, st.integers(1, 20))
def test_thinning_keeps_the_ends_the_extremes_and_the_order(values, buckets):
    x, y = thin(np.arange(len(values)), values, buckets)
    assert len(x) <= 2 * buckets + 2 and (np.diff(x) > 0).all() and (x[0], x[-1]) == (0, len(values) - 1)
    assert (y == values[x]).all() and (y.min(), y.max()) == (values.min(), values.max())


def test_every_lone_spike_survives_thinning():
    values = np.zeros(10_000)
    values[[123, 5555]], values[7777], values[50] = 1, -1, np.nan
    x, y = thin(np.arange(10_000.0), values, 40)
    assert x[y != 0].tolist() == [123, 5555, 7777] and np.isfinite(y).all()
