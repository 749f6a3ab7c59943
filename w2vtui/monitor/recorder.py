"""A trainer's hold on its run: the lock, the events, the commands, the heartbeat and the clock."""

import errno
import shutil
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psutil

from w2vtui.analysis.health import Alert
from w2vtui.errors import InputError
from w2vtui.files.atomic import PARTIAL
from w2vtui.runs import events, folder
from w2vtui.runs.control import Command, receive
from w2vtui.runs.lock import WriterLock
from w2vtui.text import visible

RETRY_EVERY = 1.0
"""The fewest seconds between attempts to save on a full disk."""


def is_full(error: OSError) -> bool:
    """Whether a write failed for want of room. NumPy gives a short write no error number."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT, None)


class Recorder:
    """Once it is open, a folder that cannot be written never stops training. Any thread may report."""

    def __init__(self, path: Path, on_beat: Callable[[], None]) -> None:
        self.phase, self.detail, self.memory = "", "", 0
        self.point = events.Point()
        """The present figures."""
        self.alerts: dict[str, Alert] = {}
        self.waits_for_room = False
        """Whether, in the phase "saving", `save` waits until a full disk has room."""
        self.requests: deque[Command] = deque()
        self._seconds, self._since, self._polled = 0.0, time.monotonic(), 0.0
        self._said: set[str] = set()
        self._guard = threading.RLock()
        self._on_beat = on_beat
        self.move(path)
        self._events: events.EventWriter | None = None
        self._unwritten: list[events.Event] = []
        """What viewers most need of the events that a full disk has refused. The heartbeat carries it."""

    @property
    def is_open(self) -> bool:
        return self._events is not None

    def move(self, path: Path) -> None:
        """Take this folder for the run's. The run is not open."""
        self.path, self._lock = path, WriterLock(path, figures=self._figures, on_beat=self._on_beat)

    def open(self, check: Callable[[], None] = lambda: None) -> None:
        """Become the run's one trainer. `check` may still refuse, before anything has changed."""
        try:
            if not self._lock.acquire():
                attach = folder.command_line("attach", self.path)
                raise InputError(f"{self.path} already has a trainer. Watch it with: {attach}")
            with ExitStack() as undo:
                undo.callback(self._lock.release)
                check()
                self._remove_leftovers()
                self._events = events.EventWriter(self.path / folder.EVENTS)
                undo.pop_all()
        except OSError as error:
            raise InputError(f"Cannot write in the run {self.path}: {error.strerror}.") from None
        self.enter("starting")

    def close(self, end: events.End, remove: Iterable[str] = ()) -> None:
        """Files in `remove` go only once the end is on record. If a full disk refuses that, the heartbeat keeps it."""
        with self._guard:
            if self._events is None:
                return
            self._turn("")
            self.write(end)
            if not self._unwritten:
                for name in remove:
                    with suppress(OSError):
                        (self.path / name).unlink()
            self._events.close()
            self._events = None
            self._lock.release(keep_heartbeat=bool(self._unwritten))

    @property
    def seconds(self) -> float:
        """Time spent in the phase "training"."""
        with self._guard:
            return self._seconds + (time.monotonic() - self._since) * (self.phase == "training")

    def roll_back(self, to: events.Rollback) -> None:
        with self._guard:
            self._seconds, self._since = to.seconds, time.monotonic()
            self.point = events.Point(words=to.words, seconds=to.seconds)
            self.write(to)
            self.report_alerts()

    def enter(self, phase: str, detail: str = "") -> None:
        with self._guard:
            self.detail = detail
            if phase != self.phase:
                self._turn(phase)
                self.write(events.Phase(phase))

    def write(self, event: events.Event) -> None:
        with self._guard:
            try:
                if self._events:
                    self._events.write(event)
                    self._unwritten = []
            except OSError as error:
                if isinstance(event, events.Phase | events.Mark | events.Health | events.End):
                    alike = [old for old in self._unwritten if type(old) is type(event)]
                    outdated = alike[:-5] if isinstance(event, events.Mark) else alike
                    self._unwritten = [*(old for old in self._unwritten if old not in outdated), event]
                self.say(f"cannot write the events of {self.path}: {error.strerror}. Training goes on.")

    def poll(self) -> None:
        """Add to `requests` the commands that have been left in the folder."""
        if time.monotonic() - self._polled >= 0.05:
            self._polled = time.monotonic()
            self.requests.extend(receive(self.path))

    def commands(self) -> Iterator[Command]:
        self.poll()
        while self.requests:
            yield self.requests.popleft()

    def mark(self, action: str, value: float | None = None, command: str = "", error: str = "") -> None:
        self.write(events.Mark(action, value, command, error, words=self.point.words, seconds=self.seconds))

    def alert(self, topic: str, alert: Alert | None) -> None:
        """Raise or clear the one alert of a topic. One that only has new figures is reported at the end."""
        with self._guard:
            before = self.alerts.pop(topic, None)
            if alert:
                self.alerts[topic] = alert
            if (before and before.kind) != (alert and alert.kind):
                self.report_alerts()

    def report_alerts(self) -> None:
        with self._guard:
            self.write(events.Health(sorted(self.alerts.values(), key=lambda alert: not alert.fatal)))

    @property
    def fatal(self) -> Alert | None:
        with self._guard:
            return next((alert for alert in self.alerts.values() if alert.fatal), None)

    def save(self, what: str, write: Callable[[], object]) -> OSError | None:
        """Call `write`. Its failure is returned, and is an alert until the next success."""
        cure = f"Make room on the disk that holds {self.path}."
        while True:
            began = time.monotonic()
            try:
                write()
            except OSError as error:
                message = f"Could not save {what}: {error.strerror or error}."
                if not (is_full(error) and self.waits_for_room and self.phase == "saving"):
                    self.alert(what, Alert("disk", f"{message} Any earlier one is still whole.", cure))
                    self.say(f"{message} Any earlier one is still whole.")
                    return error
                if self.detail != events.WAITING_FOR_ROOM:
                    self.alert(what, None)  # so that the new one is reported
                    self.alert(what, Alert("disk", f"{message} The trainer is waiting with its vectors.", cure))
                    self.detail = events.WAITING_FOR_ROOM
            else:
                if self.detail == events.WAITING_FOR_ROOM:
                    self.detail = ""
                self.alert(what, None)
                return None
            time.sleep(max(RETRY_EVERY, 10 * (time.monotonic() - began)))  # each attempt takes what room there is

    def say(self, message: str) -> None:
        """Once, on stderr. A warning would not do: a filter could turn it into an error."""
        if message not in self._said:
            self._said.add(message)
            with suppress(OSError, ValueError):
                print(f"w2vtui: {visible(message)}", file=sys.stderr)

    def _turn(self, phase: str) -> None:
        self._seconds, self._since, self.phase = self.seconds, time.monotonic(), phase

    def _remove_leftovers(self) -> None:
        for path in [*self.path.glob(f"{PARTIAL}*"), *self.path.glob(f"{folder.SNAPSHOTS}/{PARTIAL}*")]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if (self.path / folder.EVENTS).exists():  # they were meant for an earlier trainer
            for path in self.path.glob(f"{folder.COMMANDS}/*.json"):
                path.unlink()
        (self.path / folder.COMMANDS).mkdir(exist_ok=True)

    def _figures(self) -> dict[str, Any]:
        with suppress(OSError, psutil.Error):
            usage = psutil.Process().memory_info()
            self.memory = usage.rss - getattr(usage, "shared", 0)  # without mapped files
        point = self.point if self.point.progress else None
        return {"memory": self.memory, "detail": self.detail, "point": point, "unwritten": self._unwritten}
