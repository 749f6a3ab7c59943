"""Stay with a trainer that this command has started: in the dashboard, in plain lines, or until it is under way."""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from w2vtui.errors import TrainingError
from w2vtui.launch.process import Child, on_stop_signal
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import VECTORS, command_line
from w2vtui.text import compact, duration

if TYPE_CHECKING:
    from w2vtui.runs.reader import Status

FAILED, STOPPED = 1, 3
_DETACH_TIMEOUT = 15
"""Seconds that --detach waits for the corpus to be read, since most mistakes show by then."""


def has_terminal() -> bool:
    """Whether the dashboard can run. If standard input was the corpus, the keyboard takes its place."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    try:
        if os.tcgetpgrp(sys.stdout.fileno()) != os.getpgrp():  # a background job
            return False
        if not os.isatty(0):
            with Path(os.ttyname(sys.stdout.fileno())).open("rb", buffering=0) as keyboard:
                os.dup2(keyboard.fileno(), 0)
    except (OSError, AttributeError):
        pass
    return os.isatty(0)


def start_and_follow(run: Path, *, plain: bool, detach: bool, trainers: int = 0, rate: float | None = None) -> None:
    """Start a trainer on a run that has had this many, and exit as the run ends."""
    from w2vtui.launch.start import start_trainer

    start = partial(start_trainer, run, rate)
    if detach:
        _leave(run, start(), trainers)
    elif plain or not has_terminal():
        _print_progress(run, start, trainers)
    else:
        _show_dashboard(run, start(), trainers)


def progress_line(status: "Status") -> str:
    parts = [status.state, status.detail if status.state in ("reading", "saving") else ""]
    if status.state in ("training", "paused") and status.loss is not None:
        parts += [f"epoch {status.epoch}/{status.epochs}", f"{status.progress:.0%}", f"loss {status.loss:.4g}"]
        parts += [f"{name} {value:.3g}" for name, value in status.measures.items()]
        parts += [f"{compact(status.speed)} words/s"]
    if status.state == "training" and status.time_left is not None:
        parts += [f"{duration(status.time_left)} left"]
    return "  ".join(filter(None, parts))


def check_room(status: "Status") -> None:
    """Raise if the run cannot end until the user has made room."""
    if status.waiting_for_room:
        raise TrainingError(
            f"{status.name} has stopped training, and is {status.detail} that holds {status.path}. "
            "Make room, and it will save its vectors and end."
        )


def _leave(run: Path, child: Child, trainers: int) -> None:
    from w2vtui.runs.reader import Run

    view, deadline = Run(run), time.monotonic() + _DETACH_TIMEOUT
    while not child.ended.wait(0.05) and time.monotonic() < deadline:
        status = view.refresh()
        if status.trainers > trainers and status.live and status.state not in ("starting", "reading"):
            break
    if child.ended.is_set() and child.process.returncode:
        _conclude(run, child)
    _relay(child)
    print(run)
    say(f"Watch it with: {command_line('attach', run)}")


def _show_dashboard(run: Path, child: Child, trainers: int) -> None:
    from w2vtui.runs.reader import Run
    from w2vtui.tui.app import run_dashboard

    view = Run(run)
    while trainers and view.refresh().trainers == trainers:  # until then it shows how it last ended
        if child.ended.wait(0.02):
            return _conclude(run, child)
    code = run_dashboard([str(run)])
    for line in child.news():
        if not line.startswith("error: "):  # the dashboard has given that
            say(line)
    if view.refresh().state == "finished":
        print(run / VECTORS)
    raise Exit(code)


def _print_progress(run: Path, start: Callable[[], Child], trainers: int) -> None:
    signals: list[int] = []
    with on_stop_signal(signals.append):
        child = start()
        from w2vtui.runs.reader import Run

        say(f"run: {run}")
        view, began = Run(run), time.monotonic()
        state, line, said, obeyed, alerts = "starting", "", began, 0, set[str]()
        while not child.ended.wait(0.1):
            if len(signals) > obeyed:
                obeyed = len(signals)
                child.stop()
                say("Stopping: it will checkpoint and save first.")
            _relay(child)
            status, now = view.refresh(), time.monotonic()
            if status.trainers <= trainers or not status.live:
                continue
            overdue = now - said >= min(60, max(1, (now - began) / 20))
            if status.state != state or (overdue and progress_line(status) != line):
                state, line, said = status.state, progress_line(status), now
                say(line)
            _warn(status, alerts)
    _conclude(run, child, alerts, 128 + signals[0] if signals else STOPPED)


def _conclude(run: Path, child: Child, warned: set[str] | None = None, stopped: int = STOPPED) -> None:
    """Say how the run ended. The trainer's own error is among its lines."""
    from w2vtui.runs.reader import Run

    status, code = Run(run).status, child.process.returncode
    if not code:
        _warn(status, warned or set())
    told = _relay(child)
    if code < 0:
        say(f"error: The trainer was killed by signal {-code}. Carry on with: {command_line('resume', run)}")
    elif code and not told:  # a full disk takes its last words too
        say(f"error: {status.error or 'The trainer failed, and could not record why. Is the disk full?'}")
    if code:
        raise Exit(FAILED)
    if status.state == "finished":
        loss = "" if status.loss is None else f", loss {status.loss:.4g}"
        say(f"finished: {status.vocabulary:,} vectors in {duration(status.seconds)} of training{loss}")
        say(f"Look at them with: {command_line('explore', run)}")
    else:
        say(f"{status.state} at {status.progress:.0%}. Carry on with: {command_line('resume', run)}")
    if (run / VECTORS).exists():
        print(run / VECTORS)
    if status.state != "finished":
        raise Exit(stopped)


def _warn(status: "Status", warned: set[str]) -> None:
    """Give each kind of alert once, and each failed save. Fatal ones and notices are among the trainer's own lines."""
    for alert in status.alerts:
        topic = alert.message if alert.kind == "disk" else alert.kind
        if topic not in (*warned, "notice") and not alert.fatal:
            warned.add(topic)
            say(f"warning: {alert}")


def _relay(child: Child) -> bool:
    """Pass on the trainer's lines, and return whether it has named an error so far."""
    for line in child.news():
        say(line)
    return child.explained
