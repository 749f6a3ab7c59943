"""A run's held-out items, and the copy of a run that holds some out."""

from pathlib import Path

import msgspec

from w2vtui.analysis.scoring.next_items import HeldOutItems
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.launch.run_files import HELD_OUT, create_run, read_request
from w2vtui.runs.folder import is_run
from w2vtui.runs.reader import Run

COPY = "held-out"


def write_held_out(run: Path, held_out: HeldOutItems) -> None:
    with atomic(run / HELD_OUT) as partial:
        partial.write_bytes(msgspec.json.encode(held_out))


def read_held_out(run: Path) -> HeldOutItems:
    try:
        return msgspec.json.decode((run / HELD_OUT).read_bytes(), type=HeldOutItems)
    except msgspec.DecodeError as error:
        raise InputError(f"{run / HELD_OUT} is damaged: {error}.") from None


def scorable_run(run: Path) -> Path:
    """The run, if it holds items out. Otherwise a run inside it that does, which may still have to be trained."""
    request, view = read_request(run), Run(run)
    if request.holds_out:
        return run
    if view.status.state != "finished":
        raise InputError(f"The run {view.name} holds no events out, so it can be scored only when it has finished.")
    if not is_run(run / COPY):
        if request.read_corpus(run=run).fingerprint != view.source.fingerprint:
            raise InputError(f"{request.name} has changed since {view.name} was trained. Train again, with --eval.")
        saved = request.saved_corpus and f"../{request.saved_corpus}"
        copy = msgspec.structs.replace(request, evaluate=True, saved_corpus=saved, trace=[])
        create_run(copy, run / COPY, listed=False)
    return run / COPY
