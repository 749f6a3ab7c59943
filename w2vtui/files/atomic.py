"""Writing files so that a reader, or a crash, never meets half of one."""

import fcntl
import os
import secrets
import shutil
import socket
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL = ".partial-"
WRITER_LOCK = ".writer"
"""In a folder of unfinished files, the one that their writer keeps locked."""
ABANDONED_AFTER = 24 * 3600
"""Seconds without a change after which unfinished files are removed, where no lock can tell if their writer lives."""
_HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"


@contextmanager
def atomic(path: str | os.PathLike[str], *, sync: bool = True) -> Iterator[Path]:
    """Yield a path beside `path`, with the same ending, that replaces it once the block has ended without error.

    A link is followed and a replaced file's permissions are kept. Without `sync` the file may not survive a power cut.
    """
    target = Path(os.path.realpath(path))
    if sync:
        clear_abandoned(target.parent)
    partial = partial_name(target)
    try:
        with locked(partial, os.O_CREAT, 0o600 if target.is_file() else 0o666):
            yield partial
            if sync:
                flush_to_disk(partial)
            publish(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def partial_name(target: Path) -> Path:
    """A new name beside the target, for what will become it."""
    return target.with_name(f"{PARTIAL}{_HOST}.{secrets.token_hex(4)}-{target.name[-100:]}")


def publish(finished: Path, target: Path) -> None:
    """Move a finished file into place."""
    if target.is_file():
        shutil.copymode(target, finished)
    finished.replace(target)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def take_lock(descriptor: int, *, wait: bool) -> bool:
    """Take an open file's `flock`. False on a file system without locks. Without `wait`, may raise BlockingIOError."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True


@contextmanager
def locked(path: Path, flags: int = 0, mode: int = 0o666, *, wait: bool = True) -> Iterator[bool]:
    """Open the file and hold its lock. Yields the result of `take_lock`."""
    descriptor = os.open(path, os.O_RDWR | flags, mode)
    try:
        yield take_lock(descriptor, wait=wait)
    finally:
        os.close(descriptor)


def clear_abandoned(folder: Path) -> None:
    """Remove the unfinished files of writers that were killed."""
    for partial in folder.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            if _abandoned(partial):
                remove = shutil.rmtree if partial.is_dir() else os.unlink
                remove(partial)


def _abandoned(partial: Path) -> bool:
    files = [path for path in (partial, *partial.glob("*")) if path.is_file()]
    # A writer takes its lock before its first byte. Locks may not reach from one host to another.
    if partial.name.startswith(f"{PARTIAL}{_HOST}.") and any(file.stat().st_size for file in files):
        with locked(partial / WRITER_LOCK if partial.is_dir() else partial, wait=False) as held:
            if held:
                return True
    return time.time() - max(path.stat().st_mtime for path in (partial, *files)) > ABANDONED_AFTER
