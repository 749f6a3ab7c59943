"""Whether a run has a trainer, and whether it has a viewer."""

import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from w2vtui.runs import folder
from w2vtui.runs.events import Point

SILENCE = 10.0
"""Seconds without a heartbeat after which a trainer on another host is lost."""
ATTENTION = 5.0
"""Seconds for which a viewer's sign counts."""


class Heartbeat(msgspec.Struct, frozen=True):
    """Rewritten twice a second. Events grow sparse in a long run, so this also carries the present figures."""

    host: str
    pid: int
    time: float
    memory: int = 0
    detail: str = ""
    point: Point | None = None


class Pulse:
    """Follows a run's trainer without writing anything."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.heartbeat: Heartbeat | None = None
        self._changed = -SILENCE

    def alive(self) -> bool:
        with suppress(OSError, msgspec.DecodeError):
            latest = msgspec.json.decode((self.path / folder.HEARTBEAT).read_bytes(), type=Heartbeat, strict=False)
            if self.heartbeat and latest.time != self.heartbeat.time:
                self._changed = time.monotonic()  # holds even if the two hosts' clocks differ
            self.heartbeat = latest
        locked = _locked(self.path / folder.LOCK)
        if locked or self.heartbeat is None:
            return bool(locked)
        if locked is not None and self.heartbeat.host == socket.gethostname():
            return False
        return min(abs(time.time() - self.heartbeat.time), time.monotonic() - self._changed) < SILENCE


def _locked(path: Path) -> bool | None:
    """None where locks cannot be asked about. The probe is shared, so viewers never take each other for a trainer."""
    if sys.platform == "win32":
        return None
    import fcntl

    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    except OSError:
        return None
    return False


def show_interest(path: Path) -> None:
    """Ask for frequent snapshots over the next few seconds. On a read-only folder this does nothing."""
    with suppress(OSError):
        (path / folder.WATCHED).touch()


class Audience:
    """The trainer's side of `show_interest`."""

    def __init__(self, path: Path) -> None:
        self._sign, self._stamp, self._seen = path / folder.WATCHED, 0, -ATTENTION

    def present(self) -> bool:
        with suppress(OSError):
            stamp = self._sign.stat().st_mtime_ns
            if stamp != self._stamp:
                self._stamp, self._seen = stamp, time.monotonic()
        return time.monotonic() - self._seen < ATTENTION
