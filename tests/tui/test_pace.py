import pytest

from w2vtui.tui import pace


def test_dear_polls_are_spaced_out_but_one_dear_key_changes_nothing(monkeypatch):
    used = [0.0]
    monkeypatch.setattr(pace.time, "process_time", lambda: used[0])
    limit = pace.Pace()

    def rests(*costs):
        found = []
        for cost in costs:
            used[0] += cost
            found.append(limit.rest())
        return found

    assert max(rests(0.003, 0.003, 0.9, 0.003)) == pytest.approx(0.1)
    assert rests(0.03, 0.03, 0.03)[-1] == pytest.approx(1)
    assert rests(5, 5, 5)[-1] == 2
