"""A sweep's folder as the source of `similar`."""

import json


def test_similar_compares_the_seeds_of_the_leading_settings(sweep, command):
    sweep("--set window=1,3 --seeds 2 --epochs 3 --parallel 1 --workers 1 --run sweep")
    result = command("similar sweep bread --json")
    [window] = [window for window in (1, 3) if f"leading settings: window={window}" in result.stderr]
    by_name = command(f"similar sweep/window-{window}_seed-1 bread --also sweep/window-{window}_seed-2 --json")
    assert result.stdout == by_name.stdout
    assert {len(each["ranks"]) for each in json.loads(result.stdout)} == {2}
