"""Following a sweep: a live leaderboard in a terminal, and otherwise a line for each trial."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from typer import Exit

from w2vtui.analysis.scoring.names import among
from w2vtui.cli.evaluate import NOTHING_COVERED, figure
from w2vtui.cli.follow import FAILED, STOPPED, check_room, has_terminal, progress_line
from w2vtui.errors import InputError
from w2vtui.launch.process import Child, on_stop_signal
from w2vtui.launch.reporting import say
from w2vtui.runs.folder import command_line
from w2vtui.shortening import told_apart
from w2vtui.sweeps.board import Board, Figure
from w2vtui.sweeps.folder import STOP, is_running, live_trials, locked, read_plan, reopen, stop_trials
from w2vtui.sweeps.measures import LOSSES
from w2vtui.sweeps.start import start_runner
from w2vtui.sweeps.winner import winner
from w2vtui.text import aligned, duration

PROGRESS_EVERY = 30
"""Seconds between lines on the trials in hand."""
SEARCH_ROWS = 10


def start_and_follow(folder: Path, *, plain: bool, detach: bool, as_json: bool = False) -> None:
    child = start_runner(folder)
    if not detach:
        return follow(folder, child, plain=plain, as_json=as_json)
    while not (child.ended.wait(0.05) or is_running(folder)):
        pass
    if child.process.returncode:
        _conclude(Board(folder), child, as_json, STOPPED)
    print(folder)
    _say_how_to_return(folder)


def follow(folder: Path, child: Child | None = None, *, plain: bool = False, as_json: bool = False) -> None:
    """Exit as the sweep ends. Ctrl-C stops one that was started here with plain lines, and leaves any other running."""
    board, signals, live = Board(folder), list[int](), not (plain or as_json) and has_terminal()
    board.refresh()
    with on_stop_signal(signals.append), (_leaderboard if live else _lines)(board) as show:
        running, obeyed = True, False
        while running:
            running = not child.ended.wait(0.2) if child else _still_running(folder)
            show(board.refresh())
            if signals and (live or not child):
                break
            if signals and child and not obeyed:
                obeyed = True
                child.stop()
                say("Stopping: the trials in hand will checkpoint first.")
    if running:
        return _say_how_to_return(folder)
    _conclude(board, child, as_json, 128 + signals[0] if signals else STOPPED)


def show_status(folder: Path, as_json: bool) -> None:
    board = Board(folder)
    board.refresh()
    parts = [board.summary, table(board), _in_hand(board), _best(board)]
    print(_as_json(board) if as_json else "\n\n".join(filter(None, parts)))


def resume(folder: Path, *, plain: bool, detach: bool) -> None:
    with locked(folder):
        reopen(folder, read_plan(folder))
    start_and_follow(folder, plain=plain, detach=detach)


def stop(folder: Path) -> None:
    if not (is_running(folder) or live_trials(folder)):
        raise InputError(f"The sweep {folder} is not running.")
    (folder / STOP).touch()
    say("Stopping: the trials in hand will checkpoint first.")
    while True:
        running = _still_running(folder)
        trials = live_trials(folder) if running else stop_trials(folder)
        if not (running or trials):
            break
        for trial in trials:
            check_room(trial.status)
    say(f"stopped. Carry on with: {command_line('resume', folder)}")


def table(board: Board) -> str:
    """Other losses are left out, since they may not measure the same thing."""
    plan, rows = board.plan, board.standings()
    if plan.budget:
        rows = [row for row in rows if row.finished][:SEARCH_ROWS]
    settings = list(dict.fromkeys(name for trial in board.trials for name in trial.varied))
    others = [name for name in plan.set_names if name != plan.score]
    runs = "run" if plan.budget else "seeds"
    lines = [("#", *settings, runs, plan.score, *([] if plan.score in LOSSES else ["coverage"]), *others)]
    for place, row in enumerate(rows, 1):
        first = row.scores.get(plan.score)
        covered = [] if plan.score in LOSSES else [f"{first.coverage or 0:.0%}" if first else ""]
        seeds = f"{row.finished}/{len(row.runs)}" + (f", {row.failed} failed" if row.failed else "")
        lines.append(
            (
                str(place) if first else "",
                *(str(row.settings.get(name, "-")) for name in settings),
                Path(row.runs[0]).name if plan.budget else seeds,
                _with_spread(first),
                *covered,
                *(_with_spread(row.scores.get(name)) for name in others),
            )
        )
    of_words = plan.sets or not plan.of_items
    return aligned(lines) + (f"\nScored {among(plan.restrict_vocab)}." if of_words else "")


def _with_spread(found: Figure | None) -> str:
    spread = "" if found is None or found.spread is None else f" ± {found.spread:.3f}"
    return figure(None if found is None else found.mean) + spread


def _best(board: Board) -> str:
    if (best := winner(board)) is None:
        return ""
    scores = f"{board.plan.score} {figure(best.unseen)}, against {figure(best.unseen_at_start)} for the first trial"
    unseen = f"{scores}, on {best.unseen_items:,} of its rows that the search did not see"
    return aligned([("best", best.run), ("unseen", unseen), ("repeat", best.command)])


def _in_hand(board: Board, name_width: int | None = None) -> str:
    short = told_apart(tuple(trial.name for trial in board.trials), name_width) if name_width else {}
    return aligned([(short.get(name, name), progress_line(status)) for name, status in board.live.items()])


def _as_json(board: Board) -> str:
    data = {
        "state": "running" if is_running(board.folder) else board.ending,
        "progress": board.progress,
        "trials": len(board.trials),
        "finished": board.finished,
        "errors": board.errors,
        "score": board.plan.score,
        "scored_words": board.plan.restrict_vocab,
        "leaderboard": msgspec.to_builtins(board.standings()),
    }
    if board.plan.budget:
        data |= {"budget": board.plan.budget, "spent": board.spent, "best": msgspec.to_builtins(winner(board))}
    return json.dumps(data, indent=2)


@contextmanager
def _leaderboard(board: Board) -> Iterator[Callable[[list[str]], None]]:
    from rich.live import Live
    from rich.text import Text

    def show(_: list[str]) -> None:
        room = live.console.height - 4
        in_hand = _in_hand(board, live.console.width // 3).splitlines()[: room // 3]
        header, *rows = table(board).splitlines()[: max(2, room - len(in_hand))]
        lines = [
            Text.assemble((board.summary, "bold"), ("  Ctrl-C leaves it running", "dim")),
            Text(),
            Text(header, "dim"),
            *map(Text, [*rows, "", *in_hand]),
        ]
        live.update(Text("\n", no_wrap=True, overflow="ellipsis").join(lines), refresh=True)

    with Live(auto_refresh=False, transient=True) as live:
        yield show


@contextmanager
def _lines(board: Board) -> Iterator[Callable[[list[str]], None]]:
    said = time.monotonic()

    def show(ended: list[str]) -> None:
        nonlocal said
        for count, name in enumerate(ended, len(board.outcomes) - len(ended) + 1):
            outcome, score = board.outcomes[name], board.plan.score
            result = "failed" if outcome.error else f"{score} {figure(outcome.figures.get(score))}"
            place = duration(board.spent) if board.plan.budget else f"{count}/{len(board.trials)}"
            say(f"[{place}] {name}  {result}")
        if board.live and time.monotonic() - said > PROGRESS_EVERY:
            said = time.monotonic()
            say(_in_hand(board))

    say(f"sweep: {board.folder}, {board.summary}")
    yield show


def _still_running(folder: Path) -> bool:
    time.sleep(0.2)
    return is_running(folder)


def _say_how_to_return(folder: Path) -> None:
    say(f"Watch it with: {command_line('attach', folder)}\nStop it with: {command_line('stop', folder)}")


def _conclude(board: Board, child: Child | None, as_json: bool, stopped: int) -> None:
    board.refresh()
    print(_as_json(board) if as_json else "\n\n".join(filter(None, [table(board), _best(board)])))
    for name, error in board.errors.items():
        say(f"{'note' if board.complete else 'error'}: {name}: {error}")
    crashed = bool(child and child.process.returncode)
    if child and crashed:
        child.relay()
    ranked = [row.scores[board.plan.score] for row in board.standings() if board.plan.score in row.scores]
    if board.finished and not ranked:
        say(NOTHING_COVERED)
    elif len({found.coverage for found in ranked}) > 1:
        say("note: The rows are scored on different words. `w2vtui compare` scores two runs on the same ones.")
    if not board.finished and board.spent >= board.plan.deadline:
        raise InputError(
            f"No trial finished within the budget. To go on, give a larger --budget with --run {board.folder}."
        )
    say(board.summary + ("." if board.complete else f". Do the rest with: {command_line('resume', board.folder)}"))
    if not board.complete:
        raise Exit(FAILED if crashed or board.failed else stopped)
