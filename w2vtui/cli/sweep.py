"""sweep."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from w2vtui.analysis.scoring.names import RESTRICT_VOCAB
from w2vtui.cli.evaluate import Analogies, Pairs, RestrictVocab
from w2vtui.cli.flags import Detach, Json, Plain, as_parser, with_request_flags
from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user
from w2vtui.launch.flags import RequestFlags
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import is_run
from w2vtui.sweeps.flags import SWEEP_OPTIONS, SweepFlags, seconds

if TYPE_CHECKING:
    from w2vtui.sweeps.plan import Plan

_seconds = as_parser(seconds)


@with_request_flags
def sweep(
    flags: RequestFlags,
    run: Annotated[
        Path | None,
        Option("--run", metavar="DIR", help="The sweep's folder, with a run a trial. Default: one under W2VTUI_HOME."),
    ] = None,
    budget: Annotated[float | None, Option(parser=_seconds, metavar="TIME", help=SWEEP_OPTIONS["budget"].help)] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=A,B", help="A setting and the values to try. May be repeated."),
    ] = None,
    seeds: Annotated[int, Option(min=1, metavar="N", help=SWEEP_OPTIONS["seeds"].help)] = 1,
    score: Annotated[str | None, Option(metavar="NAME", help=SWEEP_OPTIONS["score"].help)] = None,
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
    from w2vtui.sweeps.combinations import parse_grid

    folder, grid = run and run.expanduser().absolute(), parse_grid(assignments or [])
    given = SweepFlags(
        flags, grid, seeds, budget, score, pairs or (), analogies or (), restrict_vocab, parallel, scheduler
    )
    plan = given.plan(folder)
    if dry_run:
        print(*(trial.name for trial in plan.trials), sep="\n")
        if budget:
            say(f"The search would start from these, and vary {', '.join(plan.searched)}.")
    else:
        _carry_out(plan, folder, plain=plain, detach=detach, as_json=as_json)


def _carry_out(plan: "Plan", folder: Path | None, *, plain: bool, detach: bool, as_json: bool) -> None:
    from w2vtui.cli.leaderboard import follow, start_and_follow
    from w2vtui.corpus.encoded import load_corpus
    from w2vtui.launch.run_files import CORPUS
    from w2vtui.sweeps.folder import is_running, is_sweep, read_plan
    from w2vtui.sweeps.scoring import with_score
    from w2vtui.sweeps.start import create_sweep

    if folder and is_sweep(folder) and is_running(folder):
        if detach or read_plan(folder) != with_score(plan, load_corpus(folder / CORPUS)):
            raise InputError(f"A sweep is running in {folder}. Wait for it, or stop it with `w2vtui stop`.")
        return follow(folder, plain=plain, as_json=as_json)
    start_and_follow(create_sweep(plan, folder), plain=plain, detach=detach, as_json=as_json)


def sweep_at(argument: str) -> Path | None:
    """The sweep that a RUN argument names, if it is one."""
    path = expand_user(argument).absolute()
    if not os.path.isdir(path) or is_run(path):  # noqa: PTH112 (Path.is_dir raises where we may not look)
        return None
    from w2vtui.sweeps.folder import is_sweep

    return path if is_sweep(path) else None
