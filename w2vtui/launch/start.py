"""Start trainers, without loading what they need."""

from collections.abc import Sequence
from pathlib import Path

from w2vtui.corpus.samples import DEMO
from w2vtui.corpus.sources import find_sources, is_path
from w2vtui.errors import InputError
from w2vtui.launch.process import Child
from w2vtui.launch.request import RunRequest
from w2vtui.launch.run_files import create_run, keep_apart, read_request, reads_once, write_request
from w2vtui.runs.folder import command_line


def start_trainer(run: Path, rate_factor: float | None = None) -> Child:
    """Start or resume the run's request, in a process that outlives this one."""
    return Child("w2vtui.launch.trainer", run, *([] if rate_factor is None else [str(rate_factor)]))


def check_resumable(run: Path, corpus: Sequence[str] = ()) -> int:
    """Refuse a run that cannot take a trainer now, and return how many it has had. `corpus` is its text's new place."""
    from w2vtui.runs.reader import Run

    status = (view := Run(run)).status
    if status.state == "finished":
        raise InputError(f"The run {status.name} has already finished.")
    if status.live and status.trainers:  # a run that no trainer has taken yet is left to the lock
        raise InputError(f"The run {status.name} already has a trainer. Watch it with: {command_line('attach', run)}")
    request = read_request(run)
    if corpus:
        _move_corpus(run, request.with_sources(corpus), view.source.fingerprint)
    elif not request.saved_corpus:
        try:
            find_sources(filter(is_path, request.sources), unpack=False)
        except InputError as error:
            raise InputError(f"{error} If it has moved: {command_line('resume', run)} --corpus PATH") from None
    return status.trainers


def _move_corpus(run: Path, request: RunRequest, fingerprint: str) -> None:
    """Keep the request's new sources, if they hold the words that the run began with."""
    if request.saved_corpus:
        raise InputError(f"The run {run.name} has a copy of its corpus. Leave out --corpus.")
    if reads_once(request.sources):
        raise InputError("--corpus needs files, which a resumed run can read again.")
    keep_apart(run, request.sources)
    if fingerprint not in ("", request.read_corpus().fingerprint):
        raise InputError(
            f"{request.name} is not the corpus that {run.name} began with: the words or their order differ."
        )
    write_request(run, request)


def resume_run(run: Path) -> None:
    check_resumable(run)
    start_trainer(run)


def start_demo() -> Path:
    run = create_run(RunRequest.make([DEMO]))
    start_trainer(run)
    return run
