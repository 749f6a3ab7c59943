import math

import numpy as np
import pytest

from w2vtui.analysis import health


@pytest.mark.parametrize(
    ("losses", "untrained", "may_rise", "kind"),
    [
        ([], 4.16, False, None),
        ([4.1, 3, 2.7, 2.6, 2.55], 4.16, False, None),
        ([4.1, 3, math.nan], 4.16, False, "nan"),
        ([4.1, math.inf], None, False, "nan"),
        ([4.1, 3, 9, 20], 4.16, True, "divergence"),
        ([4.1, 3, 9, 2.9], 4.16, False, None),
        ([4.1, 9, 9, 2.9], 4.16, False, "overshoot"),
        ([0.1, 0.05, 0.3, 0.4], None, False, "divergence"),
        ([3, 2.2, 2.6], 4.16, False, "overshoot"),
        ([2.0, 2.1, 2.2, 2.3, 2.4], 4.16, True, None),
        ([3, 2.5, 2.501, 2.499, 2.5], 4.16, True, "plateau"),
        ([3, 2.5, 2.55, 2.52, 2.56], 4.16, False, "plateau"),
    ],
)
def test_what_a_loss_curve_shows(losses, untrained, may_rise, kind):
    alert = health.loss_alert(losses, losses, untrained, may_rise=may_rise)
    assert (alert and alert.kind) == kind
    assert not alert or (alert.cure and alert.fatal == (kind in ("nan", "divergence")))


def test_collapse_is_told_from_spread_and_from_dead_rows():
    spread = np.random.default_rng(0).normal(size=(200, 20))
    assert health.collapse_alert(spread + 20).kind == "collapse"
    assert not any(map(health.collapse_alert, [spread, spread + 2, spread * 0, spread * np.nan]))


def test_subsampling_and_overfitting_alert_only_past_their_limits():
    assert "22%" in health.subsampling_alert(0.22, 1e-3).message and not health.subsampling_alert(0.55, 1e-4)
    assert health.overfitting_alert(2.6, 2.5) and not health.overfitting_alert(2.51, 2.5)


def test_churn_is_the_share_of_new_neighbours():
    first, second = np.random.default_rng(0).normal(size=(2, 1000, 20))
    lists = health.neighbour_lists(first)
    assert health.churn(lists, health.neighbour_lists(3 * first[:, ::-1])) == 0
    assert health.churn(lists, health.neighbour_lists(second)) > 0.95
    assert health.churn(np.array([[1, 2, 3, 4]]), np.array([[4, 9, 1, 2]])) == 0.25
    assert health.neighbour_lists(first[:1]).shape == (1, 1)
