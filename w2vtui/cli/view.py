"""The commands that open the dashboard."""

from typing import Annotated

from typer import Argument, Context, Exit, Option

from w2vtui import __version__
from w2vtui.cli.flags import Source
from w2vtui.cli.follow import has_terminal
from w2vtui.cli.sweep import sweep_at
from w2vtui.errors import UserError


def attach(runs: Annotated[list[str] | None, Argument(help="Default: the newest run.")] = None) -> None:
    """Watch a live or ended run. Several are compared."""
    from w2vtui.runs.home import find_run, list_runs

    if runs and len(runs) == 1 and (sweep := sweep_at(runs[0])):
        from w2vtui.cli.leaderboard import follow

        return follow(sweep)
    _show([str(path) for path in ([find_run(run) for run in runs] if runs else list_runs()[:1])])


def explore(source: Source) -> None:
    """Open the dashboard on any vectors."""
    _show([source], explore=True)


def learn() -> None:
    """A guided lesson: how word vectors are learnt, with every number on screen."""
    if not has_terminal():
        raise UserError("The lesson needs a terminal (with ssh, add -t). Without one, `w2vtui trace` prints a step.")
    from w2vtui.tui.lesson.app import run_lesson

    raise Exit(run_lesson())


def home(context: Context, version: Annotated[bool, Option("--version", help="Print the version.")] = False) -> None:
    """Fast word vectors, with a dashboard to see inside them. With no command, it opens on the list of runs."""
    if version:
        print(f"w2vtui {__version__}")
        raise Exit
    if context.invoked_subcommand is None:
        if has_terminal():
            _show([])
        else:
            print(context.get_help())


def _show(sources: list[str], *, explore: bool = False) -> None:
    from w2vtui.tui.app import run_dashboard

    raise Exit(run_dashboard(sources, explore=explore))
