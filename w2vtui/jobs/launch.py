"""Start trainers, without loading what they need."""

from pathlib import Path

from w2vtui.corpus.samples import DEMO
from w2vtui.errors import InputError
from w2vtui.jobs.folder import create_run, read_job
from w2vtui.jobs.job import Job
from w2vtui.jobs.process import Child
from w2vtui.runs.folder import command_line


def start_trainer(run: Path, rate_factor: float | None = None) -> Child:
    """Start or resume the run's job, in a process that outlives this one."""
    return Child("w2vtui.jobs.trainer", run, *([] if rate_factor is None else [str(rate_factor)]))


def check_resumable(run: Path) -> int:
    """Refuse a run that cannot take a trainer now. Returns how many it has had."""
    from w2vtui.runs.reader import Run

    status = Run(run).status
    if status.state == "finished":
        raise InputError(f"The run {status.name} has already finished.")
    if status.live and status.trainers:  # a run that no trainer has taken yet is left to the lock
        raise InputError(f"The run {status.name} already has a trainer. Watch it with: {command_line('attach', run)}")
    read_job(run)
    return status.trainers


def resume_run(run: Path) -> None:
    check_resumable(run)
    start_trainer(run)


def start_demo() -> Path:
    run = create_run(Job.make([DEMO]))
    start_trainer(run)
    return run
