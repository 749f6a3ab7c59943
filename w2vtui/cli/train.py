"""train, demo and resume."""

from typing import Annotated

from typer import Option

from w2vtui.cli import control
from w2vtui.cli.flags import Detach, Plain, RequestFlags, RunFolder, RunName, with_request_flags
from w2vtui.cli.follow import start_and_follow
from w2vtui.cli.sweep import sweep_at
from w2vtui.errors import InputError
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import VECTORS

DryRun = Annotated[bool, Option("--dry-run", help="Report words, vocabulary, memory and time, and make no run.")]
Rate = Annotated[float | None, Option(metavar="FACTOR", help="Go on at this multiple of the scheduled learning rate.")]
Moved = Annotated[list[str] | None, Option(metavar="PATH", help="The corpus's new place. May be repeated.")]


def _train(
    flags: RequestFlags, run: RunFolder = None, plain: Plain = False, detach: Detach = False, dry_run: DryRun = False
) -> None:
    """Train word vectors, and watch. The result is DIR/vectors.kv."""
    from w2vtui.launch.run_files import create_run

    request = flags.request()
    if "-" in request.sources:
        say("reading standard input")
    if dry_run:
        from w2vtui.launch.dry_run import report

        for line in report(request):
            print(line, flush=True)
    else:
        start_and_follow(create_run(request, run), plain=plain, detach=detach)


train = with_request_flags(_train)
demo = with_request_flags(_train, corpus="sample:demo")
demo.__doc__ = "Train on real text that is already on this machine."


def resume(run: RunName, plain: Plain = False, detach: Detach = False, rate: Rate = None, corpus: Moved = None) -> None:
    """Carry on a stopped, lost, failed or paused run."""
    from w2vtui.launch.start import check_resumable
    from w2vtui.runs.home import find_run
    from w2vtui.runs.reader import Run

    if sweep := sweep_at(run):
        from w2vtui.cli import leaderboard

        if rate is not None or corpus:
            raise InputError("--rate and --corpus are for one run, not a sweep.")
        return leaderboard.resume(sweep, plain=plain, detach=detach)
    path = find_run(run)
    status = Run(path).status
    if status.state == "paused" and not corpus:
        if rate is not None:
            control.rate(run, rate)
        control.carry_on(run)
    elif status.state == "finished":
        say(f"The run {status.name} has already finished.")
        print(path / VECTORS)
    else:
        start_and_follow(path, plain=plain, detach=detach, trainers=check_resumable(path, corpus or ()), rate=rate)
