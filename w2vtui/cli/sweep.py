"""sweep."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from w2vtui.cli.evaluate import RESTRICT_VOCAB, Analogies, Pairs, RestrictVocab
from w2vtui.cli.flags import Detach, Json, Plain, RequestFlags, with_request_flags
from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import is_run

if TYPE_CHECKING:
    from w2vtui.sweeps.plan import Trial


@with_request_flags
def sweep(
    flags: RequestFlags,
    run: Annotated[Path, Option("--run", metavar="DIR", help="The sweep's folder. Each trial is a run inside it.")],
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=A,B", help="A setting and the values to try. May be repeated."),
    ] = None,
    seeds: Annotated[int, Option(min=1, metavar="N", help="Train each combination with N seeds.")] = 1,
    score: Annotated[
        str | None,
        Option(metavar="NAME", help="Rank by wordsim353 (the default), simlex999, analogies, loss or validation."),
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
    """Train every combination of some settings, and rank them. Run it again to finish what is missing."""
    from w2vtui.analysis.scoring.judgements import STANDARD, own_sets
    from w2vtui.cli.leaderboard import follow, start_and_follow
    from w2vtui.sweeps.cluster import check_cluster
    from w2vtui.sweeps.plan import Plan, is_running, is_sweep, make_folder, prepare, read_plan, stored_preset

    if scheduler is not None and parallel:
        raise InputError("--parallel is for this machine. On Dask, each thread of a worker takes one trial.")
    folder = run.expanduser().absolute()
    if preset := stored_preset(folder):
        flags = replace(flags, options={"preset": preset} | flags.options)
    trials = _trials(flags, assignments or [], seeds, parallel, local=scheduler is None)
    sets = own_sets(pairs or [], analogies or [])
    score = score or (sets[0].name if sets else next(iter(STANDARD)))
    plan = Plan(
        trials=trials, score=score, sets=sets, restrict_vocab=restrict_vocab, parallel=parallel, scheduler=scheduler
    )
    plan.check()
    if dry_run:
        print(*(trial.name for trial in trials), sep="\n")
        return
    make_folder(folder, trials[0].request.sources)
    if is_sweep(folder) and is_running(folder):
        if read_plan(folder) != plan or detach:
            raise InputError(f"A sweep is running in {folder}. Wait for it, or stop it with `w2vtui stop`.")
        return follow(folder, plain=plain, as_json=as_json)
    if scheduler is not None:
        check_cluster(scheduler, folder, trials[0].request)
    say(f"reading {trials[0].request.name}")
    prepare(folder, plan)
    start_and_follow(folder, plain=plain, detach=detach, as_json=as_json)


def sweep_at(argument: str) -> Path | None:
    """The sweep that a RUN argument names, if it is one."""
    path = expand_user(argument).absolute()
    if not os.path.isdir(path) or is_run(path):  # noqa: PTH112 (Path.is_dir raises where we may not look)
        return None
    from w2vtui.sweeps.plan import is_sweep

    return path if is_sweep(path) else None


def _trials(
    flags: RequestFlags, assignments: list[str], seeds: int, parallel: int | None, *, local: bool
) -> "list[Trial]":
    """Trials side by side beat threads in one trial, and are repeatable. So each gets as few as fill the CPUs."""
    from w2vtui.machine import usable_cpus
    from w2vtui.sweeps.plan import make_trials, parse_grid

    grid = parse_grid(assignments)
    if twice := sorted(grid.keys() & flags.settings.keys()):
        raise InputError(f"{twice[0]} is given both as a flag and in --set. Leave out one of them.")
    trials = make_trials(flags.request, grid, seeds)
    if "workers" in flags.settings or "workers" in grid:
        return trials
    workers = max(1, usable_cpus() // min(len(trials), parallel or len(trials))) if local else 1
    return make_trials(partial(flags.request, workers=workers), grid, seeds)
