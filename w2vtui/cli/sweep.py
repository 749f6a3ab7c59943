"""sweep."""

import os
import re
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from w2vtui.cli.evaluate import RESTRICT_VOCAB, Analogies, Pairs, RestrictVocab
from w2vtui.cli.flags import Detach, Json, Plain, RequestFlags, with_request_flags
from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import is_run

if TYPE_CHECKING:
    from w2vtui.sweeps.plan import Plan, Trial

_UNITS = {"h": 3600, "m": 60, "s": 1}


def _seconds(text: str) -> float:
    """90s, 10m, 1.5h or 1h30m."""
    part = r"(\d{1,9}(?:\.\d+)?) *([hms]) *"
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(part, text))
    if not (seconds and re.fullmatch(f"(?:{part})+", text)):
        raise BadParameter(f"{text!r} is not a time, such as 90s, 10m or 2h.")
    return seconds


@with_request_flags
def sweep(
    flags: RequestFlags,
    run: Annotated[
        Path | None,
        Option("--run", metavar="DIR", help="The sweep's folder, with a run a trial. Default: one under W2VTUI_HOME."),
    ] = None,
    budget: Annotated[
        float | None, Option(parser=_seconds, metavar="TIME", help="Search for settings for this long, such as 10m.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=A,B", help="A setting and the values to try. May be repeated."),
    ] = None,
    seeds: Annotated[int, Option(min=1, metavar="N", help="Train each combination with N seeds.")] = 1,
    score: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Rank by wordsim353, simlex999, analogies, thesaurus (which needs no labels), loss or validation. "
            "Default: wordsim353 if the corpus has its words, or else thesaurus. With --group-by: hit_rate, or ndcg.",
        ),
    ] = None,
    pairs: Pairs = None,
    analogies: Analogies = None,
    restrict_vocab: RestrictVocab = RESTRICT_VOCAB,
    parallel: Annotated[
        int | None, Option(min=1, metavar="N", help="Trials at once on this machine. Default: by CPUs and memory.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler.")] = None,
    plain: Plain = False,
    detach: Detach = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the trials, and train none.")] = False,
    as_json: Json = False,
) -> None:
    """Train every combination of some settings, or search within a --budget. Run it again to finish what is missing."""
    from w2vtui.analysis.scoring.judgements import own_sets
    from w2vtui.sweeps.combinations import parse_grid
    from w2vtui.sweeps.plan import Plan, stored_preset

    if scheduler is not None and parallel:
        raise InputError("--parallel is for this machine. On Dask, each thread of a worker takes one trial.")
    folder, grid = run and run.expanduser().absolute(), parse_grid(assignments or [])
    if folder and (preset := stored_preset(folder)):
        flags = replace(flags, options={"preset": preset} | flags.options)
    if "group_by" in flags.options:
        flags = replace(flags, options=flags.options | {"evaluate": True})  # so that the trials hold items out
    trials = _trials(flags, grid, seeds, parallel, one_thread=scheduler is not None or bool(budget))
    sets = own_sets(pairs or [], analogies or [])
    plan = Plan(
        trials=trials,
        score=score or (sets[0].name if sets else ""),
        sets=sets,
        restrict_vocab=restrict_vocab,
        parallel=parallel,
        scheduler=scheduler,
        budget=budget,
        searched=_searched(trials, {*flags.settings, *grid}) if budget else {},
    )
    plan.check()
    if dry_run:
        print(*(trial.name for trial in trials), sep="\n")
        if budget:
            say(f"The search would start from these, and vary {', '.join(plan.searched)}.")
    else:
        _carry_out(plan, folder, plain=plain, detach=detach, as_json=as_json)


def _carry_out(plan: "Plan", folder: Path | None, *, plain: bool, detach: bool, as_json: bool) -> None:
    from w2vtui.cli.leaderboard import follow, start_and_follow
    from w2vtui.corpus.encoded import load_corpus
    from w2vtui.launch.run_files import CORPUS
    from w2vtui.sweeps.cluster import check_cluster
    from w2vtui.sweeps.plan import is_running, is_sweep, make_folder, prepare, read_plan
    from w2vtui.sweeps.scoring import with_score

    request = plan.trials[0].request
    if folder and is_sweep(folder) and is_running(folder):
        if detach or read_plan(folder) != with_score(plan, load_corpus(folder / CORPUS)):
            raise InputError(f"A sweep is running in {folder}. Wait for it, or stop it with `w2vtui stop`.")
        return follow(folder, plain=plain, as_json=as_json)
    folder = make_folder(folder, request.sources)
    if plan.scheduler is not None:
        check_cluster(plan.scheduler, folder, request)
    say(f"reading {request.name}")
    corpus = request.read(request.sources)
    prepare(folder, with_score(plan, corpus), corpus)
    start_and_follow(folder, plain=plain, detach=detach, as_json=as_json)


def sweep_at(argument: str) -> Path | None:
    """The sweep that a RUN argument names, if it is one."""
    path = expand_user(argument).absolute()
    if not os.path.isdir(path) or is_run(path):  # noqa: PTH112 (Path.is_dir raises where we may not look)
        return None
    from w2vtui.sweeps.plan import is_sweep

    return path if is_sweep(path) else None


def _trials(
    flags: RequestFlags, grid: dict[str, list[str]], seeds: int, parallel: int | None, *, one_thread: bool
) -> "list[Trial]":
    """Trials side by side beat threads in one trial, and are repeatable. So each gets as few as fill the CPUs."""
    from w2vtui.machine import usable_cpus
    from w2vtui.sweeps.combinations import make_trials

    if twice := sorted(grid.keys() & flags.settings.keys()):
        raise InputError(f"{twice[0]} is given both as a flag and in --set. Leave out one of them.")
    trials = make_trials(flags.request, grid, seeds)
    if "workers" in flags.settings or "workers" in grid:
        return trials
    workers = 1 if one_thread else max(1, usable_cpus() // min(len(trials), parallel or len(trials)))
    return make_trials(partial(flags.request, workers=workers), grid, seeds)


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
