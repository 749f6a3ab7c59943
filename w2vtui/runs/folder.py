"""What a run folder holds, and which version of the format it is in."""

import os
import shlex
import time
from pathlib import Path

import msgspec

from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.files.paths import is_file

FORMAT = 1

MANIFEST = "run.json"
REQUEST = "job.json"
EVENTS = "events.jsonl"
LOCK = "trainer.lock"
HEARTBEAT = "heartbeat.json"
WATCHED = "watched"
COMMANDS = "commands"
SNAPSHOTS = "snapshots"
UPDATES = "updates.arrays"
CHECKPOINT = "checkpoint.arrays"
BEST = "best.arrays"
PHRASES = "phrases.json"
VECTORS = "vectors.kv"


class Manifest(msgspec.Struct, frozen=True):
    format: int
    created: float = 0


def is_run(path: str | os.PathLike[str]) -> bool:
    return is_file(Path(path, MANIFEST))


def create(path: Path) -> None:
    """Make a new run that only its owner can read. Of two processes that try at once, one is refused."""
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise FileExistsError
        (path / COMMANDS).mkdir()
        if path.stat().st_mode & 0o077:
            path.chmod(0o700)
        with atomic(path / MANIFEST) as partial:
            partial.write_bytes(msgspec.json.encode(Manifest(FORMAT, time.time())))
    except FileExistsError:
        if is_run(path):
            raise InputError(
                f"{path} already holds a run, and a run is never overwritten. "
                f"Choose another folder, or carry on with: {how_to_resume(path)}"
            ) from None
        raise InputError(f"{path} exists and is not an empty folder. Choose a new folder for the run.") from None
    except OSError as error:
        raise InputError(f"Cannot make the run folder {path}: {error.strerror}. Choose another folder.") from None


def read_manifest(path: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((path / MANIFEST).read_bytes(), type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} is not a run: it has no {MANIFEST}. `w2vtui status` lists the runs.") from None
    except OSError as error:
        raise InputError(f"Cannot read the run {path}: {error.strerror}.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path / MANIFEST} is damaged, or is not ours: {error}.") from None
    if manifest.format > FORMAT:
        raise InputError(
            f"The run {path} is in format {manifest.format}, and this w2vtui reads up to format {FORMAT}. "
            "Upgrade w2vtui to open it."
        )
    return manifest


def command_line(command: str, path: Path) -> str:
    """What to type to do `command` to this run, from any directory."""
    return f"w2vtui {command} {shlex.quote(str(path.absolute()))}"


def made_by_script(path: Path) -> bool:
    """Whether the run has no request, so that only the program which began it can train it."""
    return not is_file(path / REQUEST)


def how_to_resume(path: Path) -> str:
    """What follows "Carry on with:"."""
    if made_by_script(path):
        return f"the same script, with w2vtui.Monitor({str(path.absolute())!r}, resume=True) among its callbacks"
    return command_line("resume", path)
