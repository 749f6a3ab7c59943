"""Commands for a live run."""

import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from w2vtui.cli.flags import RunName
from w2vtui.cli.follow import check_room
from w2vtui.cli.sweep import sweep_at
from w2vtui.errors import TrainingError
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import how_to_resume

if TYPE_CHECKING:
    from w2vtui.runs.control import Action
    from w2vtui.runs.reader import Run

_ANSWER_TIMEOUT = 10
_SAVE_TIMEOUT = 600


def pause(run: RunName) -> None:
    """Pause a run. It keeps its memory."""
    _tell(run, "pause", "paused")


def carry_on(run: RunName) -> None:
    """Let a paused run go on."""
    _tell(run, "continue", "continues")


def rate(
    run: RunName, factor: Annotated[float, Argument(help="0.5 halves the scheduled rate; 1 puts it back.")]
) -> None:
    """Scale a live run's learning rate."""
    _tell(run, "rate", f"now trains at {factor:g} times the scheduled rate", factor)


def checkpoint(run: RunName) -> None:
    """Write a checkpoint now."""
    _tell(run, "checkpoint", "has a new checkpoint")


def stop(run: RunName) -> None:
    """Checkpoint a run, save its vectors and end it."""
    if sweep := sweep_at(run):
        from w2vtui.cli import leaderboard

        return leaderboard.stop(sweep)
    view, answered = _tell(run, "stop")
    deadline = time.monotonic() + (_SAVE_TIMEOUT if answered else 0)
    while (status := view.refresh()).live and time.monotonic() < deadline:
        check_room(status)
        time.sleep(0.05)
    if status.error:
        raise TrainingError(status.error)
    if status.state == "stopped":
        say(f"{view.name} stopped at {status.progress:.0%}. Carry on with: {how_to_resume(view.path)}")
    elif answered or not status.live:
        say(f"{view.name}: {status.state}")


def _tell(name: str, action: "Action", done: str = "", value: float | None = None) -> tuple["Run", bool]:
    """Send a command, and wait a while for the answer. Returns the run, and whether it answered."""
    from w2vtui.runs.control import send, wait_for
    from w2vtui.runs.home import find_run
    from w2vtui.runs.reader import Run

    run = Run(find_run(name))
    answer = wait_for(run, send(run, action, value), _ANSWER_TIMEOUT)
    check_room(run.status)
    if answer and answer.error:
        raise TrainingError(answer.error)
    if answer and done:
        say(f"{run.name} {done}")
    elif not answer and run.status.live:
        when = "as soon as it can" if run.status.immediate else "at the end of this epoch"
        say(f"{run.name} is {run.status.state}, and will take the command {when}.")
    elif not answer and action != "stop":
        raise TrainingError(f"The run {run.name} ended first: its state is {run.status.state}.")
    return run, answer is not None
