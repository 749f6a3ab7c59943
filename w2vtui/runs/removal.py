"""Deleting a run. Only regular files with names that the format defines are removed, and no link is followed."""

import json
import os
import re
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from w2vtui.errors import InputError
from w2vtui.runs import folder
from w2vtui.runs.home import forget
from w2vtui.runs.liveness import WriterProbe
from w2vtui.runs.lock import BEAT_EVERY, WriterLock
from w2vtui.runs.pins import pins_file
from w2vtui.runs.reader import Run
from w2vtui.specs.settings import SPECS

UNFINISHED = r"\.partial-.*"
SAVED_CORPUS = rf"corpus/(ids\.npy|counts\.npy|tokens\.json|{UNFINISHED})?"
"""Like the next two, a pattern for paths inside a run. A folder's path ends in a slash."""
_OF_ANY_RUN = (
    r"run\.json|events\.jsonl|trainer\.lock|heartbeat\.json|watched|phrases\.json|(updates|checkpoint|best)\.arrays"
    rf"|{UNFINISHED}|commands/(\d+-[^/]*\.json|{UNFINISHED})?"
    rf"|snapshots/((vectors|vocabulary|frame)-\d+\.arrays|{UNFINISHED})?"
)
_OF_A_REQUEST = rf"job\.json|trainer\.log|held-out\.json|{SAVED_CORPUS}"
_HELD_OUT_COPY = "held-out"
_LAST = (folder.REQUEST, folder.MANIFEST)
"""They say which files are ours, so a deletion that is cut off can be done again."""


@dataclass
class Removal:
    """What deleting a run or a sweep would remove, in order, and what it would leave."""

    files: list[Path] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    """The innermost first. Each goes only if it ends up empty."""
    kept: list[Path] = field(default_factory=list)
    runs: list[Path] = field(default_factory=list)
    locks: list[Path] = field(default_factory=list)
    size: int = 0
    trials: "list[Removal]" = field(default_factory=list)
    """They go first, one at a time, since a sweep may have more trials than a process may have open locks."""

    def add_trial(self, path: Path) -> None:
        (trial := Removal()).add_run(path)
        self.trials.append(trial)
        self.kept += trial.kept
        self.runs += trial.runs
        self.size += trial.size

    def add_run(self, path: Path) -> None:
        """Refuses a run that is live, or that this release cannot read."""
        self.add_lock(path / folder.LOCK)
        if (status := Run(path).status).live:
            where = f" on {status.host}" if status.host not in ("", socket.gethostname()) else ""
            raise InputError(f"{status.name} is {status.state}{where}, and a live run is never deleted. Stop it first.")
        requested = _requested_files(path)
        copies = [copy for copy in [path / _HELD_OUT_COPY] if requested and is_own_run(copy)]
        for copy in copies:
            self.add_run(copy)
        self.add_folder(path, "|".join([_OF_ANY_RUN, *requested]), _LAST, besides=copies)
        self.runs.append(path)

    def add_lock(self, lock: Path) -> None:
        for path in (lock.parent, lock, lock.with_name(folder.HEARTBEAT), lock.with_name(folder.MANIFEST)):
            if path.is_symlink():
                raise InputError(f"{path} is a link, and deleting follows none. Remove it by hand.")
        self.locks.append(lock)

    def add_folder(self, root: Path, ours: str, last: tuple[str, ...], besides: list[Path]) -> None:
        """Take what matches the pattern `ours`, with the names in `last` at the end."""
        is_ours, taken = re.compile(ours, re.DOTALL).fullmatch, set(besides)

        def walk(directory: Path, prefix: str) -> None:
            for entry in sorted(os.scandir(directory), key=lambda entry: (entry.name in last, entry.name)):
                path, name = Path(entry.path), prefix + entry.name
                if entry.is_dir(follow_symlinks=False) and is_ours(f"{name}/"):
                    walk(path, f"{name}/")
                elif entry.is_file(follow_symlinks=False) and is_ours(name):
                    with suppress(FileNotFoundError):  # a heartbeat that was being written
                        self.size += entry.stat(follow_symlinks=False).st_size
                        self.files.append(path)
                elif path not in taken:
                    self.kept.append(path)
            self.folders.append(directory)

        walk(root, "")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold every lock, so that nothing can start meanwhile."""
        _refuse_distant_writers(self.locks)
        with ExitStack() as held:
            for path in self.locks:
                if not (lock := _Lock(path.parent, path.name)).acquire():
                    raise InputError(f"{path.parent.name} is in use by another process, so it was not deleted.")
                held.callback(lock.release)
            yield

    def carry_out(self) -> None:
        with self.locked():
            for trial in self.trials:
                trial.carry_out()
            for path in self.files:
                if path not in self.locks and path.name != folder.HEARTBEAT:
                    path.unlink(missing_ok=True)
        for lock in self.locks:
            if lock.parent in self.folders:
                lock.unlink(missing_ok=True)
        for directory in self.folders:
            with suppress(OSError):
                directory.rmdir()
        for run in self.runs:
            with suppress(OSError):
                forget(run)
                pins_file(run).unlink()


class _Lock(WriterLock):
    def _beat(self) -> None:
        with suppress(OSError):  # a full disk is a good reason to delete a run
            super()._beat()


def is_own_run(path: Path) -> bool:
    return not path.is_symlink() and folder.is_run(path)


def _requested_files(run: Path) -> list[str]:
    """Patterns for what `w2vtui train` adds. In a script's run, files with those names are the user's."""
    try:
        spec = SPECS[json.loads((run / folder.REQUEST).read_bytes())["settings"]["model"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []
    result = r"vectors\.kv" if spec.gensim_class else r"(vectors\.kv|model)"
    return [_OF_A_REQUEST, rf"{result}(\.[\w.]+\.npy)?|\.saving-{result}/.*"]


def _refuse_distant_writers(locks: list[Path]) -> None:
    """A heartbeat from another host can look old only because the clocks differ, so see whether it still changes."""
    distant = []
    for lock in locks:
        (probe := WriterProbe(lock.parent, lock.name)).alive()
        if probe.heartbeat and probe.heartbeat.host != socket.gethostname():
            distant.append((probe, lock.parent.name, probe.heartbeat.host))
    if distant:
        time.sleep(4 * BEAT_EVERY)
    for probe, name, host in distant:
        if probe.alive():
            raise InputError(f"{name} is live on {host}, so it was not deleted. Stop it first.")
