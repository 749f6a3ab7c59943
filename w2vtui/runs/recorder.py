"""A trainer's hold on its run: the lock, the events, the heartbeat and the clock."""

import os
import shutil
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import msgspec
import psutil

from w2vtui.analysis.health import Alert
from w2vtui.errors import InputError
from w2vtui.files import PARTIAL, atomic
from w2vtui.runs import events, folder
from w2vtui.runs.liveness import Heartbeat, Pulse
from w2vtui.text import visible

BEAT_EVERY = 0.5


class Recorder:
    """Once it is open, a folder that cannot be written never stops training. Any thread may report."""

    def __init__(self, path: Path, on_beat: Callable[[], None]) -> None:
        self.path, self._on_beat = path, on_beat
        self.phase, self.detail, self.memory = "", "", 0
        self.point = events.Point()
        """The present figures."""
        self.alerts: dict[str, Alert] = {}
        self._seconds, self._since = 0.0, time.monotonic()
        self._said: set[str] = set()
        self._guard = threading.RLock()
        self._lock = filelock.FileLock(path / folder.LOCK, thread_local=False)
        self._events: events.EventWriter | None = None

    @property
    def is_open(self) -> bool:
        return self._events is not None

    def open(self, check: Callable[[], None] = lambda: None) -> None:
        """Become the run's one trainer. `check` may still refuse, before anything has changed."""
        busy = InputError(
            f"{self.path} already has a trainer. Watch it with: {folder.command_line('attach', self.path)}"
        )
        try:
            if Pulse(self.path).alive():
                raise busy
            self._lock.acquire(timeout=2)  # a viewer's probe holds it for an instant
            try:
                check()
                self._remove_leftovers()
                self._events = events.EventWriter(self.path / folder.EVENTS)
            except BaseException:
                self._lock.release()
                raise
        except filelock.Timeout:
            raise busy from None
        except OSError as error:
            raise InputError(f"Cannot write in the run {self.path}: {error.strerror}.") from None
        self._closed = threading.Event()
        self._beat()
        self.enter("starting")
        threading.Thread(target=self._keep_beating, args=[self._closed], name="w2vtui heartbeat", daemon=True).start()

    def close(self, end: events.End, remove: Iterable[str] = ()) -> None:
        """Files in `remove` go only once the end is on record."""
        with self._guard:
            if self._events is None:
                return
            self._turn("")
            self._closed.set()
            self._remove(folder.HEARTBEAT)  # on a full disk, this makes room for the last word
            self.write(end)
            self._remove(*remove)
            self._events.close()
            self._events = None
            self._lock.release()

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
            except OSError as error:
                self.say(f"cannot write the events of {self.path}: {error.strerror}. Training goes on.")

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

    @contextmanager
    def saving(self, what: str) -> Iterator[None]:
        """Turn a failed write into an alert, which the next good one clears."""
        try:
            yield
        except OSError as error:
            message = f"Could not save {what}: {error.strerror}. Any earlier one is still whole."
            self.alert(what, Alert("disk", message, f"Make room on the disk that holds {self.path}."))
            self.say(message)
        else:
            self.alert(what, None)

    def say(self, message: str) -> None:
        """Once, on stderr. A warning would not do: a filter could turn it into an error."""
        if message not in self._said:
            self._said.add(message)
            with suppress(OSError, ValueError):
                print(f"w2vtui: {visible(message)}", file=sys.stderr)

    def _turn(self, phase: str) -> None:
        self._seconds, self._since, self.phase = self.seconds, time.monotonic(), phase

    def _remove(self, *names: str) -> None:
        for name in names:
            with suppress(OSError):
                (self.path / name).unlink()

    def _remove_leftovers(self) -> None:
        for path in [*self.path.glob(f"{PARTIAL}*"), *self.path.glob(f"{folder.SNAPSHOTS}/{PARTIAL}*")]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if (self.path / folder.EVENTS).exists():  # they were meant for an earlier trainer
            for path in self.path.glob(f"{folder.COMMANDS}/*.json"):
                path.unlink()
        (self.path / folder.COMMANDS).mkdir(exist_ok=True)

    def _keep_beating(self, closed: threading.Event) -> None:
        while not closed.wait(BEAT_EVERY):
            with self._guard:
                if not closed.is_set():
                    self._beat()
            self._on_beat()

    def _beat(self) -> None:
        with suppress(OSError, psutil.Error):
            usage = psutil.Process().memory_info()
            self.memory = usage.rss - getattr(usage, "shared", 0)  # without mapped files
            point = self.point if self.point.progress else None
            beat = Heartbeat(socket.gethostname(), os.getpid(), time.time(), self.memory, self.detail, point)
            with atomic(self.path / folder.HEARTBEAT, sync=False) as partial:
                partial.write_bytes(msgspec.json.encode(events.plain(beat)))
