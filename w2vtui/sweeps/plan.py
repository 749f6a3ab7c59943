"""A sweep's plan and its folder: one saved corpus, and an ordinary run for each trial."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from w2vtui.analysis.scoring.judgements import STANDARD, Judgements
from w2vtui.analysis.scoring.scores import RESTRICT_VOCAB, Score
from w2vtui.corpus.encoded import is_saved_corpus, load_corpus, save_corpus
from w2vtui.errors import InputError
from w2vtui.files.atomic import atomic
from w2vtui.files.paths import is_file
from w2vtui.launch.request import Preset, RunRequest
from w2vtui.launch.run_files import CORPUS, REQUEST, keep_apart, read_request
from w2vtui.objectives.base import objective_for
from w2vtui.runs.control import send
from w2vtui.runs.folder import COMMANDS, VECTORS, is_run
from w2vtui.runs.home import remember
from w2vtui.runs.liveness import WriterProbe
from w2vtui.runs.lock import WriterLock
from w2vtui.runs.reader import Run
from w2vtui.specs.settings import all_settings, from_json, to_json

PLAN, LOCK, STOP, RESULTS = "sweep.json", "sweep.lock", "stop", "results"
MAX_TRIALS = 10_000
SCORING_RULE = 2
"""Raised whenever the same vectors and sets would get another score."""
LOSSES = ("loss", "validation")


class Trial(msgspec.Struct, frozen=True):
    name: str
    varied: dict[str, Any]
    """Its values of the swept settings, without the seed."""
    request: RunRequest = msgspec.field(name="job")


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    trials: list[Trial]
    score: str
    """What the leaderboard ranks by: the name of a set, or one of LOSSES."""
    sets: list[Judgements] = []
    """The user's own, kept here so that a cluster's workers have them. If there are none, the standard three."""
    restrict_vocab: int = RESTRICT_VOCAB
    parallel: int | None = None
    scheduler: str | None = None

    @property
    def set_names(self) -> list[str]:
        return [judgements.name for judgements in self.sets] or list(STANDARD)

    @property
    def scoring(self) -> str:
        """Changes whenever trials have to be scored again."""
        return hashlib.sha256(_as_json([self.sets, self.restrict_vocab, SCORING_RULE])).hexdigest()[:16]

    def check(self) -> None:
        if self.score not in (choices := [*self.set_names, *LOSSES]):
            raise InputError(f"There is no score '{self.score}'. Choose from: {', '.join(choices)}.")
        if self.score == "validation" and not self.trials[0].request.validation:
            raise InputError("--score validation needs held-out text. Name a file with --validation.")
        losses = list(dict.fromkeys(objective_for(trial.request.settings).name for trial in self.trials))
        if self.score in LOSSES and len(losses) > 1:
            raise InputError(
                f"The trials minimise different losses ({losses[0]}; {losses[1]}), which cannot be ranked. "
                f"Choose a --score from: {', '.join(self.set_names)}."
            )


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a trial ended. A trial that has none is still to do."""

    scoring: str
    scores: list[Score] = []
    losses: dict[str, float] = {}
    error: str = ""

    @property
    def figures(self) -> dict[str, float]:
        """Its scores and losses, by name."""
        return {score.name: score.value for score in self.scores if score.value is not None} | self.losses


def parse_grid(assignments: Sequence[str]) -> dict[str, list[str]]:
    """`window=2,5` as {"window": ["2", "5"]}."""
    grid: dict[str, list[str]] = {}
    for assignment in assignments:
        name, _, listed = assignment.partition("=")
        name, values = name.strip().replace("-", "_"), [value.strip() for value in listed.split(",")]
        if not all(values):
            raise InputError(f"--set {assignment} is not a setting and its values, such as window=2,5,10.")
        if name not in (names := ["model", *all_settings()]):
            raise InputError(f"There is no setting '{name}'. Choose from: {', '.join(names)}.")
        grid.setdefault(name, []).extend(values)
    return grid


def make_trials(make_request: Callable[..., RunRequest], grid: Mapping[str, list[str]], seeds: int = 1) -> list[Trial]:
    """Every combination, once for each seed. All have their first seed before any has its second."""
    if (count := seeds * math.prod(map(len, grid.values()))) > MAX_TRIALS:
        raise InputError(f"That is {count:,} trials, and a sweep may have {MAX_TRIALS:,}.")
    if "seed" in grid and seeds > 1:
        raise InputError("Give --seeds or --set seed, not both.")
    trials: dict[str, Trial] = {}
    for repeat, values in product(range(seeds), product(*grid.values())):
        chosen = dict(zip(grid, values, strict=True))
        try:
            first = make_request(**chosen).settings.seed
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in chosen.items())
            raise InputError(f"With {place}: {error}" if place else str(error)) from None
        request = make_request(**chosen | {"seed": first + repeat})
        given = request.settings.as_json()  # without those that this model lacks, so such combinations fall together
        varied = {name: given[name] for name in grid if name != "seed" and name in given}
        name = "_".join(f"{key}-{value}" for key, value in [*sorted(varied.items()), ("seed", request.settings.seed)])
        trials[name] = Trial(name, varied, msgspec.structs.replace(request, saved_corpus=f"../{CORPUS}"))
    if unused := [name for name in grid if all(name not in t.request.settings.as_json() for t in trials.values())]:
        raise InputError(f"None of these models has the setting {unused[0]}.")
    return list(trials.values())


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


def make_folder(folder: Path, sources: Sequence[str]) -> None:
    """Make the folder, or see that it is empty or a sweep's."""
    keep_apart(folder, sources)
    if not (is_sweep(folder) or (folder / LOCK).exists()):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists, and is neither a sweep nor an empty folder. Choose a new folder.")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        (folder / LOCK).touch()


def prepare(folder: Path, plan: Plan) -> None:
    """Save the corpus and the plan. What an earlier sweep in this folder has finished is kept, if it fits."""
    with locked(folder):
        for trial in plan.trials:
            if (folder / trial.name / REQUEST).exists() and (
                change := _change(read_request(folder / trial.name), trial.request)
            ):
                raise InputError(f"{folder} holds trials with {change}. Give the same flags, or choose another --run.")
        request = plan.trials[0].request
        corpus = request.read(request.sources)
        if not (is_saved_corpus(folder / CORPUS) and any(folder.glob(f"*/{REQUEST}"))):
            save_corpus(corpus, folder / CORPUS)
        elif load_corpus(folder / CORPUS).fingerprint != corpus.fingerprint:
            raise InputError(f"{folder} holds trials on another corpus, or this one has changed. Choose another --run.")
        reopen(folder, plan)
        with atomic(folder / PLAN) as partial:
            partial.write_bytes(_as_json(plan))


def reopen(folder: Path, plan: Plan) -> None:
    """Leave to be done again each trial that failed, was removed, or was scored in another way."""
    (folder / RESULTS).mkdir(exist_ok=True)
    (folder / STOP).unlink(missing_ok=True)
    scoring = plan.scoring
    for trial in plan.trials:
        remember(folder / trial.name)
        outcome, kept = read_outcome(folder, trial.name), (folder / trial.name / VECTORS).exists()
        if outcome and (outcome.error or outcome.scoring != scoring or not kept):
            _result_file(folder, trial.name).unlink()


def read_plan(folder: Path) -> Plan:
    try:
        return from_json(json.loads((folder / PLAN).read_bytes()), Plan)
    except ValueError as error:
        raise InputError(f"{folder / PLAN} is damaged: {error}. Run the sweep's command again.") from None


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
        partial.write_bytes(_as_json(outcome))


def _result_file(folder: Path, name: str) -> Path:
    return folder / RESULTS / f"{name}.json"


def _as_json(data: Any) -> bytes:
    """Unlike msgspec's encoder, this takes file names that are not UTF-8."""
    return json.dumps(to_json(data)).encode()


def _change(before: RunRequest, now: RunRequest) -> str:
    """The first difference that would alter a trial's vectors. The corpus is judged by its content."""
    old, new = (msgspec.structs.asdict(request) | request.settings.decisive() for request in (before, now))
    old |= dict.fromkeys(before.chosen or ())
    ignored = {"settings", "chosen", "sources", "checkpoint_every", "evaluate", "trace"}
    for name in sorted((old.keys() | new.keys()) - ignored):
        if old.get(name) != new.get(name):
            return f"{name} {'at its default' if old.get(name) is None else old[name]}"
    return ""
