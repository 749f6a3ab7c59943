"""The files that a request adds to its run's folder."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from w2vtui.corpus.sources import find_sources
from w2vtui.errors import InputError, UserError
from w2vtui.files.atomic import atomic
from w2vtui.launch.process import LOG
from w2vtui.launch.request import COLUMNS, RunRequest
from w2vtui.runs import folder
from w2vtui.runs.home import home, lookup_run, new_run
from w2vtui.specs.settings import from_json, to_json

CORPUS = "corpus"
"""The word ids of a corpus that cannot be read twice."""
MODEL = "model"
HELD_OUT = "held-out.json"
_BOOKKEEPING = {
    folder.REQUEST,
    HELD_OUT,
    LOG,
    folder.MANIFEST,
    folder.EVENTS,
    folder.LOCK,
    folder.HEARTBEAT,
    folder.WATCHED,
    folder.COMMANDS,
    folder.PHRASES,
}


def create_run(request: RunRequest, path: str | os.PathLike[str] | None = None, *, listed: bool = True) -> Path:
    """Make a run for the request, at `path` or else in the home folder. Standard input and pipes are read here."""
    if request.validation and reads_once([request.validation]):
        raise InputError("--validation needs a file, which a resumed run can read again.")
    piped = not request.saved_corpus and reads_once(request.sources)
    keep_apart(home() if path is None else Path(path).expanduser(), request.sources)
    if path is not None:
        _make_way(Path(path).expanduser())
    # The trainer outlives its terminal, and would take the end of a broken pipe for the end of the corpus.
    corpus = request.read_corpus() if piped else None
    stem = request.name.partition(" and ")[0].rpartition(":")[2].partition(".")[0]
    run = new_run(path, f"{stem}-{request.settings.model}", listed=listed)
    if corpus is not None:
        from w2vtui.corpus.encoded import save_corpus

        save_corpus(corpus, run / CORPUS)
        request = msgspec.structs.replace(request, saved_corpus=CORPUS)
    write_request(run, request)
    return run


def write_request(run: Path, request: RunRequest) -> None:
    with atomic(run / folder.REQUEST) as partial:
        partial.write_text(json.dumps(to_json(request), indent=1), encoding="ascii")


def read_request(run: Path) -> RunRequest:
    try:
        return from_json(json.loads((run / folder.REQUEST).read_bytes()), RunRequest)
    except FileNotFoundError:
        raise InputError(
            f"{run} has no {folder.REQUEST}, so `w2vtui train` did not finish making it. "
            "If a script made it, run the script again with Monitor(..., resume=True)."
        ) from None
    except ValueError as error:
        raise InputError(f"{run / folder.REQUEST} is damaged: {error}.") from None


def with_columns_of(source: str, options: dict[str, Any]) -> dict[str, Any]:
    """An update of a run on events reads the same columns, unless others are named."""
    if (
        not (run := lookup_run(source))
        or not (run / folder.REQUEST).is_file()
        or not (before := read_request(run)).group_by
    ):
        return options
    if options.get("order_by") and not before.order_by:
        raise InputError(f"{source} was trained on baskets, which an update cannot change. Leave out --order-by.")
    return {name: getattr(before, name) for name in COLUMNS} | options


def reads_once(sources: list[str]) -> bool:
    """Whether some source is a stream, or a name for one of our own open files. A missing source is an error."""
    return any(source.is_stream for source in find_sources(sources, unpack=False))


def keep_apart(place: Path, sources: Sequence[str]) -> None:
    """Refuse to write where a corpus folder would take it in. Hidden folders are never read."""
    for source in map(Path, sources):
        if source.is_dir() and place.resolve().is_relative_to(source.resolve()):
            inside = place.resolve().relative_to(source.resolve())
            if not any(part.startswith(".") for part in inside.parts):
                raise InputError(
                    f"What is written in {place} would be read as part of the corpus. Put it outside {source}."
                )


def _make_way(run: Path) -> None:
    """Refuse a folder that is in use, unless it holds only the error of a run that never trained."""
    if not run.exists():
        return
    if folder.is_run(run) and {entry.name for entry in run.iterdir()} <= _BOOKKEEPING:
        from w2vtui.runs.reader import Run

        with suppress(UserError):
            if (earlier := Run(run)).status.state == "failed" and earlier.start is None:
                shutil.rmtree(run / folder.COMMANDS, ignore_errors=True)
                for entry in run.iterdir():
                    entry.unlink()
    if not run.is_dir() or any(run.iterdir()):
        folder.create(run)  # says why it cannot be used
