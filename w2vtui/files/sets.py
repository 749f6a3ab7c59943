"""Replacing a file together with its side files, so that no reader ever takes parts of two saves for one.

Side files are found by fixed names, so they cannot all change in one step. They are written into a staging folder, and
renaming that folder to `.saving-NAME` commits the save. Then the old main file goes first and the new one comes last.
A save that is cut off in between is finished by the next reader or writer.
"""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from w2vtui.files.atomic import WRITER_LOCK, clear_abandoned, flush_to_disk, locked, partial_name, publish

T = TypeVar("T")
COMMITTED = ".saving-"
RENAMES_TAKE = 10.0
"""Seconds that another writer is given for its renames, on a file system without locks."""


@contextmanager
def atomic_set(path: Path) -> Iterator[Path]:
    """Yield a path to write the main file to. It and the files written beside it then replace the old ones."""
    target = Path(os.path.realpath(path))
    clear_abandoned(target.parent)
    staging = partial_name(target)
    try:
        staging.mkdir()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with locked(staging / WRITER_LOCK, os.O_CREAT):
            yield staging / target.name
            sides = _side_files(staging, target)
            for file in (*sides, staging / target.name):
                flush_to_disk(file)
            _commit(staging, target)
            _move_into_place(target)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    if path.is_symlink():  # a reader looks for side files beside the name that it was given
        for side in sides:
            real, given = (target.name, path.name) if side.name.startswith(target.name) else (target.stem, path.stem)
            link = path.with_name(given + side.name.removeprefix(real))
            if link.parent.resolve() / link.name != target.with_name(side.name):
                link.unlink(missing_ok=True)
                link.symlink_to(target.with_name(side.name))


def read_set(path: Path, read: Callable[[], T]) -> T:
    """Call `read` on one whole save. It is called again if a writer replaced the files meanwhile."""
    target = Path(os.path.realpath(path))
    while True:
        _finish_committed(target)
        before = _version(target)
        try:
            result = read()
        except Exception:
            if _version(target) == before and (before or not _committed(target).exists()):
                raise
        else:
            if _version(target) == before:
                return result


def _version(target: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = target.stat()
        return status.st_ino, status.st_ctime_ns if target.is_file() else 0
    return None


def _committed(target: Path) -> Path:
    return target.with_name(COMMITTED + target.name)


def _side_files(folder: Path, target: Path) -> list[Path]:
    return [file for file in folder.iterdir() if file.name not in (target.name, WRITER_LOCK)]


def _commit(staging: Path, target: Path) -> None:
    """Only one save can be committed at a time, since a folder cannot be renamed onto one that holds files."""
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
    while True:
        try:
            staging.rename(_committed(target))
            return
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        _finish_committed(target)


def _finish_committed(target: Path) -> None:
    """Wait for a committed save to end, or end it if its writer has died."""
    lock, began = _committed(target) / WRITER_LOCK, time.monotonic()
    while os.path.lexists(lock):
        with suppress(FileNotFoundError), lock.open("rb") as seen, locked(lock) as held:
            same_save = os.path.samestat(os.fstat(seen.fileno()), lock.stat())
            if same_save and (held or time.monotonic() - began > RENAMES_TAKE):
                _move_into_place(target)
            elif not held:
                time.sleep(0.05)


def _move_into_place(target: Path) -> None:
    """Rename a committed save's files over the old ones. If it is interrupted, it can be called again."""
    folder = _committed(target)
    if (main := folder / target.name).exists():
        sides = _side_files(folder, target)
        if sides and target.exists():
            shutil.copymode(target, main)
            target.unlink()
        for side in sides:
            shutil.copymode(main, side)
            publish(side, target.with_name(side.name))
        publish(main, target)
    done = folder.rename(partial_name(target))
    shutil.rmtree(done, ignore_errors=True)
