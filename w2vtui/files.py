"""Writing files so that a reader, or a crash, never meets half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"


@contextmanager
def atomic(path: str | os.PathLike[str], *, sync: bool = True) -> Iterator[Path]:
    """Yield a path beside `path`, with the same ending, that replaces it once the block has ended without error.

    A link is followed and a replaced file's permissions are kept. Without `sync` the file may not survive a power cut.
    """
    target = Path(os.path.realpath(path))
    partial = target.with_name(f"{PARTIAL}{secrets.token_hex(4)}-{target.name}")
    try:
        if target.is_file():
            partial.touch(0o600)
        yield partial
        publish(partial, target, sync=sync)
    finally:
        partial.unlink(missing_ok=True)


def publish(finished: Path, target: Path, *, sync: bool = True) -> None:
    """Move a finished file into place."""
    if sync:
        flush_to_disk(finished)
    if target.is_file():
        shutil.copymode(target, finished)
    finished.replace(target)


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
