"""A sweep's folder: its files, its lock, and whether a new plan may take the place of the one there."""

import json
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from w2vtui.corpus.encoded import Corpus, is_saved_corpus, load_corpus, save_corpus
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.files.paths import is_file
from w2vtui.launch.request import Preset, RunRequest
from w2vtui.launch.run_files import CORPUS, keep_apart, read_request
from w2vtui.runs.control import send
from w2vtui.runs.folder import COMMANDS, REQUEST, VECTORS, is_run
from w2vtui.runs.home import home, remember
from w2vtui.runs.liveness import WriterProbe
from w2vtui.runs.lock import WriterLock
from w2vtui.runs.reader import Run
from w2vtui.specs.settings import from_json
from w2vtui.sweeps.plan import Outcome, Plan, Progress, as_json

PLAN, LOCK, STOP, RESULTS = "sweep.json", "sweep.lock", "stop", "results"
PROGRESS = "search.json"


def is_sweep(path: str | os.PathLike[str]) -> bool:
    return is_file(Path(path, PLAN))


def is_running(folder: Path) -> bool:
    return WriterProbe(folder, LOCK).alive()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    lock = WriterLock(folder, LOCK)
    if not lock.acquire():
        raise InputError(f"The sweep {folder} is already running.")
    try:
        yield
    finally:
        lock.release()


def live_trials(folder: Path) -> list[Run]:
    """The trials that have a trainer. On a cluster they can outlive the sweep's own process."""
    return [Run(path) for path in folder.iterdir() if is_run(path) and WriterProbe(path).alive()]


def stop_trials(folder: Path) -> list[Run]:
    """Tell the live trials to stop, and return them. Call it until there are none."""
    trials = live_trials(folder)
    for run in trials:
        if run.status.state != "saving" and not any((run.path / COMMANDS).glob("[0-9]*")):
            with suppress(InputError):  # it has only just begun or ended
                send(run, "stop")
    return trials


def make_folder(folder: Path | None, sources: Sequence[str]) -> Path:
    """Make the folder, by default in the home folder, or see that it is empty or a sweep's."""
    keep_apart(folder or home(), sources)
    if folder is None:
        home().mkdir(0o700, parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("sweep-%m%d-%H%M%S-"), dir=home()))
    if not (is_sweep(folder) or (folder / LOCK).exists()):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists, and is neither a sweep nor an empty folder. Choose a new folder.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        (folder / LOCK).touch()
    return folder


def prepare(folder: Path, plan: Plan, corpus: Corpus) -> None:
    """Save the corpus and the plan. What an earlier sweep in this folder has finished is kept, if it fits."""
    with locked(folder):
        if change := next(filter(None, _changes(folder, plan)), ""):
            raise InputError(f"{folder} holds trials with {change}. Give the same flags, or choose another --run.")
        if not (is_saved_corpus(folder / CORPUS) and any(folder.glob(f"*/{REQUEST}"))):
            save_corpus(corpus, folder / CORPUS)
        elif load_corpus(folder / CORPUS).fingerprint != corpus.fingerprint:
            raise InputError(f"{folder} holds trials on another corpus, or this one has changed. Choose another --run.")
        reopen(folder, plan)
        with atomic(folder / PLAN) as partial:
            partial.write_bytes(as_json(plan))


def reopen(folder: Path, plan: Plan) -> None:
    """Leave to be done again each trial that failed, was removed, or was scored in another way.

    A search removes most of its runs itself.
    """
    (folder / RESULTS).mkdir(exist_ok=True)
    (folder / STOP).unlink(missing_ok=True)
    scoring = plan.scoring
    for trial in read_progress(folder).trials if plan.budget else plan.trials:
        remember(folder / trial.name)
        outcome, kept = read_outcome(folder, trial.name), plan.budget or (folder / trial.name / VECTORS).exists()
        if outcome and (outcome.error or outcome.scoring != scoring or not kept):
            _result_file(folder, trial.name).unlink()


def read_plan(folder: Path) -> Plan:
    try:
        return from_json(json.loads((folder / PLAN).read_bytes()), Plan)
    except ValueError as error:
        raise InputError(f"{folder / PLAN} is damaged: {error}. Run the sweep's command again.") from None


def read_progress(folder: Path) -> Progress:
    try:
        return from_json(json.loads((folder / PROGRESS).read_bytes()), Progress)
    except FileNotFoundError:
        return Progress()
    except ValueError as error:
        raise InputError(f"{folder / PROGRESS} is damaged: {error}. Search again with another --run.") from None


def write_progress(folder: Path, progress: Progress) -> None:
    with atomic(folder / PROGRESS) as partial:
        partial.write_bytes(as_json(progress))


def stored_preset(folder: Path) -> Preset | None:
    """The preset of the sweep in this folder, if there is one. Its trials say, even if its plan is damaged."""
    for path in folder.glob(f"*/{REQUEST}"):
        with suppress(InputError):
            return read_request(path.parent).preset
    with suppress(InputError, OSError):
        return read_plan(folder).trials[0].request.preset
    return None


def read_outcome(folder: Path, name: str) -> Outcome | None:
    try:
        return msgspec.convert(json.loads(_result_file(folder, name).read_bytes()), Outcome)
    except (FileNotFoundError, ValueError):
        return None


def write_outcome(folder: Path, name: str, outcome: Outcome) -> None:
    with atomic(_result_file(folder, name)) as partial:
        partial.write_bytes(as_json(outcome))


def _result_file(folder: Path, name: str) -> Path:
    return folder / RESULTS / f"{name}.json"


def _changes(folder: Path, plan: Plan) -> Iterator[str]:
    """How the plan differs from what the folder holds. A search can go on only towards the same goal."""
    if read_progress(folder).trials:
        before = read_plan(folder)
        if not plan.budget:
            yield "a --budget"
        if [trial.name for trial in before.trials] != [trial.name for trial in plan.trials]:
            yield "another --set or --seed"
        yield from (_change(old.request, new.request) for old, new in zip(before.trials, plan.trials, strict=True))
        if (before.score, before.scoring) != (plan.score, plan.scoring):
            yield "another corpus or score"
    for trial in plan.trials:
        if (folder / trial.name / REQUEST).exists():
            yield "no --budget" if plan.budget else _change(read_request(folder / trial.name), trial.request)


def _change(before: RunRequest, now: RunRequest) -> str:
    """The first difference that would alter a trial's vectors. The corpus is judged by its content."""
    old, new = (msgspec.structs.asdict(request) | request.settings.decisive() for request in (before, now))
    old |= dict.fromkeys(before.chosen or ())
    ignored = {"settings", "chosen", "sources", "checkpoint_every", "evaluate", "trace"}
    for name in sorted((old.keys() | new.keys()) - ignored):
        if old.get(name) != new.get(name):
            return f"{name} {'at its default' if old.get(name) is None else old[name]}"
    return ""
