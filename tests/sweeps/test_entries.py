import math

from hypothesis import given
from hypothesis import strategies as st

from w2vtui.sweeps.entries import Entry, Result, by_result

RESULTS = st.none() | st.builds(Result, st.floats(), st.sampled_from("ab"))


@given(st.lists(RESULTS, max_size=12), st.sampled_from(["loss", "analogies"]), st.booleans())
def test_results_are_ranked_within_their_basis_and_missing_ones_come_last(results, name, reverse):
    entries = [Entry(str(at), "finished", results={name: one} if one else {}) for at, one in enumerate(results)]
    ordered = [entry.results.get(name) for entry in by_result(entries, name, reverse=reverse)]
    known = [one for one in results if one and math.isfinite(one.value)]
    bases, sign = [one.basis for one in known], 1 if (name == "loss") != reverse else -1
    assert len(ordered) == len(results)
    assert ordered[: len(known)] == sorted(known, key=lambda one: (bases.index(one.basis), sign * one.value))
