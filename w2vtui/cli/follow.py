"""Stay with a trainer that this command has started: in the dashboard, in plain lines, or until it is under way."""

import os
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Exit

from w2vtui.analysis.scoring.names import ITEM_BASELINES
from w2vtui.errors import TrainingError
from w2vtui.launch.process import Child, on_stop_signal
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import VECTORS, command_line
from w2vtui.text import compact, duration

if TYPE_CHECKING:
    from w2vtui.runs.reader import Run, Status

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

    in_lines = not detach and (plain or not has_terminal())
    signals: list[int] = []
    with on_stop_signal(signals.append) if in_lines else nullcontext():
        child = start_trainer(run, rate)
        from w2vtui.runs.reader import Run  # NumPy loads while the trainer starts

        if detach:
            _leave(Run(run), child, trainers)
        elif in_lines:
            _print_progress(Run(run), child, trainers, signals)
        else:
            _show_dashboard(Run(run), child, trainers)


def progress_line(status: "Status") -> str:
    parts = [status.state, status.detail if status.state in ("reading", "saving") else ""]
    if status.state in ("training", "paused") and status.loss is not None:
        parts += [f"epoch {status.epoch}/{status.epochs}", f"{status.progress:.0%}", f"loss {status.loss:.4g}"]
        parts += [_measures(status, but=ITEM_BASELINES), f"{compact(status.speed)} words/s"]
    if status.state == "training" and status.time_left is not None:
        parts += [f"{duration(status.time_left)} left"]
    return "  ".join(filter(None, parts))


def _measures(status: "Status", but: tuple[str, ...] = ()) -> str:
    """The latest figures, but for those whose names have one of these endings."""
    figures = [f"{name} {value:.3g}" for name, value in status.measures.items() if not name.endswith(but)]
    return "  ".join([*figures, f"(scored {status.scored_among})"] if status.scored_among else figures)


def check_room(status: "Status") -> None:
    """Raise if the run cannot end until the user has made room."""
    if status.waiting_for_room:
        raise TrainingError(
            f"{status.name} has stopped training, and is {status.detail} that holds {status.path}. "
            "Make room, and it will save its vectors and end."
        )


def _leave(run: "Run", child: Child, trainers: int) -> None:
    deadline = time.monotonic() + _DETACH_TIMEOUT
    while not child.ended.wait(0.05) and time.monotonic() < deadline:
        status = run.refresh()
        if status.trainers > trainers and status.live and status.state not in ("starting", "reading"):
            break
    if child.ended.is_set() and child.process.returncode:
        _conclude(run, child)
    child.relay()
    print(run.path)
    say(f"Watch it with: {command_line('attach', run.path)}")


def _show_dashboard(run: "Run", child: Child, trainers: int) -> None:
    from w2vtui.tui.app import run_dashboard

    while trainers and run.refresh().trainers == trainers:  # until then it shows how it last ended
        if child.ended.wait(0.02):
            return _conclude(run, child)
    code = run_dashboard([str(run.path)])
    child.relay(errors=False)  # the dashboard has given those
    if run.refresh().state == "finished":
        print(run.path / VECTORS)
    raise Exit(code)


def _print_progress(run: "Run", child: Child, trainers: int, signals: list[int]) -> None:
    say(f"run: {run.path}")
    began = time.monotonic()
    state, line, said, obeyed, alerts = "starting", "", began, 0, set[str]()
    seen: set[str] = set()
    while not child.ended.wait(0.1):
        if len(signals) > obeyed:
            obeyed = len(signals)
            child.stop()
            say("Stopping: it will checkpoint and save first.")
        child.relay()
        status, now = run.refresh(), time.monotonic()
        if status.trainers <= trainers or not status.live:
            continue
        overdue = now - said >= min(60, max(1, (now - began) / 20))
        # A first run goes in and out of compiling several times.
        is_news = status.state != state and (status.state not in seen or "paused" in (state, status.state))
        state, latest = status.state, progress_line(status)
        if is_news or (overdue and latest not in (line, state)):
            line, said = latest, now
            seen.add(state)
            say(line)
        _warn(status, alerts)
    _conclude(run, child, alerts, 128 + signals[0] if signals else STOPPED)


def _conclude(run: "Run", child: Child, warned: set[str] | None = None, stopped: int = STOPPED) -> None:
    """Say how the run ended. The trainer's own error is among its lines."""
    status, code = run.refresh(), child.process.returncode
    if not code:
        _warn(status, warned or set())
    child.relay()
    if code < 0:
        say(f"error: The trainer was killed by signal {-code}. Carry on with: {command_line('resume', run.path)}")
    elif code and not child.explained:  # a full disk takes its last words too
        say(f"error: {status.error or 'The trainer failed, and could not record why. Is the disk full?'}")
    if code:
        raise Exit(FAILED)
    if status.state == "finished":
        loss = "" if status.loss is None else f", loss {status.loss:.4g}"
        say(f"finished: {status.vocabulary:,} vectors in {duration(status.seconds)} of training{loss}")
        if status.measures.keys() - {"churn"}:
            say(_measures(status))
        say(f"Look at them with: {command_line('explore', run.path)}")
    else:
        say(f"{status.state} at {status.progress:.0%}. Carry on with: {command_line('resume', run.path)}")
    if (run.path / VECTORS).exists():
        print(run.path / VECTORS)
    if status.state != "finished":
        raise Exit(stopped)


def _warn(status: "Status", warned: set[str]) -> None:
    """Give each kind of alert once, and each failed save. Fatal ones and notices are among the trainer's own lines."""
    for alert in status.alerts:
        topic = alert.message if alert.kind == "disk" else alert.kind
        if topic not in (*warned, "notice") and not alert.fatal:
            warned.add(topic)
            say(f"warning: {alert}")
