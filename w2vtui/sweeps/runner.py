"""Carry out a sweep's missing trials. `python -m w2vtui.sweeps.runner DIR` does it in a process of its own."""

import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import contextmanager
from pathlib import Path

from w2vtui.errors import explain
from w2vtui.launch.process import on_stop_signal, serve
from w2vtui.monitor.recorder import is_full
from w2vtui.sweeps.cluster import cluster_executor
from w2vtui.sweeps.folder import STOP, locked, read_outcome, read_plan, stop_trials, write_outcome
from w2vtui.sweeps.local import Processes, places_for
from w2vtui.sweeps.plan import MOST_SEARCHED, Outcome, Plan, Trial
from w2vtui.sweeps.search import Search
from w2vtui.sweeps.trial import run_trial

Pending = dict[Future[Outcome | None], str]
"""The trials in hand, each with its name."""


def run_sweep(folder: Path) -> None:
    """Return when every trial has an outcome, or the file STOP has appeared and the trials in hand have stopped."""
    with locked(folder), on_stop_signal(lambda _: (folder / STOP).touch()):
        plan = read_plan(folder)
        if plan.budget:
            _search(folder, plan)
        elif missing := [trial for trial in plan.trials if read_outcome(folder, trial.name) is None]:
            with _executor(folder, plan, missing, len(missing)) as (executor, _):
                _run_all(folder, plan, missing, executor)


@contextmanager
def _executor(folder: Path, plan: Plan, trials: list[Trial], most: int) -> Iterator[tuple[Executor, int]]:
    """For at most so many trials like these. It comes with the number that it runs at once."""
    if plan.scheduler:
        with cluster_executor(plan.scheduler) as (executor, places):
            yield executor, places
    else:
        places = min(most, plan.parallel or places_for(folder, trials, most))
        with Processes(places) as executor:
            yield executor, places


def _run_all(folder: Path, plan: Plan, trials: list[Trial], executor: Executor) -> None:
    pending = {executor.submit(run_trial, folder, trial): trial.name for trial in trials}
    while pending:
        _collect(folder, plan, pending)


def _search(folder: Path, plan: Plan) -> None:
    """Keep every place busy until the time is up, which stops the trials in hand as any stop does."""
    search, pending = Search(folder, plan), Pending()
    if search.out_of_time:
        return
    with _executor(folder, plan, plan.trials, MOST_SEARCHED) as (executor, places):
        while True:
            if search.out_of_time:
                (folder / STOP).touch()
            if not (folder / STOP).exists():
                pending |= {executor.submit(run_trial, folder, t): t.name for t in search.more(places - len(pending))}
            if not pending:
                break
            for name, outcome in _collect(folder, plan, pending).items():
                search.tell(name, outcome)
            search.tick()
    search.save()


def _collect(folder: Path, plan: Plan, pending: Pending) -> dict[str, Outcome]:
    """Wait a moment, take the trials that have ended out of `pending`, and store and return their outcomes."""
    outcomes = {}
    for future in wait(pending, 0.2, FIRST_COMPLETED).done:
        try:
            if outcome := _outcome(future, plan):
                write_outcome(folder, pending[future], outcome)
                outcomes[pending[future]] = outcome
        except OSError as error:
            if not is_full(error):
                raise
            if not (folder / STOP).exists():
                time.sleep(0.2)
                continue
        del pending[future]
    # Dask's `cancel` succeeds on a trial that is running, and leaves it running.
    if (folder / STOP).exists() and not stop_trials(folder):
        for future in [future for future in pending if future.cancel()]:
            del pending[future]
    return outcomes


def _outcome(future: Future[Outcome | None], plan: Plan) -> Outcome | None:
    try:
        return future.result()
    except CancelledError:
        return Outcome(plan.scoring, error="The connection to the scheduler was lost.")
    except Exception as error:  # whatever it is, the other trials go on
        return Outcome(plan.scoring, error=explain(error) or type(error).__name__)


if __name__ == "__main__":
    serve(run_sweep)
