"""From `--set` to a sweep's trials."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product

import msgspec

from w2vtui.errors import InputError
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import CORPUS
from w2vtui.specs.other_names import our_name
from w2vtui.specs.settings import all_settings
from w2vtui.sweeps.plan import Trial

MAX_TRIALS = 10_000


def parse_grid(assignments: Sequence[str]) -> dict[str, list[str]]:
    """`window=2,5` as {"window": ["2", "5"]}."""
    grid: dict[str, list[str]] = {}
    for assignment in assignments:
        name, _, listed = assignment.partition("=")
        name, values = name.strip().replace("-", "_"), [value.strip() for value in listed.split(",")]
        if not all(values):
            raise InputError(f"--set {assignment} is not a setting and its values, such as window=2,5,10.")
        if name not in (names := ["model", *all_settings()]):
            ours = our_name(name, names)
            advice = f"Here it is called {ours}." if ours else f"Choose from: {', '.join(names)}."
            raise InputError(f"There is no setting '{name}'. {advice}")
        grid.setdefault(name, []).extend(values)
    return grid


def make_trials(make_request: Callable[..., RunRequest], grid: Mapping[str, list[str]], seeds: int = 1) -> list[Trial]:
    """Every combination, once for each seed. All have their first seed before any has its second."""
    if (count := seeds * math.prod(map(len, grid.values()))) > MAX_TRIALS:
        raise InputError(f"That is {count:,} trials, and a sweep may have {MAX_TRIALS:,}.")
    if "seed" in grid and seeds > 1:
        raise InputError("Give --seeds or --set seed, not both.")
    trials: dict[str, Trial] = {}
    for repeat, values in product(range(seeds), product(*grid.values())):
        chosen = dict(zip(grid, values, strict=True))
        try:
            first = make_request(**chosen).settings.seed
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in chosen.items())
            raise InputError(f"With {place}: {error}" if place else str(error)) from None
        request = make_request(**chosen | {"seed": first + repeat})
        given = request.settings.as_json()  # without those that this model lacks, so such combinations fall together
        varied = {name: given[name] for name in grid if name != "seed" and name in given}
        name = "_".join(f"{key}-{value}" for key, value in [*sorted(varied.items()), ("seed", request.settings.seed)])
        trials[name] = Trial(name, varied, msgspec.structs.replace(request, saved_corpus=f"../{CORPUS}"))
    if unused := [name for name in grid if all(name not in t.request.settings.as_json() for t in trials.values())]:
        raise InputError(f"None of these models has the setting {unused[0]}.")
    return list(trials.values())
