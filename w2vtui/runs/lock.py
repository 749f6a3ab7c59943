"""Being the one writer of a run or a sweep, and showing that to viewers."""

import fcntl
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

import msgspec

from w2vtui.files.atomic import atomic, take_lock
from w2vtui.runs import folder
from w2vtui.runs.events import plain
from w2vtui.runs.liveness import Heartbeat, WriterProbe, pid_namespace

BEAT_EVERY = 0.5
HEARTBEAT_BYTES = 8192
"""The file is padded to this, so that on a full disk it can be rewritten in the room that it has."""


class WriterLock:
    """An open lock file, with a `flock` where the file system has that, and a heartbeat for `WriterProbe` to read."""

    def __init__(
        self,
        path: Path,
        name: str = folder.LOCK,
        figures: Callable[[], dict[str, Any]] = dict,
        on_beat: Callable[[], None] = lambda: None,
    ) -> None:
        """`figures` gives further fields for each Heartbeat."""
        self._path, self._name, self._figures, self._on_beat = path, name, figures, on_beat
        self._guard = threading.Lock()

    def acquire(self) -> bool:
        """False if the folder has another writer."""
        probe = WriterProbe(self._path, self._name)
        if probe.alive():
            return False
        with ExitStack() as on_failure:
            self._file = on_failure.enter_context((self._path / self._name).open("ab"))
            try:
                has_flock = _lock_soon(self._file)
            except BlockingIOError:
                return False
            self._beat()
            if not has_flock:  # of two that start at once, the one that wrote its heartbeat last goes on
                time.sleep(BEAT_EVERY / 2)
                probe.alive()
                if (beat := probe.heartbeat) and (beat.host, beat.pid) != (socket.gethostname(), os.getpid()):
                    return False
            self._released = threading.Event()
            threading.Thread(target=self._keep_beating, args=[self._released], name="w2vtui beat", daemon=True).start()
            on_failure.pop_all()
        return True

    def release(self, *, keep_heartbeat: bool = False) -> None:
        with self._guard, self._file:
            self._released.set()
            with suppress(OSError):
                if keep_heartbeat:
                    self._beat()
                else:
                    (self._path / folder.HEARTBEAT).unlink()
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_UN)  # closing is not enough if a forked child has the file too

    def _keep_beating(self, released: threading.Event) -> None:
        while not released.wait(BEAT_EVERY):
            with self._guard, suppress(OSError):
                if not released.is_set():
                    self._beat()
            self._on_beat()

    def _beat(self) -> None:
        beat = Heartbeat(socket.gethostname(), os.getpid(), time.time(), namespace=pid_namespace(), **self._figures())
        path, data = self._path / folder.HEARTBEAT, msgspec.json.encode(plain(beat)).ljust(HEARTBEAT_BYTES)
        try:
            with atomic(path, sync=False) as partial:
                partial.write_bytes(data)
        except OSError:
            if not path.exists():
                raise
            with path.open("r+b") as file:
                file.write(data)
                file.truncate()


def _lock_soon(file: IO[bytes]) -> bool:
    """As `take_lock`, but it waits a second for a writer that is letting go."""
    for _ in range(20):
        with suppress(BlockingIOError):
            return take_lock(file.fileno(), wait=False)
        time.sleep(0.05)
    raise BlockingIOError
