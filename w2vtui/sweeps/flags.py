"""A sweep as a user words it, and the plan and folder that are made from that. Importing this is quick."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from w2vtui.analysis.scoring.names import RESTRICT_VOCAB
from w2vtui.errors import InputError
from w2vtui.launch.flags import Option, RequestFlags, named
from w2vtui.machine import usable_cpus

if TYPE_CHECKING:
    from w2vtui.sweeps.plan import Plan, Trial

SWEEP_OPTIONS = named(
    budget=Option(float, None, "Search for this long, such as 10m.", metavar="TIME"),
    seeds=Option(int, 1, "Seeds for each combination.", 1),
    score=Option(
        str,
        None,
        "Rank by wordsim353, simlex999, analogies, thesaurus (which needs no labels), loss or validation. "
        "Default: wordsim353 if the corpus has its words, or else thesaurus. With --group-by: hit_rate, or ndcg.",
        metavar="NAME",
    ),
)
_UNITS = {"h": 3600, "m": 60, "s": 1}


def seconds(text: str) -> float:
    """90s, 10m, 1.5h or 1h30m."""
    part = r"(\d{1,9}(?:\.\d+)?) *([hms]) *"
    total = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
    if not (total and re.fullmatch(f"(?:{part})+", text)):
        raise InputError(f"{text!r} is not a time, such as 90s, 10m or 2h.")
    return total


@dataclass(frozen=True)
class SweepFlags:
    flags: RequestFlags
    grid: dict[str, list[str]]
    seeds: int = 1
    budget: float | None = None
    score: str | None = None
    pairs: Sequence[Path] = ()
    analogies: Sequence[Path] = ()
    restrict_vocab: int | None = None
    parallel: int | None = None
    scheduler: str | None = None

    def plan(self, folder: Path | None = None) -> "Plan":
        """The checked plan. In a folder that already holds a sweep, it keeps that sweep's preset."""
        from w2vtui.analysis.scoring.judgements import own_sets
        from w2vtui.sweeps.folder import stored_preset
        from w2vtui.sweeps.plan import Plan

        if self.scheduler is not None and self.parallel:
            raise InputError("--parallel is for this machine. On Dask, each thread of a worker takes one trial.")
        options = self.flags.options
        if folder and (preset := stored_preset(folder)):
            options = {"preset": preset} | options
        if "group_by" in options:
            options = options | {"evaluate": True}  # so that the trials hold items out
        trials, sets = self._trials(replace(self.flags, options=options)), own_sets(self.pairs, self.analogies)
        plan = Plan(
            trials=trials,
            score=self.score or (sets[0].name if sets else ""),
            sets=sets,
            restrict_vocab=self.restrict_vocab or RESTRICT_VOCAB,
            parallel=self.parallel,
            scheduler=self.scheduler,
            budget=self.budget,
            searched=_searched(trials, {*self.flags.settings, *self.grid}) if self.budget else {},
        )
        plan.check()
        return plan

    def _trials(self, flags: RequestFlags) -> "list[Trial]":
        """Trials side by side beat threads in one trial, and are repeatable. So each gets as few as fill the CPUs."""
        from w2vtui.sweeps.combinations import make_trials

        if twice := sorted(self.grid.keys() & flags.settings.keys()):
            raise InputError(f"{twice[0]} is given both as a flag and in --set. Leave out one of them.")
        trials = make_trials(flags.request, self.grid, self.seeds)
        if "workers" in flags.settings or "workers" in self.grid:
            return trials
        one_thread = self.scheduler is not None or self.budget
        workers = 1 if one_thread else max(1, usable_cpus() // min(len(trials), self.parallel or len(trials)))
        return make_trials(partial(flags.request, workers=workers), self.grid, self.seeds)


def _searched(trials: "list[Trial]", fixed: set[str]) -> dict[str, float]:
    """The settings that a search may vary, each with its spread."""
    if find_spec("optuna") is None:
        raise InputError("--budget needs Optuna. Install it with: pip install optuna")
    if len({trial.request.settings.seed for trial in trials}) > 1:
        raise InputError("A search has one seed. Leave out --seeds and --set seed.")
    declared = (setting for trial in trials for setting in trial.request.settings.declared().values())
    if not (searched := {each.name: each.spread for each in declared if each.spread > 1 and each.name not in fixed}):
        raise InputError("The flags fix every setting that a search would vary. Leave out some, or --budget.")
    return searched
