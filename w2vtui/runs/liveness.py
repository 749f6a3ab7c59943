"""Whether a run or a sweep has a writer, and whether a run has a viewer."""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from w2vtui.runs import folder
from w2vtui.runs.events import End, Health, Mark, Phase, Point

HEARTBEAT_TIMEOUT = 10.0
"""Seconds without a heartbeat after which a writer on another host is lost."""
VIEWER_TIMEOUT = 5.0
"""Seconds after its last `show_interest` for which a viewer counts as present."""


class Heartbeat(msgspec.Struct, frozen=True):
    """Rewritten twice a second. Events grow sparse in a long run, so this also carries the present figures."""

    host: str
    pid: int
    time: float
    memory: int = 0
    detail: str = ""
    point: Point | None = None
    namespace: int = 0
    """Where `pid` has its meaning: a container can have its host's name and process ids of its own."""
    unwritten: list[Phase | Mark | Health | End] = []
    """The latest events that a full disk has refused."""


def pid_namespace() -> int:
    """The id of this process's PID namespace, or 0 on a system that has none."""
    with suppress(OSError):
        return Path("/proc/self/ns/pid").stat().st_ino
    return 0


class WriterProbe:
    """Tells whether the holder of a folder's `WriterLock` is alive. It writes nothing and takes no lock."""

    def __init__(self, path: Path, lock: str = folder.LOCK) -> None:
        self._file, self._lock = path / folder.HEARTBEAT, path / lock
        self.heartbeat: Heartbeat | None = None
        self._changed = -HEARTBEAT_TIMEOUT

    def alive(self) -> bool:
        try:
            beat = msgspec.json.decode(self._file.read_bytes(), type=Heartbeat, strict=False)
        except FileNotFoundError:
            return False
        except (OSError, msgspec.DecodeError):  # it is being rewritten, or a power cut has emptied it
            with suppress(OSError):
                return self._is_recent(self._file.stat().st_mtime)
            return False
        if self.heartbeat and beat.time != self.heartbeat.time:
            self._changed = time.monotonic()  # holds even if the two hosts' clocks differ
        self.heartbeat = beat
        if beat.host == socket.gethostname() and beat.namespace in (0, pid_namespace()):
            import psutil

            try:
                return any(self._is_lock(file.path) for file in psutil.Process(beat.pid).open_files())
            except psutil.NoSuchProcess:
                return False
            except psutil.AccessDenied:
                pass
        return self._is_recent(beat.time)

    def _is_lock(self, path: str) -> bool:
        with suppress(OSError):
            return path.endswith(f"{os.sep}{self._lock.name}") and self._lock.samefile(path)
        return False

    def _is_recent(self, moment: float) -> bool:
        return min(abs(time.time() - moment), time.monotonic() - self._changed) < HEARTBEAT_TIMEOUT


def show_interest(path: Path) -> None:
    """Ask for frequent snapshots over the next few seconds. On a read-only folder this does nothing."""
    with suppress(OSError):
        (path / folder.WATCHED).touch()


class ViewerProbe:
    """Tells the trainer whether a viewer has lately called `show_interest`."""

    def __init__(self, path: Path) -> None:
        self._file, self._stamp, self._seen = path / folder.WATCHED, 0, -VIEWER_TIMEOUT

    def present(self) -> bool:
        with suppress(OSError):
            stamp = self._file.stat().st_mtime_ns
            if stamp != self._stamp:
                self._stamp, self._seen = stamp, time.monotonic()
        return time.monotonic() - self._seen < VIEWER_TIMEOUT
