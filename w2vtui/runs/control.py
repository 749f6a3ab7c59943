"""Commands for a trainer. Each is one file. None is a toggle, so sending one twice does no harm."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, cast, get_args

import msgspec

from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.runs import folder
from w2vtui.runs.events import Mark
from w2vtui.runs.reader import Run

Action = Literal["pause", "continue", "rate", "checkpoint", "stop"]
RATE_FACTORS = (1e-6, 1e6)


class Command(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Action
    value: float | None = None
    """For "rate": the factor on the scheduled rate. 1 puts it back."""
    id: str = ""

    def __post_init__(self) -> None:
        if self.action not in get_args(Action):
            raise InputError(f"There is no command {self.action!r}. Choose from: {', '.join(get_args(Action))}.")
        low, high = RATE_FACTORS
        if self.action == "rate" and not low <= (self.value or 0) <= high:
            raise InputError(f"The rate factor must be from {low:g} to {high:g}, not {self.value}.")


def send(run: Run | str | os.PathLike[str], action: Action, value: float | None = None) -> str:
    """Leave a command for a live run, and return its id at once."""
    run = run if isinstance(run, Run) else Run(run)
    command = Command(action, value, f"{time.time_ns()}-{secrets.token_hex(4)}")
    if not run.refresh().live:
        raise InputError(f"The run {run.name} has no trainer to tell: its state is {run.status.state}.")
    try:
        with atomic(run.path / folder.COMMANDS / f"{command.id}.json", sync=False) as partial:
            partial.write_bytes(msgspec.json.encode(command))
    except OSError:
        try:  # a full disk still takes an empty file
            (run.path / folder.COMMANDS / f"{command.id}_{action}_{value or 0}.json").touch()
        except OSError as error:
            raise InputError(f"Cannot leave a command in {run.path}: {error.strerror}.") from None
    return command.id


def wait_for(run: Run, command: str, timeout: float = 10) -> Mark | None:
    """The mark that answers a command; None if first the run ends, its last save waits, or the time is up."""
    deadline = time.monotonic() + timeout
    while True:
        live = run.refresh().live
        answer = next((mark for mark in reversed(run.marks) if mark.command == command), None)
        if answer or not live or run.status.waiting_for_room or time.monotonic() > deadline:
            return answer
        time.sleep(0.05)


def receive(run: Path) -> list[Command]:
    """Take the waiting commands, in the order sent."""
    commands = []
    for path in sorted((run / folder.COMMANDS).glob("[0-9]*.json")):
        with suppress(OSError, ValueError, msgspec.DecodeError):
            data = path.read_bytes()
            path.unlink()
            commands.append(msgspec.json.decode(data, type=Command) if data else _from_name(path.stem))
    return commands


def _from_name(name: str) -> Command:
    id, action, value = name.split("_")
    return Command(cast(Action, action), float(value) or None, id)
