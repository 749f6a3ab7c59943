"""Where runs are kept by default, and how they are found again wherever they are."""

import hashlib
import os
import re
import time
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

import platformdirs

from w2vtui.errors import InputError
from w2vtui.files.paths import expand_user
from w2vtui.runs import folder

ELSEWHERE = ".elsewhere"
"""A file for each run outside the home folder, which holds its path."""


def home() -> Path:
    return expand_user(os.environ.get("W2VTUI_HOME") or platformdirs.user_data_path("w2vtui") / "runs").absolute()


def new_run(path: str | os.PathLike[str] | None = None, name: str = "run", *, listed: bool = True) -> Path:
    """Make a run folder at `path`, or else in the home folder under `name` and the time. Returns its absolute path."""
    if path is None:
        path = _reserve(re.sub(r"[^\w.]+", "-", name).strip("-.")[:40] or "run")
    run = expand_user(path).absolute()
    folder.create(run)
    if listed:
        remember(run)
    return run


def remember(run: Path) -> None:
    """Have `list_runs` find a run outside the home folder. If that cannot be written, the run is not listed."""
    if run.resolve().parent == home().resolve():
        return
    with suppress(OSError):
        (note_folder(ELSEWHERE) / note_name(run)).write_bytes(os.fsencode(run.resolve()))


def forget(run: Path) -> None:
    (home() / ELSEWHERE / note_name(run)).unlink(missing_ok=True)


def note_name(path: Path) -> str:
    """The name of a file in the home folder that holds a note about this path."""
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:16]


def note_folder(name: str) -> Path:
    """A folder for notes, which only the user can read. It is made if need be."""
    home().mkdir(0o700, parents=True, exist_ok=True)
    (home() / name).mkdir(0o700, exist_ok=True)
    return home() / name


def known_folders() -> tuple[list[Path], list[Path]]:
    """What the home folder holds, and the paths that it has notes of. Neither need be runs, nor the latter exist."""
    elsewhere = []
    for note in home().glob(f"{ELSEWHERE}/*"):
        with suppress(OSError):
            elsewhere.append(Path(os.fsdecode(note.read_bytes())))
    return list(home().glob("*")), elsewhere


def list_runs() -> list[Path]:
    """Every known run that still exists, the newest first."""
    created = {}
    for run in chain(*known_folders()):
        with suppress(OSError):
            created[run.resolve()] = (run / folder.MANIFEST).stat().st_mtime
    return sorted(created, key=created.__getitem__, reverse=True)


def names_beside(run: Path) -> tuple[str, ...]:
    """The names of the runs in the same folder as this one, with a sweep's trials that have not begun."""
    present = [manifest.parent for manifest in run.parent.glob(f"*/{folder.MANIFEST}")]
    return tuple(sorted({path.name for path in (*present, *known_folders()[1]) if path.parent == run.parent}))


def lookup_run(argument: str | os.PathLike[str]) -> Path | None:
    """The run that a path or a listed name stands for, if any. Whatever exists at that path comes before a name."""
    path = expand_user(argument)
    if folder.is_run(path):
        return path.absolute()
    if os.path.lexists(path):
        return None
    named = [run for run in list_runs() if run.name == str(path)]
    if len(named) > 1:
        raise InputError(f"{len(named)} runs are named {path}. Give the path of one: {', '.join(map(str, named[:5]))}")
    return named[0] if named else None


def find_run(argument: str | os.PathLike[str]) -> Path:
    """The folder that a RUN argument stands for."""
    if run := lookup_run(argument):
        return run
    with suppress(PermissionError):
        if not Path(argument).exists():
            raise InputError(f"There is no run at {argument}, and none by that name. `w2vtui status` lists the runs.")
    folder.read_manifest(Path(argument))  # says what is wrong with it
    return Path(argument).absolute()


def _reserve(name: str) -> Path:
    stem, numbers = f"{name}-{time.strftime('%m%d-%H%M%S')}", count(2)
    path = home() / stem
    try:
        home().mkdir(0o700, parents=True, exist_ok=True)
        while True:
            with suppress(FileExistsError):
                path.mkdir(0o700)
                return path
            path = home() / f"{stem}-{next(numbers)}"
    except OSError as error:
        raise InputError(
            f"Cannot make a run in {home()}: {error.strerror}. Name a folder, or set W2VTUI_HOME."
        ) from None
